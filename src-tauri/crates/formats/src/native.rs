//! Rastro's own log. A line that is written as Rastro prints it passes through untouched.

use rastro_model::object::Object;
use rastro_model::{Json, Timestamp};

use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;

pub const FORMAT: Format = Format {
    name: "rastro",
    title: "Rastro events (with `type` and `at`)",
    recognises: |frame| frame.has("type") && frame.has("at"),
    lists: &[],
    growth: Growth::Independent,
    start: || Box::new(Native::default()),
};

#[derive(Default)]
struct Native {
    default_run_id: Option<String>,
}

impl Translator for Native {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let (mut kind, mut at, mut run_id, mut is_canonical) = (None, None, None, frame.is_tidy);
        for &(ref key, value) in &frame.entries {
            match &**key {
                "type" => kind = kind.or(Some(value)),
                "at" => at = at.or(Some(value)),
                "run_id" => run_id = run_id.or(Some(value)),
                _ => {}
            }
            is_canonical &= respelled(key, value).is_none();
        }
        match kind.filter(|kind| !kind.is_null()) {
            None => return Err("the record has no `type`".into()),
            Some(kind) if !kind.is_string() || kind.raw() == "\"\"" => return Err("`type` is not a word".into()),
            Some(_) => {}
        }
        let stated = at.filter(|at| !at.is_null()).ok_or("the record has no `at`")?;
        let at = Timestamp::from_json(stated).map_err(|error| format!("`at` {} {error}", out.quote(stated)))?;
        let run_id = run_id.and_then(Json::as_text).filter(|id| !id.is_empty());
        if let Some(run_id) = run_id.as_ref().filter(|_| is_canonical && is_printed_form(stated)) {
            out.native(run_id, at, frame);
            return Ok(());
        }

        let run_id =
            run_id.as_deref().unwrap_or_else(|| self.default_run_id.get_or_insert_with(|| out.default_run_id()));
        let mut event = Object::with_room(frame.json.raw().len() + run_id.len() + 64);
        if !frame.entries.iter().any(|(key, _)| key == "run_id") {
            event.set("run_id", run_id);
        }
        for &(ref key, value) in &frame.entries {
            match (&**key, respelled(key, value)) {
                ("run_id", _) => event.set(key, run_id),
                ("at", _) => event.set(key, at.to_string().as_str()),
                (_, Some(text)) => event.set(key, text.as_str()),
                (_, None) => event.set(key, value),
            }
        }
        out.native(run_id, at, &Frame::of(event.json(), frame.line));
        Ok(())
    }
}

/// The text that stands for a value that is not as Rastro prints it: ids are text, and words are in lower case.
#[inline]
fn respelled(key: &str, value: Json<'_>) -> Option<String> {
    match key {
        "run_id" | "event_id" | "call_id" | "parent_id" | "approval_id" if !value.is_string() => {
            value.as_text().map(Into::into)
        }
        "type" | "status" | "decision" => {
            let word = value.as_str()?;
            let is_lower = word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
            if is_lower { None } else { Some(word.to_lowercase()).filter(|lower| *lower != word) }
        }
        _ => None,
    }
}

/// Whether a valid time reads `"2026-03-02T10:00:00.000Z"`.
fn is_printed_form(at: Json<'_>) -> bool {
    let at = at.raw().as_bytes();
    at.len() == 26 && [at[5], at[11], at[20], at[24]] == *b"-T.Z" && at[18] != b'6'
}
