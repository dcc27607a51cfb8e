//! The keys and keywords of a graph file. Each list starts with the English word.

use rastro_model::fold::fold;
use rastro_model::graph::{NodeKind, When};

pub type Word = &'static [&'static str];

pub const NAME: Word = &["name", "nome"];
pub const START: Word = &["start", "inicio"];
pub const NODES: Word = &["nodes", "nos"];
pub const EDGES: Word = &["edges", "arestas"];
pub const OF_GRAPH: &[Word] = &[NAME, START, NODES, EDGES];

pub const ID: Word = &["id"];
pub const KIND: Word = &["kind", "tipo"];
pub const MODEL: Word = &["model", "modelo"];
pub const OUTCOMES: Word = &["outcomes", "casos"];
pub const EXPECTS: Word = &["expects", "espera"];
pub const MAX_COST: Word = &["max_cost_usd", "max_custo_usd"];
pub const MAX_TOKENS: Word = &["max_tokens"];
pub const TIMEOUT: Word = &["timeout_s"];
pub const OF_NODE: &[Word] = &[ID, NAME, KIND, MODEL, OUTCOMES, EXPECTS, MAX_COST, MAX_TOKENS, TIMEOUT];

pub const FROM: Word = &["from", "de", "origem", "source"];
pub const TO: Word = &["to", "para", "destino", "target"];
pub const WHEN: Word = &["when", "quando", "condicao"];
pub const MAX_LAPS: Word = &["max_laps", "max_voltas"];
pub const SCHEMA: Word = &["schema", "esquema"];
pub const FORBIDDEN: Word = &["forbidden", "proibidos"];
pub const OF_EDGE: &[Word] = &[FROM, TO, WHEN, MAX_LAPS, SCHEMA, FORBIDDEN];

const ELSE: Word = &["else", "senao", "padrao"];

pub const KINDS: &[(NodeKind, Word)] = &[
    (NodeKind::Model, MODEL),
    (NodeKind::Tool, &["tool", "ferramenta"]),
    (NodeKind::Human, &["human", "humano"]),
    (NodeKind::Decision, &["decision", "decisao", "roteador"]),
    (NodeKind::Join, &["join", "juncao"]),
    (NodeKind::Agent, &["agent", "agente"]),
];

/// In lower case, without accents or the space around it.
pub fn plain(word: &str) -> String {
    fold(word.trim()).into_owned()
}

pub fn when(text: &str) -> Option<When> {
    match plain(text).as_str() {
        "" => None,
        word if ELSE.contains(&word) => Some(When::Else),
        word if MAX_LAPS.contains(&word) => Some(When::MaxLaps),
        _ => Some(When::Condition(text.trim().to_owned())),
    }
}
