//! What each span is, once its place in the trace is known: a call, or only a wrapper around one.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::HashMap;
use rastro_model::message::ToolCall;
use rastro_model::object::Raw;

use super::pauses::Request;
use super::tool_calls::Asked;
use super::{Kind, Span, SpanEvent};

/// No real trace is deeper, and parents that form a ring have no top.
const MAX_DEPTH: usize = 512;

/// How a span is given out. When a late span changes this, the span is given again.
#[derive(Clone, Debug, Default)]
pub struct Role<'a> {
    pub kind: Kind,
    /// Another span reports the same request, so this one's usage must not count.
    pub is_repeat: bool,
    /// Another report of the same call, which fills in what this one lacks.
    pub other_report: Option<Cow<'a, Span>>,
    /// The call has taken its messages, which need not be stored twice.
    pub has_lent: bool,
    /// Those of the agent that makes this request.
    pub helpers: &'a [String],
    /// What a tool's span lacks, and the messages around it hold.
    pub args: Option<Raw>,
    pub result: Option<Raw>,
    pub tool_call_id: Option<String>,
    /// For a wait on a person, the tool that waits; for that tool, whether it was refused.
    pub gated_tool: Option<&'a str>,
    pub is_refused: bool,
}

impl Role<'_> {
    /// Changes whenever the span's events would.
    pub fn fingerprint(&self, span: &Span) -> u64 {
        let other = self.other_report.as_ref().map(|other| other.revision);
        let flags = (self.kind, self.is_repeat, self.has_lent, self.is_refused, self.gated_tool, self.helpers);
        foldhash::quality::FixedState::default().hash_one((
            span.revision,
            other,
            flags,
            &self.args,
            &self.result,
            &self.tool_call_id,
        ))
    }
}

pub struct Tree<'a> {
    /// In order of their start, and the longer first.
    pub spans: Vec<&'a Span>,
    pub parents: Vec<Option<usize>>,
    pub roles: Vec<Role<'a>>,
    /// The calls of all replies, in order.
    pub asked: Vec<Asked>,
    places: HashMap<&'a str, usize>,
    first_child: Vec<Option<usize>>,
    /// For each span, the nearest agent above it.
    scopes: Vec<Option<usize>>,
    /// The model calls of each agent, and of none.
    models: HashMap<Option<usize>, Vec<usize>>,
    has_root: bool,
}

impl<'a> Tree<'a> {
    pub fn new(mut spans: Vec<&'a Span>) -> Self {
        spans.sort_by_key(|span| (span.start, span.end.is_some(), std::cmp::Reverse(span.end), &span.id));
        let places: HashMap<_, _> = spans.iter().enumerate().map(|(place, span)| (span.id.as_str(), place)).collect();
        let parents: Vec<_> = spans.iter().map(|span| places.get(span.parent_id.as_deref()?).copied()).collect();
        let mut first_child = vec![None; spans.len()];
        for (place, parent) in parents.iter().enumerate() {
            parent.iter().for_each(|&parent| _ = first_child[parent].get_or_insert(place));
        }
        let roles = spans.iter().map(|span| Role { kind: span.kind, ..Role::default() }).collect();
        let (asked, scopes, models) = Default::default();
        let mut tree = Self { spans, parents, roles, asked, places, first_child, scopes, models, has_root: false };
        let has_root = tree.roots().next().is_some();
        tree.has_root = has_root;
        tree.scopes = tree.nearest_above(|span| span.kind == Kind::Agent);
        tree.demote_wrappers();
        tree.demote_repeats();
        tree.gather_parts_of_tools();
        for place in tree.places_of(Kind::Model).collect::<Vec<_>>() {
            tree.roles[place].helpers = tree.scopes[place].map_or(&[], |agent| &tree.spans[agent].helpers);
            tree.models.entry(tree.scopes[place]).or_default().push(place);
        }
        tree
    }

    /// The spans that nothing in this process encloses. While a trace is being written, it has none yet.
    pub fn roots(&self) -> impl Iterator<Item = &'a Span> + use<'a, '_> {
        self.spans.iter().zip(&self.parents).filter(|(span, parent)| span.is_root() && parent.is_none()).map(|it| *it.0)
    }

    pub fn places_of(&self, kind: Kind) -> impl DoubleEndedIterator<Item = usize> + use<'a, '_> {
        (0..self.spans.len()).filter(move |&place| self.roles[place].kind == kind)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Span> + use<'a, '_> {
        self.places_of(kind).map(|place| self.spans[place])
    }

    pub fn has_span(&self, id: &str) -> bool {
        self.places.contains_key(id)
    }

    pub fn ancestors(&self, place: usize) -> impl Iterator<Item = usize> + use<'a, '_> {
        std::iter::successors(self.parents[place], |&above| self.parents[above]).take(MAX_DEPTH)
    }

    /// The outermost span that has done nothing before this one.
    pub fn outermost_opened_by(&self, place: usize) -> usize {
        let opened = |&inner: &usize| self.parents[inner].filter(|&parent| self.first_child[parent] == Some(inner));
        std::iter::successors(Some(place), opened).take(MAX_DEPTH).last().unwrap_or(place)
    }

    pub fn scope(&self, place: usize) -> Option<usize> {
        self.scopes[place]
    }

    /// A span is written when it ends, so all that an agent or a trace did is there once its own span is.
    pub fn has_whole_scope(&self, place: usize) -> bool {
        self.has_root || self.scopes[place].is_some()
    }

    pub fn has_models(&self, scope: Option<usize>) -> bool {
        self.models.contains_key(&scope)
    }

    pub fn first_models(&self) -> impl Iterator<Item = usize> + use<'a, '_> {
        self.places_of(Kind::Model).filter(|&place| self.last_model_before(place).is_none())
    }

    /// Among the model calls of the same agent, as is the next.
    pub fn last_model_before(&self, place: usize) -> Option<usize> {
        let models = self.models.get(&self.scopes[place])?;
        models[..models.partition_point(|&model| model < place)].last().copied()
    }

    pub fn next_model_after(&self, place: usize) -> Option<usize> {
        let models = self.models.get(&self.scopes[place])?;
        models.get(models.partition_point(|&model| model <= place)).copied()
    }

    /// A call's input, from whichever report holds it.
    pub fn input(&self, place: usize) -> Option<&Raw> {
        let other = || self.roles[place].other_report.as_ref()?.input.as_ref();
        self.spans[place].input.as_ref().or_else(other)
    }

    pub fn output(&self, place: usize) -> Option<&Raw> {
        let other = || self.roles[place].other_report.as_ref()?.output.as_ref();
        self.spans[place].output.as_ref().or_else(other)
    }

    pub fn args_of(&self, span_id: &str) -> Option<&Raw> {
        let place = *self.places.get(span_id)?;
        self.roles[place].args.as_ref().or(self.spans[place].input.as_ref())
    }

    /// The call that a request is about, in a reply from before the end of the span that asks.
    pub fn reply_call(&self, request: &Request, asking: &Span) -> Option<&ToolCall> {
        let print = |args: &Option<Raw>| args.as_ref().map(|args| args.json().fingerprint());
        let before = self.asked.iter().filter(|asked| Some(self.spans[asked.model].start) <= asking.end);
        before.map(|asked| &asked.call).rfind(|call| match &request.tool_call_id {
            Some(_) => call.id == request.tool_call_id,
            None => request.tool.as_ref() == Some(&call.name) && print(&call.args) == print(&request.args),
        })
    }

    pub fn approval_events(&self) -> impl DoubleEndedIterator<Item = (&'a Span, &'a SpanEvent)> + use<'a, '_> {
        let all = self.spans.iter().flat_map(|&span| span.events.iter().map(move |event| (span, event)));
        all.filter(|(_, event)| event.name.starts_with("approval."))
    }

    /// For each span, the nearest one above it that passes a test.
    fn nearest_above(&self, is_wanted: impl Fn(&Span) -> bool) -> Vec<Option<usize>> {
        let mut children = vec![Vec::new(); self.spans.len()];
        let mut pending = Vec::new();
        for (place, parent) in self.parents.iter().enumerate() {
            parent.map_or(&mut pending, |parent| &mut children[parent]).push(place);
        }
        let mut nearest = vec![None; self.spans.len()];
        while let Some(place) = pending.pop() {
            let above = if is_wanted(self.spans[place]) { Some(place) } else { nearest[place] };
            children[place].iter().for_each(|&child| nearest[child] = above);
            pending.append(&mut children[place]);
        }
        nearest
    }

    fn demote_wrappers(&mut self) {
        // For each wrapper of requests, how many it holds and the last of them.
        let mut wrapped: HashMap<usize, (usize, usize)> = HashMap::default();
        for (inner, outer) in self.nearest_above(|span| span.kind != Kind::Span).into_iter().enumerate() {
            let Some(outer) = outer else { continue };
            let (span, around) = (self.spans[inner], self.spans[outer]);
            let demoted = match (around.kind, span.kind) {
                // The deepest is the request, unless only the one around it knows the tokens.
                (Kind::Model, Kind::Model) if around.usage.has_tokens() && !span.usage.has_tokens() => {
                    self.roles[outer].other_report = Some(Cow::Borrowed(span));
                    inner
                }
                (Kind::Model, Kind::Model) => {
                    let (count, last) = wrapped.entry(outer).or_default();
                    (*count, *last) = (*count + 1, inner);
                    outer
                }
                (Kind::Tool, Kind::Tool) if span.name() == around.name() && self.parents[inner] == Some(outer) => inner,
                (Kind::Node, Kind::Node) if span.step.is_some() && span.step == around.step => inner,
                _ => continue,
            };
            self.roles[demoted].kind = Kind::Span;
        }
        for (&outer, &(count, mut inner)) in &wrapped {
            // Of wrappers within wrappers, the outermost that has messages lends them.
            let is_outdone = self
                .ancestors(outer)
                .any(|above| wrapped.get(&above).is_some_and(|held| held.0 == 1) && self.spans[above].has_messages());
            for _ in 0..MAX_DEPTH {
                let Some(&(_, deeper)) = wrapped.get(&inner) else { break };
                inner = deeper;
            }
            let is_only_lender = self.roles[inner].other_report.is_none();
            if count == 1 && !is_outdone && (self.spans[outer].has_messages() || is_only_lender) {
                self.lend(outer, inner);
            }
        }
    }

    fn lend(&mut self, lender: usize, call: usize) {
        self.roles[lender].has_lent = self.spans[lender].has_messages() && !self.spans[call].has_messages();
        self.roles[call].other_report = Some(Cow::Borrowed(self.spans[lender]));
    }

    /// Two instrumentations of one request may write spans side by side.
    fn demote_repeats(&mut self) {
        let mut seen: HashMap<&str, usize> = HashMap::default();
        for place in 0..self.spans.len() {
            let span = self.spans[place];
            let Some(id) = span.response_id.as_deref().filter(|_| self.roles[place].kind == Kind::Model) else {
                continue;
            };
            let is_same = |&other: &usize| {
                self.spans[other].end >= span.end && self.spans[other].usage.output == span.usage.output
            };
            if let Some(outer) = seen.insert(id, place).filter(is_same) {
                self.roles[outer] = Role { kind: Kind::Span, is_repeat: true, ..Role::default() };
                self.lend(outer, place);
            }
        }
    }

    /// A tool's span may hold one for the wait on a person, and one for its work.
    fn gather_parts_of_tools(&mut self) {
        for place in 0..self.spans.len() {
            let span = self.spans[place];
            let Some(tool) = self.parents[place].filter(|&parent| self.spans[parent].kind == Kind::Tool) else {
                continue;
            };
            if let Kind::Approval { is_granted } = span.kind {
                self.roles[place].gated_tool = Some(self.spans[tool].name());
                self.roles[tool].is_refused = !is_granted;
            } else if span.is_work_of_parent {
                self.roles[tool].other_report = Some(Cow::Borrowed(span));
            }
        }
    }
}
