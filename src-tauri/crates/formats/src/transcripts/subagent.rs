//! A sub-agent's call, which two files tell of: its parent's and its own. They may be read in any order, or apart.
//! The parent's word is final, and the links remember that it was given.

use super::{Conversation, Ending, Moment};
use crate::builder::EventBuilder;
use crate::output::Output;

/// What a parent says of a sub-agent when it starts one.
pub struct Start<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub task: Option<&'a str>,
    pub moment: Moment,
}

pub fn call_id(agent_id: &str) -> String {
    format!("agent-{agent_id}")
}

/// The conversation of a sub-agent whose log names only its parent. It goes into the parent's run, whether or not that
/// is read, and moves on if the parent turns out to be a sub-agent too.
pub fn join(agent_id: &str, name: &str, parent_id: &str, out: &mut Output<'_>) -> Conversation {
    let run_id = out.linked_run(&format!("home {parent_id}")).unwrap_or(parent_id.into());
    out.link_source(&format!("children {parent_id}"), "", &run_id);
    adopt(agent_id, &run_id, out);
    Conversation::new(&run_id, Some(call_id(agent_id)), name)
}

/// Says which run an agent belongs to. Its own sub-agents that were put elsewhere are read again.
pub fn adopt(agent_id: &str, run_id: &str, out: &mut Output<'_>) {
    out.link(&format!("home {agent_id}"), "", run_id);
    for child in out.linked_sources(&format!("children {agent_id}")) {
        if !out.is_run(&child.run_id, run_id) {
            out.read_again(child.source);
        }
    }
}

/// Gives out, or takes back, an event that no sub-agent's file may replace.
pub fn settle(run_id: &str, event_id: &str, event: Option<&EventBuilder>, out: &mut Output<'_>) {
    out.link(&format!("event {run_id} {event_id}"), "", run_id);
    revise(run_id, event_id, event, out);
}

/// Does the same for a sub-agent's file, unless the parent's has spoken.
pub fn suggest(run_id: &str, event_id: &str, event: Option<&EventBuilder>, out: &mut Output<'_>) {
    if out.linked_run(&format!("event {run_id} {event_id}")).is_none() {
        revise(run_id, event_id, event, out);
    }
}

fn revise(run_id: &str, event_id: &str, event: Option<&EventBuilder>, out: &mut Output<'_>) {
    match event {
        Some(event) => out.translated(run_id, event),
        None => out.retract(run_id, event_id),
    }
}

pub fn started(call_id: &str, name: &str, task: Option<&str>, moment: Moment) -> EventBuilder {
    EventBuilder::start(call_id, "agent.started", moment.at, moment.line).with("agent", name).with("input", task)
}

pub fn ended(call_id: &str, ending: Ending, answer: Option<&str>, moment: Moment) -> EventBuilder {
    EventBuilder::end(call_id, &format!("agent.{}", ending.verb()), moment.at, moment.line)
        .with("status", ending.status())
        .with("output", answer)
}
