//! A window on a stream of bytes, which knows its place in the file.

use std::io::{self, Cursor, Read};

use crate::Position;

const FIRST_READ: usize = 16 << 10;
const CHUNK: usize = 256 << 10;
const HUGE: usize = 8 << 20;

pub struct Input<'a> {
    stream: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    start: usize,
    is_exhausted: bool,
    /// Offsets in the window are offsets in the file: nothing was unpacked or transcoded.
    pub is_verbatim: bool,
    /// Why a compressed stream ended early. What came before is still read.
    pub damage: Option<io::Error>,
    pub position: Position,
}

impl<'a> Input<'a> {
    /// At the start of a file, this unpacks gzip and zstd, and turns UTF-16 into UTF-8.
    pub fn open(stream: &'a mut dyn Read, position: Position) -> io::Result<Self> {
        let mut input = Self {
            stream: Box::new(stream),
            buffer: Vec::new(),
            start: 0,
            is_exhausted: false,
            is_verbatim: true,
            damage: None,
            position,
        };
        input.grow(FIRST_READ)?;
        if position.bytes > 0 {
            return Ok(input);
        }
        if let Some(decoder) = decoder_for(input.window()) {
            input.wrap(decoder)?;
        }
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = input.window() {
            input.wrap(|wide| Ok(encoding_rs_io::DecodeReaderBytes::new(wide)))?;
        }
        Ok(input)
    }

    fn wrap<R: Read + 'a>(&mut self, decoder: impl FnOnce(Box<dyn Read + 'a>) -> io::Result<R>) -> io::Result<()> {
        let rest = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(decoder(Box::new(Cursor::new(std::mem::take(&mut self.buffer)).chain(rest)))?);
        self.is_verbatim = false;
        self.is_exhausted = false;
        self.grow(FIRST_READ).map(drop)
    }

    #[inline]
    pub fn window(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The bytes just passed, which stay in place until the window grows.
    #[inline]
    pub fn behind(&self, len: usize) -> &[u8] {
        &self.buffer[self.start - len..self.start]
    }

    pub fn overwrite_first(&mut self, byte: u8) {
        self.buffer[self.start] = byte;
    }

    /// The line that the window starts on.
    pub fn line(&self) -> u64 {
        self.position.lines + 1
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize, lines: u64) {
        self.start += bytes;
        self.position.bytes += bytes as u64;
        self.position.lines += lines;
    }

    /// Reads until the window holds `len` bytes or the stream ends, and tells whether it holds them.
    #[inline]
    pub fn has(&mut self, len: usize) -> io::Result<bool> {
        if self.window().len() < len {
            self.grow(len.max(CHUNK) - self.window().len())?;
        }
        Ok(self.window().len() >= len)
    }

    fn grow(&mut self, more: usize) -> io::Result<()> {
        if self.is_exhausted {
            return Ok(());
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        // Room that is never filled costs nothing, while growing a huge record step by step holds two copies of it.
        let room = if more > HUGE { super::MAX_RECORD.saturating_sub(self.buffer.len()) } else { 0 };
        self.buffer.reserve_exact(more.max(room));
        // A part at a time, since a read fills with zeros all the room that it is offered.
        let end = self.buffer.len() + more;
        while !self.is_exhausted && self.buffer.len() < end {
            let part = (end - self.buffer.len()).min(CHUNK);
            match self.stream.by_ref().take(part as u64).read_to_end(&mut self.buffer) {
                Ok(count) => self.is_exhausted = count < part,
                Err(error) if !self.is_verbatim && error.raw_os_error().is_none() => {
                    self.damage = Some(error);
                    self.is_exhausted = true;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Goes past the next line break, and tells whether there was one.
    pub fn skip_line(&mut self) -> io::Result<bool> {
        while self.has(1)? {
            match memchr::memchr(b'\n', self.window()) {
                Some(at) => {
                    self.advance(at + 1, 1);
                    return Ok(true);
                }
                None => self.advance(self.window().len(), 0),
            }
        }
        Ok(false)
    }

    /// Goes past a damaged item of an array on one line, and tells whether it ended before the line did.
    pub fn skip_item(&mut self) -> io::Result<bool> {
        let (mut depth, mut in_string, mut is_first) = (0_usize, false, true);
        while self.has(1)? {
            let window = self.window();
            let plain = if in_string { memchr::memchr3(b'"', b'\\', b'\n', window) } else { Some(0) };
            let Some(at) = plain else {
                self.advance(window.len(), 0);
                continue;
            };
            let byte = window[at];
            self.advance(at, 0);
            match byte {
                b'\n' => return Ok(false),
                b',' | b']' if depth == 0 && !is_first => return Ok(true),
                b'\\' if self.has(2)? && self.window()[1] != b'\n' => self.advance(1, 0),
                b'"' => in_string = !in_string,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            is_first = false;
            self.advance(1, 0);
        }
        Ok(false)
    }

    /// Goes past a damaged pretty-printed object, by its indentation alone, and tells whether it had an end.
    pub fn skip_block(&mut self, indent: usize) -> io::Result<bool> {
        while self.skip_line()? {
            self.has(indent + 1)?;
            let margin = self.window().iter().take(indent + 1).position(|byte| !matches!(byte, b' ' | b'\t'));
            match margin.map(|at| (at, self.window()[at])) {
                Some((_, b'{')) => return Ok(true),
                Some((at, b']')) if at < indent => return Ok(true),
                Some((at, b'}')) if indent > 0 || self.window().get(1) != Some(&b',') => {
                    self.advance(at + 1, 0);
                    return Ok(true);
                }
                _ => {}
            }
        }
        Ok(false)
    }
}

/// The content of a file that is compressed with gzip or zstd. Nothing if it is not.
pub fn decompressed<'a>(mut file: impl Read + 'a) -> io::Result<Option<Box<dyn Read + 'a>>> {
    let mut start = Vec::new();
    file.by_ref().take(4).read_to_end(&mut start)?;
    decoder_for(&start).map(|decoder| decoder(Box::new(Cursor::new(start).chain(file)))).transpose()
}

type Decoder = for<'a> fn(Box<dyn Read + 'a>) -> io::Result<Box<dyn Read + 'a>>;

fn decoder_for(start: &[u8]) -> Option<Decoder> {
    match start {
        [0x1f, 0x8b, ..] => Some(|packed| Ok(Box::new(flate2::read::MultiGzDecoder::new(packed)))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(|packed| Ok(Box::new(zstd::Decoder::new(packed)?)))
        }
        _ => None,
    }
}
