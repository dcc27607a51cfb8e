//! A run's findings as the window shows them, with the breaches of loaded rules after them.

use std::sync::Arc;

use rastro_model::{CallIx, Certainty, CheckRow, EventIx, Finding, RuleResult, Severity, id};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Rules;
use crate::{Engine, Job, OpenRun, Result};

const MOST_CARDS: usize = 8;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RunFindings {
    /// The gravest first.
    pub groups: Vec<FindingGroup>,
    pub dismissed: Vec<String>,
    pub rules: Option<RulesTally>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct FindingGroup {
    pub title: String,
    /// Of its gravest finding.
    pub severity: Severity,
    pub count: u32,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct RulesTally {
    pub file: String,
    pub applied: u32,
    pub passed: u32,
}

/// What to select in order to show a finding.
#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[ts(export)]
pub struct FindingPlace {
    pub finding: u32,
    #[serde(serialize_with = "id::calls")]
    #[ts(as = "Option<id::CallId>")]
    pub call: Option<CallIx>,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "id::EventId")]
    pub event: EventIx,
}

/// What is selected.
#[derive(Debug, Default, Deserialize, TS)]
pub struct Subject {
    pub finding: Option<u32>,
    pub call: Option<CallIx>,
    pub event: Option<EventIx>,
    pub artifact: Option<String>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct FindingCard {
    pub index: u32,
    /// The name to dismiss it by. A rule's breach has none.
    pub name: Option<&'static str>,
    pub title: String,
    pub severity: Severity,
    pub certainty: Certainty,
    pub message: String,
    /// The sentence of the answer that makes an unsupported claim.
    pub claim: Option<String>,
    /// The failed check that speaks against it.
    pub check: Option<FailedCheck>,
    #[serde(serialize_with = "id::events")]
    #[ts(as = "Vec<id::EventId>")]
    pub evidence: Vec<EventIx>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct FailedCheck {
    pub command: String,
    pub summary: Option<String>,
}

pub struct FindingList {
    run: Arc<OpenRun>,
    judged: Arc<[CheckRow]>,
    rules_file: Option<String>,
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Finding(&'a Finding),
    /// A rule that did not pass, once for each call that breaks it.
    Breach(&'a CheckRow, Option<CallIx>),
}

impl Engine {
    pub fn finding_list(&self, run_id: &str, rules: Option<&Rules>) -> Result<FindingList> {
        let run = self.run(run_id)?;
        let judged = rules.map(|rules| self.check_run(rules, &run, &Job::default())).transpose()?.unwrap_or_default();
        let rules_file = rules.and_then(|rules| rules.path.file_name()).map(|name| name.to_string_lossy().into_owned());
        Ok(FindingList { run, judged, rules_file })
    }
}

impl FindingList {
    fn items(&self) -> impl Iterator<Item = (u32, Item<'_>)> {
        let breaches = self.judged.iter().filter(|row| row.result != RuleResult::Passed).flat_map(|row| {
            let calls = row.calls.iter().copied().map(Some).chain(row.calls.is_empty().then_some(None));
            calls.map(move |call| Item::Breach(row, call))
        });
        (0..).zip(self.run.findings.iter().map(Item::Finding).chain(breaches))
    }

    pub fn summary(&self) -> RunFindings {
        let mut groups: Vec<FindingGroup> = Vec::new();
        for (_, item) in self.items() {
            let (title, severity) = (item.title(), item.severity());
            match groups.iter_mut().find(|group| group.title == title) {
                Some(group) => (group.count, group.severity) = (group.count + 1, severity.min(group.severity)),
                None => groups.push(FindingGroup { title, severity, count: 1 }),
            }
        }
        groups.sort_by_key(|group| group.severity);
        let passed = self.judged.iter().filter(|row| row.result == RuleResult::Passed).count() as u32;
        let rules = self.rules_file.clone().map(|file| RulesTally { file, applied: self.judged.len() as u32, passed });
        RunFindings { groups, dismissed: self.run.dismissed().to_vec(), rules }
    }

    /// The finding after or before `from`, going round at the ends. Those of one title come the gravest first.
    pub fn step(&self, from: Option<u32>, title: Option<&str>, backwards: bool) -> Option<FindingPlace> {
        let mut wanted: Vec<_> =
            self.items().filter(|(_, item)| title.is_none_or(|title| item.title() == title)).collect();
        if title.is_some() {
            wanted.sort_by_key(|(_, item)| item.severity());
        }
        if backwards {
            wanted.reverse();
        }
        let next = wanted.iter().position(|&(index, _)| Some(index) == from).map_or(0, |position| position + 1);
        let &(finding, item) = wanted.get(next).or(wanted.first())?;
        Some(FindingPlace { finding, call: item.call(), event: self.evidence(item).first().copied().unwrap_or(0) })
    }

    /// The selected finding, and those about the selected call, event or artifact.
    pub fn cards(&self, subject: &Subject) -> Vec<FindingCard> {
        let concerns = |item: Item<'_>| {
            let names_artifact = |artifact: &String| matches!(item, Item::Finding(finding) if finding.names.get("artifact_ref").is_some_and(|named| named == artifact));
            subject.call.is_some() && item.call() == subject.call
                || subject.event.is_some_and(|event| self.evidence(item).contains(&event))
                || subject.artifact.as_ref().is_some_and(names_artifact)
        };
        let others =
            self.items().filter(|&(index, item)| Some(index) != subject.finding && concerns(item)).take(MOST_CARDS);
        let mut shown: Vec<_> =
            self.items().find(|&(index, _)| Some(index) == subject.finding).into_iter().chain(others).collect();
        shown.sort_by_key(|&(index, item)| (item.severity(), index));
        shown.into_iter().map(|(index, item)| self.card(index, item)).collect()
    }

    fn card(&self, index: u32, item: Item<'_>) -> FindingCard {
        let (name, certainty, message) = match item {
            Item::Finding(finding) => (Some(finding.finding), finding.certainty, finding.message.clone()),
            Item::Breach(row, _) => {
                let verdict =
                    if row.result == RuleResult::Failed { "The run breaks this rule" } else { "This rule was skipped" };
                (None, Certainty::Proven, format!("{verdict}: {}.", row.reason.as_deref().unwrap_or_default()))
            }
        };
        let claim = match item {
            Item::Finding(finding) => {
                finding.names.get("sentence").and_then(|sentence| sentence.as_str()).map(String::from)
            }
            Item::Breach(..) => None,
        };
        let check = item.call().filter(|_| claim.is_some()).and_then(|call| self.run.check_of(call));
        FindingCard {
            claim,
            check: check.map(|check| FailedCheck { command: check.command.clone(), summary: check.summary.clone() }),
            index,
            name,
            title: item.title(),
            severity: item.severity(),
            certainty,
            message,
            evidence: self.evidence(item).to_vec(),
        }
    }

    fn evidence<'a>(&'a self, item: Item<'a>) -> &'a [EventIx] {
        const MOST_EVENTS: usize = 50;
        match item {
            Item::Finding(finding) => &finding.evidence,
            Item::Breach(_, Some(call)) => self.run.events_of(call).chunks(MOST_EVENTS).next().unwrap_or_default(),
            Item::Breach(_, None) => &[0],
        }
    }
}

impl Item<'_> {
    fn title(self) -> String {
        match self {
            Self::Finding(Finding { finding, .. }) => rastro_analysis::finding_title(finding),
            Self::Breach(row, _) => format!("Rule: {}", row.rule),
        }
    }

    fn severity(self) -> Severity {
        match self {
            Self::Finding(finding) => finding.severity,
            Self::Breach(row, _) if row.result == RuleResult::Failed => Severity::Error,
            Self::Breach(..) => Severity::Info,
        }
    }

    fn call(self) -> Option<CallIx> {
        match self {
            Self::Finding(finding) => finding.call,
            Self::Breach(_, call) => call,
        }
    }
}
