//! Reads a graph file.

mod langgraph;
mod object;
mod words;

use foldhash::HashMap;
use rastro_model::graph::{Edge, Graph, Node, NodeIx, NodeKind};
use rastro_model::json::JsonError;
use rastro_model::{Json, Text};

use super::{contract, nearest, shape};
use crate::FileError;
use object::Object;
pub use words::plain;

const MAX_NODES: usize = 50_000;
const MAX_EDGES: usize = 200_000;
const MAX_WARNINGS: usize = 20;

/// Reads a graph file, in English or Portuguese, or LangGraph's export.
pub fn parse(text: &str) -> Result<Graph, FileError> {
    let file = Object::new(text, Json::parse(text).map_err(|error| not_json(text, error))?);
    let (nodes, edges) = (file.list(words::NODES, MAX_NODES)?, file.list(words::EDGES, MAX_EDGES)?);
    if nodes.is_empty() {
        return Err(file.error(file.json, "not a graph: it lists no \"nodes\" (or \"nos\")".into()));
    }
    let mut builder = Builder::default();
    let exported = langgraph::recognises(&nodes);
    let start =
        if exported { langgraph::read(&mut builder, &nodes, &edges)? } else { builder.read(&file, &nodes, &edges)? };
    shape::derive(&mut builder.nodes, &mut builder.edges, start);
    Ok(Graph {
        name: file.text(words::NAME)?,
        exported,
        start,
        nodes: builder.nodes.into(),
        edges: builder.edges.into(),
        warnings: builder.warnings.into(),
    })
}

/// Names the slips that people make in JSON, for which the parser's own words say little.
fn not_json(text: &str, error: JsonError) -> FileError {
    let JsonError::Syntax(error) = error else { return FileError { line: None, cause: error.to_string() } };
    let lines_before: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let (before, rest) = text.split_at(text.floor_char_boundary(lines_before + error.column().saturating_sub(1)));
    let starts = |signs: &[&str]| signs.iter().any(|sign| rest.starts_with(sign));
    let message = error.to_string();
    let cause = match () {
        () if text.trim().is_empty() => "the file is empty",
        () if error.is_eof() => "the file ends too soon",
        () if starts(&["}", "]"]) && before.trim_end().ends_with(',') => "a comma comes before this closing bracket",
        () if starts(&["//", "/*", "#"]) => "JSON has no comments",
        () if starts(&["```"]) => "a Markdown fence is around it",
        () if starts(&["'", "“"]) => "text needs plain double quotes",
        () if starts(&["NaN", "Infinity", "None", "True", "False"]) => "JSON has no such value",
        () => message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause),
    };
    let column = before[lines_before.min(before.len())..].chars().count() + 1;
    FileError { line: Some(error.line()), cause: format!("not a graph in JSON: {cause} (column {column})") }
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    index: HashMap<Text, NodeIx>,
    warnings: Vec<String>,
}

impl Builder {
    /// Returns the start.
    fn read(&mut self, file: &Object, nodes: &[Object], edges: &[Object]) -> Result<NodeIx, FileError> {
        self.warn_of_slips(file, words::OF_GRAPH);
        for object in nodes {
            let node = self.node(object)?;
            self.declare(object, node)?;
        }
        let start = self.start(file)?;
        for object in edges {
            let edge = self.edge(object)?;
            self.edges.push(edge);
        }
        Ok(start)
    }

    fn start(&self, file: &Object) -> Result<NodeIx, FileError> {
        let (Some(value), Some(id)) = (file.get(words::START), file.text(words::START)?) else { return Ok(0) };
        self.index.get(id.as_str()).copied().ok_or_else(|| {
            let meant = nearest(&id, self.nodes.iter().map(|node| node.id.as_str()));
            let hint = meant.map(|meant| format!("; did you mean \"{meant}\"?")).unwrap_or_default();
            file.error(value, format!("the start, \"{id}\", is not among the nodes{hint}"))
        })
    }

    fn node(&mut self, object: &Object) -> Result<Node, FileError> {
        self.warn_of_slips(object, words::OF_NODE);
        let id = match object.text(words::ID)? {
            Some(id) => Some(id),
            None => object.text(words::NAME)?.or_else(|| object.json.as_text().map(String::from)),
        };
        Ok(Node {
            id: id.unwrap_or_default().into(),
            kind: self.kind(object)?,
            model: object.text(words::MODEL)?,
            outcomes: object.texts(words::OUTCOMES)?,
            expects: object.count(words::EXPECTS)?,
            max_cost_usd: object.amount(words::MAX_COST)?,
            max_tokens: object.count(words::MAX_TOKENS)?,
            timeout_s: object.amount(words::TIMEOUT)?,
            ..Node::default()
        })
    }

    fn kind(&mut self, object: &Object) -> Result<Option<NodeKind>, FileError> {
        let Some(word) = object.text(words::KIND)?.map(|word| plain(&word)) else { return Ok(None) };
        let kind = words::KINDS.iter().find(|(_, spellings)| spellings.contains(&word.as_str()));
        let known = words::KINDS.iter().flat_map(|(_, spellings)| spellings.iter().copied());
        if kind.is_none()
            && let Some(meant) = nearest(&word, known)
        {
            self.warn(object, object.json, format!("the kind \"{word}\" is ignored; did you mean \"{meant}\"?"));
        }
        Ok(kind.map(|(kind, _)| *kind))
    }

    fn declare(&mut self, object: &Object, node: Node) -> Result<NodeIx, FileError> {
        let index = self.nodes.len() as NodeIx;
        if node.id.is_empty() {
            return Err(object.error(object.json, "a node has no \"id\"".into()));
        }
        if self.index.insert(node.id.clone(), index).is_some() {
            return Err(object.error(object.json, format!("the node \"{}\" is declared twice", node.id)));
        }
        self.nodes.push(node);
        Ok(index)
    }

    fn edge(&mut self, object: &Object) -> Result<Edge, FileError> {
        self.warn_of_slips(object, words::OF_EDGE);
        let schema = object.get(words::SCHEMA).and_then(|source| {
            let unused = |cause| self.warn(object, source, format!("this schema is not checked: {cause}"));
            contract::compile(source.to_value()).map_err(unused).ok()
        });
        Ok(Edge {
            from: self.named(end_of(object, words::FROM)?),
            to: self.named(end_of(object, words::TO)?),
            when: object.text(words::WHEN)?.and_then(|text| words::when(&text)),
            max_laps: object.count(words::MAX_LAPS)?,
            schema,
            forbidden: object.texts(words::FORBIDDEN)?,
            is_back: false,
        })
    }

    /// A node that only an edge names gets a stand-in, so that the edge can still be drawn.
    fn named(&mut self, id: Text) -> NodeIx {
        *self.index.entry(id).or_insert_with_key(|id| {
            self.nodes.push(Node { id: id.clone(), kind: Some(NodeKind::Unknown), ..Node::default() });
            self.nodes.len() as NodeIx - 1
        })
    }

    fn warn_of_slips(&mut self, object: &Object, known: &'static [words::Word]) {
        object.misspelt(known).for_each(|(value, message)| self.warn(object, value, message));
    }

    fn warn(&mut self, object: &Object, at: Json<'_>, message: String) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(format!("line {}: {message}", object.line_of(at)));
        }
    }
}

fn end_of(edge: &Object, end: words::Word) -> Result<Text, FileError> {
    let id = edge.text(end)?.filter(|id| !id.is_empty());
    id.map(Text::from)
        .ok_or_else(|| edge.error(edge.json, format!("an edge has no \"{}\" (or \"{}\")", end[0], end[1])))
}
