//! What a report holds, within its limits. The templates only lay it out.

use std::collections::HashMap;
use std::path::Path;

use rastro_analysis::{LineKind, edits_of};
use rastro_engine::Result;
use rastro_engine::artifacts::ApprovalCard;
use rastro_engine::views::EventLine;
use rastro_model::{
    CallIx, CallKind, Certainty, Change, ChangeKind, Explanation, Finding, Run, RunId, RunRow, Severity,
};
use serde::Serialize;

use super::graph::{self, Graph};
use super::timeline::{self, Timeline};
use crate::requests::reading::{Explain, ReadTranscript};
use crate::transcript::{CallStep, Entry, StepKind, Transcript};
use crate::{Api, cut};

const MOST_EVIDENCE: usize = 6;
const LINE_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Of findings, approvals and files.
    items: usize,
    turns: usize,
    steps: usize,
    word_bytes: usize,
    payload_bytes: usize,
    diff_lines: usize,
    timeline_rows: usize,
    nodes: usize,
}

impl Limits {
    pub const PAGE: Self = Self {
        items: 100,
        turns: 200,
        steps: 1500,
        word_bytes: 6000,
        payload_bytes: 1000,
        diff_lines: 6000,
        timeline_rows: 120,
        nodes: 80,
    };
    pub const MARKDOWN: Self = Self {
        items: 32,
        turns: 32,
        steps: 160,
        word_bytes: 1600,
        payload_bytes: 400,
        diff_lines: 320,
        timeline_rows: 24,
        nodes: 40,
    };

    pub fn halved(self) -> Option<Self> {
        (self.items > 1).then_some(Self {
            items: self.items / 2,
            turns: self.turns / 2,
            steps: self.steps / 2,
            word_bytes: self.word_bytes * 2 / 3,
            diff_lines: self.diff_lines / 2,
            timeline_rows: self.timeline_rows / 2,
            nodes: self.nodes / 2,
            ..self
        })
    }
}

/// Some of a list, and how long the whole is.
#[derive(Serialize)]
pub(super) struct Part<T> {
    pub items: Vec<T>,
    pub total: usize,
}

#[derive(Serialize)]
pub(super) struct Content {
    version: &'static str,
    run: RunRow,
    story: Explanation,
    findings: Part<ShownFinding>,
    pub approvals: Part<ApprovalCard>,
    /// For each approval, the tool call that it stands in, or else the approval itself.
    approved_calls: Vec<CallStep>,
    turns: Part<ShownTurn>,
    files: Part<ChangedFile>,
    timeline: Option<Timeline>,
    graph: Option<Graph>,
}

#[derive(Serialize)]
struct ShownFinding {
    name: &'static str,
    severity: Severity,
    certainty: Certainty,
    message: String,
    call: Option<CallStep>,
    evidence: Part<EventLine>,
}

#[derive(Serialize)]
struct ShownTurn {
    number: u32,
    /// So many turns before it are left out.
    turns_before: usize,
    duration_ms: Option<i64>,
    cost_usd: Option<f64>,
    unpriced_calls: u32,
    files_changed: u32,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Block {
    Words { kind: StepKind, text: String },
    Calls { calls: Vec<CallStep> },
    LeftOut { steps: usize },
}

#[derive(Serialize)]
struct ChangedFile {
    file: String,
    change: ChangeKind,
    edits: usize,
    added: Option<u32>,
    removed: Option<u32>,
    lines: Part<(LineKind, String)>,
}

pub(super) fn gather(api: &Api, run_id: &RunId, limits: Limits) -> Result<Content> {
    let transcript = api.ask(ReadTranscript { run_id: run_id.clone() })?;
    let run = &transcript.run;
    let mut gravest: Vec<_> = run.findings.iter().collect();
    gravest.sort_by_key(|finding| finding.severity);
    let findings =
        gravest.into_iter().take(limits.items).map(|finding| shown_finding(api, &transcript, finding, limits));
    let approvals = approvals(api, run_id, limits.items)?;
    let approved_calls = approvals.items.iter().map(|card| {
        let tool = run.call(card.call).parent.filter(|&parent| run.call(parent).kind == CallKind::Tool);
        transcript.call(tool.unwrap_or(card.call), limits.payload_bytes)
    });
    Ok(Content {
        version: env!("CARGO_PKG_VERSION"),
        run: run.row.clone(),
        story: api.ask(Explain { run_id: run_id.clone() })?,
        findings: Part { items: findings.collect::<Result<_>>()?, total: run.findings.len() },
        approved_calls: approved_calls.collect::<Result<_>>()?,
        approvals,
        turns: turns(api, &transcript, limits)?,
        files: files(run, limits),
        timeline: timeline::draw(&transcript, &api.views()?.minimap(run_id)?, limits.timeline_rows),
        graph: graph::draw(api.engine()?.draw_run(run_id, None)?, limits.nodes),
    })
}

fn shown_finding(api: &Api, transcript: &Transcript, finding: &Finding, limits: Limits) -> Result<ShownFinding> {
    let events = &finding.evidence[..finding.evidence.len().min(MOST_EVIDENCE)];
    let mut lines = api.views()?.event_lines(&transcript.run.row.run_id, events)?;
    for line in &mut lines {
        // The folders of the sender's machine are none of the reader's business.
        line.file = Path::new(&line.file).file_name().unwrap_or_default().display().to_string();
    }
    Ok(ShownFinding {
        name: finding.finding,
        severity: finding.severity,
        certainty: finding.certainty,
        message: cut(&finding.message, limits.word_bytes),
        call: finding.call.map(|call| transcript.call(call, limits.payload_bytes)).transpose()?,
        evidence: Part { items: lines, total: finding.evidence.len() },
    })
}

/// The gravest verdicts first.
fn approvals(api: &Api, run_id: &RunId, most: usize) -> Result<Part<ApprovalCard>> {
    let engine = api.engine()?;
    let all = engine.approval_page(run_id, None, &[])?;
    let mut verdicts: Vec<_> = all.verdicts.iter().map(|(verdict, _)| *verdict).collect();
    verdicts.sort_by_key(|verdict| !matches!(verdict.as_str(), "bypassed" | "mismatch"));
    let mut items = Vec::new();
    for verdict in verdicts {
        let mut page = engine.approval_page(run_id, Some(verdict), &[])?;
        while let Some(before) = page.before {
            page = engine.approval_page(run_id, Some(verdict), &[before])?;
        }
        items.append(&mut page.cards);
        while let Some(after) = page.after.filter(|_| items.len() < most) {
            page = engine.approval_page(run_id, Some(verdict), &[after])?;
            items.append(&mut page.cards);
        }
    }
    items.truncate(most);
    Ok(Part { items, total: all.total })
}

/// Of too many turns, the first and the last are kept. They share the steps evenly.
fn turns(api: &Api, transcript: &Transcript, limits: Limits) -> Result<Part<ShownTurn>> {
    let all: Vec<_> = transcript.entries.chunk_by(|a, b| a.turn == b.turn).collect();
    let left_out = all.len().saturating_sub(limits.turns);
    let gap = limits.turns / 2..limits.turns / 2 + left_out;
    let kept: Vec<_> = all.iter().enumerate().filter(|(at, _)| !gap.contains(at)).collect();
    let steps_within = |each: usize| kept.iter().map(|(_, entries)| entries.len().min(each)).sum::<usize>();
    let each = (2..=limits.steps).take_while(|&each| steps_within(each) <= limits.steps).last().unwrap_or(2);
    let shown = kept.iter().map(|&(at, entries)| {
        api.job.check()?;
        let turn = transcript.run.turn(entries[0].turn).cloned().unwrap_or_default();
        Ok(ShownTurn {
            number: turn.number,
            turns_before: if at == gap.end { left_out } else { 0 },
            duration_ms: turn.duration_ms,
            cost_usd: turn.cost_usd,
            unpriced_calls: turn.unpriced_calls,
            files_changed: turn.files_changed,
            blocks: blocks(transcript, entries, each, limits)?,
        })
    });
    Ok(Part { items: shown.collect::<Result<_>>()?, total: all.len() })
}

/// Of too many steps, it keeps the prompt and the answer, then the calls that went wrong, then those nearest either end.
fn blocks(transcript: &Transcript, entries: &[Entry], most: usize, limits: Limits) -> Result<Vec<Block>> {
    let went_wrong = |call: CallIx| transcript.run.call(call).went_wrong;
    let mut kept: Vec<usize> = (0..entries.len()).collect();
    kept.sort_by_cached_key(|&at| {
        let is_frame = matches!(entries[at].kind, StepKind::Prompt | StepKind::Answer);
        (!is_frame, !entries[at].call.is_some_and(went_wrong), at.min(entries.len() - 1 - at))
    });
    kept.truncate(most);
    kept.sort_unstable();
    let (mut blocks, mut next) = (Vec::new(), 0);
    for at in kept {
        blocks.extend((at > next).then(|| Block::LeftOut { steps: at - next }));
        next = at + 1;
        let entry = entries[at];
        let Some(call) = entry.call.filter(|_| entry.kind == StepKind::Call) else {
            let bytes = if entry.kind == StepKind::Remark { limits.word_bytes / 3 } else { limits.word_bytes };
            blocks.push(Block::Words { kind: entry.kind, text: cut(&transcript.words(entry), bytes) });
            continue;
        };
        let call = transcript.call(call, limits.payload_bytes)?;
        match blocks.last_mut() {
            Some(Block::Calls { calls }) => calls.push(call),
            _ => blocks.push(Block::Calls { calls: vec![call] }),
        }
    }
    blocks.extend((entries.len() > next).then(|| Block::LeftOut { steps: entries.len() - next }));
    Ok(blocks)
}

fn files(run: &Run, limits: Limits) -> Part<ChangedFile> {
    let mut by_file = HashMap::<&str, Vec<&Change>>::new();
    run.changes.iter().for_each(|change| by_file.entry(&change.file).or_default().push(change));
    let mut files: Vec<_> = by_file.into_values().collect();
    files.sort_by_key(|changes| (changes[0].call, &changes[0].file));
    let most_lines = limits.diff_lines / files.len().clamp(1, limits.items);
    let items = files.iter().take(limits.items).map(|changes| changed_file(run, changes, most_lines)).collect();
    Part { items, total: files.len() }
}

fn changed_file(run: &Run, changes: &[&Change], most_lines: usize) -> ChangedFile {
    let mut lines = Part { items: Vec::new(), total: 0 };
    let mut add = |kind, text: &str| {
        lines.total += 1;
        if lines.items.len() < most_lines {
            lines.items.push((kind, cut(text, LINE_BYTES)));
        }
    };
    for (number, change) in (1..).zip(changes) {
        let turn = run.turn_of(change.call).map(|turn| format!(", in turn {}", turn.number)).unwrap_or_default();
        let mut heading = (changes.len() > 1).then(|| format!("Edit {number} of {}{turn}", changes.len()));
        for edit in edits_of(run, change.call).iter().filter(|edit| edit.path == change.path) {
            edit.each_line(|kind, text| {
                heading.take().inspect(|heading| add(LineKind::Heading, heading));
                add(kind, text);
            });
        }
    }
    let sum = |count: fn(&Change) -> Option<u32>| {
        changes.iter().filter_map(|change| count(change)).reduce(u32::saturating_add)
    };
    let (first, last) = (changes[0], changes[changes.len() - 1]);
    ChangedFile {
        file: cut(&first.file, LINE_BYTES),
        change: if last.kind == ChangeKind::Deleted { last.kind } else { first.kind },
        edits: changes.len(),
        added: sum(|change| change.added),
        removed: sum(|change| change.removed),
        lines,
    }
}
