//! The chips beside the search box, which narrow a run to one kind of thing.

use rastro_model::{CallIx, CallKind, CallStatus, EventType};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Views;
use super::outline::Outline;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Category {
    Model,
    Tool,
    Approval,
    Auth,
    User,
    Artifact,
    Failed,
}

impl Category {
    const ALL: [Self; 7] =
        [Self::Model, Self::Tool, Self::Approval, Self::Auth, Self::User, Self::Artifact, Self::Failed];

    pub(super) fn holds(self, outline: &Outline, index: CallIx) -> bool {
        let call = outline.run.call(index);
        match self {
            Self::Model => call.kind == CallKind::Model,
            Self::Tool => call.kind == CallKind::Tool,
            Self::Approval => call.kind == CallKind::Approval,
            Self::Auth => call.kind == CallKind::Auth,
            Self::User => call.kind == CallKind::User,
            Self::Failed => call.status == CallStatus::Failed,
            Self::Artifact => {
                let mut marks = outline.marks_of(Some(index)).iter();
                marks.any(|&event| outline.run.event(event).event_type == EventType::ArtifactCreated)
            }
        }
    }

    /// The filter that selects its events.
    pub(super) fn term(self) -> &'static str {
        match self {
            Self::Model => "type:model.*",
            Self::Tool => "type:tool.*",
            Self::Approval => "type:approval.*",
            Self::Auth => "type:auth.*",
            Self::User => "type:user.*",
            Self::Artifact => "type:artifact.*",
            Self::Failed => "type:*.failed",
        }
    }
}

impl Views {
    /// How many calls or artifacts a run has of each category.
    pub fn categories(&self, run_id: &str) -> Result<Vec<(Category, usize)>> {
        let outline = self.outline(run_id)?;
        let count = |category: Category| match category {
            Category::Artifact => outline.run.artifacts.len(),
            _ => (0..outline.order.len() as u32).filter(|&call| category.holds(&outline, call)).count(),
        };
        Ok(Category::ALL.into_iter().map(|category| (category, count(category))).collect())
    }
}
