//! Sorts tool calls: which read, write or test, which are the same, and which went wrong.

pub(crate) mod names;
mod script;
mod shell;

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rastro_model::settings::FindingSettings;
use rastro_model::{Call, CallIx, CallKind, CallStatus, EventIx, Json, Run, Text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Access {
    Reads,
    Writes,
    /// A shell command that neither only reads nor tests.
    MayWrite,
    #[default]
    Neither,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub access: Access,
    pub is_test: bool,
    /// It pays, sends or publishes: once more is not harmless.
    pub is_one_off: bool,
    pub waits: bool,
    /// Its exit code 1 means "no", not "failed".
    answers_with_one: bool,
    /// Its `args.command` picks an action, and is no shell's.
    is_editor: bool,
}

impl Traits {
    pub fn may_write(self) -> bool {
        matches!(self.access, Access::Writes | Access::MayWrite)
    }
}

pub(crate) struct ToolCall {
    pub call: CallIx,
    /// Its name or, for a shell call, its program.
    pub tool: Text,
    pub traits: Traits,
    /// Equal for calls that are the same.
    pub identity: u64,
    /// The event that holds its `args`, which a retry may leave to an earlier attempt.
    pub args_event: Option<EventIx>,
    /// It failed or reported an error, unless it was cancelled.
    reports_error: bool,
}

impl ToolCall {
    pub fn args<'a>(&self, run: &'a Run) -> Option<Json<'a>> {
        run.event(self.args_event?).field("args")
    }

    pub fn went_wrong(&self, run: &Run) -> bool {
        self.reports_error && run.call(self.call).status != CallStatus::Cancelled
    }

    pub fn went_right(&self, run: &Run) -> bool {
        !self.reports_error && matches!(run.call(self.call).status, CallStatus::Succeeded | CallStatus::Failed)
    }
}

/// The run's tool calls, in order of their start.
pub(crate) fn sort(run: &Run, settings: &FindingSettings) -> Vec<ToolCall> {
    let mut by_name: HashMap<&str, Traits> = HashMap::default();
    let mut tools: Vec<ToolCall> = Vec::new();
    for (index, call) in run.calls_of_kind(CallKind::Tool) {
        let name = call.name.as_deref().unwrap_or("");
        let stated = |event: EventIx| Some((event, run.event(event).field("args")?));
        let args = run.events_of(index).iter().copied().find_map(stated).or_else(|| {
            let previous = call.previous_attempt.filter(|&previous| run.call(previous).name == call.name)?;
            stated(find(&tools, previous)?.args_event?)
        });
        let named = *by_name.entry(name).or_insert_with(|| overridden(names::traits(name), name, settings));
        let (tool, traits) = match args.and_then(|(_, args)| by_command(args, name, named)) {
            Some((program, traits)) => {
                (Text::from(&program), overridden(overridden(traits, name, settings), &program, settings))
            }
            None => (Text::from(call.label()), named),
        };
        let identity = match args {
            Some((_, args)) => FixedState::default().hash_one((name, args.fingerprint())),
            None => FixedState::default().hash_one((name, &call.call_id)),
        };
        let (args_event, reports_error) = (args.map(|(event, _)| event), reports_error(run, call, traits));
        tools.push(ToolCall { call: index, tool, traits, identity, args_event, reports_error });
    }
    tools
}

pub(crate) fn find(tools: &[ToolCall], call: CallIx) -> Option<&ToolCall> {
    tools.binary_search_by_key(&call, |tool| tool.call).ok().map(|position| &tools[position])
}

/// The file that a call's arguments name.
pub(crate) fn path(args: Json<'_>) -> Option<std::borrow::Cow<'_, str>> {
    args.entries().find(|(key, _)| matches!(&**key, "path" | "file_path" | "filePath"))?.1.as_str()
}

/// The program that stands for the tool, if these are the arguments of a shell call.
pub(crate) fn program(name: &str, args: Json<'_>) -> Option<String> {
    args.get("command").or_else(|| args.get("cmd"))?;
    Some(by_command(args, name, names::traits(name))?.0)
}

fn by_command(args: Json<'_>, name: &str, named: Traits) -> Option<(String, Traits)> {
    let (_, command) = args.entries().find(|(key, _)| matches!(&**key, "command" | "cmd"))?;
    if named.is_editor {
        let access = if command.as_str()? == "view" { Access::Reads } else { Access::Writes };
        return Some((name.to_owned(), Traits { access, ..named }));
    }
    let (program, mut traits) = shell::classify(command)?;
    if named.is_test && !traits.is_test {
        (traits.is_test, traits.access) = (true, Access::Neither);
    }
    Some((program, traits))
}

fn overridden(traits: Traits, name: &str, settings: &FindingSettings) -> Traits {
    let lists = |tools: &[String]| tools.iter().any(|tool| tool.eq_ignore_ascii_case(name));
    if lists(&settings.writing_tools) {
        Traits { access: Access::Writes, ..traits }
    } else if lists(&settings.reading_tools) {
        Traits { access: Access::Reads, is_one_off: false, ..traits }
    } else {
        traits
    }
}

fn reports_error(run: &Run, call: &Call, traits: Traits) -> bool {
    let output = call.end.and_then(|end| run.event(end).output);
    match output.and_then(|output| output.exit_code) {
        Some(1) if traits.answers_with_one => false,
        Some(0) | None => call.status == CallStatus::Failed || output.is_some_and(|output| output.flags_error),
        Some(_) => true,
    }
}
