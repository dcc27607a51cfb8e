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
    pub fn and(mut self, other: Self) -> Self {
        let root = Node::All(vec![self.root, other.root.shifted(self.leaves.len())]);
        self.leaves.extend(other.leaves);
        Self { root, leaves: self.leaves }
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

    fn shifted(self, by: usize) -> Self {
        let each = |nodes: Vec<Self>| nodes.into_iter().map(|node| node.shifted(by)).collect();
        match self {
            Self::Leaf(index) => Self::Leaf(index + by),
            Self::Not(node) => Self::Not(Box::new(node.shifted(by))),
            Self::All(nodes) => Self::All(each(nodes)),
            Self::Any(nodes) => Self::Any(each(nodes)),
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
