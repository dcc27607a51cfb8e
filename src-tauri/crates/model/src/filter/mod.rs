//! The filter language of the search box, `--where` and rules.

mod parse;
mod term;

pub use parse::FilterError;
pub use term::{Comparison, FieldPath, Needle, Term};

use crate::Json;

/// A parsed filter. The default one holds for everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    root: Node,
    leaves: Vec<Leaf>,
}

/// What a filter combines with and, or and not.
#[derive(Clone, Debug)]
pub enum Leaf {
    Term(Term),
    /// `calls(FILTER)>N`
    Calls {
        filter: Filter,
        comparison: Comparison,
        count: u64,
    },
}

#[derive(Clone, Debug)]
enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    Not(Box<Node>),
    Leaf(usize),
}

impl Default for Node {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, FilterError> {
        parse::parse(text)
    }

    /// A filter of one term.
    pub fn of(term: Term) -> Self {
        Self { root: Node::Leaf(0), leaves: vec![Leaf::Term(term)] }
    }

    /// Holds where both do.
    pub fn and(mut self, mut other: Self) -> Self {
        other.root.replace_leaves(&mut |index| Node::Leaf(index + self.leaves.len()));
        let root = Node::All(vec![self.root, other.root]);
        self.leaves.extend(other.leaves);
        Self { root, leaves: self.leaves }
    }

    /// For events: each of these terms also holds for an event if it holds for the row of its call.
    pub fn or_of_call(mut self, is_wanted: impl Fn(&Term) -> bool) -> Self {
        self.root.replace_leaves(&mut |index| match self.leaves[index].clone() {
            Leaf::Term(mut term) if is_wanted(&term) => {
                term.is_of_call = true;
                self.leaves.push(Leaf::Term(term));
                Node::Any(vec![Node::Leaf(self.leaves.len() - 1), Node::Leaf(index)])
            }
            _ => Node::Leaf(index),
        });
        self
    }

    /// Spells a value so that a filter takes it literally.
    pub fn quote(value: &str) -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
        if value.starts_with(char::is_alphanumeric) && value.chars().all(is_plain) && !matches!(value, "OR" | "AND") {
            return value.to_owned();
        }
        format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('*', "\\*"))
    }

    pub fn is_empty(&self) -> bool {
        self.leaves.is_empty()
    }

    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The fields that it names, folded, inside `calls(…)` too.
    pub fn fields(&self) -> Vec<&str> {
        let mut fields = Vec::new();
        for leaf in &self.leaves {
            match leaf {
                Leaf::Term(term) => fields.extend(term.field().map(FieldPath::as_str)),
                Leaf::Calls { filter, .. } => fields.extend(filter.fields()),
            }
        }
        fields
    }

    /// The folded texts that a match shows, for highlighting.
    pub fn texts(&self) -> Vec<String> {
        let mut texts = Vec::new();
        self.root.each_wanted_leaf(true, &mut |leaf| {
            if let Leaf::Term(term) = &self.leaves[leaf] {
                texts.extend(term.needles().iter().map(|needle| needle.as_str().to_owned()));
            }
        });
        texts
    }

    /// Whether it holds for one object on its own, where no `calls(…)` does.
    pub fn matches(&self, object: Json<'_>) -> bool {
        self.holds(|_, leaf| matches!(leaf, Leaf::Term(term) if term.matches(object)))
    }

    /// Whether it holds, given the truth of each leaf by its index. Only the leaves that matter are asked for.
    pub fn holds(&self, mut truth: impl FnMut(usize, &Leaf) -> bool) -> bool {
        self.decide(|index, leaf| Some(truth(index, leaf))) == Some(true)
    }

    /// Like [`Filter::holds`] where some leaves are unknown: `None` if the answer depends on those.
    pub fn decide(&self, mut truth: impl FnMut(usize, &Leaf) -> Option<bool>) -> Option<bool> {
        self.root.decide(&mut |index| truth(index, &self.leaves[index]))
    }
}

impl Node {
    fn decide(&self, truth: &mut impl FnMut(usize) -> Option<bool>) -> Option<bool> {
        let (nodes, decisive) = match self {
            Self::Leaf(index) => return truth(*index),
            Self::Not(node) => return node.decide(truth).map(|holds| !holds),
            Self::All(nodes) => (nodes, false),
            Self::Any(nodes) => (nodes, true),
        };
        let mut answer = Some(!decisive);
        for node in nodes {
            match node.decide(truth) {
                Some(holds) if holds == decisive => return Some(decisive),
                Some(_) => {}
                None => answer = None,
            }
        }
        answer
    }

    fn replace_leaves(&mut self, with: &mut impl FnMut(usize) -> Self) {
        match self {
            Self::Leaf(index) => *self = with(*index),
            Self::Not(node) => node.replace_leaves(with),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter_mut().for_each(|node| node.replace_leaves(with)),
        }
    }

    fn each_wanted_leaf(&self, wanted: bool, visit: &mut impl FnMut(usize)) {
        match self {
            Self::Leaf(index) if wanted => visit(*index),
            Self::Leaf(_) => {}
            Self::Not(node) => node.each_wanted_leaf(!wanted, visit),
            Self::All(nodes) | Self::Any(nodes) => nodes.iter().for_each(|node| node.each_wanted_leaf(wanted, visit)),
        }
    }
}
