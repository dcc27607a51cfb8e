//! Noticing that followed files have changed.
//!
//! The system's file events tell at once. They get lost and do not cross network drives, so everything is also looked
//! over now and then: the more seldom, the longer that takes.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::inputs::{InputFile, Inputs, PASSED_OVER};
use super::rotation::Listings;

/// [`Watch::changes`] returns this often, and looks everything over no more often.
const TICK: Duration = Duration::from_millis(150);

/// A burst of writes is read as one.
const BURST: Duration = Duration::from_millis(40);

/// The pause after a scan, in multiples of its length: when events are relied on, and when one asks for a scan or
/// there are none.
const IDLE_PAUSE: u32 = 300;
const BUSY_PAUSE: u32 = 8;

const UNREAD_EVENTS: usize = 4096;

pub(super) struct Watch {
    roots: Vec<PathBuf>,
    library: PathBuf,
    watcher: Option<RecommendedWatcher>,
    events: Receiver<PathBuf>,
    /// Keeps the channel open when there is no watcher.
    _sender: Sender<PathBuf>,
    /// The roots that no events come for, such as those that are not there yet.
    unwatched: Vec<PathBuf>,
    /// The files as they were last seen, with the neighbours that named ones may have been rotated to.
    seen: Option<HashMap<PathBuf, InputFile>>,
    last_scan: (Instant, Duration),
    needs_scan: bool,
}

impl Watch {
    pub fn new(roots: Vec<PathBuf>, library: &Path) -> Self {
        let library = dunce::canonicalize(library).unwrap_or_else(|_| library.to_owned());
        let (sender, events) = bounded(UNREAD_EVENTS);
        let (tell, own) = (sender.clone(), library.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let changes = event.into_iter().filter(|event| !matches!(event.kind, EventKind::Access(_)));
            for path in changes.flat_map(|event| event.paths).filter(|path| !path.starts_with(&own)) {
                tell.try_send(path).ok();
            }
        });
        Self {
            unwatched: roots.clone(),
            roots,
            library,
            watcher: watcher.ok(),
            events,
            _sender: sender,
            seen: None,
            last_scan: (Instant::now(), Duration::ZERO),
            needs_scan: false,
        }
    }

    /// The next changes will hold every file.
    pub fn start_over(&mut self) {
        self.seen = None;
    }

    /// Waits a moment, and gives the files that have changed, if anything has.
    pub fn changes(&mut self) -> Option<Inputs> {
        if self.seen.is_none() {
            return self.scan();
        }
        let first = self.events.recv_timeout(TICK).inspect(|_| std::thread::sleep(BURST));
        self.needs_scan |= self.events.is_full();
        let paths: BTreeSet<_> = first.into_iter().chain(self.events.try_iter().take(UNREAD_EVENTS)).collect();
        let grown: Vec<_> = paths.into_iter().filter_map(|path| self.grown(path)).collect();
        let (ended, took) = self.last_scan;
        let pause = took * if self.needs_scan || !self.unwatched.is_empty() { BUSY_PAUSE } else { IDLE_PAUSE };
        if ended.elapsed() >= pause.max(if self.needs_scan { BURST } else { TICK }) {
            return self.scan();
        }
        self.seen.as_mut()?.extend(grown.iter().map(|file| (file.path.clone(), file.clone())));
        let roots = grown.iter().map(|file| file.path.clone()).collect();
        (!grown.is_empty()).then(|| Inputs { roots, files: grown, is_partial: true, ..Inputs::default() })
    }

    /// A followed file that has merely grown needs no scan.
    fn grown(&mut self, path: PathBuf) -> Option<InputFile> {
        let Some(root) = self.roots.iter().find(|root| path.starts_with(root)) else {
            let name = path.file_name()?.to_string_lossy();
            let is_alike =
                |root: &PathBuf| root.file_prefix().is_some_and(|start| name.contains(&*start.to_string_lossy()));
            self.needs_scan |= self.roots.iter().any(is_alike);
            return None;
        };
        if path.strip_prefix(root).ok()?.iter().any(|name| PASSED_OVER.iter().any(|other| name == *other)) {
            return None;
        }
        let earlier = self.seen.as_ref()?.get(&path);
        match (earlier, InputFile::at(path.clone(), earlier.is_some_and(|file| file.named))) {
            (Some(earlier), Some(file)) if file.size > earlier.size => return Some(file),
            (Some(earlier), Some(file)) if file == *earlier => {}
            _ => self.needs_scan = true,
        }
        None
    }

    fn scan(&mut self) -> Option<Inputs> {
        self.watch_roots();
        let started = Instant::now();
        let mut inputs = Inputs::find_present(&self.roots, &self.library);
        let mut listings = Listings::default();
        let neighbours = self.roots.iter().filter(|root| !root.is_dir()).flat_map(|root| listings.alike(root));
        let present: HashMap<_, _> =
            neighbours.chain(inputs.files.iter().cloned()).map(|file| (file.path.clone(), file)).collect();
        let has_changed = self.seen.as_ref() != Some(&present);
        if let Some(seen) = self.seen.replace(present) {
            inputs.files.retain(|file| has_changed && seen.get(&file.path) != Some(file));
            inputs.unreadable.clear();
        }
        (self.last_scan, self.needs_scan) = ((Instant::now(), started.elapsed()), false);
        has_changed.then_some(inputs)
    }

    /// A file is watched through its folder, since rotation replaces it.
    fn watch_roots(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        let folders: Vec<_> = self.roots.iter().filter(|root| root.is_dir()).collect();
        let mut failed = false;
        self.unwatched.retain(|root| {
            if failed || !root.exists() || !root.is_absolute() {
                return true;
            }
            let watched = match root.parent().filter(|_| !root.is_dir()) {
                Some(folder) if folders.iter().any(|other| folder.starts_with(other)) => Ok(()),
                Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive),
                None => watcher.watch(root, RecursiveMode::Recursive),
            };
            failed = watched.is_err();
            failed
        });
        // The system's limit on watches is shared with the user's other programs.
        if failed {
            self.watcher = None;
        }
    }
}
