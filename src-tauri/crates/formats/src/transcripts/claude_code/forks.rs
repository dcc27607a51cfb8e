//! A fork starts with a copy of its parent's lines, which count once: under the session that had them first.
//!
//! Sessions with a root line in common are a family. Each leaves its *history* in the links: a mark if it is known to
//! be a fork, then a code for each of its messages. A message belongs to the session with the least history, in the
//! order of text: one with no mark before one with, a session before its extension, and of two that part ways the one
//! that went on first.

use foldhash::HashSet;
use rastro_model::Timestamp;

use crate::frame::Frame;
use crate::output::Output;
use crate::transcripts::conversation::Relatives;
use crate::transcripts::links::{SourceLink, letters, letters_of};

/// A message's code is the seconds since the root line, and then a hash of its id.
const TIME_WIDTH: u32 = 5;
const HASH_WIDTH: u32 = 3;
const CODE_WIDTH: usize = (TIME_WIDTH + HASH_WIDTH) as usize;

/// A fork of a compacted session starts at the compaction, so each stretch from a root line stands alone.
#[derive(Default)]
pub struct Lineage {
    stretches: Vec<Stretch>,
    is_marked: bool,
    /// The id of the last message, whose further lines need no code.
    last_message: String,
    is_inheriting: bool,
}

struct Stretch {
    subject: String,
    since: Timestamp,
    codes: String,
    linked_len: usize,
    /// The messages of the sessions that this reading takes to be older, while the lines are still among them.
    inherited: HashSet<String>,
    /// The code of the message at which they left them.
    first_own: Option<String>,
    older: Vec<String>,
    younger: Vec<String>,
}

impl Lineage {
    pub fn is_inherited(&mut self, session: &str, frame: &Frame<'_>, at: Timestamp, out: &Output<'_>) -> bool {
        let uuid = frame.text("uuid").unwrap_or_default();
        let is_root = frame.text("subtype").as_deref() == Some("compact_boundary") || self.stretches.is_empty();
        if is_root {
            self.stretches.push(Stretch::new(format!("family {uuid} {}", at.millis()), session, at, out));
        }
        self.is_marked |= frame.has("forkedFrom") || frame.text("sessionKind").as_deref() == Some("bg");
        let message = frame.get("message").filter(|_| !frame.has("toolUseResult"));
        let id = message.map(|message| message.text("id").unwrap_or(uuid.clone())).or(is_root.then_some(uuid));
        if let Some((id, stretch)) = id.filter(|id| *id != self.last_message).zip(self.stretches.last_mut()) {
            let seconds = (at.millis_since(stretch.since) / 1000).max(0).unsigned_abs();
            let code = letters(seconds, TIME_WIDTH) + &letters_of(&id, HASH_WIDTH);
            self.is_inheriting = stretch.inherited.contains(&code);
            if !self.is_inheriting {
                stretch.inherited = HashSet::default();
                stretch.first_own.get_or_insert_with(|| code.clone());
            }
            stretch.codes.push_str(&code);
            self.last_message = id.into();
        }
        self.is_inheriting
    }

    pub fn describe(&self, relatives: &mut Relatives) {
        self.stretches.last().iter().for_each(|stretch| relatives.copies.clone_from(&stretch.younger));
    }

    /// Leaves the history in the links. Where that shows a reading to have been wrong, its session is read again.
    pub fn flush(&mut self, session: &str, out: &mut Output<'_>) {
        for stretch in self.stretches.iter_mut().filter(|stretch| stretch.linked_len < stretch.codes.len()) {
            stretch.linked_len = stretch.codes.len();
            let history = format!("{}{}", if self.is_marked { 'm' } else { 'a' }, stretch.codes);
            let (own, others) = family(&stretch.subject, session, out);
            out.unlink_sources(&stretch.subject, |link| own.iter().any(|own| own.source == link.source));
            out.link_source(&stretch.subject, &history, session);
            let known_len = own.iter().map(|own| own.note.len()).max().unwrap_or(1);
            let first_new = history.get(known_len..known_len + CODE_WIDTH);
            for other in others {
                let has = |code: &str| codes_of(&other).any(|known| known == code.as_bytes());
                let is_older = (&other.note, &*other.run_id) < (&history, session);
                if is_older != stretch.older.contains(&other.run_id) {
                    out.read_again(out.source);
                    out.read_again(other.source);
                } else if is_older && stretch.first_own.as_deref().is_some_and(has) {
                    // The older one has grown since this reading began.
                    out.read_again(out.source);
                } else if !is_older && first_new.is_some_and(has) {
                    // The copy was read before its original.
                    out.read_again(other.source);
                }
            }
        }
    }
}

impl Stretch {
    /// At a first reading, whoever is in the library keeps what they have.
    fn new(subject: String, session: &str, since: Timestamp, out: &Output<'_>) -> Self {
        let (own, others) = family(&subject, session, out);
        let is_older =
            |other: &SourceLink| own.iter().all(|own| (&other.note, &other.run_id) < (&own.note, &own.run_id));
        let (older, younger): (Vec<_>, Vec<_>) = others.into_iter().partition(is_older);
        let inherited = older.iter().flat_map(codes_of).map(|code| String::from_utf8_lossy(code).into()).collect();
        let runs = |links: Vec<SourceLink>| links.into_iter().map(|link| link.run_id).collect();
        Self {
            subject,
            since,
            codes: String::new(),
            linked_len: 0,
            inherited,
            first_own: None,
            older: runs(older),
            younger: runs(younger),
        }
    }
}

fn codes_of(link: &SourceLink) -> impl Iterator<Item = &[u8]> {
    link.note.as_bytes().get(1..).unwrap_or_default().chunks(CODE_WIDTH)
}

/// The links of this session, and those of the others.
fn family(subject: &str, session: &str, out: &Output<'_>) -> (Vec<SourceLink>, Vec<SourceLink>) {
    out.linked_sources(subject).into_iter().partition(|link| out.is_run(&link.run_id, session))
}
