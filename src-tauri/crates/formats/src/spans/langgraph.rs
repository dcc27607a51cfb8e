//! What LangGraph leaves in spans, whichever SDK wrote them: nodes, interrupts and resumes.

use rastro_model::Json;
use rastro_model::object::{Raw, first_of, owned_text};

use super::{Failure, Kind, Span};
use rastro_model::python;

/// The visit to a node that a span belongs to. Everything beneath a node inherits it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub node: String,
    pub number: Option<i64>,
    namespace: Option<String>,
}

impl Step {
    pub fn read<'a>(metadata: impl Fn(&str) -> Option<Json<'a>>) -> Option<Self> {
        let node = owned_text(metadata("langgraph_node").map(Raw::unpacked).as_ref().map(Raw::json))?;
        let number = metadata("langgraph_step").and_then(Json::as_i64);
        Some(Self { node, number, namespace: owned_text(metadata("langgraph_checkpoint_ns")) })
    }
}

impl Span {
    /// The span that bears its node's name is the visit. One that only has "agent" in its name is no agent.
    pub(super) fn enter_graph(&mut self, step: Option<Step>) {
        let Some(step) = step else { return };
        if matches!(self.kind, Kind::Span | Kind::Agent) {
            let is_visit = self.title == step.node || self.name() == step.node;
            self.kind =
                if is_visit && !matches!(&*step.node, "__start__" | "__end__") { Kind::Node } else { Kind::Span };
            self.name = is_visit.then(|| step.node.clone());
        }
        self.step = Some(step);
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.failure.as_ref().is_some_and(Failure::is_interrupt)
    }

    /// Its failure, unless that is one of the exceptions by which LangGraph steers.
    pub(super) fn real_failure(&self) -> Option<&Failure> {
        self.failure
            .as_ref()
            .filter(|failure| !failure.is_interrupt() && failure.class.as_deref() != Some("ParentCommand"))
    }

    /// The value of the `Command(resume=…)` that a trace was started with.
    pub(super) fn resume_value(&self) -> Option<Raw> {
        let input = self.input.as_ref()?.json();
        let command = first_of(input, &["input", "inputs"]).unwrap_or(input);
        let Some(text) = command.as_str() else { return command.get("resume").map(Raw::of) };
        let (_, value) = text.strip_prefix("Command(")?.split_once("resume=")?;
        Some(python::literal(value).map_or_else(|| Raw::of(value), |(value, _)| value))
    }
}

impl Failure {
    pub(super) fn is_interrupt(&self) -> bool {
        match &self.class {
            Some(class) => matches!(&**class, "GraphInterrupt" | "NodeInterrupt"),
            None => self.message.starts_with("(Interrupt(") || self.message.contains("\nGraphInterrupt: "),
        }
    }

    /// What the graph asked: Python prints `Interrupt(value=…, id=…)`, and JavaScript a list in JSON.
    pub(super) fn interrupt_value(&self) -> Option<Raw> {
        let printed = || Some(python::literal(self.message.split_once("Interrupt(value=")?.1)?.0);
        let listed = || {
            let list = Json::parse(self.message.split("\nGraphInterrupt: ").next()?).ok()?;
            list.items().next()?.get("value").map(Raw::of)
        };
        printed().or_else(listed).or_else(|| self.text().map(Raw::of))
    }
}

/// A resume grants the approval unless its value says no, on its own or as the decision in an object.
pub fn is_refusal(value: Json<'_>) -> bool {
    if let Some(word) = value.as_text() {
        return ["false", "no", "reject", "rejected", "deny", "denied"].contains(&&*word.trim().to_lowercase());
    }
    let is_interrupt_id = |key: &str| key.len() == 32 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_decision = |key: &str| {
        matches!(key, "type" | "action" | "decision" | "decisions" | "approved" | "approve") || is_interrupt_id(key)
    };
    value.items().any(is_refusal) || value.entries().any(|(key, inner)| is_decision(&key) && is_refusal(inner))
}
