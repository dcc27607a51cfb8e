//! The one tool that writes.

use rastro_api::Api;
use rastro_api::requests::review;
use rastro_engine::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, find_run};
use crate::answer::Answer;

/// In the text itself, so that it shows wherever the note does, in exports too.
const MARK: &str = "[agent]";
const MOST_TEXT_BYTES: usize = 8000;
const MOST_TAG_BYTES: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddNote {
    /// The run's id, or a unique start of it.
    run_id: String,
    /// What you found, and the evidence for it.
    text: String,
    /// The call that the note is about.
    call_id: Option<String>,
    /// A short name for the kind of fault, such as `misread-policy`. A tag that three runs have becomes a pattern.
    tag: Option<String>,
}

impl Tool for AddNote {
    const NAME: &'static str = "add_note";
    const ONLY_READS: bool = false;

    fn description() -> String {
        "Leaves a note on a run or on one of its calls. The user sees it in Rastro's window, marked as an agent's."
            .into()
    }

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()> {
        let (text, tag) = (self.text.trim(), self.tag.unwrap_or_default());
        if text.is_empty() || text.len() > MOST_TEXT_BYTES || tag.len() > MOST_TAG_BYTES {
            let limits =
                format!("A note needs a text of 1 to {MOST_TEXT_BYTES} bytes, and its tag may have {MOST_TAG_BYTES}.");
            return Err(Error::invalid(limits));
        }
        let (run_id, text) = (find_run(api, &self.run_id)?, format!("{MARK} {text}"));
        answer.put("note", &api.ask(review::AddNote { run_id, call_id: self.call_id, attempt: None, tag, text })?)
    }
}
