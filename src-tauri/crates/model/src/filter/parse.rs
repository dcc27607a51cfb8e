//! From the text of a filter to its tree.

use serde::Serialize;

use super::{Comparison, Filter, Leaf, Node, Term};

const MAX_NESTING: usize = 64;

const COMPARISONS: [(&str, Comparison); 4] =
    [("<=", Comparison::AtMost), (">=", Comparison::AtLeast), ("<", Comparison::Below), (">", Comparison::Above)];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ts_rs::TS, thiserror::Error)]
#[error("the filter does not parse at column {}: {cause}", .column + 1)]
#[ts(export)]
pub struct FilterError {
    /// How many characters come before the fault.
    pub column: usize,
    pub cause: String,
}

type Parsed<T> = Result<T, FilterError>;

pub(super) fn parse(text: &str) -> Parsed<Filter> {
    let mut parser = Parser { text, rest: text.trim_start(), leaves: Vec::new(), depth: 0 };
    if parser.rest.is_empty() {
        return Ok(Filter::default());
    }
    let root = parser.alternatives()?;
    if !parser.rest.is_empty() {
        return parser.fail("this ) closes nothing");
    }
    Ok(Filter { root, leaves: parser.leaves })
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    leaves: Vec<Leaf>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn alternatives(&mut self) -> Parsed<Node> {
        let mut nodes = vec![self.side_by_side()?];
        while self.eat_word("OR") {
            nodes.push(self.side_by_side()?);
        }
        Ok(Node::Any(nodes))
    }

    fn side_by_side(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if !nodes.is_empty() && (self.rest.is_empty() || self.rest.starts_with(')') || self.at_word("OR")) {
                return Ok(Node::All(nodes));
            }
            if !nodes.is_empty() && self.eat_word("AND") {
                self.rest = self.rest.trim_start();
            }
            nodes.push(self.operand()?);
        }
    }

    fn operand(&mut self) -> Parsed<Node> {
        if self.rest.is_empty() || self.rest.starts_with(')') || self.at_word("OR") {
            return self.fail("a term is missing here");
        }
        // A flag such as --force is a text to find, not a double negation.
        if self.rest.strip_prefix('-').is_some_and(|after| after.starts_with(|next| next != '-' && !ends_word(next))) {
            self.eat("-");
            return Ok(Node::Not(Box::new(self.operand()?)));
        }
        if self.rest.starts_with('(') {
            return self.group();
        }
        let leaf = if self.rest.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("calls(")) {
            self.calls()?
        } else {
            Leaf::Term(self.term()?)
        };
        self.leaves.push(leaf);
        Ok(Node::Leaf(self.leaves.len() - 1))
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.depth == MAX_NESTING {
            return self.fail(format!("groups nest deeper than the limit of {MAX_NESTING}"));
        }
        let opening = self.rest;
        self.eat("(");
        self.depth += 1;
        let node = self.alternatives()?;
        self.depth -= 1;
        if self.eat(")") { Ok(node) } else { self.fail_at(opening, "this ( is never closed") }
    }

    fn calls(&mut self) -> Parsed<Leaf> {
        self.rest = &self.rest["calls".len()..];
        let outer = std::mem::take(&mut self.leaves);
        let root = if self.eat("()") { Node::default() } else { self.group()? };
        let filter = Filter { root, leaves: std::mem::replace(&mut self.leaves, outer) };
        if self.rest.trim_start().starts_with(['<', '>']) {
            self.rest = self.rest.trim_start();
        }
        let Some(comparison) =
            self.comparison().or_else(|| (self.eat(":") || self.eat("=")).then_some(Comparison::Exactly))
        else {
            return Ok(Leaf::Calls { filter, comparison: Comparison::Above, count: 0 });
        };
        self.rest = self.rest.trim_start();
        let start = self.rest;
        match self.bare_word().parse() {
            Ok(count) => Ok(Leaf::Calls { filter, comparison, count }),
            Err(_) => self.fail_at(start, "a number of calls belongs here, as in calls(tool:search)>3"),
        }
    }

    fn term(&mut self) -> Parsed<Term> {
        let Some(field) = self.field() else {
            if self.rest.starts_with(['<', '>'])
                && self.rest[1..].starts_with(|next: char| next == '=' || next.is_ascii_digit() || next == ' ')
            {
                return self.fail("write a comparison without spaces, as in duration_ms>2s, or put the text in quotes");
            }
            return Ok(Term::contains(None, &self.value()?.join("*")));
        };
        if let Some(comparison) = self.comparison() {
            let start = self.rest;
            return match Term::compares(field, comparison, &self.value()?.join("*")) {
                Some(term) => Ok(term),
                None => self.fail_at(
                    start,
                    "a number, a duration such as 2s or a time such as 2026-03-02T10:00:00Z belongs here",
                ),
            };
        }
        if self.eat("~") {
            return Ok(Term::contains(Some(field), &self.value()?.join("*")));
        }
        self.eat(":");
        let value = self.value()?;
        Ok(if field.eq_ignore_ascii_case("has") { Term::has(&value.join("*")) } else { Term::equals(field, &value) })
    }

    /// The name before an operator. An address or a hash, pasted whole, is a text.
    fn field(&mut self) -> Option<&'a str> {
        let (name, after) =
            self.rest.split_at(self.rest.find(|letter: char| !letter.is_alphanumeric() && !"_.-@$".contains(letter))?);
        let is_field = name.starts_with(|first: char| !first.is_ascii_digit() && first != '-')
            && after.starts_with([':', '~', '<', '>'])
            && !after.starts_with("://")
            && !after.starts_with("::")
            && !name.eq_ignore_ascii_case("sha256");
        is_field.then(|| {
            self.rest = after;
            name
        })
    }

    fn comparison(&mut self) -> Option<Comparison> {
        COMPARISONS.into_iter().find(|(sign, _)| self.eat(sign)).map(|(_, comparison)| comparison)
    }

    /// A bare or quoted value, as the texts between its stars.
    fn value(&mut self) -> Parsed<Vec<String>> {
        let start = self.rest;
        if !self.eat("\"") {
            return match self.bare_word() {
                "" => self.fail("a value is missing here"),
                word => Ok(word.split('*').map(str::to_owned).collect()),
            };
        }
        let (mut parts, mut part) = (Vec::new(), String::new());
        let mut letters = self.rest.chars();
        loop {
            match letters.next() {
                None => return self.fail_at(start, "this quote is never closed"),
                Some('"') => break,
                Some('*') => parts.push(std::mem::take(&mut part)),
                Some('\\') if letters.as_str().starts_with(['"', '\\', '*']) => part.extend(letters.next()),
                Some(letter) => part.push(letter),
            }
        }
        self.rest = letters.as_str();
        parts.push(part);
        Ok(parts)
    }

    /// Brackets that open inside a word, as in `expect(x)`, belong to it.
    fn bare_word(&mut self) -> &'a str {
        let mut open = 0;
        let end = self.rest.find(|letter| {
            open += i32::from(letter == '(') - i32::from(letter == ')');
            open < 0 || char::is_whitespace(letter)
        });
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn at_word(&self, word: &str) -> bool {
        self.rest
            .strip_prefix(word)
            .is_some_and(|after| after.chars().next().is_none_or(|next| ends_word(next) || next == '('))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.eat(word)
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).inspect(|rest| self.rest = rest).is_some()
    }

    fn fail<T>(&self, cause: impl Into<String>) -> Parsed<T> {
        self.fail_at(self.rest, cause)
    }

    fn fail_at<T>(&self, rest: &str, cause: impl Into<String>) -> Parsed<T> {
        Err(FilterError { column: self.text[..self.text.len() - rest.len()].chars().count(), cause: cause.into() })
    }
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || letter == ')'
}
