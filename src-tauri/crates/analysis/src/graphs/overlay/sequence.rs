//! Which visits follow which, from their steps or times alone.
//!
//! A visit follows the visits that have ended and that nothing follows yet. If there are none, it runs beside the
//! visit before it and follows the same ones. Visits inside another visit form a sequence of their own.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashMap;
use rastro_model::graph::{GraphBasis, NodeIx, VisitIx};
use rastro_model::{Call, CallStatus, Groups, Run, Timestamp};

use super::Builder;

/// Clocks of different threads disagree by less than this.
const CLOCK_SLACK_NANOS: i64 = 999_999;

pub struct Sequence {
    /// For each visit, the index of its wave.
    wave_of: Vec<u32>,
    waves: Vec<Wave>,
    leaders: Vec<VisitIx>,
    /// For each visit, whether it only tries again what its node's previous visit did not finish.
    pub is_retry: Vec<bool>,
    /// For each visit, whether a retry took its place.
    pub is_retried: Vec<bool>,
    is_followed: Vec<bool>,
    /// For each visit, when it ended, in nanoseconds and less the slack.
    ends: Vec<i64>,
}

/// The visits that follow the same visits.
struct Wave {
    leaders: Range<u32>,
    size: u32,
}

impl Sequence {
    /// The visits that this one follows; for the first inside another visit, that visit.
    pub fn leaders(&self, visit: VisitIx) -> &[VisitIx] {
        let range = &self.waves[self.wave_of[visit as usize] as usize].leaders;
        &self.leaders[range.start as usize..range.end as usize]
    }

    pub fn wave_size(&self, visit: VisitIx) -> usize {
        self.waves[self.wave_of[visit as usize] as usize].size as usize
    }

    pub fn are_siblings(&self, one: VisitIx, other: VisitIx) -> bool {
        self.wave_of[one as usize] == self.wave_of[other as usize]
    }

    pub fn has_ended(&self, visit: VisitIx, by: Timestamp) -> bool {
        self.ends[visit as usize] <= by.nanos()
    }

    fn open_wave(&mut self, leaders: impl IntoIterator<Item = VisitIx>) -> u32 {
        let first = self.leaders.len() as u32;
        self.leaders.extend(leaders);
        self.waves.push(Wave { leaders: first..self.leaders.len() as u32, size: 0 });
        self.waves.len() as u32 - 1
    }
}

impl Builder<'_> {
    pub(super) fn sequence(&mut self) -> Sequence {
        let count = self.overlay.visits.len();
        self.overlay.visits_of =
            Groups::new(self.overlay.places.len(), self.overlay.visits.iter().map(|visit| Some(visit.node)));
        let mut sequence = Sequence {
            wave_of: vec![0; count],
            waves: Vec::with_capacity(count),
            leaders: Vec::with_capacity(count),
            is_retry: vec![false; count],
            is_retried: vec![false; count],
            is_followed: vec![false; count],
            ends: (0..count as VisitIx).map(|visit| self.end_of(self.call(visit))).collect(),
        };
        let members = Groups::new(
            count + 1,
            self.overlay.visits.iter().map(|visit| Some(visit.scope.map_or(0, |scope| scope + 1))),
        );
        let mut latest_of = vec![None; self.overlay.places.len()];
        for scope in (0..=count as u32).filter(|&scope| !members.get(scope).is_empty()) {
            self.order_scope(scope.checked_sub(1), members.get(scope), &mut latest_of, &mut sequence);
            members.get(scope).iter().for_each(|&visit| latest_of[self.node(visit) as usize] = None);
        }
        sequence
    }

    fn end_of(&self, call: &Call) -> i64 {
        if call.status == CallStatus::Unfinished {
            // A visit that a crash left open was over by the time the run resumed.
            let resumes = &self.overlay.resumes;
            let next = resumes.partition_point(|&event| self.run.event(event).at <= call.started_at);
            return resumes.get(next).map_or(i64::MAX, |&event| self.run.event(event).at.nanos());
        }
        let (start, end) = (call.started_at.nanos(), call.ended_at.nanos());
        let is_long = end.saturating_sub(start) > 2 * CLOCK_SLACK_NANOS;
        if is_long && self.overlay.basis != GraphBasis::Calls { end - CLOCK_SLACK_NANOS } else { end }
    }

    /// An agent that pauses for a person ends as if it were done, and is entered again by the resume.
    fn is_resumed_between(&self, earlier: VisitIx, later: VisitIx) -> bool {
        let (resumes, at) = (&self.overlay.resumes, |&event: &u32| self.run.event(event).at);
        let next = resumes.partition_point(|event| at(event) < self.call(earlier).ended_at);
        self.is_team && resumes.get(next).is_some_and(|event| at(event) <= self.call(later).started_at)
    }

    fn order_scope(
        &mut self,
        scope: Option<VisitIx>,
        members: &[VisitIx],
        latest_of: &mut [Option<VisitIx>],
        sequence: &mut Sequence,
    ) {
        let steps: Option<Vec<i64>> = members.iter().map(|&visit| step_of(self.run, self.call(visit))).collect();
        let mut running: BinaryHeap<Reverse<(i64, VisitIx)>> = BinaryHeap::new();
        let mut ended: Vec<VisitIx> = Vec::new();
        let mut wave = sequence.open_wave(scope);
        let mut clock = 0;
        // A pause stops all the items of a map at once, and the resume takes each of them up again.
        let mut stopped: HashMap<NodeIx, Vec<VisitIx>> = HashMap::default();
        for (position, &visit) in members.iter().enumerate() {
            let call = self.call(visit);
            // Where steps are logged they are the clock, and it ticks whenever the step changes.
            let (start, end) = match &steps {
                Some(steps) => {
                    clock += i64::from(position > 0 && steps[position] != steps[position - 1]);
                    (clock, clock + 1)
                }
                None => (call.started_at.nanos(), sequence.ends[visit as usize]),
            };
            let previous = latest_of[self.node(visit) as usize].replace(visit);
            let is_taken_up = |&earlier: &VisitIx| {
                let succeeded = self.call(earlier).status == CallStatus::Succeeded;
                (!succeeded || self.is_resumed_between(earlier, visit))
                    && sequence.has_ended(earlier, call.started_at)
                    && !sequence.is_followed[earlier as usize]
            };
            let stopped = stopped.entry(self.node(visit)).or_default();
            let retried = previous.filter(is_taken_up).or_else(|| stopped.last().copied().filter(is_taken_up));
            stopped.pop_if(|&mut last| Some(last) == retried);
            stopped.extend((call.status == CallStatus::Cancelled).then_some(visit));
            if let Some(retried) = retried {
                (sequence.is_retry[visit as usize], sequence.is_retried[retried as usize]) = (true, true);
                sequence.wave_of[visit as usize] = sequence.wave_of[retried as usize];
                running.push(Reverse((end, visit)));
                continue;
            }
            while let Some(&Reverse((until, open))) = running.peek()
                && (until < start || until == start && (steps.is_some() || !starts_inside(call, self.call(open))))
            {
                running.pop();
                sequence.is_followed[open as usize] = true;
                ended.extend((!sequence.is_retried[open as usize]).then_some(open));
            }
            if !ended.is_empty() {
                wave = sequence.open_wave(ended.drain(..));
            }
            sequence.wave_of[visit as usize] = wave;
            sequence.waves[wave as usize].size += 1;
            self.overlay.visits[visit as usize].is_parallel = previous
                .is_some_and(|previous| sequence.are_siblings(previous, visit) && self.call(previous).end.is_some());
            running.push(Reverse((end, visit)));
        }
    }
}

fn step_of(run: &Run, call: &Call) -> Option<i64> {
    [call.start, call.end].into_iter().flatten().find_map(|event| run.event(event).field("step")?.as_i64())
}

/// Where the clock is too coarse to tell, the lines do: `call` starts between the two lines of an instant `other`.
fn starts_inside(call: &Call, other: &Call) -> bool {
    other.started_at == other.ended_at && other.start < call.start && call.start < other.end
}
