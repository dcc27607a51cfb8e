//! Cuts a stream into JSON objects: one a line, pretty-printed, in an array, or inside one huge document.

mod input;
mod object;
mod prefix;
mod scan;

use std::borrow::Cow;
use std::cell::Cell;
use std::io;

use rastro_model::Json;
use rastro_model::json::MAX_DEPTH;
use rastro_model::object::push_tidy;

use crate::Position;
pub use input::{Input, decompressed};
pub use object::Frame;
use scan::{Flaw, Scan};

/// The most that one event or span may take.
pub const MAX_RECORD: usize = 64 << 20;
/// The most that a document may hold before its list of records, since each record is given a copy.
const MAX_OPENING: usize = 256 << 10;
pub const TOO_LARGE: &str = "the record is larger than the limit of 64 MiB";
pub const PLAIN_TEXT: &str = "not a JSON object";

pub enum Piece<'a> {
    Object(Frame<'a>),
    /// The cause never quotes the input.
    Unreadable {
        line: u64,
        cause: Cow<'static, str>,
    },
}

/// An array whose items are being read one by one.
struct Level {
    /// If it is a member of an object: that object's text up to the array's opening bracket.
    opening: Option<String>,
    line: u64,
    indent: usize,
}

pub struct Framer<'a> {
    pub input: Input<'a>,
    scan: Scan,
    levels: Vec<Level>,
    /// The start of the object whose array has just ended, while its later members are read.
    reopened: Option<String>,
    indent: usize,
    /// Holds a record that is not in the input as it stands.
    rebuilt: String,
    /// After the last record, or unreadable line, that is known to be whole.
    pub settled: Position,
    /// The input is an array, which does not grow at its end.
    pub is_array: bool,
    arrays: u64,
    /// Whether some format lists its records under this key.
    is_list_of_records: fn(&str) -> bool,
}

impl<'a> Framer<'a> {
    pub fn new(input: Input<'a>, is_list_of_records: fn(&str) -> bool) -> Self {
        let settled = input.position;
        let (scan, levels, rebuilt) = Default::default();
        Self {
            input,
            scan,
            levels,
            reopened: None,
            indent: 0,
            rebuilt,
            settled,
            is_array: false,
            arrays: 0,
            is_list_of_records,
        }
    }

    pub fn next(&mut self) -> io::Result<Option<Piece<'_>>> {
        loop {
            let first = self.first_byte()?;
            let line = self.input.line();
            let unreadable = |cause| Ok(Some(Piece::Unreadable { line, cause }));
            match first {
                None if self.levels.is_empty() => return Ok(None),
                None => {
                    self.levels.clear();
                    return unreadable("the file ends before its array does".into());
                }
                Some(b'{') => match self.scan_object()? {
                    Ok(len) => return Ok(Some(Piece::Object(self.take(len)))),
                    Err(flaw) if self.descend(flaw) => {}
                    Err(flaw) => return unreadable(self.skip_damaged(flaw)?),
                },
                Some(b'[')
                    if self.levels.len() < 2
                        && self.levels.iter().all(|level| level.opening.is_none())
                        && self.opens_array()? =>
                {
                    self.enter(None, 1)
                }
                Some(b']') if !self.levels.is_empty() => self.leave()?,
                Some(_) if self.levels.is_empty() && self.skip_prefix()? => {}
                Some(_) => {
                    self.skip(false)?;
                    return unreadable(PLAIN_TEXT.into());
                }
            }
        }
    }

    /// Goes past what may stand between records: space, commas, byte-order marks and record separators.
    #[inline]
    fn first_byte(&mut self) -> io::Result<Option<u8>> {
        loop {
            self.input.has(3)?;
            match *self.input.window() {
                [] => return Ok(None),
                [b'\n', ..] => {
                    self.input.advance(1, 1);
                    self.indent = 0;
                    self.settle();
                }
                [b' ' | b'\t', ..] => {
                    self.input.advance(1, 0);
                    self.indent += 1;
                }
                [b'\r' | b',' | 0 | 0x1e, ..] => self.input.advance(1, 0),
                [0xef, 0xbb, 0xbf, ..] => self.input.advance(3, 0),
                [byte, ..] => return Ok(Some(byte)),
            }
        }
    }

    #[inline]
    fn settle(&mut self) {
        if self.levels.is_empty() {
            self.settled = self.input.position;
        }
    }

    #[inline]
    fn scan_object(&mut self) -> io::Result<Result<usize, Flaw>> {
        loop {
            let len = self.input.window().len().min(MAX_RECORD);
            let result = self.scan.object(&self.input.window()[..len]);
            if result != Err(Flaw::Cut) || len == MAX_RECORD {
                return Ok(result);
            }
            self.input.has((len * 4).clamp(len + 1, MAX_RECORD))?;
            if self.input.window().len() == len {
                return Ok(result);
            }
        }
    }

    /// Hands out the object just scanned. A part of a document comes as a document that has only this part.
    #[inline]
    fn take(&mut self, len: usize) -> Frame<'_> {
        let line = self.input.line();
        self.input.advance(len, self.scan.newlines);
        self.settle();
        let bytes = self.input.behind(len);
        let reopened = self.reopened.take();
        let openings = || self.levels.iter().filter_map(|level| level.opening.as_deref());
        let is_part = reopened.is_some() || openings().next().is_some();
        let utf8 = simdutf8::basic::from_utf8(bytes);
        if let (Ok(text), None, None) = (utf8, &reopened, openings().next()) {
            let entries = self.scan.members.iter().map(|member| {
                let key = Json::trusted(&text[member.key.clone()]).as_str().unwrap_or_default();
                (key, Json::trusted(&text[member.value.clone()]))
            });
            let (json, is_tidy) = (Json::trusted(text), !self.scan.is_untidy);
            return Frame {
                json,
                entries: entries.collect(),
                line,
                is_tidy,
                is_mended: false,
                is_part: false,
                array: self.arrays,
                counted: Cell::default(),
            };
        }
        self.rebuilt.clear();
        self.rebuilt.extend(openings());
        self.rebuilt.push_str(&join(reopened, bytes));
        self.rebuilt.extend(openings().map(|_| "]}"));
        Frame { is_mended: utf8.is_err(), is_part, array: self.arrays, ..Frame::of(Json::trusted(&self.rebuilt), line) }
    }

    fn skip_prefix(&mut self) -> io::Result<bool> {
        self.input.has(prefix::LONGEST)?;
        Ok(prefix::len_of(self.input.window()).map(|len| self.input.advance(len, 0)).is_some())
    }

    /// Tells `[{"type": …` from `[INFO] …`.
    fn opens_array(&mut self) -> io::Result<bool> {
        self.input.has(1024)?;
        let inside = self.input.window()[1..].trim_ascii_start();
        let innermost = inside.strip_prefix(b"[").map_or(inside, <[u8]>::trim_ascii_start);
        Ok(matches!(inside, [] | [b']', ..]) || innermost.starts_with(b"{"))
    }

    /// Steps into the list of records of a document that cannot be read whole, so that one flaw loses one record.
    fn descend(&mut self, flaw: Flaw) -> bool {
        let window = self.input.window();
        let key = |member: &scan::Member| std::str::from_utf8(&window[member.key.start + 1..member.key.end - 1]);
        let is_list = |member: &&scan::Member| {
            window[member.value.start] == b'[' && key(member).is_ok_and(self.is_list_of_records)
        };
        let Some(list) = self.scan.members.iter().find(is_list) else { return false };
        let is_event = self.scan.members.iter().any(|member| matches!(key(member), Ok("type" | "at" | "event_id")));
        let is_torn_line = !self.is_pretty()
            && (matches!(flaw, Flaw::Syntax(_)) || self.scan.newlines > 0 && window.len() < MAX_RECORD);

        if is_event || is_torn_line || list.value.start > MAX_OPENING || self.levels.len() > 4 {
            return false;
        }
        let len = list.value.start + 1;
        let mut opening = String::new();
        push_tidy(&mut opening, &join(self.reopened.take(), &window[..len]));
        self.enter(Some(opening), len);
        true
    }

    fn enter(&mut self, opening: Option<String>, len: usize) {
        self.is_array |= opening.is_none();
        self.arrays += u64::from(opening.is_none());
        self.levels.push(Level { opening, line: self.input.line(), indent: self.indent });
        self.input.advance(len, memchr::memchr_iter(b'\n', &self.input.window()[..len]).count() as u64);
    }

    fn leave(&mut self) -> io::Result<()> {
        self.input.advance(1, 0);
        let Some(Level { opening: Some(opening), indent, .. }) = self.levels.pop() else { return Ok(()) };
        while self.input.has(1)? && self.input.window()[0].is_ascii_whitespace() {
            self.input.advance(1, u64::from(self.input.window()[0] == b'\n'));
        }
        match self.input.window().first() {
            Some(b'}') => self.input.advance(1, 0),
            Some(b',') => {
                // The members after the array are scanned as an object of their own, then joined to those before.
                self.input.overwrite_first(b'{');
                self.indent = indent;
                self.reopened = Some(opening + "],");
            }
            _ => {}
        }
        Ok(())
    }

    /// The object at the start of the window has nothing but its bracket on its first line.
    fn is_pretty(&self) -> bool {
        let after = self.input.window()[1..].iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
        after == Some(&b'\n')
    }

    fn skip_damaged(&mut self, flaw: Flaw) -> io::Result<Cow<'static, str>> {
        let (window, is_pretty) = (self.input.window(), self.is_pretty());
        let breaks = |end: usize| memchr::memchr_iter(b'\n', &window[..end]).count() as u64;
        let cause = match flaw {
            Flaw::TooDeep => format!("the record is nested deeper than the limit of {MAX_DEPTH} levels").into(),
            Flaw::Cut if window.len() >= MAX_RECORD => TOO_LARGE.into(),
            Flaw::Syntax(at) if matches!(window[at], b'}' | b']') && window[..at].trim_ascii_end().ends_with(b",") => {
                format!(
                    "not valid JSON: a comma stands before the closing bracket on line {}",
                    self.input.line() + breaks(at)
                )
                .into()
            }
            Flaw::Syntax(at) if is_pretty => {
                format!("not valid JSON on line {}", self.input.line() + breaks(at)).into()
            }
            Flaw::Syntax(at) if breaks(at + 1) == 0 => {
                format!("not valid JSON at byte {} of the record", at + 1).into()
            }
            _ => "the record is half-written".into(),
        };
        self.reopened = None;
        self.skip(is_pretty)?;
        Ok(cause)
    }

    fn skip(&mut self, is_pretty: bool) -> io::Result<()> {
        let is_whole = if is_pretty {
            self.input.skip_block(self.indent)?
        } else if self.levels.is_empty() {
            self.input.skip_line()?
        } else {
            self.input.skip_item()?
        };
        self.indent = 0;
        if is_whole {
            self.settle();
        } else if !self.input.has(1)? {
            self.levels.clear();
        } else if self.levels.first().is_some_and(|outer| outer.opening.is_some() && outer.line == self.input.line()) {
            // A document on one line ends with its line.
            self.levels.clear();
        }
        Ok(())
    }
}

/// The text of an object, after the members that were read before it, if any.
fn join(earlier: Option<String>, object: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(object);
    match earlier {
        Some(earlier) if text[1..].trim_ascii() == "}" => format!("{}}}", earlier.trim_end_matches(',')).into(),
        Some(earlier) => (earlier + &text[1..]).into(),
        None => text,
    }
}
