//! The columns of the listings. JSON, CSV, tables, filters, sorting and grouping all follow from these tables,
//! so a new column is one line here. Its key gives its unit: `_ms` is a duration, `_usd` a cost and `_at` a time.

use rastro_model::{Change, Run, Turn};
use serde_json::{Map, Value, json};

use crate::{attention, attention_reason, call_summary, files_changed, summary};

pub const RUNS: Columns = Columns(&[
    Column::field("run_id").in_table(),
    Column::field("name").in_table(),
    Column::field("status").in_table(),
    Column::field("labels").spread(),
    Column::field("started_at").in_table(),
    Column::field("ended_at"),
    Column::field("day"),
    Column::field("duration_ms").in_table(),
    Column::field("time_ms").spread(),
    Column::field("events"),
    Column::field("model_calls").in_table(),
    Column::field("tool_calls").in_table(),
    Column::field("failed_tool_calls"),
    Column::field("input_tokens"),
    Column::field("cached_input_tokens"),
    Column::field("output_tokens"),
    Column::field("cost_usd").in_table(),
    Column::field("unpriced_calls"),
    Column::field("budget_usd"),
    Column::field("models"),
    Column::field("findings").in_table(),
    Column::field("session_id"),
    Column::field("turns"),
    Column::field("status_inferred"),
    Column::field("stated_cost_usd").in_table(),
    Column::new("files_changed", |run, _| json!(files_changed(run))),
    Column::new("cache_write_tokens", |run, _| json!(summary::tokens(run, "cache_write_tokens"))),
    Column::new("reasoning_tokens", |run, _| json!(summary::tokens(run, "reasoning_tokens"))),
    Column::new("attention", |run, _| json!(attention(&run.row))),
    Column::new("attention_reason", |run, _| json!(attention_reason(&run.row))),
    Column::new("scores", |run, _| json!(summary::scores(run))).spread(),
]);

pub const CALLS: Columns = Columns(&[
    Column::field("run_id").in_table(),
    Column::field("call_id").in_table(),
    Column::field("parent_id"),
    Column::field("kind").in_table(),
    Column::field("name").in_table(),
    Column::field("attempt").in_table(),
    Column::field("status").in_table(),
    Column::field("started_at").in_table(),
    Column::field("duration_ms").in_table(),
    Column::field("error_class").in_table(),
    Column::field("effect").in_table(),
    Column::field("cost_usd").in_table(),
    Column::field("total_cost_usd"),
    Column::field("input_tokens"),
    Column::field("output_tokens"),
    Column::field("unpriced_calls"),
    Column::new("turn", |run, call| json!(run.turn_of(call).map(|turn| turn.number))),
    Column::new("day", |run, call| json!(run.call_start(call).map(|start| start.day()))),
    Column::new("check", |run, call| json!(run.check_of(call).map(|check| check.kind))),
    Column::new("check_result", |run, call| json!(run.check_of(call).map(|check| check.result))).in_table(),
    Column::new("summary", |run, call| json!(call_summary(run, call))).in_table(),
]);

pub const TURNS: Columns = Columns(&[
    Column::new("run_id", |run, _| json!(run.row.run_id)).in_table(),
    Column::new("session_id", |run, _| json!(run.row.session_id)),
    Column::new("turn", |run, row| json!(turn(run, row).number)).in_table(),
    Column::new("prompt", |run, row| json!(run.prompt_of(turn(run, row)))).in_table(),
    Column::new("answer", |run, row| json!(run.answer_of(turn(run, row)))).in_table(),
    Column::new("interrupted", |run, row| json!(turn(run, row).interrupted)),
    Column::new("started_at", |run, row| json!(turn(run, row).started_at)).in_table(),
    Column::new("day", |run, row| json!(turn(run, row).started_at.map(|start| start.day()))),
    Column::new("duration_ms", |run, row| json!(turn(run, row).duration_ms)).in_table(),
    Column::new("model_calls", |run, row| json!(turn(run, row).model_calls)),
    Column::new("tool_calls", |run, row| json!(turn(run, row).tool_calls)).in_table(),
    Column::new("failed_tool_calls", |run, row| json!(turn(run, row).failed_tool_calls)),
    Column::new("cost_usd", |run, row| json!(turn(run, row).cost_usd)).in_table(),
    Column::new("unpriced_calls", |run, row| json!(turn(run, row).unpriced_calls)),
    Column::new("context_tokens", |run, row| json!(turn(run, row).context_tokens)),
    Column::new("compactions", |run, row| json!(turn(run, row).compactions)),
    Column::new("files_changed", |run, row| json!(turn(run, row).files_changed)).in_table(),
]);

pub const CHANGES: Columns = Columns(&[
    Column::new("run_id", |run, _| json!(run.row.run_id)).in_table(),
    Column::new("turn", |run, row| json!(run.turn_of(change(run, row).call).map(|turn| turn.number))).in_table(),
    Column::new("call_id", |run, row| json!(run.call(change(run, row).call).call_id)).in_table(),
    Column::new("change", |run, row| json!(change(run, row).kind)).in_table(),
    Column::new("added", |run, row| json!(change(run, row).added)).in_table(),
    Column::new("removed", |run, row| json!(change(run, row).removed)).in_table(),
    Column::new("path", |run, row| json!(change(run, row).path)).in_table(),
]);

fn turn(run: &Run, row: u32) -> &Turn {
    &run.turns[row as usize]
}

fn change(run: &Run, row: u32) -> &Change {
    &run.changes[row as usize]
}

/// A value of a row, given the row's index among its run's calls, turns or changes.
type Compute = fn(&Run, u32) -> Value;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub key: &'static str,
    /// The table for people shows it.
    pub is_in_table: bool,
    /// It is an object, each of whose keys gets a column of its own in CSV.
    pub is_spread: bool,
    compute: Option<Compute>,
}

impl Column {
    const fn new(key: &'static str, compute: Compute) -> Self {
        Self { compute: Some(compute), ..Self::field(key) }
    }

    /// A field of `RunRow` or `CallRow`, which other code reads too.
    const fn field(key: &'static str) -> Self {
        Self { key, is_in_table: false, is_spread: false, compute: None }
    }

    const fn in_table(self) -> Self {
        Self { is_in_table: true, ..self }
    }

    const fn spread(self) -> Self {
        Self { is_spread: true, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Columns(pub &'static [Column]);

impl Columns {
    /// The keys of the columns that are no field of the row's struct.
    pub fn computed_keys(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(|column| column.compute.is_some()).map(|column| column.key)
    }

    /// Their values in one row.
    pub fn computed_values(self, run: &Run, row: u32) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(move |column| Some(column.compute?(run, row)))
    }

    pub fn computed(self, run: &Run, row: u32) -> Map<String, Value> {
        self.computed_keys().map(String::from).zip(self.computed_values(run, row)).collect()
    }
}
