//! Finds the pauses and the resumes of one trace.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rastro_model::object::{Object, Raw, first_of, owned_text};

use super::mark::{Mark, Rerun, Retold, Side};
use super::{Answer, Request, Tie};
use crate::spans::frameworks::{is_refusal_text, langgraph};
use crate::spans::tool_calls::trailing_results;
use crate::spans::tree::Tree;
use crate::spans::{Kind, Span, SpanEvent};

/// The keys of an interrupt's value, or of a span event, that say what an approval allows.
pub const SCOPE: &[&str] = &["action", "destination", "artifact_ref", "path"];

pub struct Finder<'t, 'a> {
    tree: &'t Tree<'a>,
    thread: Option<&'a str>,
    invocation: Option<&'a str>,
    /// By the place of their anchor.
    marks: BTreeMap<(Side, usize), Mark>,
    /// The span events that a pause took in, since they tell of the same approval.
    absorbed: HashSet<String>,
}

impl<'t, 'a> Finder<'t, 'a> {
    pub fn marks(tree: &'t Tree<'a>, thread: Option<&'a str>) -> (Vec<Mark>, HashSet<String>) {
        let invocation = tree.spans.iter().find_map(|span| span.signs.invocation.as_deref());
        let mut finder = Self { tree, thread, invocation, marks: BTreeMap::new(), absorbed: HashSet::default() };
        finder.stated_pauses();
        finder.silent_pauses();
        finder.stated_resumes();
        finder.silent_resumes();
        finder.note_retold();
        (finder.marks.into_values().collect(), finder.absorbed)
    }

    fn mark(&mut self, side: Side, place: usize) -> &mut Mark {
        let span = self.tree.spans[place];
        self.marks.entry((side, place)).or_insert_with(|| Mark {
            side,
            at: if side == Side::Pause { span.end.unwrap_or(span.start) } else { span.start },
            trace_id: span.trace_id.clone(),
            anchor: span.id.clone(),
            line: Some(span.line),
            is_presumed: true,
            ..Mark::default()
        })
    }

    fn tie_of(&self, span: &Span) -> Option<String> {
        match (span.signs.tie, self.thread) {
            (Tie::Nothing, _) => None,
            (Tie::Thread, Some(thread)) => Some(thread.into()),
            (Tie::Thread | Tie::Trace, _) => Some(format!("trace {}", span.trace_id)),
        }
    }

    /// A pause marks every span that it passed through, and belongs to the innermost.
    fn stated_pauses(&mut self) {
        let tree = self.tree;
        let asking = || (0..tree.spans.len()).filter(|&place| !tree.spans[place].signs.requests.is_empty());
        let passed_through: HashSet<usize> = asking().flat_map(|place| tree.ancestors(place)).collect();
        for place in asking().filter(|place| !passed_through.contains(place)) {
            let (span, tie) = (tree.spans[place], self.tie_of(tree.spans[place]));
            let is_only_in_result = span.signs.tie == Tie::Thread && !span.signs.is_suspended;
            let last_node =
                || tree.places_of(Kind::Node).rfind(|&node| tree.spans[node].start <= span.end.unwrap_or(span.start));
            let anchor = is_only_in_result.then(last_node).flatten().unwrap_or(place);
            for request in &span.signs.requests {
                let request = self.completed(request.clone(), anchor);
                self.ask(anchor, request, tie.clone()).is_presumed = false;
            }
        }
    }

    /// Fills in a request's tool from the span that asked or the reply that called it, and its scope from span events.
    fn completed(&mut self, mut request: Request, anchor: usize) -> Request {
        let (tree, span) = (self.tree, self.tree.spans[anchor]);
        let is_paused_tool = |&place: &usize| {
            let is_same = request.tool_call_id.is_some() && tree.roles[place].tool_call_id == request.tool_call_id;
            is_same && tree.spans[place].start >= span.start && tree.spans[place].end <= span.end
        };
        let paused_tool = match tree.roles[anchor].kind {
            Kind::Tool if request.tool.is_none() => Some(anchor),
            _ => tree.places_of(Kind::Tool).rfind(is_paused_tool),
        };
        if let Some(place) = paused_tool {
            request.asks_from_inside |= place == anchor && span.signs.is_suspended;
            request = tool_request(tree, place, request);
        } else if let Some(call) = tree.reply_call(&request, span) {
            request.tool_call_id = request.tool_call_id.or(call.id.clone());
            (request.tool, request.args) = (Some(call.name.clone()), request.args.or(call.args.clone()));
        }
        let stated = request.value.as_ref().and_then(|value| owned_text(value.json().get("action")));
        let node = span.step.as_ref().map_or(span.name(), |step| &step.node);
        request.action = request.tool.clone().or(stated).or(request.action).or(Some(node.into()));
        self.absorb_event(&mut request, anchor);
        request
    }

    /// An `approval.requested` on the paused span, or for the same action, adds its fields to the request.
    fn absorb_event(&mut self, request: &mut Request, anchor: usize) {
        let paused = self.tree.spans[anchor];
        let is_same = |span: &Span, event: &SpanEvent| {
            let is_here = span.id == paused.id && request.tool.is_none();
            let is_before = event.at <= paused.end;
            is_before && (is_here || event.attributes.text(&["action"]) == request.action)
        };
        let mut told = self.tree.approval_events().filter(|(_, event)| event.name == "approval.requested");
        let found = told.rfind(|(span, event)| !self.absorbed.contains(&event.id) && is_same(span, event));
        let Some((_, event)) = found else { return };
        self.absorbed.insert(event.id.clone());
        let mut value = event.attributes.to_object();
        let keys: Vec<_> = value.json().entries().map(|(key, _)| key.into_owned()).collect();
        match request.value.as_ref().map(Raw::json) {
            Some(asked) if asked.is_object() => {
                value.append(&Object::rest(asked, &keys.iter().map(String::as_str).collect::<Vec<_>>()));
            }
            asked => value.set("question", asked),
        }
        request.action = request.tool.clone().or(owned_text(value.json().get("action"))).or(request.action.take());
        request.value = Some(Raw::of(value));
    }

    fn ask(&mut self, anchor: usize, mut request: Request, tie: Option<String>) -> &mut Mark {
        let span = self.tree.spans[anchor];
        let mark = self.mark(Side::Pause, anchor);
        request.call_id = match mark.requests.len() {
            0 => format!("{}-interrupt", span.id),
            earlier => format!("{}-interrupt-{}", span.id, earlier + 1),
        };
        mark.visit = visit(span);
        mark.subjects
            .extend(tie.into_iter().chain([&request.id, &request.tool_call_id].into_iter().flatten().map(call)));
        mark.requests.push(request);
        mark
    }

    /// A tool that no model heard of again may have paused. It did if its call comes again.
    fn silent_pauses(&mut self) {
        let tree = self.tree;
        let stated: HashSet<_> =
            self.marks.values().flat_map(|mark| &mark.requests).filter_map(|request| request.span_id.clone()).collect();
        let mut later: HashMap<&str, usize> = HashMap::default();
        for place in tree.places_of(Kind::Tool).rev() {
            let span = tree.spans[place];
            let again = span.tool_call_id.as_deref().and_then(|id| later.insert(id, place)).filter(|&again| {
                let is_asked_anew = tree.last_model_before(again).is_some_and(|model| model > place);
                tree.spans[again].name() == span.name() && span.end <= Some(tree.spans[again].start) && !is_asked_anew
            });
            let is_last = tree.has_whole_scope(place) && tree.next_model_after(place).is_none();
            let is_certain = span.signs.pauses_without_output && span.input.is_some() && span.output.is_none();
            let may_have_paused = again.is_some() || is_last && (is_certain || span.tool_call_id.is_some());
            if stated.contains(&span.id) || span.end.is_none() || span.failure.is_some() || !may_have_paused {
                continue;
            }
            let mut request = tool_request(tree, place, Request::default());
            self.absorb_event(&mut request, place);
            let tie = if is_certain { agent_subject(tree, place) } else { self.invocation.map(invocation) };
            self.ask(place, request, tie).is_presumed = !is_certain;
            if let Some(again) =
                again.filter(|&again| tree.last_model_before(again).is_some() || tree.scope(again) == tree.scope(place))
            {
                self.rerun(tree.outermost_opened_by(again), again);
            }
        }
    }

    /// Where the resume starts that a span is the first work of, or lies within.
    fn resume_anchor(&self, place: usize) -> usize {
        let tree = self.tree;
        let stated = std::iter::once(place).chain(tree.ancestors(place)).filter(|&it| tree.spans[it].signs.is_resume);
        let agent = if tree.roles[place].kind == Kind::Agent { Some(place) } else { tree.scope(place) };
        stated.last().unwrap_or_else(|| tree.outermost_opened_by(agent.unwrap_or(0)))
    }

    fn stated_resumes(&mut self) {
        let tree = self.tree;
        for (place, span) in tree.spans.iter().enumerate() {
            let goes_on = || {
                let is_graph = self.thread.is_some() && tree.spans.iter().any(|span| span.step.is_some());
                span.is_root() && is_graph && langgraph::may_go_on(span)
            };
            let is_stated = span.signs.is_resume || !span.signs.answers.is_empty();
            if !is_stated && !goes_on() {
                continue;
            }
            let anchor = if is_stated { self.resume_anchor(place) } else { place };
            let tie = if is_stated { self.tie_of(span) } else { self.thread.map(Into::into) };
            let first_visit = tree.of_kind(Kind::Node).find(|node| node.start >= span.start).map(visit);
            let mark = self.mark(Side::Resume, anchor);
            mark.is_presumed &= !is_stated;
            mark.visit = first_visit.unwrap_or_default();
            mark.value = mark.value.take().or(span.signs.resume_value.clone());
            mark.subjects
                .extend(tie.into_iter().chain(span.signs.answers.iter().filter_map(|it| it.id.as_ref()).map(call)));
            mark.answers.extend(span.signs.answers.iter().cloned());
            if span.is_root() && span.signs.tie != Tie::Trace && anchor == 0 {
                mark.anchor.clone_from(&span.trace_id);
            }
        }
    }

    /// An agent that starts with a tool, or with the results of tools, takes up where another stopped.
    fn silent_resumes(&mut self) {
        let tree = self.tree;
        for place in tree.places_of(Kind::Tool).filter(|&place| tree.has_whole_scope(place)) {
            let anchor = self.resume_anchor(place);
            let is_first_work = tree.last_model_before(place).is_none_or(|model| model < anchor);
            let is_stated = self.marks.contains_key(&(Side::Resume, anchor));
            let may_resume = tree.roles[place].tool_call_id.is_some() || tree.spans[place].signs.pauses_without_output;
            if is_first_work && (is_stated || may_resume) {
                self.rerun(anchor, place);
            }
        }
        for place in tree.first_models().filter(|&place| tree.has_whole_scope(place)) {
            let span = tree.spans[place];
            for result in
                tree.input(place).map(Raw::json).filter(|_| span.step.is_none()).into_iter().flat_map(trailing_results)
            {
                let Some(id) = result.call_id else { continue };
                let mark = self.mark(Side::Resume, self.resume_anchor(place));
                mark.subjects.push(call(&id));
                mark.answers
                    .extend(is_refusal_text(&result.text).then(|| Answer { id: Some(id), ..Answer::default() }));
            }
        }
        // Such a framework has no ids on its spans, so the same agent in the same trace is all that may show.
        let mut seen = HashSet::default();
        for place in tree.places_of(Kind::Agent).filter(|&place| tree.spans[place].signs.pauses_without_output) {
            let (anchor, is_again) = (self.resume_anchor(place), !seen.insert(tree.spans[place].name()));
            if is_again && !tree.has_models(Some(place)) || self.marks.contains_key(&(Side::Resume, anchor)) {
                self.mark(Side::Resume, anchor).subjects.extend(agent_subject(tree, place));
            }
        }
        if let Some(id) = self.invocation.filter(|_| tree.roots().next().is_some()) {
            self.mark(Side::Resume, 0).subjects.push(invocation(id));
        }
    }

    fn rerun(&mut self, anchor: usize, place: usize) {
        let (span, role) = (self.tree.spans[place], &self.tree.roles[place]);
        let result = span.output.as_ref().or(role.result.as_ref()).map(|result| result.json().raw());
        let is_refused = result.or(span.failure.as_ref().and_then(|it| it.text())).is_some_and(is_refusal_text);
        let tool_call_id = role.tool_call_id.clone();
        let mark = self.mark(Side::Resume, anchor);
        mark.subjects.extend(tool_call_id.iter().map(call));
        mark.reruns.push(Rerun { span_id: span.id.clone(), tool: span.name().into(), tool_call_id, is_refused });
    }

    /// A node runs again from its start, and so tells of its approval again.
    fn note_retold(&mut self) {
        for (_, event) in self.tree.approval_events().filter(|(_, event)| !self.absorbed.contains(&event.id)) {
            let resumes = self.marks.values_mut().filter(|mark| mark.side == Side::Resume);
            let Some(mark) = resumes.filter(|mark| Some(mark.at) <= event.at).last() else { continue };
            let fields = event.attributes.to_object();
            let states_decision = first_of(fields.json(), &["decision", "approved"]).is_some();
            let answer = (event.name == "approval.decided" && states_decision).then(|| Answer::of_value(fields.json()));
            mark.retold.push(Retold { event_id: event.id.clone(), action: event.attributes.text(&["action"]), answer });
        }
    }
}

fn tool_request(tree: &Tree<'_>, place: usize, request: Request) -> Request {
    let (span, role) = (tree.spans[place], &tree.roles[place]);
    Request {
        tool: Some(span.name().into()),
        action: Some(span.name().into()),
        tool_call_id: role.tool_call_id.clone(),
        args: request.args.or(role.args.clone()).or(span.input.clone()),
        span_id: Some(span.id.clone()),
        ..request
    }
}

fn call(id: &String) -> String {
    format!("call {id}")
}

fn invocation(id: &str) -> String {
    format!("invocation {id}")
}

fn agent_subject(tree: &Tree<'_>, place: usize) -> Option<String> {
    let agent = tree.spans[if tree.roles[place].kind == Kind::Agent { place } else { tree.scope(place)? }];
    Some(format!("agent {} {}", agent.trace_id, agent.name()))
}

fn visit(span: &Span) -> String {
    span.step.as_ref().map(|step| format!("{} {}", step.number.unwrap_or_default(), step.node)).unwrap_or_default()
}
