//! The ids of a run's calls and events, which stay while it grows.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};
use rastro_model::id::Ids;
use rastro_model::{CallId, CallIx, EventId, EventIx};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, OpenRun, Result};

/// Set in the id of an event that is known by its `event_id`, and never in that of one known by its place.
const BY_NAME: u64 = 1 << 63;

/// Each is built when it is first needed.
#[derive(Default)]
pub(crate) struct IdTables {
    call_ids: OnceLock<Vec<CallId>>,
    calls: OnceLock<HashMap<CallId, CallIx>>,
    named_events: OnceLock<HashMap<EventId, EventIx>>,
}

impl Ids for OpenRun {
    fn call_id(&self, call: CallIx) -> CallId {
        self.call_ids()[call as usize]
    }

    /// An event keeps its place for good, unless a later translation replaces it under the same `event_id`.
    fn event_id(&self, index: EventIx) -> EventId {
        let event = self.event(index);
        let name = event.event_id.as_ref().filter(|_| self.is_revisable(index));
        EventId(name.map_or(event.place.into(), |name| xxh3_64(name.as_bytes()) | BY_NAME))
    }
}

impl OpenRun {
    pub fn call_index(&self, id: CallId) -> Result<CallIx> {
        let calls = self.ids.calls.get_or_init(|| self.call_ids().iter().copied().zip(0..).collect());
        calls.get(&id).copied().ok_or_else(|| Error::not_found("the run has no such call"))
    }

    pub fn event_index(&self, id: EventId) -> Result<EventIx> {
        let named = || {
            let events = (0..self.events.len() as EventIx).map(|event| (self.event_id(event), event));
            events.filter(|(id, _)| id.0 & BY_NAME != 0).collect()
        };
        let found = match u32::try_from(id.0) {
            Ok(place) => self.event_at(place),
            Err(_) => self.ids.named_events.get_or_init(named).get(&id).copied(),
        };
        found.ok_or_else(|| Error::not_found("the run has no such event"))
    }

    /// A call's id comes from its `call_id`, and from how many calls had that one before it.
    fn call_ids(&self) -> &[CallId] {
        self.ids.call_ids.get_or_init(|| {
            let mut uses = HashMap::<u64, u64>::with_capacity(self.calls.len());
            let ids = self.calls.iter().map(|call| {
                // With no id in the log, `call_id` is a running number, which shifts as an index does.
                let is_anonymous = |&event: &EventIx| self.event(event).call_id.is_none();
                let name = match call.start.or(call.end).filter(is_anonymous) {
                    Some(event) => self.event_id(event).0,
                    None => xxh3_64(call.call_id.as_bytes()),
                };
                let count = uses.entry(name).or_default();
                *count += 1;
                CallId(xxh3_64_with_seed(&name.to_le_bytes(), *count))
            });
            ids.collect()
        })
    }
}
