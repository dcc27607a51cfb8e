//! The tools. Each is a type whose fields are its arguments, and whose field comments the agent reads.

mod listings;
mod notes;
mod run;

use rastro_api::Api;
use rastro_engine::{Error, Result};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::answer::Answer;

trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const ONLY_READS: bool = true;

    fn description() -> String;

    fn answer(self, api: &Api, answer: &mut Answer) -> Result<()>;
}

pub struct Listed {
    pub declaration: rmcp::model::Tool,
    pub only_reads: bool,
    pub answer: fn(&Api, Value) -> Result<String>,
}

pub fn all() -> impl Iterator<Item = Listed> {
    [
        listed::<listings::ListRuns>(),
        listed::<run::ExplainRun>(),
        listed::<run::ReadTurns>(),
        listed::<run::GetCall>(),
        listed::<listings::SearchEvents>(),
        listed::<listings::QueryRows>(),
        listed::<notes::AddNote>(),
    ]
    .into_iter()
}

fn listed<T: Tool>() -> Listed {
    let hints = ToolAnnotations::new().read_only(T::ONLY_READS).destructive(false).open_world(false);
    let declaration = rmcp::model::Tool::new(T::NAME, T::description(), serde_json::Map::new());
    Listed {
        declaration: declaration.with_input_schema::<T>().with_annotations(hints),
        only_reads: T::ONLY_READS,
        answer: |api, arguments| {
            let tool: T = serde_json::from_value(arguments)
                .map_err(|cause| Error::invalid(format!("The arguments of {} are wrong: {cause}", T::NAME)))?;
            let mut answer = Answer::new(api)?;
            tool.answer(api, &mut answer)?;
            answer.finish()
        },
    }
}

fn find_run(api: &Api, run_id: &str) -> Result<rastro_model::RunId> {
    api.ask(rastro_api::requests::reading::FindRun(run_id)).map_err(advised("list_runs gives the ids of the runs."))
}

fn advised(advice: &str) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.code, format!("{error}. {advice}"))
}
