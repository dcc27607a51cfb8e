//! A sub-agent's call, which two files tell of: its parent's and its own. They may be read in any order, or apart.
//! The parent's word is final, and the links remember that it was given.

use super::Moment;
use crate::builder::EventBuilder;
use crate::output::Output;

pub fn call_id(agent_id: &str) -> String {
    format!("agent-{agent_id}")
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

pub fn succeeded(call_id: &str, answer: Option<&str>, moment: Moment) -> EventBuilder {
    EventBuilder::end(call_id, "agent.succeeded", moment.at, moment.line)
        .with("status", "succeeded")
        .with("output", answer)
}
