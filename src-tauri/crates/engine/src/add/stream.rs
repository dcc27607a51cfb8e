//! Reading standard input or a pipe, which may idle for hours and end with Ctrl-C.
//!
//! What arrives is committed within about a second, and the library is free for others whenever the stream pauses.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use rastro_formats::{Position, ReadError};

use super::batch::{Batch, BatchMode};
use super::files::account_for;
use super::session::Session;
use crate::options::Overrides;
use crate::{AddReport, Engine, Job, Result};

const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 64;

/// With so much that cannot be read yet, the rest is read in one go.
const MOST_WAITING: usize = 32 << 20;

/// A batch ends with a pause of this length, or once it has lasted this long.
const PAUSE: Duration = Duration::from_millis(100);
const SHORTEST_BATCH: Duration = Duration::from_millis(500);

/// Ctrl-C reaches the writer too, which may have some last words.
const LAST_WORDS: Duration = Duration::from_secs(1);

impl Engine {
    pub(super) fn add_stream(
        &self,
        session: &mut Session,
        path: &Path,
        overrides: &Overrides,
        job: &Job,
    ) -> Result<AddReport> {
        let label = if path == "-" { "stdin".into() } else { path.file_name().unwrap_or_default().to_string_lossy() };
        let mut stream = Stream::open(path.to_owned(), job);
        // Nobody else sees a temporary library.
        stream.is_indivisible = self.is_temporary();
        let (mut report, mut source, mut patience) = (AddReport::default(), None, SHORTEST_BATCH);
        while !stream.is_done {
            while !stream.wait(PAUSE) {}
            report.notices.extend(session.refresh_settings(self, job));
            let mut read_until = Instant::now();
            let mode = BatchMode { rereads_graphs: true, ..BatchMode::default() };
            // All that has arrived is kept, even if the job is cancelled.
            report.absorb(self.batch(overrides, mode, &Job::default(), |batch| {
                session.begin(batch)?;
                let id = *source.insert(batch.stream_source(source, &label));
                batch.named.insert(id);
                let deadline = Instant::now() + patience;
                loop {
                    if let Some(read) = stream.feed(session, id, batch) {
                        session.reader.close(id, batch);
                        account_for(batch, Path::new(&*label), read, true);
                    }
                    read_until = Instant::now();
                    if stream.is_done || read_until > deadline || !stream.wait(PAUSE) {
                        return Ok(Some(session.finish(batch, Vec::new())));
                    }
                }
            })?);
            // Committing analyses a run whole, which must not come to take most of the time.
            patience = SHORTEST_BATCH.max(read_until.elapsed().saturating_sub(PAUSE) * 8);
        }
        report.cancelled = job.is_cancelled();
        Ok(report)
    }
}

struct Stream<'a> {
    chunks: Receiver<io::Result<Vec<u8>>>,
    job: &'a Job,
    cancelled_at: Option<Instant>,
    /// What has arrived and has not been read, and where in the stream it starts.
    waiting: Vec<u8>,
    position: Position,
    /// How much of it ends with a whole record, and how much of that has been found to hold no event yet.
    whole: usize,
    tried: usize,
    /// It cannot be read in pieces.
    is_indivisible: bool,
    end: Option<io::Result<()>>,
    is_done: bool,
}

impl<'a> Stream<'a> {
    fn open(path: PathBuf, job: &'a Job) -> Self {
        let (sender, chunks) = bounded(CHUNKS_AHEAD);
        // The thread may wait for good, so nobody waits for it.
        std::thread::spawn(move || {
            let pump = || {
                let mut input: Box<dyn Read> =
                    if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
                let mut chunk = vec![0; CHUNK];
                loop {
                    match input.read(&mut chunk) {
                        Ok(len) if len == 0 || sender.send(Ok(chunk[..len].to_vec())).is_err() => return Ok(()),
                        Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                        _ => {}
                    }
                }
            };
            pump().or_else(|error| sender.send(Err(error))).ok();
        });
        let (waiting, position) = Default::default();
        Self {
            chunks,
            job,
            cancelled_at: None,
            waiting,
            position,
            whole: 0,
            tried: 0,
            is_indivisible: false,
            end: None,
            is_done: false,
        }
    }

    /// Takes in the next chunk, if one comes in time.
    fn receive(&mut self, patience: Duration) -> Option<Vec<u8>> {
        if self.end.is_some() {
            return None;
        }
        let received = self.chunks.recv_timeout(patience);
        let since_cancel =
            self.job.is_cancelled().then(|| self.cancelled_at.get_or_insert_with(Instant::now).elapsed());
        if since_cancel.is_some_and(|time| time > if received.is_ok() { LAST_WORDS } else { 2 * PAUSE }) {
            self.end = Some(Ok(()));
        }
        match received {
            Ok(Ok(chunk)) => return Some(chunk),
            Ok(Err(error)) => self.end = Some(Err(error)),
            Err(RecvTimeoutError::Disconnected) => self.end = Some(Ok(())),
            Err(RecvTimeoutError::Timeout) => {}
        }
        None
    }

    /// Waits until there is something to read, and tells whether there is.
    fn wait(&mut self, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        loop {
            if self.end.is_some() || self.is_indivisible {
                return true;
            }
            let has_records = self.whole > self.tried;
            if has_records && (self.chunks.is_empty() || self.whole - self.tried > CHUNK * CHUNKS_AHEAD) {
                return true;
            }
            let Some(chunk) = self.receive(deadline.saturating_duration_since(Instant::now())) else {
                return self.end.is_some();
            };
            self.waiting.extend_from_slice(&chunk);
            if self.position.bytes > 0 || is_lines(&self.waiting) {
                self.whole = end_of_last_record(&self.waiting, self.waiting.len() - chunk.len()).unwrap_or(self.whole);
            }
            self.is_indivisible = self.waiting.len() > MOST_WAITING;
        }
    }

    /// Reads what can be read. Gives the outcome once the stream is done with.
    fn feed(&mut self, session: &mut Session, id: u32, batch: &mut Batch<'_>) -> Option<Result<(), ReadError>> {
        let from = self.position;
        if self.end.is_some() || self.is_indivisible {
            self.is_done = true;
            let waiting = io::Cursor::new(std::mem::take(&mut self.waiting));
            let read = session.reader.read(id, &mut waiting.chain(&mut *self), from, batch);
            return Some(self.end.take().unwrap_or(Ok(())).map_err(ReadError::from).and(read.map(drop)));
        }
        let records = &self.waiting[..self.whole];
        match session.reader.read(id, &mut &*records, from, batch) {
            Ok(_) => {
                self.position.bytes += records.len() as u64;
                self.position.lines += memchr::memchr_iter(b'\n', records).count() as u64;
                self.waiting.drain(..self.whole);
                (self.whole, self.tried) = (0, 0);
            }
            // A log may open with lines that do not tell its format.
            Err(_) => self.tried = self.whole,
        }
        None
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.waiting.is_empty() && self.end.is_none() {
            self.waiting = self.receive(PAUSE).unwrap_or_default();
        }
        let len = self.waiting.as_slice().read(buffer)?;
        self.waiting.drain(..len);
        Ok(len)
    }
}

/// Whether a stream that starts like this is text, and no JSON array.
fn is_lines(start: &[u8]) -> bool {
    let start = &start[..start.len().min(512)];
    let is_binary = start.iter().any(|byte| byte.is_ascii_control() && !b"\t\r\n\x1b\x1e".contains(byte));
    let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    !is_binary && !text.strip_prefix(b"[").is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{', ..]))
}

/// The end of the last line that closes a record, of the lines that end after `from`.
///
/// A line inside an indented record starts with a space or with a key.
fn end_of_last_record(bytes: &[u8], from: usize) -> Option<usize> {
    memchr::memrchr_iter(b'\n', &bytes[from..]).map(|at| from + at).find_map(|end| {
        let line = bytes[memchr::memrchr(b'\n', &bytes[..end]).map_or(0, |at| at + 1)..end].trim_ascii_end();
        (line.ends_with(b"}") && !matches!(line[0], b' ' | b'\t' | b'"')).then_some(end + 1)
    })
}
