//! Finds things among a tool call's arguments.

use std::borrow::Cow;

use rastro_model::{CallIx, Json, Run};

pub(crate) const PATH_KEYS: &[&str] =
    &["file_path", "filePath", "path", "absolute_path", "target_file", "notebook_path", "filename", "file"];

/// A retry may leave its arguments to the attempt before it.
pub(crate) fn args_of(run: &Run, call: CallIx) -> Option<Json<'_>> {
    const ATTEMPTS_SEARCHED: usize = 16;
    let attempts = std::iter::successors(Some(call), |&call| run.call(call).previous_attempt);
    attempts.take(ATTEMPTS_SEARCHED).find_map(|attempt| run.call_field(attempt, "args"))
}

/// The text under the first of these keys that has one.
pub(crate) fn first_text<'a>(object: Json<'a>, keys: &[&str]) -> Option<Cow<'a, str>> {
    let ranked = object.entries().filter(|(_, value)| value.is_string());
    let ranked = ranked.filter_map(|(key, value)| Some((keys.iter().position(|wanted| *wanted == key)?, value)));
    ranked.min_by_key(|(rank, _)| *rank)?.1.as_str()
}
