//! How a conversation's run, and a sub-agent's call, start and end.

use rastro_model::object::Object;

use super::Conversation;
use crate::builder::{EventBuilder, end_id, start_id};
use crate::output::Output;
use crate::transcripts::{Ending, Moment, subagent};

/// What a log says of its whole run.
#[derive(Clone, Default)]
pub struct About {
    pub title: Option<String>,
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    /// The program that wrote the log, and its version.
    pub agent: Option<String>,
    pub version: Option<String>,
    pub labels: Object,
    pub scores: Object,
    pub cost_usd: Option<f64>,
    pub meta: Object,
}

impl About {
    pub fn of(agent: &str, session_id: Option<&str>) -> Self {
        Self { agent: Some(agent.into()), session_id: session_id.map(Into::into), ..Self::default() }
    }

    fn all_labels(&self) -> Object {
        let project = self.cwd.as_ref().and_then(|folder| folder.rsplit(['/', '\\']).find(|name| !name.is_empty()));
        let labels = Object::default().with("agent", &self.agent).with("project", project);
        let mut labels = labels.with("branch", &self.branch).with("version", &self.version);
        labels.append(&self.labels);
        labels
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It is over, and the log does not say how it went.
    Ended,
    Failed(String),
}

impl Conversation {
    /// Gives out the starts and ends that have changed. Later lines may take an end back.
    pub(super) fn give_bounds(&mut self, out: &mut Output<'_>) {
        let Some(first) = self.first else { return };
        let is_answered = self.answer.is_some() && self.tools.open().next().is_none();
        let outcome = self.outcome.clone().or(is_answered.then_some(Outcome::Ended));
        let ending = outcome.as_ref().map(|outcome| match outcome {
            Outcome::Ended => Ending::Succeeded,
            Outcome::Failed(_) => Ending::Failed,
        });
        let mut bounds = Vec::new();
        if !self.relatives.has_earlier_part {
            bounds.push((start_id("run"), Some(self.run_started(first, out))));
        }
        if let Some(call_id) = &self.agent_call {
            let started = subagent::started(call_id, &self.agent_name, self.task.as_deref(), first);
            let ended = ending.map(|ending| subagent::ended(call_id, ending, self.answer.as_deref(), self.last));
            bounds.extend([(start_id(call_id), Some(started)), (end_id(call_id), ended)]);
        }
        if !self.relatives.has_later_part {
            bounds
                .push((end_id("run"), outcome.zip(ending).map(|(outcome, ending)| self.run_finished(outcome, ending))));
        }

        let give = if self.agent_call.is_some() { subagent::suggest } else { subagent::settle };
        for (id, event) in bounds {
            let event = event.map(|event| self.marked(event));
            if self.given.get(&id) != Some(&event) {
                if !id.starts_with("run:") {
                    self.take_from_others(&id, out);
                }
                give(&self.run_id, &id, event.as_ref(), out);
                self.given.insert(id, event);
            }
        }
    }

    fn run_started(&self, first: Moment, out: &Output<'_>) -> EventBuilder {
        let name = [&self.about.title, &self.task].into_iter().flatten().find_map(|text| out.headline(text));
        EventBuilder::new(start_id("run"), "run.started", first.at, first.line)
            .with("name", name.as_ref().unwrap_or(&self.agent_name))
            .with("input", &self.task)
            .with("session_id", &self.about.session_id)
            .with("cwd", &self.about.cwd)
            .with("labels", self.about.all_labels())
            .with("scores", &self.about.scores)
            .with("meta", &self.about.meta)
    }

    fn run_finished(&self, outcome: Outcome, ending: Ending) -> EventBuilder {
        EventBuilder::new(end_id("run"), "run.finished", self.last.at, self.last.line)
            .with("status", ending.status())
            .with("inferred", (outcome == Outcome::Ended).then_some(true))
            .with("error", if let Outcome::Failed(error) = outcome { Some(error) } else { None })
            .with("output", &self.answer)
            .with("cost_usd", self.about.cost_usd)
    }
}
