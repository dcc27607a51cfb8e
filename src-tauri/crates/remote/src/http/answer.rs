//! An answer as it arrives. A thread of its own waits on the socket, so that cancelling need not.

use std::io::{ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use rastro_engine::Result;
use ureq::Agent;
use ureq::http::{HeaderMap, Method, Request};

use super::causes::Route;
use super::{Http, failed};
use crate::Work;
use crate::work::GLANCE;

const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 16;

/// The most that one page or one row may take.
const LARGEST: usize = 128 << 20;

/// So much of an error is read.
const BEGINNING: usize = 32 << 10;

enum Part {
    Head(u16, HeaderMap),
    Bytes(Vec<u8>),
    End,
    Failure(ureq::Error),
}

pub(crate) struct Answer {
    pub status: u16,
    headers: HeaderMap,
    parts: Receiver<Part>,
    route: Route,
    work: Work,
    /// What has arrived, and where its unread part starts.
    buffer: Vec<u8>,
    unread: usize,
    has_ended: bool,
}

impl Answer {
    /// Sends the request, and waits for the headers. `patience` bounds all of the exchange.
    pub(super) fn to(request: Request<String>, http: &Http, patience: Option<Duration>) -> Result<Self> {
        http.work.check()?;
        let (sender, parts) = sync_channel(CHUNKS_AHEAD);
        let agent = http.agent.clone();
        let request = agent.configure_request(request).timeout_global(patience).build();
        std::thread::spawn(move || {
            sender.send(exchange(&agent, request, &sender).map_or_else(Part::Failure, |()| Part::End)).ok();
        });
        let (route, work, headers) = (http.route.clone(), http.work.clone(), HeaderMap::new());
        let mut answer =
            Self { status: 0, headers, parts, route, work, buffer: Vec::new(), unread: 0, has_ended: false };
        answer.receive()?;
        Ok(answer)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn receive(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.unread));
        if self.buffer.len() > LARGEST {
            return Err(failed(format!("a page or a row of the answer is larger than {} MiB", LARGEST >> 20)));
        }
        loop {
            self.work.check()?;
            match self.parts.recv_timeout(GLANCE) {
                Ok(Part::Head(status, headers)) => (self.status, self.headers) = (status, headers),
                Ok(Part::Bytes(bytes)) => self.buffer.extend(bytes),
                Ok(Part::End) => self.has_ended = true,
                Ok(Part::Failure(error)) => return Err(self.route.explain(error, self.status != 0)),
                Err(RecvTimeoutError::Disconnected) => return Err(failed("the answer broke off")),
                Err(RecvTimeoutError::Timeout) => continue,
            }
            return Ok(());
        }
    }

    fn take(&mut self, len: usize) -> String {
        let bytes = &self.buffer[self.unread..][..len];
        self.unread += len;
        String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| {
            self.work.tell("Bytes that are not UTF-8 were read as \u{fffd}.");
            String::from_utf8_lossy(bytes).into_owned()
        })
    }

    /// The next line, with its end. Nothing once the answer has ended as it should.
    pub fn line(&mut self) -> Result<Option<String>> {
        let mut searched = 0;
        loop {
            let waiting = &self.buffer[self.unread..];
            match memchr::memchr(b'\n', &waiting[searched..]) {
                Some(end) => return Ok(Some(self.take(searched + end + 1))),
                None => searched = waiting.len(),
            }
            if self.has_ended {
                return Ok((searched > 0).then(|| self.take(searched)));
            }
            self.receive()?;
        }
    }

    pub fn text(mut self) -> Result<String> {
        while !self.has_ended {
            self.receive()?;
        }
        Ok(self.take(self.buffer.len() - self.unread))
    }

    /// The beginning of what is unread, however the answer ends.
    pub fn beginning(mut self) -> String {
        while !self.has_ended && self.buffer.len() - self.unread < BEGINNING && self.receive().is_ok() {}
        String::from_utf8_lossy(&self.buffer[self.unread..]).into_owned()
    }
}

/// It hangs up once nobody takes the parts any more.
fn exchange(agent: &Agent, request: Request<String>, parts: &SyncSender<Part>) -> Result<(), ureq::Error> {
    let response = if request.method() == Method::GET { agent.run(request.map(drop)) } else { agent.run(request) };
    let (head, body) = response?.into_parts();
    let (mut body, mut chunk) = (body.into_reader(), vec![0; CHUNK]);
    let mut part = Part::Head(head.status.as_u16(), head.headers);
    while parts.send(part).is_ok() {
        part = match body.read(&mut chunk) {
            Ok(0) => break,
            Ok(len) => Part::Bytes(chunk[..len].to_vec()),
            Err(error) if error.kind() == ErrorKind::Interrupted => Part::Bytes(Vec::new()),
            Err(error) => return Err(error.into()),
        };
    }
    Ok(())
}
