//! Work on every core, and its writes on one thread, in the order in which the work was given.
//!
//! The thread that gives the work has a core of its own, and lends a hand whenever it would otherwise wait.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use rastro_store::{Db, Store};

use crate::{Error, ErrorCode, Result};

/// How far reading may run ahead of the workers, and both ahead of writing. These bound the memory of an add.
/// The second is long enough to keep every core busy while the writer waits for the disk.
const TASKS_AHEAD: usize = 32;
const WRITES_AHEAD: usize = 1536;

/// Readers see a long add advance this often, and sooner at its start.
const BATCH: Duration = Duration::from_millis(200);
const FIRST_BATCH: Duration = Duration::from_millis(40);

pub(super) type Write<'a> = Box<dyn FnOnce(&Db<'_>) -> rastro_store::Result<()> + Send + 'a>;
type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

enum Step<'a> {
    Write(Receiver<Result<Write<'a>>>),
    Commit(Sender<()>),
}

pub(super) struct Pipeline<'a> {
    tasks: Sender<Task<'a>>,
    waiting: Receiver<Task<'a>>,
    steps: Sender<Step<'a>>,
    broken: bool,
}

impl<'a> Pipeline<'a> {
    /// A write that failed goes before any error of `feed`, which it may have caused.
    pub fn run<T>(store: &Store, feed: impl FnOnce(Pipeline<'a>) -> Result<T>) -> Result<T> {
        let (tasks, waiting) = bounded::<Task<'a>>(TASKS_AHEAD);
        let (steps, ordered) = bounded(WRITES_AHEAD);
        std::thread::scope(|threads| {
            for _ in 1..rayon::current_num_threads().max(2) {
                let waiting = waiting.clone();
                threads.spawn(move || waiting.into_iter().for_each(|task| task()));
            }
            let writer = threads.spawn(move || write_all(store, &ordered));
            let fed = feed(Pipeline { tasks, waiting: waiting.clone(), steps, broken: false });
            waiting.try_iter().for_each(|task| task());
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            fed
        })
    }

    /// Does `work` on a worker, and then the write that it gives. One write is never split between commits.
    pub fn work(&mut self, work: impl FnOnce() -> Result<Write<'a>> + Send + 'a) {
        let (done, result) = bounded(1);
        self.broken |= self.steps.send(Step::Write(result)).is_err();
        if !self.broken
            && let Err(TrySendError::Full(task)) = self.tasks.try_send(Box::new(move || drop(done.send(work()))))
        {
            task();
        }
    }

    pub fn write(&mut self, write: impl FnOnce(&Db<'_>) -> rastro_store::Result<()> + Send + 'a) {
        let (done, result) = bounded(1);
        self.broken |=
            done.send(Ok(Box::new(write) as Write<'a>)).is_err() || self.steps.send(Step::Write(result)).is_err();
    }

    /// Waits until all that was given so far is in the library.
    pub fn commit(&mut self) -> Result<()> {
        self.waiting.try_iter().for_each(|task| task());
        let (done, committed) = bounded(1);
        self.broken |= self.steps.send(Step::Commit(done)).is_err() || committed.recv().is_err();
        if self.broken { Err(stopped()) } else { Ok(()) }
    }

    /// A write has failed, so there is no use in reading on.
    pub fn is_broken(&self) -> bool {
        self.broken
    }
}

fn stopped() -> Error {
    Error::new(ErrorCode::Library, "writing to the library stopped")
}

fn write_all(store: &Store, steps: &Receiver<Step<'_>>) -> Result<()> {
    let (db, start) = (store.db()?, Instant::now());
    while let Ok(first) = steps.recv() {
        db.begin()?;
        let deadline = Instant::now() + (start.elapsed() / 2).clamp(FIRST_BATCH, BATCH);
        let mut step = Some(first);
        while let Some(Step::Write(result)) = &step {
            result.recv().map_err(|_| stopped())??(&db)?;
            step = if Instant::now() < deadline { steps.recv_deadline(deadline).ok() } else { None };
        }
        db.commit()?;
        if let Some(Step::Commit(done)) = step {
            done.send(()).map_err(|_| stopped())?;
        }
    }
    Ok(())
}
