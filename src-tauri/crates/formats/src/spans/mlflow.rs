//! MLflow's traces: one, or the result of a search. `frameworks::mlflow` knows what their attributes mean.

use rastro_model::Json;
use rastro_model::object::{Object, first_of, items_of, owned_text};

use super::{Span, console, labels, otlp};
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::span_model::Attributes;

pub const FORMAT: Format = Format {
    name: "mlflow",
    title: "MLflow",
    recognises: |frame| {
        let has_id =
            |trace: Json<'_>| trace.get("info").and_then(|it| first_of(it, &["trace_id", "request_id"])).is_some();
        traces(frame).next().is_some_and(|trace| has_id(trace) && trace.path(&["data", "spans"]).is_some())
    },
    lists: &["traces"],
    growth: Growth::Rewritten,
    start: || Box::new(record),
};

fn traces<'a>(frame: &Frame<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    frame.get("traces").into_iter().flat_map(Json::items).chain((!frame.has("traces")).then_some(frame.json))
}

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    for trace in traces(frame) {
        let mut spans = items_of(trace.get("data").unwrap_or(Json::NULL), "spans").peekable();
        if spans.peek().is_none() {
            out.skipped(frame.line_of(trace), "the trace has no `data.spans`");
        }
        for json in spans {
            // Before MLflow 3, spans had the form that the console exporter prints.
            let span = if json.get("context").is_some() { console::span(json) } else { otlp::span(json) };
            let mut span = span.map(|span| span.interpret(&Attributes::default()));
            if let (Ok(root @ Span { parent_id: None, .. }), Some(info)) = (&mut span, trace.get("info")) {
                describe(root, info);
            }
            out.span(frame.line_of(json), span);
        }
    }
    Ok(())
}

/// Gives the root span what is known of the whole trace.
fn describe(root: &mut Span, info: Json<'_>) {
    let metadata = first_of(info, &["trace_metadata", "request_metadata"]).unwrap_or(Json::NULL);
    let tags = info.get("tags").unwrap_or(Json::NULL);
    let of_the_user = tags.entries().chain(metadata.entries()).filter(|(key, _)| !key.starts_with("mlflow."));
    let of_the_user = of_the_user.fold(Object::default(), |all, (key, value)| all.with(&key, value));
    let stated = labels::of(metadata.get("mlflow.trace.user"), None, Some(of_the_user.json()));
    root.labels = labels::merged([&root.labels, &stated].into_iter());
    root.thread = owned_text(metadata.get("mlflow.trace.session")).or(root.thread.take());
    root.trace_name = owned_text(tags.get("mlflow.traceName"));
    root.meta.set("info", Object::rest(info, &["request_preview", "response_preview"]));

    // Feedback that was overridden stays in the list, marked as not valid.
    let valid = items_of(info, "assessments").filter(|it| it.get("valid").and_then(Json::as_bool) != Some(false));
    let feedback = valid.filter_map(|it| Some((it.text("assessment_name")?, it.path(&["feedback", "value"])?)));
    let latest: std::collections::BTreeMap<_, _> = feedback.collect();
    root.score(&latest.into_iter().fold(Object::default(), |scores, (name, value)| scores.with(&name, value)));
}
