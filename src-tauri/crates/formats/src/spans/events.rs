//! The two events of a span.

use rastro_model::object::Object;

use super::tree::Role;
use super::{Kind, Span};
use crate::builder::EventBuilder;

/// Its start, and its end if it has one.
pub fn of(span: &Span, role: &Role) -> impl Iterator<Item = EventBuilder> {
    let (word, opening) = match role.kind {
        Kind::Model => ("model", "requested"),
        Kind::Tool => ("tool", "requested"),
        Kind::Agent => ("agent", "started"),
        Kind::Node => ("node", "started"),
        Kind::Span => ("span", "started"),
    };
    let name = if role.kind == span.kind { span.name() } else { &span.title };
    // A model call that only has its span's title, such as `response`, has no known model.
    let name = Some(name).filter(|name| !name.is_empty() && (role.kind != Kind::Model || span.name.is_some()));
    let step = span.step.as_ref().filter(|_| role.kind == Kind::Node).and_then(|step| step.number);
    let mut meta = Object::default().with("name", Some(&span.title).filter(|title| Some(title.as_str()) != name));
    meta.append(&span.meta);
    let start = EventBuilder::start(&span.id, &format!("{word}.{opening}"), span.start, span.line)
        .with("parent_id", &span.parent_id)
        .with(word, name)
        .with("step", step)
        .with(if role.kind == Kind::Tool { "args" } else { "input" }, role.args.as_ref().or(span.input.as_ref()))
        .with("meta", meta);

    let end = span.end.map(|end| {
        let failure = span.real_failure();
        let (verb, status) = match failure {
            Some(_) => ("failed", "failed"),
            None if span.is_interrupted() => ("failed", "cancelled"),
            None => ("succeeded", "succeeded"),
        };
        EventBuilder::end(&span.id, &format!("{word}.{verb}"), end.max(span.start), span.line)
            .with(word, name)
            .with("step", step)
            .with("status", status)
            .with("reason", span.is_interrupted().then_some("interrupted"))
            .with("error_class", failure.and_then(|failure| failure.class.as_ref()))
            .with("error", failure.and_then(|failure| failure.text()))
            .with("output", &span.output)
            .with("usage", Some(span.usage).filter(|_| !role.is_repeat))
            .with("cost_usd", span.cost_usd.filter(|_| !role.is_repeat))
            .with("meta", failure.map(|failure| failure.meta()))
    });
    std::iter::once(start).chain(end)
}
