//! What LangGraph leaves in spans, whichever SDK wrote them: nodes, interrupts and resumes.

use rastro_model::Json;
use rastro_model::object::{Raw, first_of, items_of, owned_text};

use super::langchain;
use crate::spans::pauses::{Answer, Request, Tie};
use crate::spans::{Failure, Kind, Span, Step};

impl Step {
    pub fn read<'a>(metadata: impl Fn(&str) -> Option<Json<'a>>) -> Option<Self> {
        let node = owned_text(metadata("langgraph_node").map(Raw::unpacked).as_ref().map(Raw::json))?;
        let number = metadata("langgraph_step").and_then(Json::as_i64);
        Some(Self { node, number, namespace: owned_text(metadata("langgraph_checkpoint_ns")) })
    }
}

impl Span {
    /// The span that bears its node's name is the visit. One that only has "agent" in its name is no agent.
    pub fn enter_graph(&mut self, step: Option<Step>) {
        let Some(step) = step else { return };
        if matches!(self.kind, Kind::Span | Kind::Agent) {
            let is_visit = self.title == step.node || self.name() == step.node;
            self.kind =
                if is_visit && !matches!(&*step.node, "__start__" | "__end__") { Kind::Node } else { Kind::Span };
            self.name = is_visit.then(|| step.node.clone());
        }
        self.step = Some(step);
    }

    /// Its failure, unless that is one of the exceptions by which LangGraph steers.
    pub fn real_failure(&self) -> Option<&Failure> {
        self.failure
            .as_ref()
            .filter(|failure| !failure.is_interrupt() && failure.class.as_deref() != Some("ParentCommand"))
    }
}

/// Notes the interrupts that passed through a span, and the resume that it was started with.
pub fn read_signs(span: &mut Span) {
    let thrown = span.failure.as_ref().filter(|failure| failure.is_interrupt());
    let is_graph = span.step.is_none() && matches!(span.kind, Kind::Span | Kind::Agent);
    let interrupts = match (thrown, &span.output) {
        (Some(failure), _) => failure.interrupts(),
        // Some versions say so only in the graph's result.
        (None, Some(output)) if is_graph => items_of(output.json(), "__interrupt__").flat_map(listed).collect(),
        _ => Vec::new(),
    };
    let resume = span.input.as_ref().filter(|_| is_graph).and_then(|input| resume_value(input.json(), span.is_root()));
    if !interrupts.is_empty() || resume.is_some() {
        span.signs.tie = Tie::Thread;
        span.signs.is_suspended = thrown.is_some();
        span.signs.requests = interrupts.into_iter().flat_map(Interrupt::requests).collect();
        span.signs.answers = resume.as_ref().map(|value| answers(value.json())).unwrap_or_default();
        (span.signs.is_resume, span.signs.resume_value) = (resume.is_some(), resume);
    }
}

/// A thread also goes on when it is invoked with no input. A new question starts a new run.
pub fn may_go_on(root: &Span) -> bool {
    let mut input = root.input.iter().flat_map(|input| input.json().scalars());
    input.all(|part| matches!(part.raw(), "null" | "\"\"" | "\"None\"" | "\"null\""))
}

struct Interrupt {
    id: Option<String>,
    value: Option<Raw>,
}

impl Interrupt {
    fn requests(self) -> Vec<Request> {
        let of_tools = self.value.as_ref().and_then(|value| langchain::requests(value.json()));
        let requests = of_tools.unwrap_or_else(|| vec![Request { value: self.value, ..Request::default() }]);
        requests.into_iter().map(|request| Request { id: self.id.clone(), ..request }).collect()
    }
}

impl Failure {
    pub fn is_interrupt(&self) -> bool {
        match &self.class {
            Some(class) => matches!(&**class, "GraphInterrupt" | "NodeInterrupt"),
            None => self.message.starts_with("(Interrupt(") || self.message.contains("\nGraphInterrupt: "),
        }
    }

    /// What the graph asked: Python prints `Interrupt(value=…, id=…)`, and JavaScript a list in JSON.
    fn interrupts(&self) -> Vec<Interrupt> {
        let list = self.message.split("\nGraphInterrupt: ").next().and_then(|text| Json::parse(text).ok());
        let found: Vec<_> = match list {
            Some(list) => list.items().flat_map(listed).collect(),
            None => printed(&self.message),
        };
        if found.is_empty() { vec![Interrupt { id: None, value: self.text().map(Raw::of) }] } else { found }
    }
}

fn listed(item: Json<'_>) -> Vec<Interrupt> {
    match item.as_str().map(|text| printed(&text)) {
        Some(found) if !found.is_empty() => found,
        _ => {
            vec![Interrupt { id: owned_text(item.get("id")), value: Some(Raw::of(item.get("value").unwrap_or(item))) }]
        }
    }
}

fn printed(text: &str) -> Vec<Interrupt> {
    let read = |fields: &str| {
        // A value that is no literal, such as a dataclass, stays the text that Python printed.
        let (value, rest) = Raw::from_python_prefix(fields).unwrap_or_else(|| {
            let (value, rest) = fields.split_at(fields.rfind(", id='").unwrap_or(fields.len()));
            (Raw::of(value), rest)
        });
        let id = rest
            .strip_prefix(", id=")
            .and_then(Raw::from_python_prefix)
            .and_then(|(id, _)| owned_text(Some(id.json())));
        Interrupt { id, value: Some(value) }
    };
    text.split("Interrupt(value=").skip(1).map(read).collect()
}

/// The value of a `Command(resume=…)`. Below the root, only a whole command counts: any state may have a `resume`.
fn resume_value(input: Json<'_>, is_root: bool) -> Option<Raw> {
    let command = first_of(input, &["input", "inputs"]).unwrap_or(input);
    let Some(text) = command.as_str() else {
        let is_command = command.get("goto").is_some() || is_root && command.entries().count() == 1;
        return command.get("resume").filter(|_| is_command || command.get("lg_name").is_some()).map(Raw::of);
    };
    let (_, value) = text.strip_prefix("Command(")?.split_once("resume=")?;
    Some(Raw::from_python_prefix(value).map_or_else(|| Raw::of(value), |(value, _)| value))
}

/// A resume has one value for whatever waits, or a value under the id of each interrupt.
fn answers(value: Json<'_>) -> Vec<Answer> {
    let of = |value| langchain::answers(value).unwrap_or_else(|| vec![Answer::of_value(value)]);
    let is_id = |key: &str| key.len() == 32 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    if value.entries().next().is_none() || !value.entries().all(|(key, _)| is_id(&key)) {
        return of(value);
    }
    let named = value
        .entries()
        .flat_map(|(id, value)| of(value).into_iter().map(move |answer| Answer { id: Some(id.to_string()), ..answer }));
    named.collect()
}
