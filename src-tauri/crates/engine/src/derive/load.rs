//! The events of one run, in memory without their payloads.

use parking_lot::Mutex;
use rastro_model::{CallKind, Event, Json, without_live_secrets};
use rastro_store::{BlockRef, Db, EventMeta, PackedBlock};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::ParsedBlocks;
use crate::{Job, Result};

/// So many blocks are parsed at once, before their events join the rest.
const BLOCKS_AT_ONCE: usize = 128;

const LONG_RUN: usize = 4096;

/// Three lists side by side, by place.
#[derive(Clone, Default)]
pub(crate) struct RunEvents {
    pub events: Vec<Event>,
    pub metas: Vec<EventMeta>,
    /// A hash of the whole line, for the events that only their content can tell apart.
    pub contents: Vec<u64>,
}

impl RunEvents {
    pub fn push(&mut self, meta: EventMeta, mut event: Event, json: &str) {
        // Growing copies every event, and holds both copies for a moment; room that is never used costs nothing.
        if self.events.len() == self.events.capacity() && self.events.len() >= LONG_RUN {
            self.reserve(7 * self.events.len());
        }
        let open = json.trim_ascii_end().strip_suffix('}').unwrap_or(json);
        self.contents.push(match &event.event_id {
            Some(_) if !meta.revisable => 0,
            // Listings and exports fill in the name of an event's call, which makes it no other event.
            None if event.call_id.is_some() || event.parent_id.is_some() => {
                let open = std::iter::successors(Some(open), |open| without_last_name(open)).last().unwrap_or(open);
                xxh3_64(without_live_secrets(open).trim_ascii_end().as_bytes())
            }
            _ => xxh3_64(without_live_secrets(open).as_bytes()),
        });
        (event.place, event.held_secret) = (meta.place, meta.held_secret);
        self.events.push(event);
        self.metas.push(meta);
    }

    pub(super) fn of(block: &PackedBlock) -> Result<Self> {
        let (block, mut events) = (block.unpack()?, Self::default());
        events.reserve(block.stamps.len());
        block.lines().for_each(|(meta, json)| events.push(*meta, Event::new(meta.at, Json::trusted(json)), json));
        Ok(events)
    }

    /// About how much memory they take.
    pub(super) fn weight(&self) -> usize {
        self.events.iter().map(|event| event.weight() + size_of::<(EventMeta, u64)>()).sum()
    }

    pub fn load(db: &Mutex<Db<'_>>, blocks: &[BlockRef], parsed: &ParsedBlocks, job: &Job) -> Result<Self> {
        let parse = |block: &BlockRef| {
            let packed = db.lock().block(block.id)?;
            parsed.events_of(&packed)
        };
        let mut all = Self::default();
        all.reserve(blocks.last().map_or(0, |last| last.first_place as usize).min(blocks.len() * 1024) + 1024);
        for some in blocks.chunks(BLOCKS_AT_ONCE) {
            job.check()?;
            for part in some.par_iter().map(parse).collect::<Result<Vec<_>>>()? {
                all.events.extend(part.events);
                all.metas.extend(part.metas);
                all.contents.extend(part.contents);
            }
        }
        Ok(all)
    }

    fn reserve(&mut self, events: usize) {
        self.events.reserve_exact(events);
        self.metas.reserve_exact(events);
        self.contents.reserve_exact(events);
    }

    /// Removes the events at these indices, which are in order.
    pub fn remove(&mut self, indices: &[usize]) {
        fn remove<T>(items: &mut Vec<T>, indices: &[usize]) {
            let (mut unwanted, mut index) = (indices.iter().peekable(), 0..);
            items.retain(|_| {
                let index = index.next();
                unwanted.next_if(|&&next| Some(next) == index).is_none()
            });
        }
        remove(&mut self.events, indices);
        remove(&mut self.metas, indices);
        remove(&mut self.contents, indices);
    }
}

/// An event's text, less its closing brace, up to its last member, if that names a call as [`rastro_store::CallNames::fill`] writes it.
pub(crate) fn without_last_name(json: &str) -> Option<&str> {
    let open = json.strip_suffix('"')?;
    let (before, _name) = open.split_at(memchr::memrchr(b'"', open.as_bytes())?);
    let (rest, key) = before.strip_suffix("\":")?.rsplit_once(",\"")?;
    CallKind::parse(key).and_then(CallKind::name_key).map(|_| rest)
}
