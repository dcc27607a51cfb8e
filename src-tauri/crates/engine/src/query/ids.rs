//! A unique start of an id stands for the whole.

use std::collections::BTreeSet;

use crate::{Engine, Error, Result, unknown_id};

const MOST_NAMED: usize = 5;

impl Engine {
    /// The id of the run that has this id, or that alone starts so.
    pub fn resolve_run_id(&self, start: &str) -> Result<String> {
        let db = self.store.db()?;
        match db.run(start)? {
            Some(run) => Ok(run.run_id),
            None => resolve("run", start, db.runs()?.iter().map(|run| run.run_id.as_str()).collect()),
        }
    }

    /// The same for a call of a run.
    pub fn resolve_call_id(&self, run_id: &str, start: &str) -> Result<String> {
        resolve("call", start, self.run(run_id)?.calls.iter().map(|call| call.call_id.as_str()).collect())
    }
}

fn resolve(what: &str, start: &str, ids: BTreeSet<&str>) -> Result<String> {
    let matching: Vec<&str> = ids.iter().copied().filter(|id| !start.is_empty() && id.starts_with(start)).collect();
    match matching[..] {
        [] => Err(unknown_id(what, start, ids.into_iter())),
        // In order, an id comes before those that extend it.
        [first, ..] if first == start || matching.len() == 1 => Ok(first.to_owned()),
        _ => {
            let more = if matching.len() > MOST_NAMED { ", …" } else { "" };
            let named = matching[..matching.len().min(MOST_NAMED)].join(", ");
            Err(Error::invalid(format!(
                "{} {what}s have an id that starts with `{start}`: {named}{more}",
                matching.len()
            )))
        }
    }
}
