//! Which resume answers which request, and how.

use super::mark::{Mark, Rerun, Retold, Side};
use super::{Answer, Request};

/// A request, and what became of it.
#[derive(Clone, Copy)]
pub struct Wait<'m> {
    pub pause: &'m Mark,
    pub request: &'m Request,
    pub resume: Option<&'m Mark>,
    /// It only asks again what an earlier request asked, which its resume had left unanswered.
    pub is_repeat: bool,
}

/// The marks are in order of time. Also gives every pair of a pause and a resume that are of one run.
pub fn pair(marks: &[Mark]) -> (Vec<Wait<'_>>, Vec<(&Mark, &Mark)>) {
    let (mut waits, mut open, mut joins) = (Vec::<Wait<'_>>::new(), Vec::<usize>::new(), Vec::new());
    for (place, mark) in marks.iter().enumerate() {
        if mark.side == Side::Pause {
            // A new question on a thread abandons what waited there.
            let is_resumed = joins.iter().any(|(_, resume): &(&Mark, &Mark)| resume.trace_id == mark.trace_id);
            open.retain(|&wait| {
                is_resumed || waits[wait].pause.trace_id == mark.trace_id || !waits[wait].pause.meets(mark)
            });
            for request in &mark.requests {
                let is_earlier = |wait: &Wait<'_>| wait.pause.at < mark.at && is_same(wait.request, request);
                let is_repeat = is_resumed && open.iter().any(|&wait| is_earlier(&waits[wait]));
                open.extend((!is_repeat).then_some(waits.len()));
                waits.push(Wait { pause: mark, request, resume: None, is_repeat });
            }
            continue;
        }
        let met: Vec<usize> = open.iter().copied().filter(|&wait| waits[wait].pause.meets(mark)).collect();
        let is_same_visit = |&wait: &usize| waits[wait].pause.visit.is_empty() || waits[wait].pause.visit == mark.visit;
        if mark.is_presumed && !met.iter().any(is_same_visit) {
            continue;
        }
        for index in met {
            let wait = Wait { resume: Some(mark), ..waits[index] };
            let is_confirmed = !wait.pause.is_presumed || wait.rerun().is_some();
            let is_same_invocation = wait.pause.invocation.is_some() && wait.pause.invocation == mark.invocation;
            if is_confirmed || is_same_invocation && wait.pause.trace_id != mark.trace_id {
                joins.push((wait.pause, mark));
            }
            let later_pauses =
                marks[place..].iter().filter(|it| it.side == Side::Pause && it.trace_id == mark.trace_id);
            let asks_again = |pause: &Mark| pause.requests.iter().any(|again| is_same(wait.request, again));
            let stays_open = wait.answer().is_none() && later_pauses.filter(|it| !it.is_presumed).any(asks_again);
            if !stays_open {
                open.retain(|&other| other != index);
                waits[index].resume = wait.resume.filter(|_| is_confirmed);
            }
        }
    }
    waits.retain(|wait| !wait.pause.is_presumed || wait.resume.is_some());
    (waits, joins)
}

fn is_same(one: &Request, other: &Request) -> bool {
    match (&one.id, &one.tool_call_id) {
        (Some(_), _) => (&one.id, one.place) == (&other.id, other.place),
        (None, Some(_)) => one.tool_call_id == other.tool_call_id,
        (None, None) => (&one.action, one.place) == (&other.action, other.place) && other.id.is_none(),
    }
}

impl<'m> Wait<'m> {
    pub fn answer(&self) -> Option<&'m Answer> {
        let told = self.retold().find_map(|retold| retold.answer.as_ref());
        told.or_else(|| self.resume?.answers.iter().find(|answer| answer.is_for(self.request)))
    }

    /// The tool's run after the resume. Without ids, a name will do if no other request has it.
    pub fn rerun(&self) -> Option<&'m Rerun> {
        let namesakes = self.pause.requests.iter().filter(|other| other.tool == self.request.tool).count();
        self.resume?.reruns.iter().find(|rerun| match (&rerun.tool_call_id, &self.request.tool_call_id) {
            _ if self.request.tool.as_ref() != Some(&rerun.tool) => false,
            (Some(ran), Some(asked)) => ran == asked,
            _ => namesakes == 1,
        })
    }

    /// The first span events of the resume that ask for, and decide, the same action.
    pub fn retold(&self) -> impl Iterator<Item = &'m Retold> {
        let (all, action) = (self.resume.map_or(&[][..], |resume| &resume.retold), &self.request.action);
        let same = all.iter().filter(move |retold| retold.action.is_none() || retold.action == *action);
        [false, true].into_iter().filter_map(move |decides| same.clone().find(|it| it.answer.is_some() == decides))
    }

    /// What the log records; else a framework's refusal; else that the tool ran. Nothing if it shows none of these.
    pub fn is_granted(&self) -> Option<bool> {
        self.answer().map(|answer| answer.is_granted).or_else(|| Some(!self.rerun()?.is_refused))
    }

    /// The span after the resume in which the tool only learnt of its refusal.
    pub fn refused_span(&self) -> Option<&'m str> {
        let never_ran =
            |rerun: &&Rerun| rerun.is_refused || self.request.asks_from_inside && self.is_granted() == Some(false);
        self.rerun().filter(never_ran).map(|rerun| rerun.span_id.as_str())
    }
}
