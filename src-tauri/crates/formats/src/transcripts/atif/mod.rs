//! Harbor's Agent Trajectory Interchange Format: one document of steps, often with no times.

mod family;
mod trajectory;

use rastro_model::Json;
use rastro_model::object::items_of;

use crate::format::{Format, Growth, Translator};
use crate::frame::Frame;
use crate::output::Output;
use trajectory::{Trajectory, head};

pub const FORMAT: Format = Format {
    name: "atif",
    title: "ATIF",
    recognises: |frame| {
        frame.text("schema_version").is_some_and(|version| version.starts_with("ATIF")) && frame.has("steps")
    },
    lists: &["steps"],
    growth: Growth::Rewritten,
    start: || Box::new(Atif::default()),
};

/// Past this size, a document does not wait for its parent's.
const MAX_WAITING: usize = 64 << 20;

#[derive(Default)]
struct Atif {
    /// Documents wait for a flush, by when a parent that names them may have been read.
    waiting: Vec<(String, u64)>,
    /// A huge or damaged document comes in parts, which continue this.
    current: Option<Trajectory>,
}

impl Translator for Atif {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let steps = frame.get("steps").filter(|steps| steps.is_array()).ok_or("the record has no `steps`")?;
        if steps.items().next().is_some() {
            out.count_record();
        }
        self.waiting.push((frame.json.raw().into(), frame.line));
        // A parent links its sub-agents as it is told, so it need not wait.
        if steps.raw().contains("subagent_trajectory_ref")
            || self.current.is_some()
            || self.waiting.len() > 1
            || self.waiting_bytes() > MAX_WAITING
        {
            self.tell_waiting(out);
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        self.tell_waiting(out);
        self.current.iter_mut().for_each(|trajectory| trajectory.flush(out));
    }

    fn waiting_bytes(&self) -> usize {
        self.waiting.iter().map(|(text, _)| text.len()).sum()
    }
}

impl Atif {
    fn tell_waiting(&mut self, out: &mut Output<'_>) {
        for (text, line) in std::mem::take(&mut self.waiting) {
            let frame = Frame::of(Json::trusted(&text), line);
            let first_step = items_of(frame.json, "steps").next().and_then(|step| step.get("step_id")?.as_u64());
            let is_other = |current: &mut Trajectory| current.head != head(frame.json) || first_step == Some(1);
            if let Some(mut done) = self.current.take_if(is_other) {
                done.flush(out);
            }
            self.current
                .get_or_insert_with(|| Trajectory::new(frame.json, out.path(), out))
                .read(frame.json, &frame, out);
        }
    }
}
