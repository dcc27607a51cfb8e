//! Writes a trace with one event a second, unless an event gives its own second in `t`.

use rastro_analysis::{Context, Prices};
use rastro_model::settings::FindingSettings;
use rastro_model::{ArtifactClaim, Event, FoundBytes, Json, Run, Timestamp};
use serde_json::{Value, json};

const NOON: Timestamp = Timestamp::from_millis(1_772_452_800_000);

#[derive(Clone, Default)]
pub struct Trace {
    pub events: Vec<Value>,
    pub settings: FindingSettings,
    pub dismissed: Vec<String>,
    pub prices: Prices,
    pub found: Option<FoundBytes>,
}

impl Trace {
    pub fn of(events: Value) -> Self {
        Self::default().and(events)
    }

    pub fn and(mut self, events: Value) -> Self {
        self.events.extend(events.as_array().unwrap().iter().cloned());
        self
    }

    /// A tool call named `c1`, `c2` and so on. It fails if its ending has an `error_class`.
    pub fn tool(self, tool: &str, args: Value, mut ending: Value) -> Self {
        let call_id = format!("c{}", 1 + self.events.iter().filter(|event| event["type"] == "tool.requested").count());
        ending["type"] = json!(if ending.get("error_class").is_some() { "tool.failed" } else { "tool.succeeded" });
        ending["call_id"] = json!(call_id);
        self.and(json!([{"type": "tool.requested", "call_id": call_id, "tool": tool, "args": args}, ending]))
    }

    pub fn ok(self, tool: &str, args: Value) -> Self {
        self.tool(tool, args, json!({}))
    }

    pub fn fails(self, tool: &str, args: Value, error_class: &str) -> Self {
        self.tool(tool, args, json!({"error_class": error_class}))
    }

    pub fn shell(self, command: &str, exit_code: i32) -> Self {
        self.tool("shell", json!({"command": command}), json!({"output": {"exit_code": exit_code}}))
    }

    pub fn prints(self, command: &str, exit_code: i32, stdout: &str) -> Self {
        self.tool("shell", json!({"command": command}), json!({"output": {"exit_code": exit_code, "stdout": stdout}}))
    }

    pub fn finished(self, status: &str) -> Self {
        self.and(json!([{"type": "run.finished", "status": status}]))
    }

    pub fn run(&self) -> Run {
        let event = |(place, value): (u32, &Value)| {
            let at = NOON.plus_millis((value["t"].as_f64().unwrap_or(place.into()) * 1e3).round() as i64);
            let mut event = Event::new(at, Json::parse(&value.to_string()).unwrap());
            (event.place, event.held_secret) = (place, value["secret"] == true);
            event
        };
        let find_bytes =
            |claims: &[ArtifactClaim]| vec![self.found.clone().unwrap_or(FoundBytes::MISSING); claims.len()];
        let context = Context {
            run_id: "r",
            prices: &self.prices,
            settings: &self.settings,
            dismissed: &self.dismissed,
            graph: None,
            find_bytes: &find_bytes,
        };
        rastro_analysis::analyse((0..).zip(&self.events).map(event).collect(), &context)
    }

    /// Each finding as `name severity call_id`.
    pub fn findings(&self) -> Vec<String> {
        let line = |finding: &rastro_model::Finding| {
            assert!(!finding.evidence.is_empty() && finding.message.ends_with('.'), "{finding:?}");
            let call_id = finding.names.get("call_id").and_then(Value::as_str).unwrap_or("-");
            format!("{} {} {call_id}", finding.finding, finding.severity)
        };
        self.run().findings.iter().map(line).collect()
    }
}

pub fn trace() -> Trace {
    Trace::of(json!([{"type": "run.started"}]))
}
