//! What an edge allows to cross it: its schema and its forbidden fields.

use std::sync::Arc;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use rastro_model::graph::{Breach, Crossing, Edge, Leak, Schema};
use rastro_model::{EventIx, Json, Run};
use serde_json::Value;

/// Compiles a schema, or says why it cannot be used. A reference to another document is never followed.
pub fn compile(source: Value) -> Result<Schema, String> {
    let validator = jsonschema::options().offline().build(&source).map_err(|error| match error.kind() {
        Kind::Referencing(_) => "it has a $ref that does not point inside it, and Rastro follows no other".to_owned(),
        _ => describe(&error),
    })?;
    let check = move |state: &Value| {
        let mut breach = Breach::default();
        if !validator.is_valid(state) {
            validator.iter_errors(state).for_each(|error| sort_error(&error, state, &mut breach));
        }
        breach
    };
    Ok(Schema { source, check: Arc::new(check) })
}

fn sort_error(error: &ValidationError<'_>, state: &Value, breach: &mut Breach) {
    let place = error.instance_path().as_str();
    let leak = |field: &String| Leak { field: field.clone(), pointer: pointer_to(place, field) };
    match error.kind() {
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            breach.leaks.extend(unexpected.iter().map(leak))
        }
        // With no `properties` beside it, every field is additional.
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            let object = state.pointer(place).and_then(Value::as_object);
            breach.leaks.extend(object.into_iter().flat_map(|object| object.keys()).map(leak));
        }
        // An optional model is a choice between it and null; its extra field is a leak all the same.
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let choices = context.iter().map(|errors| {
                let mut choice = Breach::default();
                errors.iter().for_each(|error| sort_error(error, state, &mut choice));
                choice
            });
            match choices.filter(|choice| choice.problems.is_empty()).min_by_key(|choice| choice.leaks.len()) {
                Some(choice) => breach.leaks.extend(choice.leaks),
                None => breach.problems.push(describe(error)),
            }
        }
        // Rastro's own marker stands here, so the value that crossed cannot be judged.
        kind if !matches!(kind, Kind::Type { .. })
            && error.instance().as_str().is_some_and(|text| text.contains("[masked:")) => {}
        _ => breach.problems.push(describe(error)),
    }
}

/// The library's sentence, with the value's place instead of the value, which may be huge.
fn describe(error: &ValidationError<'_>) -> String {
    let place = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    match error.kind() {
        Kind::Required { .. } if !place.is_empty() => format!("{error} of {place}"),
        _ => error.masked_with(if place.is_empty() { "the value" } else { &place }).to_string(),
    }
}

pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The state of a passage and the event that holds it: that of `edge.taken`, else the receiver's `input`.
pub fn state_of<'a>(run: &'a Run, crossing: &Crossing) -> Option<(Json<'a>, EventIx)> {
    let field = |event: Option<EventIx>, key| Some((run.event(event?).field(key)?, event?));
    field(crossing.event, "state").or_else(|| {
        let receiver = run.call(run.overlay.visit(crossing.receiver?).call);
        field(receiver.start, "input").or_else(|| field(receiver.end, "input"))
    })
}

pub fn check(edge: &Edge, state: Json<'_>) -> Breach {
    let mut breach = edge.schema.as_ref().map(|schema| (schema.check)(&state.to_value())).unwrap_or_default();
    if !edge.forbidden.is_empty() {
        find_forbidden(state, "", &edge.forbidden, &mut breach.leaks);
    }
    breach.leaks.sort_unstable();
    breach.leaks.dedup();
    breach
}

/// JSON is read only to a limited depth, which bounds this recursion.
fn find_forbidden(value: Json<'_>, pointer: &str, forbidden: &[String], leaks: &mut Vec<Leak>) {
    let is_container = |value: &Json<'_>| value.is_object() || value.is_array();
    for (key, inner) in value.entries() {
        if forbidden.iter().any(|field| *field == key) {
            leaks.push(Leak { field: key.to_string(), pointer: pointer_to(pointer, &key) });
        }
        if is_container(&inner) {
            find_forbidden(inner, &pointer_to(pointer, &key), forbidden, leaks);
        }
    }
    for (index, item) in value.items().enumerate().filter(|(_, item)| is_container(item)) {
        find_forbidden(item, &format!("{pointer}/{index}"), forbidden, leaks);
    }
}
