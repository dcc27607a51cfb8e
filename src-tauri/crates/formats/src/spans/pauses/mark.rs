//! A pause or a resume, as the links remember it for a trace that is read later, or by another `add`.

use rastro_model::Timestamp;
use rastro_model::object::Raw;
use serde::{Deserialize, Serialize};

use super::{Answer, Request};
use crate::output::Output;
use crate::spans::{read_time, write_time};

/// A thread may pause thousands of times. Only so many marks before and after a trace can concern it.
const NEARBY: usize = 128;

/// A pause comes before a resume of the same instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    #[default]
    Pause,
    Resume,
}

impl Side {
    fn of(self, subject: &str) -> String {
        format!("{} {subject}", if self == Self::Pause { "interrupt" } else { "resume" })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    #[serde(skip)]
    pub side: Side,
    #[serde(skip)]
    pub at: Timestamp,
    #[serde(skip)]
    pub trace_id: String,
    /// The span at which it happens.
    #[serde(skip)]
    pub anchor: String,
    /// The step and node of an interrupted visit, which its resume enters again.
    #[serde(skip)]
    pub visit: String,
    #[serde(skip)]
    pub run_id: String,
    /// Only a mark of the trace in hand has them: its line, and what its other half may share with it.
    #[serde(skip)]
    pub line: Option<u64>,
    #[serde(skip)]
    pub subjects: Vec<String>,
    /// The digests of its subjects, and of its session and invocation.
    pub ties: Vec<String>,
    pub session: Option<String>,
    pub invocation: Option<String>,
    /// The log does not say so. It counts only if its other half is found.
    pub is_presumed: bool,
    pub requests: Vec<Request>,
    pub answers: Vec<Answer>,
    pub value: Option<Raw>,
    pub reruns: Vec<Rerun>,
    pub retold: Vec<Retold>,
}

/// A tool that ran before any model could have asked for it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rerun {
    pub span_id: String,
    pub tool: String,
    pub tool_call_id: Option<String>,
    /// Its result is a framework's refusal, so its body never ran.
    pub is_refused: bool,
}

/// A span event of a resume that may tell of the same approval again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Retold {
    pub event_id: String,
    pub action: Option<String>,
    /// Only `approval.decided` has one.
    pub answer: Option<Answer>,
}

impl Mark {
    pub fn is_in_hand(&self) -> bool {
        self.line.is_some()
    }

    pub fn meets(&self, other: &Self) -> bool {
        let is_same_session = self.session.as_ref().zip(other.session.as_ref()).is_none_or(|(one, two)| one == two);
        is_same_session && self.ties.iter().any(|tie| other.ties.contains(tie))
    }

    pub fn identity(&self) -> (Timestamp, Side, &str, &str) {
        (self.at, self.side, &self.trace_id, &self.anchor)
    }

    /// Whether the links had to change for it.
    pub fn link(&self, run_id: &str, out: &mut Output<'_>) -> bool {
        let head = format!("{}\t{}\t{}\t", write_time(self.at), self.trace_id, self.anchor);
        let note = format!("{head}{}\t{}", self.visit, out.masked_json(self));
        self.subjects.iter().filter(|subject| out.relink(&self.side.of(subject), &head, &note, run_id)).count() > 0
    }

    /// The marks under a subject that are near to a time.
    pub fn linked(subject: &str, around: Timestamp, out: &Output<'_>) -> Vec<Self> {
        let mut marks = Vec::new();
        for side in [Side::Pause, Side::Resume] {
            let name = side.of(subject);
            let (notes, time): (Vec<_>, _) = (out.linked(&name).collect(), write_time(around));
            let middle = notes.partition_point(|(note, _)| *note < time.as_str());
            for (note, run_id) in notes.iter().take(middle + NEARBY).skip(middle.saturating_sub(NEARBY)) {
                marks.extend(
                    Self::read(side, note, || out.digest(subject)).map(|it| Self { run_id: (*run_id).into(), ..it }),
                );
            }
        }
        marks
    }

    fn read(side: Side, note: &str, tie: impl Fn() -> String) -> Option<Self> {
        let mut parts = note.splitn(5, '\t');
        let (at, trace_id) = (read_time(parts.next()?)?, parts.next()?.to_owned());
        let (mut anchor, visit) = (parts.next()?.to_owned(), parts.next()?.to_owned());
        let rest = match (parts.next(), side) {
            (Some(json), _) => serde_json::from_str(json).ok()?,
            // A library of format 1 has the approval's id, or the decision, in the anchor's place.
            (None, Side::Pause) => {
                let requests = vec![Request { call_id: anchor.clone(), ..Request::default() }];
                anchor = anchor.trim_end_matches("-interrupt").into();
                Self { ties: vec![tie()], requests, ..Self::default() }
            }
            (None, Side::Resume) => {
                let is_granted = std::mem::replace(&mut anchor, trace_id.clone()) == "approved";
                Self { ties: vec![tie()], answers: vec![Answer { is_granted, ..Answer::default() }], ..Self::default() }
            }
        };
        Some(Self { side, at, trace_id, anchor, visit, ..rest })
    }
}
