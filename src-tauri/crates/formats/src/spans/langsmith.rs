//! LangSmith's runs, which are spans: from its SDK, its command line, or as the `post` and `patch` that were sent.

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::object::{Object, Raw, first_of, items_of, owned_text, plain_text};

use super::conventions::stated_kind;
use super::{Failure, Kind, Span, Step, labels};
use crate::declared_tools::declared;
use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use crate::required::{optional_time, required_id, required_time};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    name: "langsmith",
    title: "LangSmith",
    recognises: |frame| is_run(frame.json) || items_of(frame.json, "runs").next().is_some_and(is_run),
    lists: &["runs"],
    growth: Growth::Appended,
    start: || Box::new(LangSmith::default()),
};

const MAPPED: &[&str] = &[
    "id",
    "run_id",
    "trace_id",
    "parent_run_id",
    "parent_run_ids",
    "dotted_order",
    "name",
    "run_type",
    "start_time",
    "end_time",
    "inputs",
    "outputs",
    "error",
    "child_runs",
    "operation",
];

fn is_run(json: Json<'_>) -> bool {
    json.get("run_type").is_some() && json.get("start_time").is_some()
}

#[derive(Default)]
struct LangSmith {
    /// Starts that wait for their end, and ends that wait for their start.
    halves: HashMap<String, Raw>,
}

impl Translator for LangSmith {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        match frame.get("runs") {
            Some(runs) => runs.items().for_each(|run| self.run(run, None, frame, out)),
            None => self.run(frame.json, None, frame, out),
        }
        Ok(())
    }
}

impl LangSmith {
    fn run(&mut self, json: Json<'_>, outer: Option<(&str, &str)>, frame: &Frame<'_>, out: &mut Output<'_>) {
        let line = frame.line_of(json);
        let id = match required_id("id", first_of(json, &["id", "run_id"])) {
            Ok(id) => id,
            Err(cause) => return out.skipped(line, &cause),
        };
        let merged = self.halves.remove(&id).map(|half| merge(json, half.json()));
        let run = merged.as_ref().map_or(json, Object::json);
        if !is_run(run) || run.get("end_time").is_none() {
            self.halves.insert(id.clone(), Raw::of(run));
        }
        if !is_run(run) && run.text("operation").as_deref() == Some("patch") {
            return;
        }
        let trace_id = owned_text(run.get("trace_id")).or(outer.map(|(trace_id, _)| trace_id.into()));
        let trace_id = trace_id.or_else(|| first_in_order(run)).unwrap_or(id.clone());
        let parent_id = owned_text(run.get("parent_run_id").or_else(|| items_of(run, "parent_run_ids").last()));
        let parent_id = parent_id.or(outer.map(|(_, parent_id)| parent_id.into()));
        out.span(line, span(run, Span { trace_id: trace_id.clone(), id: id.clone(), parent_id, ..Span::default() }));
        for child in items_of(json, "child_runs") {
            self.run(child, Some((&trace_id, &id)), frame, out);
        }
    }
}

/// The root's id, from `dotted_order`.
fn first_in_order(run: Json<'_>) -> Option<String> {
    Some(run.text("dotted_order")?.split('.').next()?.split_once('Z')?.1.into())
}

fn merge(newer: Json<'_>, older: Json<'_>) -> Object {
    let mut merged = Object::rest(newer, &["extra"]);
    let keys: Vec<_> = merged.json().entries().map(|(key, _)| key.into_owned()).chain(["extra".into()]).collect();
    merged.append(&Object::rest(older, &keys.iter().map(String::as_str).collect::<Vec<_>>()));
    // A patch may bring all of `extra` again, or only a part.
    merged.with(
        "extra",
        [newer, older].into_iter().filter_map(|run| run.get("extra")).max_by_key(|extra| extra.raw().len()),
    )
}

fn span(run: Json<'_>, ids: Span) -> Result<Span, String> {
    let metadata =
        run.path(&["extra", "metadata"]).or(first_of(run, &["custom_metadata", "metadata"])).unwrap_or(Json::NULL);
    let mut span = Span {
        kind: stated_kind(&run.text("run_type").unwrap_or_default()),
        title: run.text("name").unwrap_or_default().into(),
        start: required_time("start_time", run.get("start_time"))?,
        end: optional_time("end_time", run.get("end_time"))?,
        failure: run.get("error").map(plain_text).filter(|text| !text.is_empty()).map(|text| Failure::from_text(&text)),
        thread: owned_text(first_of(metadata, &["thread_id", "session_id", "conversation_id"])),
        meta: Object::rest(run, MAPPED),
        ..ids
    };
    span.enter_graph(Step::read(|key| metadata.get(key)));
    if span.is_root() {
        span.labels = labels::of(metadata.get("user_id"), run.get("tags"), Some(metadata));
    }
    let feedback = run.get("feedback_stats").into_iter().flat_map(Json::entries);
    let scores = feedback.fold(Object::default(), |scores, (name, stats)| scores.with(&name, stats.get("avg")));
    span.score(&scores);
    let (inputs, outputs) = (run.get("inputs"), run.get("outputs"));
    if span.kind == Kind::Model {
        describe_model(&mut span, run, metadata);
        span.set_payloads(inputs.map(Raw::of), outputs.map(Raw::of));
    } else {
        span.set_payloads(inputs.map(|inputs| sole(inputs, "input")), outputs.map(|outputs| sole(outputs, "output")));
    }
    Ok(span)
}

/// LangSmith puts whatever is no object under one key.
fn sole(object: Json<'_>, key: &str) -> Raw {
    let mut entries = object.entries();
    match (entries.next(), entries.next()) {
        (Some((only, value)), None) if only == key => Raw::unpacked(value),
        _ => Raw::of(object),
    }
}

/// Usage is read on model calls alone, since LangSmith sums it onto every ancestor.
fn describe_model(span: &mut Span, run: Json<'_>, metadata: Json<'_>) {
    let outputs = run.get("outputs").unwrap_or(Json::NULL);
    let generation = items_of(outputs, "generations").next().map(|first| first.items().next().unwrap_or(first));
    let message = generation.and_then(|generation| generation.get("message"));
    let message = message.map_or(Json::NULL, |message| message.get("kwargs").unwrap_or(message));
    let usages = [
        message.get("usage_metadata"),
        metadata.get("usage_metadata"),
        outputs.get("usage_metadata"),
        outputs.path(&["llm_output", "token_usage"]),
        outputs.get("usage"),
        run.get("token_usage"),
        Some(run),
    ];
    span.usage = usages.into_iter().flatten().map(Usage::read).find(|usage| usage.has_tokens()).unwrap_or_default();
    span.cost_usd = run.get("total_cost").or(run.path(&["costs", "total_cost"])).and_then(Json::as_f64);
    let names = [
        message.path(&["response_metadata", "model_name"]),
        metadata.get("ls_model_name"),
        outputs.path(&["llm_output", "model_name"]),
        outputs.get("model"),
        run.path(&["extra", "invocation_params", "model"]),
        run.path(&["inputs", "model"]),
    ];
    span.provider = owned_text(metadata.get("ls_provider"));
    span.tools = run.path(&["extra", "invocation_params", "tools"]).and_then(declared);
    span.name = names.into_iter().find_map(owned_text);
}
