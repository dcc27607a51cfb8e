//! What a rollout has to do with others. A fork or a sub-agent may start with a copy of its parent's lines, and a
//! revert goes on in another file of the same thread.

use rastro_model::{Json, Timestamp};

use crate::frame::Frame;
use crate::output::Output;
use crate::transcripts::conversation::Relatives;
use crate::transcripts::links::{letters, letters_of};

/// A copy is written without a pause. That is a gap of the longest of these, or one that stands out from the pace at
/// which the copy has come so far and is at least the shortest.
const PAUSE_MS: std::ops::RangeInclusive<i64> = 250..=1000;
const STANDS_OUT: i64 = 10;
const TURN_WIDTH: u32 = 6;
const TIME_WIDTH: u32 = 10;
/// The note of a fork that was read without its parent.
const GUESSED: &str = "guessed";

fn has_turn(turns: &str, turn: &str) -> bool {
    turns.as_bytes().chunks(TURN_WIDTH as usize).any(|known| known == turn.as_bytes())
}

pub enum Origin {
    Copied,
    /// It waits until a later line shows whose it is.
    Held,
    /// With the lines that were held before it, which are the thread's own too.
    Own(Vec<(String, u64)>),
}

#[derive(Default)]
pub struct Lineage {
    thread_id: String,
    run_id: String,
    began: Timestamp,
    /// Keeps the ids of this file apart from those of the thread's other files.
    pub page: String,
    /// A code for each turn, and how many of them the links have.
    turns: String,
    linked_len: usize,
    replay: Option<Replay>,
}

struct Replay {
    parent_id: String,
    /// The copy has new times, so only its turns, or a pause, show where it ends.
    is_restamped: bool,
    turn: Option<String>,
    last: Timestamp,
    held: Vec<(String, u64)>,
    /// The model has answered in the turn, without a pause.
    is_answered: bool,
    /// The longest gap so far, and whether enough has been copied to go by that.
    pace: (i64, bool),
}

impl Lineage {
    pub fn new(about: Json<'_>, ids: [&str; 2], parent_id: Option<&str>, at: Timestamp, out: &mut Output<'_>) -> Self {
        let [thread_id, run_id] = ids.map(String::from);
        let began = about.get("timestamp").and_then(|time| Timestamp::from_json(time).ok()).map_or(at, |it| it.min(at));
        let mut lineage = Self { thread_id, run_id, began, ..Self::default() };
        let (forked_from, has_base) = (about.text("forked_from_id"), about.get("history_base").is_some());
        if let Some(parent_id) = forked_from.as_deref().or(parent_id) {
            lineage.begin_replay(parent_id, forked_from.is_some() && !has_base, at);
        }
        lineage.join_pages(has_base && forked_from.is_none(), out);
        lineage
    }

    fn begin_replay(&mut self, parent_id: &str, is_restamped: bool, last: Timestamp) {
        let (parent_id, held) = (parent_id.into(), Vec::new());
        self.replay =
            Some(Replay { parent_id, is_restamped, turn: None, last, held, is_answered: false, pace: (0, false) });
    }

    /// A page's note is the time at which it began, and whether its ids are plain.
    fn join_pages(&mut self, is_later: bool, out: &mut Output<'_>) {
        let (subject, time) = (format!("pages {}", self.thread_id), self.time());
        let others = self.other_pages(out);
        let is_plain = !is_later && !others.iter().any(|(note, _)| note.ends_with('p'));
        if !is_plain {
            self.page = format!("{}-", self.began.millis());
        }
        let is_known = out.linked_sources(&subject).iter().any(|page| page.note.starts_with(&time));
        others.iter().filter(|(note, _)| !is_known && *note > time).for_each(|(_, source)| out.read_again(*source));
        out.link_source(&subject, &format!("{time}{}", if is_plain { 'p' } else { 's' }), &self.run_id);
    }

    fn time(&self) -> String {
        letters(self.began.millis().unsigned_abs(), TIME_WIDTH)
    }

    fn other_pages(&self, out: &Output<'_>) -> Vec<(String, crate::SourceId)> {
        let pages = out.linked_sources(&format!("pages {}", self.thread_id)).into_iter();
        pages.filter(|page| !page.note.starts_with(&self.time())).map(|page| (page.note, page.source)).collect()
    }

    pub fn describe(&self, relatives: &mut Relatives, out: &Output<'_>) {
        let (others, time) = (self.other_pages(out), self.time());
        relatives.has_earlier_part = others.iter().any(|(note, _)| *note < time);
        relatives.has_later_part = others.iter().any(|(note, _)| *note > time);
    }

    pub fn origin(&mut self, frame: &Frame<'_>, payload: Json<'_>, at: Timestamp, out: &mut Output<'_>) -> Origin {
        let (kind, word) = (frame.text("type").unwrap_or_default(), payload.text("type").unwrap_or_default());
        let is_start = kind == "turn_context" || matches!(&*word, "task_started" | "turn_started");
        let turn = payload.text("turn_id").filter(|_| is_start).map(|id| letters_of(&id, TURN_WIDTH));
        self.turns.extend(turn.clone().filter(|turn| !self.turns.ends_with(turn)));
        if let Some(id) = payload.text("id").filter(|id| kind == "session_meta" && *id != self.thread_id) {
            match &mut self.replay {
                Some(replay) => (replay.is_restamped, replay.last) = (true, at.max(replay.last)),
                None => self.begin_replay(&id, true, at),
            }
            return Origin::Copied;
        }
        let Some(replay) = &mut self.replay else { return Origin::Own(Vec::new()) };
        if at < self.began {
            replay.is_restamped = false;
            return Origin::Copied;
        }
        let gap = at.millis_since(std::mem::replace(&mut replay.last, at));
        let (longest, is_known) = replay.pace;
        let has_paused = gap > *PAUSE_MS.end() || is_known && PAUSE_MS.contains(&gap) && gap > STANDS_OUT * longest;
        replay.pace = (longest.max(gap), is_known || replay.is_answered);
        let is_prompt = payload.text("role").as_deref() == Some("user");
        // Early versions have no ids of turns.
        if turn.is_some() && turn != replay.turn || replay.turn.is_none() && is_prompt && replay.is_answered {
            (replay.turn, replay.held, replay.is_answered) = (turn, Vec::new(), false);
        }
        // Asked for each line, since a parent that is followed may have grown meanwhile.
        let pages = out.linked_sources(&format!("turns {}", replay.parent_id));
        let turn = replay.turn.as_ref().filter(|_| !pages.is_empty());
        let is_parents = turn.map(|turn| pages.iter().any(|page| has_turn(&page.note, turn)));
        if replay.is_restamped && is_parents.unwrap_or(!has_paused) {
            replay.is_answered |= word.ends_with("_call") || payload.text("role").as_deref() == Some("assistant");
            if is_parents.is_some() || replay.is_answered {
                replay.held.clear();
                return Origin::Copied;
            }
            replay.held.push((frame.json.raw().into(), frame.line));
            return Origin::Held;
        }
        if replay.is_restamped {
            let note = replay.turn.as_deref().filter(|_| is_parents.is_some()).unwrap_or(GUESSED);
            out.link_source(&format!("forks {}", replay.parent_id), note, &self.run_id);
        }
        Origin::Own(self.replay.take().map(|replay| replay.held).unwrap_or_default())
    }

    /// Leaves the turns in the links, and has the forks read again that did not know of them.
    pub fn flush(&mut self, out: &mut Output<'_>) {
        if std::mem::replace(&mut self.linked_len, self.turns.len()) == self.turns.len() {
            return;
        }
        let subject = format!("turns {}", self.thread_id);
        let is_first = out.linked_sources(&subject).is_empty();
        out.link_source(&subject, &self.turns, &self.run_id);
        for fork in out.linked_sources(&format!("forks {}", self.thread_id)) {
            if fork.note == GUESSED && is_first || has_turn(&self.turns, &fork.note) {
                out.read_again(fork.source);
            }
        }
    }
}
