//! Tiny runs and graphs, written in a line or two.

use rastro_analysis::{Context, Prices, analyse, graph};
use rastro_model::graph::Graph;
use rastro_model::{Event, Json, Run, Timestamp};
use serde_json::{Value, json};

/// Events with their times in milliseconds.
#[derive(Clone, Default)]
pub struct Script(pub Vec<(i64, Value)>);

impl Script {
    pub fn event(mut self, at: i64, event: Value) -> Self {
        self.0.push((at, event));
        self
    }

    pub fn visit(self, node: &str, start: i64, end: i64) -> Self {
        self.visit_with(node, start, end, json!({}))
    }

    /// `input`, `step` and `parent_id` go on the start, the rest on the end. The call's id is `node@start`.
    pub fn visit_with(self, node: &str, start: i64, end: i64, fields: Value) -> Self {
        let id = format!("{node}@{start}");
        let mut opening = json!({"type": "node.started", "node": node, "call_id": id});
        let mut closing = json!({"type": "node.succeeded", "call_id": id});
        for (key, value) in fields.as_object().unwrap() {
            let event = if matches!(&**key, "input" | "step" | "parent_id") { &mut opening } else { &mut closing };
            event[key] = value.clone();
        }
        self.event(start, opening).event(end, closing)
    }

    pub fn empty(self, node: &str, start: i64, end: i64) -> Self {
        self.visit_with(node, start, end, json!({"output": {"documents": []}}))
    }

    pub fn failed(self, node: &str, start: i64, end: i64) -> Self {
        self.visit_with(node, start, end, json!({"type": "node.failed"}))
    }

    /// One visit after another, 100 ms apart.
    pub fn chain(self, nodes: &str, start: i64) -> Self {
        let visits = nodes.split_whitespace().zip((start..).step_by(100));
        visits.fold(self, |script, (node, at)| script.visit_with(node, at, at + 50, json!({"cost_usd": 0.1})))
    }

    pub fn edge(self, from: &str, to: &str, at: i64) -> Self {
        self.event(at, json!({"type": "edge.taken", "from": from, "to": to}))
    }

    pub fn finished(self, status: &str) -> Self {
        self.event(1_000_000, json!({"type": "run.finished", "status": status}))
    }

    pub fn run(&self, graph: Option<&Graph>) -> Run {
        self.run_as("run", graph)
    }

    pub fn run_as(&self, run_id: &str, graph: Option<&Graph>) -> Run {
        let event = |(place, (at, event)): (u32, &(i64, Value))| {
            let mut event = Event::new(Timestamp::from_millis(*at), Json::trusted(&event.to_string()));
            event.place = place;
            event
        };
        let context = Context {
            run_id,
            prices: &Prices::new(Default::default()),
            settings: &Default::default(),
            dismissed: &[],
            graph,
            find_bytes: &|_| Vec::new(),
        };
        analyse((0..).zip(&self.0).map(event).collect(), &context)
    }
}

/// Edges as `a>b`, or `a>b?when`. `nodes` and `edges` add keys to some of them, by id and by `a>b`.
pub fn file(links: &str, nodes: Value, edges: Value) -> String {
    let with = |mut object: Value, more: &Value| {
        more.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
        object
    };
    let (mut ids, mut listed) = (Vec::new(), Vec::new());
    for link in links.split_whitespace() {
        let (ends, when) = link.split_once('?').map_or((link, None), |(ends, when)| (ends, Some(when)));
        let (from, to) = ends.split_once('>').unwrap();
        for id in [from, to] {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        listed.push(with(json!({"from": from, "to": to, "when": when}), &edges[ends]));
    }
    let nodes: Vec<Value> = ids.iter().map(|id| with(json!({"id": id}), &nodes[id])).collect();
    json!({"nodes": nodes, "edges": listed}).to_string()
}

pub fn declare(links: &str, nodes: Value, edges: Value) -> Graph {
    graph::parse(&file(links, nodes, edges)).unwrap()
}

pub fn plain(links: &str) -> Graph {
    declare(links, json!({}), json!({}))
}

/// A write and review loop of at most three laps, with a contract on the way to the review.
pub fn review_loop() -> Graph {
    let schema = json!({"required": ["text"], "properties": {"text": {"type": "string"}, "notes": {}}, "additionalProperties": false});
    declare(
        "write>review review>write?rejected review>escalate?max_laps review>publish?else escalate>publish",
        json!({}),
        json!({"review>write": {"max_laps": 3}, "write>review": {"schema": schema, "forbidden": ["reasoning"]}}),
    )
}

/// The links that the run took, sorted, each as often as it was taken.
pub fn path(run: &Run) -> String {
    let mut links: Vec<String> = run.overlay.crossings.iter().map(|way| run.overlay.link_name(way.link)).collect();
    links.sort();
    links.join(" ").replace("->", ">")
}

/// Each finding of a node or an edge, with what it names.
pub fn found(run: &Run) -> Vec<String> {
    let placed =
        run.findings.iter().filter(|finding| finding.names.contains_key("node") || finding.names.contains_key("edge"));
    placed
        .inspect(|finding| assert!(!finding.evidence.is_empty()))
        .map(|finding| {
            let values = finding.names.values().map(|value| value.to_string().replace('"', ""));
            format!("{} {}", finding.finding, values.collect::<Vec<_>>().join(" "))
        })
        .collect()
}
