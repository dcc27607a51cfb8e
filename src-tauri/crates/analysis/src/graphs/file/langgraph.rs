//! LangGraph's `get_graph().to_json()`.

use foldhash::HashMap;
use rastro_model::graph::{Edge, Node, NodeIx, NodeKind, When};
use rastro_model::{Json, Text};

use super::{Builder, Object, end_of, words};
use crate::FileError;
use crate::graphs::is_terminal;

pub fn recognises(nodes: &[Object]) -> bool {
    nodes.iter().any(|node| {
        let is_plain = node.get(words::KIND).is_none();
        is_plain && node.json.get("data").is_some() && node.json.text("type").is_some_and(|kind| kind == "runnable")
            || node.json.text("id").is_some_and(|id| id == "__start__") && node.json.get("data").is_some()
    })
}

/// Returns the start.
pub fn read(builder: &mut Builder, nodes: &[Object], edges: &[Object]) -> Result<NodeIx, FileError> {
    let mut by_id = HashMap::default();
    for object in nodes {
        let id = Text::from(object.text(words::ID)?.unwrap_or_default());
        // Some versions number the nodes, and keep their names in `data`.
        let is_numbered = object.json.get("id").is_some_and(|id| !id.is_string());
        let label = object.json.get("data").and_then(|data| data.text("name").or_else(|| data.as_str()));
        let name =
            label.filter(|label| is_numbered && !builder.index.contains_key(&**label)).map_or(id.clone(), Text::from);
        let class = object.json.path(&["data", "id"]).and_then(|path| path.items().last()?.as_str());
        let kind = match class.as_deref() {
            _ if is_terminal(&name) => Some(NodeKind::Terminal),
            Some("ToolNode") => Some(NodeKind::Tool),
            _ => None,
        };
        by_id.insert(id, builder.declare(object, Node { id: name, kind, ..Node::default() })?);
    }
    for object in edges {
        let mut end =
            |word| end_of(object, word).map(|id| by_id.get(&id).copied().unwrap_or_else(|| builder.named(id)));
        let (from, to) = (end(words::FROM)?, end(words::TO)?);
        if builder.nodes[from as usize].id == "__end__" || builder.nodes[to as usize].id == "__start__" {
            builder.warn(object, object.json, "this edge is ignored: no run leaves __end__ or enters __start__".into());
            continue;
        }
        let is_conditional = object.json.get("conditional").and_then(Json::as_bool) == Some(true);
        let when = is_conditional.then(|| When::Condition(object.json.text("data").unwrap_or_default().into()));
        builder.edges.push(Edge { from, to, when, ..Edge::default() });
    }
    Ok(builder.index.get("__start__").copied().unwrap_or(0))
}
