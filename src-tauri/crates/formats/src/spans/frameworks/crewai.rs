//! CrewAI under OpenInference, which names spans after methods: `newsroom.kickoff`, `Writer.write._execute_core`.

use rastro_model::object::Raw;

use crate::spans::Kind;
use crate::spans::conventions::OtelSpan;

pub fn adapt(OtelSpan { span, attributes, .. }: &mut OtelSpan) {
    if attributes.get(&["crew_key"]).is_none() {
        return;
    }
    span.only_builds |= matches!(&*span.title, "Crew Created" | "Task Created");
    if span.kind == Kind::Agent {
        span.name = attributes.text(&["graph.node.id"]).or(span.name.take());
    } else if let Some((crew, _)) = span.title.split_once(".kickoff") {
        span.trace_name = Some(crew.into());
        let tasks = attributes.get(&["crew_tasks"]).map(Raw::unpacked);
        let first_task = tasks.and_then(|tasks| tasks.json().items().next()?.get("description").map(Raw::of));
        let answer = attributes.get(&["output.value"]).and_then(|output| {
            let output = Raw::unpacked(output);
            output.json().get("raw").map(Raw::of)
        });
        (span.input, span.output) = (first_task, answer);
    }
}
