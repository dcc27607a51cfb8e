//! What each span is, once its place in the trace is known: a call, or only a wrapper around one.

use foldhash::HashMap;

use rastro_model::object::{Raw, items_of};

use super::{Kind, Span};

/// How a span is given out. When a late span changes this, the span is given again.
#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub kind: Kind,
    /// Another span reports the same request, so this one's usage must not count.
    pub is_repeat: bool,
    /// A tool's arguments as the model wrote them, where the span has lost their key.
    pub args: Option<Raw>,
}

pub struct Tree<'a> {
    /// In order of their start, and the longer first.
    pub spans: Vec<&'a Span>,
    pub parents: Vec<Option<usize>>,
    pub roles: Vec<Role>,
}

impl<'a> Tree<'a> {
    pub fn new(mut spans: Vec<&'a Span>) -> Self {
        spans.sort_by_key(|span| (span.start, span.end.is_some(), std::cmp::Reverse(span.end), &span.id));
        let places: HashMap<_, _> = spans.iter().enumerate().map(|(place, span)| (span.id.as_str(), place)).collect();
        let parents = spans.iter().map(|span| places.get(span.parent_id.as_deref()?).copied()).collect();
        let roles = spans.iter().map(|span| Role { kind: span.kind, is_repeat: false, args: None }).collect();
        let mut tree = Self { spans, parents, roles };
        tree.demote_wrappers();
        tree.demote_repeats();
        tree.recover_arguments();
        tree
    }

    /// The spans that nothing in this process encloses. While a trace is being written, it has none yet.
    pub fn roots(&self) -> impl Iterator<Item = &'a Span> + use<'a, '_> {
        let is_root =
            |(span, parent): &(&&Span, &Option<usize>)| span.parent_id.is_none() || span.is_entry && parent.is_none();
        self.spans.iter().zip(&self.parents).filter(is_root).map(|(span, _)| *span)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Span> + use<'a, '_> {
        self.spans.iter().zip(&self.roles).filter(move |(_, role)| role.kind == kind).map(|(span, _)| *span)
    }

    /// For each span, the nearest one above it that is of a known kind.
    fn enclosing_calls(&self) -> Vec<Option<usize>> {
        let mut children = vec![Vec::new(); self.spans.len()];
        let mut pending = Vec::new();
        for (place, parent) in self.parents.iter().enumerate() {
            parent.map_or(&mut pending, |parent| &mut children[parent]).push(place);
        }
        let mut enclosing = vec![None; self.spans.len()];
        while let Some(place) = pending.pop() {
            let call = if self.spans[place].kind == Kind::Span { enclosing[place] } else { Some(place) };
            children[place].iter().for_each(|&child| enclosing[child] = call);
            pending.append(&mut children[place]);
        }
        enclosing
    }

    fn demote_wrappers(&mut self) {
        for (inner, outer) in self.enclosing_calls().into_iter().enumerate() {
            let Some(outer) = outer else { continue };
            let (span, around) = (self.spans[inner], self.spans[outer]);
            let demoted = match (around.kind, span.kind) {
                // The deepest is the request, unless only the one around it knows the tokens.
                (Kind::Model, Kind::Model) if around.usage.has_tokens() && !span.usage.has_tokens() => inner,
                (Kind::Model, Kind::Model) => outer,
                (Kind::Tool, Kind::Tool) if span.name() == around.name() && self.parents[inner] == Some(outer) => inner,
                (Kind::Node, Kind::Node) if span.step == around.step => inner,
                _ => continue,
            };
            self.roles[demoted].kind = Kind::Span;
        }
    }

    /// Two instrumentations of one request may write spans side by side.
    fn demote_repeats(&mut self) {
        let mut seen: HashMap<&str, usize> = HashMap::default();
        for (place, span) in self.spans.iter().enumerate() {
            let Some(id) = span.response_id.as_deref().filter(|_| self.roles[place].kind == Kind::Model) else {
                continue;
            };
            let is_same = |&other: &usize| {
                self.spans[other].end >= span.end && self.spans[other].usage.output == span.usage.output
            };
            if let Some(outer) = seen.insert(id, place).filter(is_same) {
                self.roles[outer] = Role { kind: Kind::Span, is_repeat: true, args: None };
            }
        }
    }

    /// OpenInference logs `{"order": "A-1"}` as `A-1`. The model's message still has the key.
    fn recover_arguments(&mut self) {
        let is_bare =
            |span: &Span| span.kind == Kind::Tool && span.input.as_ref().is_some_and(|input| input.json().is_string());
        if !self.spans.iter().any(|span| is_bare(span)) {
            return;
        }
        let mut asked = HashMap::default();
        let answers =
            self.of_kind(Kind::Model).filter_map(|span| span.output.as_ref()).flat_map(|output| output.json().items());
        for call in answers.flat_map(|message| items_of(message, "tool_calls")) {
            let Some(args) = call.get("args").filter(|args| args.entries().count() == 1) else { continue };
            asked.extend(args.entries().map(|(_, value)| ((call.text("name"), value.as_text()), args)));
        }
        for (span, role) in self.spans.iter().zip(&mut self.roles).filter(|(span, _)| is_bare(span)) {
            let value = span.input.as_ref().and_then(|input| input.json().as_text());
            role.args = asked.get(&(Some(span.name().into()), value)).map(Raw::of);
        }
    }
}
