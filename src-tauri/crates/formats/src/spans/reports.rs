//! One request, reported twice where no tree shows it: by the provider's client in a trace of its own, or by a wrapper
//! that another `add` read. The links remember each request by the time at which it ended.

use std::borrow::Cow;

use rastro_model::object::Raw;
use rastro_model::{Json, Timestamp};
use serde::{Deserialize, Serialize};

use super::run::{finished_id, started_id};
use super::tree::Tree;
use super::{Kind, Span, read_time, write_time};
use crate::builder::{end_id, start_id};
use crate::output::Output;
use crate::usage::Usage;

/// Two reports of one request end within this time of each other.
const PERIOD_NANOS: i64 = 2_000_000_000;
/// How far the inner report may stick out of the outer one, by clocks that round.
const SLACK_NANOS: i64 = 5_000_000;
/// So many requests of one period are compared at most.
const MAX_COMPARED: usize = 512;

#[derive(Default)]
pub struct Reports {
    /// The whole trace only repeats a request of another one.
    pub is_echo: bool,
    /// Events of earlier reads that have turned out to be repeats, each with its run.
    pub withdrawn: Vec<(String, String)>,
    partners: Vec<String>,
    own: Vec<Report>,
}

#[derive(Serialize, Deserialize)]
struct Report {
    #[serde(skip)]
    end: Timestamp,
    #[serde(skip)]
    scope: String,
    start: String,
    trace_id: String,
    span_id: String,
    parent_id: Option<String>,
    model: Option<String>,
    response_id: Option<String>,
    usage: Option<Raw>,
    has_messages: bool,
    /// Its trace holds nothing else.
    is_alone: bool,
}

impl Reports {
    /// `was_read_before` says that an earlier read had other spans of this trace.
    pub fn find<'a>(
        tree: &mut Tree<'a>,
        was_read_before: bool,
        held: &dyn Fn(&str, &str) -> Option<&'a Span>,
        out: &Output<'_>,
    ) -> Self {
        let mut reports = Self::default();
        let calls: Vec<usize> = tree.places_of(Kind::Model).collect();
        let is_alone = calls.len() == 1
            && tree.spans[0].parent_id.is_none()
            && tree.spans[0].kind == Kind::Model
            && tree.of_kind(Kind::Tool).next().is_none();
        for place in calls {
            let Some(own) = Report::of(tree, place, is_alone) else { continue };
            let others = own.others(was_read_before, out);
            let same = others.into_iter().filter(|(other, _)| {
                if other.trace_id == own.trace_id {
                    !tree.has_span(&other.span_id) && was_read_before && own.is_same_request(other)
                } else {
                    (own.is_alone || other.is_alone) && own.is_same_request(other)
                }
            });
            let nearest = same.min_by_key(|(other, _)| other.end.nanos().abs_diff(own.end.nanos()));
            if let Some((other, run_id)) = nearest {
                let other_span = held(&other.trace_id, &other.span_id);
                reports.partners.extend(other_span.map(|span| span.trace_id.clone()));
                if own.stands_for(&other) {
                    if other_span.is_none() {
                        reports.withdraw(&other, other.trace_id != own.trace_id, &run_id);
                    }
                    let counted = || Span { usage: other.usage(), ..Span::default() };
                    let lender = other_span.map_or_else(|| Cow::Owned(counted()), Cow::Borrowed);
                    tree.roles[place].other_report.get_or_insert(lender);
                } else if other_span.is_some() || other.usage.is_some() || own.usage.is_none() {
                    reports.is_echo = other.trace_id != own.trace_id;
                    (tree.roles[place].kind, tree.roles[place].is_repeat) = (Kind::Span, true);
                }
            }
            reports.own.push(own);
        }
        reports
    }

    fn withdraw(&mut self, other: &Report, is_whole_trace: bool, run_id: &str) {
        let of_span = [start_id(&other.span_id), end_id(&other.span_id)];
        let of_run = [started_id(&other.trace_id), finished_id(&other.trace_id)];
        let events = of_span.into_iter().chain(of_run.into_iter().filter(|_| is_whole_trace));
        self.withdrawn.extend(events.map(|event_id| (run_id.into(), event_id)));
    }

    /// Remembers its requests, and gives the held traces that must be told again because they changed.
    pub fn link(&self, run_id: &str, out: &mut Output<'_>) -> Vec<String> {
        let link = |own: &&Report| {
            let head = format!("{}\t{}\t{}\t", own.scope, write_time(own.end), own.span_id);
            let note = head.clone() + &out.masked_json(own);
            out.relink(&subject(own.is_alone, own.period()), &head, &note, run_id)
        };
        if self.own.iter().filter(link).count() > 0 { self.partners.clone() } else { Vec::new() }
    }
}

fn subject(is_alone: bool, period: i64) -> String {
    format!("{} {period}", if is_alone { "lone request" } else { "request" })
}

impl Report {
    fn of(tree: &Tree<'_>, place: usize, is_alone: bool) -> Option<Self> {
        let span = tree.spans[place];
        Some(Self {
            end: span.end?,
            scope: format!(
                "s{:x}",
                xxhash_rust::xxh3::xxh3_64(span.scope.as_deref().unwrap_or_default().as_bytes()) >> 40
            ),
            start: write_time(span.start),
            trace_id: span.trace_id.clone(),
            span_id: span.id.clone(),
            parent_id: span.parent_id.clone(),
            model: span.name.clone(),
            response_id: span.response_id.clone(),
            usage: span.usage.has_tokens().then(|| Raw::of(span.usage)),
            has_messages: tree.input(place).is_some() || tree.output(place).is_some(),
            is_alone,
        })
    }

    fn period(&self) -> i64 {
        self.end.nanos() / PERIOD_NANOS
    }

    fn usage(&self) -> Usage {
        Usage::read(self.usage.as_ref().map_or(Json::NULL, Raw::json))
    }

    /// The requests that ended about then, with their runs. One instrumentation does not repeat itself across traces.
    fn others(&self, was_read_before: bool, out: &Output<'_>) -> Vec<(Self, String)> {
        let mut others = Vec::new();
        for is_alone in [true, false].into_iter().filter(|&is_alone| is_alone || self.is_alone || was_read_before) {
            for period in self.period() - 1..=self.period() + 1 {
                let subject = subject(is_alone, period);
                let read = |(note, run_id): (&str, &str)| {
                    let mut parts = note.splitn(4, '\t');
                    let scope = parts.next().filter(|scope| was_read_before || *scope != self.scope)?.into();
                    let end = read_time(parts.next()?)?;
                    Some((Self { scope, end, ..serde_json::from_str(parts.nth(1)?).ok()? }, run_id.into()))
                };
                others.extend(out.linked(&subject).take(MAX_COMPARED).filter_map(read));
            }
        }
        others
    }

    fn contains(&self, other: &Self) -> bool {
        let nanos = |start| read_time(start).unwrap_or_default().nanos();
        nanos(&self.start) <= nanos(&other.start).saturating_add(SLACK_NANOS)
            && other.end.nanos() <= self.end.nanos().saturating_add(SLACK_NANOS)
    }

    fn is_same_request(&self, other: &Self) -> bool {
        let is_parent =
            |one: &Self, two: &Self| one.trace_id == two.trace_id && two.parent_id.as_ref() == Some(&one.span_id);
        if is_parent(self, other) || is_parent(other, self) {
            return true;
        }
        let (own, others) = (self.usage(), other.usage());
        let has_same_counts =
            !own.has_tokens() || !others.has_tokens() || (own.input, own.output) == (others.input, others.output);
        // A reply names its model more fully than the request did.
        let models = self.model.as_ref().zip(other.model.as_ref());
        let has_same_model = models.is_some_and(|(one, two)| one.contains(two) || two.contains(one));
        let is_inside =
            |inner: &Self, outer: &Self| outer.contains(inner) && (inner.is_alone || inner.trace_id == outer.trace_id);
        let has_same_id = self.response_id.as_ref().zip(other.response_id.as_ref()).is_none_or(|(one, two)| one == two);
        self.scope != other.scope
            && has_same_id
            && has_same_counts
            && has_same_model
            && (is_inside(self, other) || is_inside(other, self))
    }

    /// Whether this is the report to keep: that of the framework, else the one with messages, else the inner one.
    fn stands_for(&self, other: &Self) -> bool {
        if self.trace_id == other.trace_id {
            let rank = |one: &Self, two: &Self| {
                (one.has_messages, one.usage.is_some(), two.contains(one) && !one.contains(two))
            };
            rank(self, other) > rank(other, self)
        } else if self.is_alone == other.is_alone {
            (&self.start, &self.span_id) < (&other.start, &other.span_id)
        } else {
            other.is_alone
        }
    }
}
