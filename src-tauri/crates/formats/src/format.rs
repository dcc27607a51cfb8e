//! What the reader of a format must do.

use crate::frame::Frame;
use crate::output::Output;

pub struct Format {
    pub name: &'static str,
    /// As people call it.
    pub title: &'static str,
    pub recognises: fn(&Frame<'_>) -> bool,
    /// The keys under which its documents list their records. A huge or damaged document is read along them.
    pub lists: &'static [&'static str],
    pub growth: Growth,
    pub start: fn() -> Box<dyn Translator>,
}

/// How a file changes, which decides where the next read begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// Records are appended, and each stands alone.
    Independent,
    /// Records are appended, and make sense with those before.
    Appended,
    /// The file is written anew.
    Rewritten,
}

/// Reads the records of one source.
pub trait Translator: Send {
    /// An error is why the record was skipped. It may quote the record, and is masked later.
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String>;

    /// Waits for the records that it has handed to other cores, and gives out what came of them.
    fn catch_up(&mut self, _out: &mut Output<'_>) {}

    /// Gives out what it holds, as if the source ended here. More records may follow.
    fn flush(&mut self, _out: &mut Output<'_>) {}

    /// The bytes that it would rather hold until other sources were read, since one of those may be its parent.
    fn waiting_bytes(&self) -> usize {
        0
    }
}

/// For a format whose records need nothing of each other.
impl<F: FnMut(&Frame<'_>, &mut Output<'_>) -> Result<(), String> + Send> Translator for F {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        self(frame, out)
    }
}
