//! A model that called a tool that it was not given, or broke the tool's schema.

use std::cell::LazyCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rastro_model::graph::Schema;
use rastro_model::{CallIx, CallKind, Json, Run, Severity};
use regex::Regex;

use super::{FindingBuilder, FindingKind};
use crate::graphs::contract;
use crate::pattern::pattern;
use crate::tools::ToolCall;
use crate::wording::{brief, listed};

pub(super) const KIND: FindingKind = FindingKind {
    name: "invalid-call",
    about: "The model called a tool that was not declared to it, or broke the tool's schema.",
    detect,
};

/// Frameworks often hand such a refusal to the model as an ordinary result.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^.{0,120}(no\ such\ tool|unknown\ tool|not\ (a\ )?valid|invalid|validation\ error|tool\ \S+\ (was\ )?not\ found|required)",
    )
});

/// A model's reply that asks for a tool.
#[derive(Clone, Copy)]
struct Request<'a> {
    model: CallIx,
    declared: Json<'a>,
}

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let requests = requests(run);
    if requests.is_empty() {
        return Vec::new();
    }
    let last_right: LazyCell<HashMap<&str, CallIx>, _> = LazyCell::new(|| {
        let accepted = tools.iter().filter(|tool| is_accepted(run, tool));
        accepted.map(|tool| (run.call(tool.call).label(), tool.call)).collect()
    });
    let (mut schemas, mut found) = (HashMap::default(), Vec::new());
    for tool in tools {
        let (call, name) = (run.call(tool.call), run.call(tool.call).label());
        let Some(asked) = requests.get(name) else { continue };
        let earlier = &asked[..asked.partition_point(|request| run.call(request.model).begins() < call.begins())];
        let Some(request) = earlier.last() else { continue };
        let fault = match declaration(request.declared, name) {
            // The list in the log lacks a tool that was there.
            None if is_accepted(run, tool) => None,
            None => Some(undeclared(name, request.declared)),
            Some(declaration) => declaration.get("parameters").and_then(|parameters| {
                let schema =
                    schemas.entry(parameters.raw()).or_insert_with(|| contract::compile(parameters.to_value()).ok());
                breach(run, tool, schema.as_ref()?).map(|problem| {
                    format!("The model called {} with arguments that break its schema ({problem})", brief(name))
                })
            }),
        };
        let Some(fault) = fault else { continue };
        let (severity, advice) = match last_right.get(name) {
            Some(&right) if right == tool.call => (Severity::Info, "the tool took them all the same"),
            Some(&right) if right > tool.call => (Severity::Info, "a later call of it went right"),
            _ => (Severity::Error, "check the tool's description and the prompt"),
        };
        let finding = FindingBuilder::proven(severity, format!("{fault}: {advice}.")).about(run, tool.call);
        found.push(finding.citing(run.call(request.model).end));
    }
    found.extend(never_run(run, tools, &requests));
    found
}

/// The requests for each tool, where the log declares the model's tools.
fn requests(run: &Run) -> HashMap<&str, Vec<Request<'_>>> {
    let mut requests: HashMap<&str, Vec<Request<'_>>> = HashMap::default();
    for (model, call) in run.calls_of_kind(CallKind::Model) {
        let Some(declared) = run.events_of(model).iter().find_map(|&event| run.event(event).declared_tools()) else {
            continue;
        };
        for name in call.end.and_then(|end| run.event(end).speech()).into_iter().flat_map(|speech| &speech.tools) {
            requests.entry(name).or_default().push(Request { model, declared });
        }
    }
    requests
}

fn declaration<'a>(declared: Json<'a>, name: &str) -> Option<Json<'a>> {
    declared.items().find(|tool| tool.text("name").as_deref() == Some(name))
}

fn is_accepted(run: &Run, tool: &ToolCall) -> bool {
    tool.went_right(run) && !REFUSAL.is_match(&tool.output_text(run))
}

fn undeclared(name: &str, declared: Json<'_>) -> String {
    let names: Vec<_> = declared.items().filter_map(|tool| tool.text("name")).map(|name| brief(&name)).collect();
    format!("The model called {}, but it was given only {}", brief(name), listed(&names))
}

fn breach(run: &Run, tool: &ToolCall, schema: &Schema) -> Option<String> {
    // Some frameworks log a lone argument bare, or Python's `args` and `kwargs`, and add arguments of their own.
    let args = tool.args(run).filter(|args| args.is_object())?;
    let is_positional =
        args.get("kwargs").is_some() && args.get("args").is_some_and(|args| args.items().next().is_some());
    let breach = (schema.check)(&args.get("kwargs").unwrap_or(args).to_value());
    let extra = breach.leaks.first().filter(|_| !is_accepted(run, tool));
    let problem = breach.problems.first().cloned().or(extra.map(|extra| format!("it has no argument {}", extra.field)));
    problem.filter(|_| !is_positional).map(|problem| brief(&problem))
}

/// A framework that finds no such tool may log no call of it.
fn never_run(run: &Run, tools: &[ToolCall], requests: &HashMap<&str, Vec<Request<'_>>>) -> Vec<FindingBuilder> {
    let called: HashSet<&str> = tools.iter().map(|tool| run.call(tool.call).label()).collect();
    let is_built_in = |name: &str| ["transfer_to_", "final_"].iter().any(|start| name.starts_with(start));
    let finding = |(name, asked): (&&str, &Vec<Request<'_>>)| {
        let request = asked.iter().find(|request| declaration(request.declared, name).is_none())?;
        // A provider's own tools, such as its web search, are declared by a type and no name.
        request.declared.items().all(|tool| tool.get("parameters").is_some()).then_some(())?;
        let message = format!("{}: check the tool's description and the prompt.", undeclared(name, request.declared));
        Some(FindingBuilder::proven(Severity::Error, message).about(run, request.model))
    };
    let mut unknown: Vec<_> =
        requests.iter().filter(|(name, _)| !called.contains(**name) && !is_built_in(name)).collect();
    unknown.sort_by_key(|(name, _)| **name);
    unknown.into_iter().filter_map(finding).collect()
}
