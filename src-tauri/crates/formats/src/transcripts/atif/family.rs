//! How a sub-agent's document finds its parent, which names it by an id or by its path, and may be read later.

use rastro_model::object::owned_text;
use rastro_model::{Json, Timestamp};

use crate::output::Output;
use crate::transcripts::conversation::TICK_NANOS;

/// Where a document's steps go.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub run_id: String,
    /// For a sub-agent: the id by which its parent knows it.
    pub agent_id: Option<String>,
    /// With no times, its steps tick on from here.
    pub clock: Timestamp,
    pub tick_nanos: i64,
}

impl Place {
    fn alone(run_id: &str) -> Self {
        Self { run_id: run_id.into(), agent_id: None, clock: Timestamp::default(), tick_nanos: TICK_NANOS }
    }

    fn note(&self) -> String {
        let agent_id = self.agent_id.as_deref().unwrap_or_default();
        format!("t{:016x}t{:x} {agent_id}", self.clock.nanos(), self.tick_nanos)
    }

    /// The notes of the first release have no id, which was then always the one in the subject.
    fn read(note: &str, run_id: &str, named: &str) -> Option<Self> {
        let (times, agent_id) = note.split_once(' ').unwrap_or((note, named));
        let mut numbers = times.split('t').filter_map(|digits| i64::from_str_radix(digits, 16).ok());
        let agent_id = Some(agent_id.into()).filter(|_| !agent_id.is_empty());
        Some(Self {
            run_id: run_id.into(),
            agent_id,
            clock: Timestamp::from_nanos(numbers.next()?),
            tick_nanos: numbers.next()?,
        })
    }
}

/// The ids of a document, or of a reference to one.
pub fn ids(document: Json<'_>) -> impl Iterator<Item = String> {
    ["trajectory_id", "session_id"].into_iter().filter_map(move |key| owned_text(document.get(key)))
}

/// The place of a document that goes by these names.
pub fn find(names: &[String], own_run_id: &str, out: &mut Output<'_>) -> Place {
    let offered = names.iter().find_map(|name| {
        let (note, run_id) = out.linked(&format!("atif {name}")).next_back()?;
        Place::read(note, run_id, name).filter(|place| place.run_id != own_run_id)
    });
    let place = offered.unwrap_or_else(|| Place::alone(own_run_id));
    names.iter().for_each(|name| out.link_source(&format!("atif called {name}"), "", &place.run_id));
    place
}

/// Keeps a place for the document of these names. If that has been put elsewhere, it is read again.
pub fn offer(names: &[String], place: &Place, out: &mut Output<'_>) {
    for name in names {
        let subject = format!("atif {name}");
        let outdated: Vec<_> = out.linked(&subject).map(|(note, _)| note.to_owned()).collect();
        outdated.iter().for_each(|note| out.unlink(&subject, note));
        out.link(&subject, &place.note(), &place.run_id);
        for document in out.linked_sources(&format!("atif called {name}")) {
            if !out.is_run(&document.run_id, &place.run_id) {
                out.read_again(document.source);
            }
        }
    }
}
