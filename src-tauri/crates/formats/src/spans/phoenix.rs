//! Phoenix's spans, from its REST API or its download. They are OpenInference's, with the kind moved out.

use rastro_model::Json;
use rastro_model::object::Raw;

use super::console;
use crate::format::{Format, Growth};
use crate::frame::Frame;
use crate::output::Output;
use crate::span_model::Attributes;

pub const FORMAT: Format = Format {
    name: "phoenix",
    title: "Phoenix",
    recognises: |frame| {
        let is_span = |span: Json<'_>| span.get("span_kind").is_some() && span.path(&["context", "span_id"]).is_some();
        spans(frame).next().is_some_and(is_span)
    },
    lists: &["data"],
    growth: Growth::Appended,
    start: || Box::new(record),
};

fn spans<'a>(frame: &Frame<'a>) -> impl Iterator<Item = Json<'a>> + use<'a> {
    frame.get("data").into_iter().flat_map(Json::items).chain((!frame.has("data")).then_some(frame.json))
}

fn record(frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
    for json in spans(frame) {
        let span = console::span(json).map(|mut span| {
            let kind = json.get("span_kind").filter(|kind| kind.as_str().as_deref() != Some("UNKNOWN"));
            span.attributes
                .append(kind.map(|it| ("openinference.span.kind".into(), Raw::of(it))).into_iter().collect());
            span.interpret(&Attributes::default())
        });
        out.span(frame.line_of(json), span);
    }
    Ok(())
}
