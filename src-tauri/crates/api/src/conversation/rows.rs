//! A page of the conversation's rows. They may be of several runs, so each names its own, and carries ids.

use rastro_analysis::{Action, Point, action_of, call_summary, describe_work, last_checks, one_line};
use rastro_engine::{OpenRun, Result};
use rastro_model::id::Ids;
use rastro_model::message::{self, ASSISTANT, PICTURE_MARK, USER};
use rastro_model::{
    CallId, CallIx, CallKind, CallStatus, Certainty, CheckKind, CheckResult, EventId, EventIx, EventType, Finding,
    Json, RunId, Severity, Timestamp, Turn,
};
use serde::Serialize;
use ts_rs::TS;

use super::session::{ConversationScope, Session, Shown};
pub use super::tree::Voice;
use super::tree::{Item, Tree, checks_in, turn_of_finding};

const MOST_ROWS: usize = 200;
/// A row brings so much of a message. `conversation.words` gives more.
const FIRST_BYTES: usize = 8 << 10;
const MOST_PICTURES: usize = 12;

#[derive(Debug, Serialize, TS)]
pub struct ConversationPage {
    pub start: usize,
    pub total: usize,
    pub rows: Vec<ConversationRow>,
    /// The session's runs that are too far off to be shown: how many, and the nearest.
    pub earlier_runs: Option<(usize, RunId)>,
    pub later_runs: Option<(usize, RunId)>,
}

#[derive(Debug, Serialize, TS)]
pub struct ConversationRow {
    /// It stays as the run grows.
    pub key: String,
    pub parent: Option<String>,
    pub run_id: RunId,
    pub turn: u32,
    /// How many sub-agents it lies in.
    pub depth: u8,
    /// Absent if there is nothing to unfold.
    pub is_open: Option<bool>,
    /// It is a step of a stretch of work, and whether it is the last.
    pub ends_work: Option<bool>,
    pub call: Option<CallId>,
    pub content: RowContent,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RowContent {
    Turn(TurnHead),
    Words { voice: Voice, words: Words, claim: Option<String> },
    Reasoning { start: String, words: Option<Words> },
    Work { summary: String, failed: usize, duration_ms: Option<i64> },
    Step(Step),
    Queued { words: Words },
    Compacted { tokens_before: Option<u64>, tokens_after: Option<u64> },
    Interrupted,
    Failed { reason: Option<String> },
    Finding { index: u32, finding: String, severity: Severity, is_suspected: bool, message: String },
}

#[derive(Debug, Serialize, TS)]
pub struct TurnHead {
    /// From 1, through the runs that are shown.
    pub position: usize,
    pub title: Option<String>,
    /// Present while the turn is unfolded, if the title is not all of it.
    pub prompt: Option<Words>,
    pub started_at: Option<Timestamp>,
    pub duration_ms: Option<i64>,
    pub cost_usd: Option<f64>,
    pub unpriced_calls: u32,
    pub context_tokens: Option<u64>,
    pub compactions: u32,
    pub files_changed: u32,
    pub checks: Vec<(CheckKind, CheckResult)>,
    pub refused: usize,
    pub interrupted: bool,
    /// Of its gravest finding.
    pub severity: Option<Severity>,
}

#[derive(Debug, Serialize, TS)]
pub struct Words {
    pub event: EventId,
    pub text: String,
    pub is_cut: bool,
    /// It is JSON, and no prose.
    pub is_data: bool,
    /// The `artifact_ref` of each picture in it.
    pub pictures: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Step {
    pub call_kind: CallKind,
    pub action: Action,
    pub name: Option<String>,
    pub summary: Option<String>,
    /// The call and its repeats.
    pub calls: Vec<CallId>,
    pub times: usize,
    pub status: CallStatus,
    pub went_wrong: bool,
    pub was_refused: bool,
    pub duration_ms: Option<i64>,
    pub check: Option<StepCheck>,
    /// The first file that it changed.
    pub file: Option<String>,
    pub added: u64,
    pub removed: u64,
    /// One line on what went wrong, or the person's reason for refusing.
    pub trouble: Option<String>,
    pub pictures: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct StepCheck {
    pub check: CheckKind,
    pub result: CheckResult,
    pub summary: Option<String>,
    pub exit_was_hidden: bool,
}

impl Session {
    pub(crate) fn page(&self, scope: &ConversationScope, start: usize, count: usize) -> Result<ConversationPage> {
        let shown = self.shown(scope);
        let start = start.min(shown.len());
        let rows = shown[start..].iter().take(count.min(MOST_ROWS)).map(|&shown| self.row(shown));
        let [earlier_runs, later_runs] = self.left_out.clone();
        Ok(ConversationPage { start, total: shown.len(), rows: rows.collect::<Result<_>>()?, earlier_runs, later_runs })
    }

    fn row(&self, Shown { tree: position, node: index, is_open }: Shown) -> Result<ConversationRow> {
        let tree = &self.trees[position];
        let (run, node) = (&*tree.run, &tree.nodes[index]);
        let Item::Turn(turn) = tree.nodes[tree.ancestors(index).last().unwrap_or(index)].item else {
            unreachable!("every node lies in a turn")
        };
        let turn = &run.turns[turn as usize - 1];
        let (call, content) = match node.item {
            Item::Turn(_) => {
                let before: usize = self.trees[..position].iter().map(|tree| tree.run.turns.len()).sum();
                (None, RowContent::Turn(head(tree, index, turn, before, is_open)))
            }
            Item::Words(event, voice) => {
                let claim = (turn.answer == Some(event)).then(|| claim_of(run, turn)).flatten();
                (run.call_of[event as usize], RowContent::Words { voice, words: words(run, event), claim })
            }
            Item::Reasoning(event) => {
                let text = whole_text(run, event, true)?;
                let words = is_open.then(|| cut(run, event, &text, FIRST_BYTES));
                (run.call_of[event as usize], RowContent::Reasoning { start: plain_line(&text), words })
            }
            Item::Work(_) => (None, work(tree, index)),
            Item::Step(ref calls) => (calls.last().copied(), RowContent::Step(step(run, calls))),
            Item::Point(event, point) => (None, point_row(run, event, point)),
            Item::Finding(index) => {
                (run.findings[index as usize].call, finding_row(index, &run.findings[index as usize]))
            }
        };
        let work = node.parent.filter(|&parent| matches!(tree.nodes[parent].item, Item::Work(_)));
        let unfolds = node.beneath > 0 || matches!(node.item, Item::Turn(_) | Item::Reasoning(_));
        Ok(ConversationRow {
            key: tree.key(index),
            parent: node.parent.map(|parent| tree.key(parent)),
            run_id: run.row.run_id.as_str().into(),
            turn: turn.number,
            depth: node.depth,
            is_open: unfolds.then_some(is_open),
            ends_work: work.map(|work| work + tree.nodes[work].beneath == index + node.beneath),
            call: call.map(|call| run.call_id(call)),
            content,
        })
    }
}

fn head(tree: &Tree, node: usize, turn: &Turn, turns_before: usize, is_open: bool) -> TurnHead {
    let run = &*tree.run;
    let beneath = || tree.nodes[node + 1..][..tree.nodes[node].beneath].iter().map(|node| &node.item);
    let finding = |item: &Item| if let Item::Finding(index) = item { run.findings.get(*index as usize) } else { None };
    let title = run.prompt_of(turn).map(plain_line);
    let prompt = turn.prompt.filter(|_| is_open).map(|event| prompt_words(run, event));
    TurnHead {
        position: turns_before + turn.number as usize,
        prompt: prompt.filter(|words| Some(&words.text) != title.as_ref() || !words.pictures.is_empty()),
        title,
        started_at: turn.started_at,
        duration_ms: turn.duration_ms,
        cost_usd: turn.cost_usd,
        unpriced_calls: turn.unpriced_calls,
        context_tokens: turn.context_tokens,
        compactions: turn.compactions,
        files_changed: turn.files_changed,
        checks: last_checks(run, &checks_in(run, turn)).iter().map(|last| (last.check, last.result)).collect(),
        refused: beneath().flat_map(Item::calls).filter(|&&call| refusal(run, call).is_some()).count(),
        interrupted: turn.interrupted,
        severity: beneath().filter_map(finding).map(|finding| finding.severity).min(),
    }
}

/// The start of a text on one line, without the marks of Markdown that would stand out there.
pub(super) fn plain_line(text: &str) -> String {
    const MOST_BYTES: usize = 300;
    let start = &text[..text.floor_char_boundary(MOST_BYTES)];
    let words = start.split_whitespace().filter(|word| !word.chars().all(|letter| "#`>".contains(letter)));
    words.collect::<Vec<_>>().join(" ").replace("**", "").replace('`', "")
        + if start.len() < text.len() { "…" } else { "" }
}

/// The words of the turn's answer that a finding doubts.
pub(super) fn claim_of(run: &OpenRun, turn: &Turn) -> Option<String> {
    let of_turn = |finding: &&Finding| turn_of_finding(run, finding).is_some_and(|its| its.number == turn.number);
    run.findings.iter().filter(of_turn).find_map(|finding| finding.names.get("claim")?.as_str()).map(String::from)
}

fn words(run: &OpenRun, event: EventIx) -> Words {
    cut(run, event, run.event(event).said().unwrap_or_default(), FIRST_BYTES)
}

/// A transcript gives a prompt's pictures with the request that follows it, which ends with them.
fn prompt_words(run: &OpenRun, event: EventIx) -> Words {
    let mut words = words(run, event);
    let marks = words.text.matches(PICTURE_MARK).count();
    if marks > 0 && words.pictures.is_empty() {
        let mut later = run.events[event as usize..].iter().zip(event..);
        let request = later.find(|(event, _)| event.event_type.call_kind() == Some(CallKind::Model));
        words.pictures = request.map(|(_, request)| pictures(run, request)).unwrap_or_default();
    }
    words.pictures.drain(..words.pictures.len().saturating_sub(marks));
    words
}

pub(crate) fn cut(run: &OpenRun, event: EventIx, text: &str, bytes: usize) -> Words {
    let end = text.floor_char_boundary(bytes);
    Words {
        event: run.event_id(event),
        text: text[..end].to_owned(),
        is_cut: end < text.len(),
        is_data: run.event(event).speech().is_some_and(|speech| speech.is_data),
        pictures: pictures(run, event),
    }
}

fn pictures(run: &OpenRun, event: EventIx) -> Vec<String> {
    let refs = run.event(event).field("picture_refs").into_iter().flat_map(Json::items).filter_map(Json::as_str);
    let mut refs: Vec<_> = refs.map(String::from).collect();
    refs.split_off(refs.len().saturating_sub(MOST_PICTURES))
}

/// All that was said or reasoned in an event, read from the library.
pub(crate) fn whole_text(run: &OpenRun, event: EventIx, reasoning: bool) -> Result<String> {
    let json = run.json(event)?;
    let json = Json::trusted(&json);
    let is_reply = run.event(event).output.is_some() && run.event(event).event_type != EventType::RunStarted;
    let (key, role) = if is_reply { ("output", ASSISTANT) } else { ("input", USER) };
    let mut messages = json.get(key).map(|value| message::read(value, role)).unwrap_or_default();
    messages.retain(|message| message.role == role);
    let texts: Vec<_> = match reasoning {
        true => json
            .get("reasoning")
            .map(message::text_of)
            .into_iter()
            .chain(messages.iter().map(|it| it.reasoning()))
            .collect(),
        false if run.event(event).event_type.call_kind() == Some(CallKind::Model) && is_reply => {
            messages.iter().map(|message| message.text()).collect()
        }
        false => messages.last().map(|message| message.text()).into_iter().collect(),
    };
    Ok(texts.join("\n\n").trim().to_owned())
}

fn work(tree: &Tree, node: usize) -> RowContent {
    let run = &*tree.run;
    let calls = || tree.children(node).flat_map(|child| child.item.calls()).copied();
    let times = || calls().map(|call| run.call(call));
    let span = times().map(|call| call.started_at).min().zip(times().map(|call| call.ended_at).max());
    RowContent::Work {
        summary: describe_work(run, calls()),
        failed: times().filter(|call| call.went_wrong).count(),
        duration_ms: run.row.duration_ms.and(span).map(|(start, end)| end.millis_since(start)),
    }
}

/// The event in which the person refused a call.
fn refusal(run: &OpenRun, call: CallIx) -> Option<EventIx> {
    if run.call(call).status != CallStatus::Cancelled {
        return None;
    }
    let approvals =
        run.approvals.iter().filter(|approval| approval.row.decision == Some(rastro_model::Decision::Denied));
    let mut approvals = approvals.map(|approval| approval.call);
    run.call(approvals.find(|&it| it == call || run.call(it).parent == Some(call))?).end
}

fn step(run: &OpenRun, calls: &[CallIx]) -> Step {
    const MOST_IDS: usize = 50;
    let last = calls[calls.len() - 1];
    let (call, check, refusal) = (run.call(last), run.check_of(last), refusal(run, last));
    let changes = || calls.iter().flat_map(|&call| run.changes_of(call));
    let trouble = || {
        let ending = run.event(check.map_or(call, |check| run.call(check.ended_by)).end?);
        let is_error = |line: &&str| ["error", "fail"].iter().any(|word| line.to_lowercase().contains(word));
        let printed = ending.excerpt.lines().find(is_error).or_else(|| ending.excerpt.trim().lines().last());
        ending.text("error").or(printed.map(Into::into)).or_else(|| ending.text("error_class"))
    };
    let trouble = match refusal {
        Some(event) => run.event(event).text("reason"),
        None => call.went_wrong.then(trouble).flatten(),
    };
    Step {
        call_kind: call.kind,
        action: if call.kind == CallKind::Tool { action_of(run, last) } else { Action::Other },
        name: call.name.as_deref().map(one_line),
        summary: call_summary(run, last),
        calls: calls.iter().rev().take(MOST_IDS).map(|&call| run.call_id(call)).collect(),
        times: calls.len(),
        status: call.status,
        went_wrong: call.went_wrong,
        was_refused: refusal.is_some(),
        duration_ms: run.row.duration_ms.map(|_| calls.iter().map(|&call| run.call(call).duration_ms()).sum()),
        check: check.map(|check| StepCheck {
            check: check.kind,
            result: check.result,
            summary: check.summary.as_deref().map(one_line),
            exit_was_hidden: check.exit_was_hidden,
        }),
        file: changes().next().map(|change| change.file.clone()),
        added: changes().filter_map(|change| change.added).map(u64::from).sum(),
        removed: changes().filter_map(|change| change.removed).map(u64::from).sum(),
        trouble: trouble.as_deref().map(one_line).filter(|line| !line.is_empty()),
        pictures: call.end.map(|end| pictures(run, end)).unwrap_or_default(),
    }
}

fn point_row(run: &OpenRun, event: EventIx, point: Point) -> RowContent {
    match point {
        Point::Queued => RowContent::Queued { words: words(run, event) },
        Point::Interrupted => RowContent::Interrupted,
        Point::Failed => RowContent::Failed { reason: run.event(event).text("message").as_deref().map(one_line) },
        Point::Compacted => {
            let context = |index: usize| super::gauge::context_of(run, index as CallIx);
            let next = run.calls.partition_point(|call| call.started_at < run.event(event).at);
            // The request that waited for the summary began before it.
            let next = (next.saturating_sub(1)..next).find(|&call| run.calls[call].ends() > event).unwrap_or(next);
            let stated = run.event(event).field("tokens_before").and_then(Json::as_u64);
            let tokens_before = stated.or_else(|| (0..next).rev().find_map(context));
            let after = (next..run.calls.len()).filter(|&call| run.calls[call].ends() > event).find_map(context);
            RowContent::Compacted { tokens_before, tokens_after: after.filter(|&after| Some(after) < tokens_before) }
        }
    }
}

fn finding_row(index: u32, finding: &Finding) -> RowContent {
    RowContent::Finding {
        index,
        finding: finding.finding.into(),
        severity: finding.severity,
        is_suspected: finding.certainty == Certainty::Suspected,
        message: finding.message.clone(),
    }
}
