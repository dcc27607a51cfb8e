//! Sorts tool calls: which read, write or test, which are the same, and which went wrong.

pub(crate) mod names;
mod outcome;
pub(crate) mod runners;
mod shell;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rastro_model::settings::FindingSettings;
use rastro_model::{CallIx, CallKind, CallStatus, CheckKind, EventIx, Json, Run, Text};

pub(crate) use self::outcome::Outcome;
use crate::shell::{Command, Script};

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
    /// The check that its name says it is.
    pub check: Option<CheckKind>,
    /// It pays, sends or publishes: once more is not harmless.
    pub is_one_off: bool,
    pub waits: bool,
    /// It hands work to another agent.
    pub delegates: bool,
    /// It only thinks, plans or gives the answer, and learns nothing of the world.
    pub is_inward: bool,
    pub takes_sql: bool,
    /// Its exit code 1 means "no", not "failed".
    answers_with_one: bool,
    /// Its `args.command` picks an action, and is no shell's.
    is_editor: bool,
    is_shell: bool,
    /// It gives back a file or a page, which may start with any words.
    shows_content: bool,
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
    /// What a shell call runs.
    pub script: Option<Rc<Script>>,
    pub outcome: Outcome,
    /// It only asks after a command in the background.
    pub is_poll: bool,
    /// The calls that asked after it.
    pub polls: Vec<CallIx>,
    /// It failed or reported an error, unless it was cancelled.
    reports_error: bool,
    /// The position among its script's commands of a check that failed.
    failed_check: Option<u32>,
}

impl ToolCall {
    pub fn args<'a>(&self, run: &'a Run) -> Option<Json<'a>> {
        run.event(self.args_event?).field("args")
    }

    pub fn went_wrong(&self, run: &Run) -> bool {
        (self.reports_error || self.failed_check.is_some()) && run.call(self.call).status != CallStatus::Cancelled
    }

    pub fn went_right(&self, run: &Run) -> bool {
        self.took_effect(run) && self.failed_check.is_none()
    }

    /// It ran to its end and reported no error, though a check behind a pipe may have failed.
    pub fn took_effect(&self, run: &Run) -> bool {
        !self.reports_error
            && self.outcome != Outcome::Stopped
            && matches!(run.call(self.call).status, CallStatus::Succeeded | CallStatus::Failed)
    }

    pub fn fail_at(&mut self, command: usize) {
        self.failed_check.get_or_insert(command as u32);
    }

    /// The commands of its script that are known to have run well: all, or those before a check that failed.
    pub fn commands_done(&self, run: &Run) -> &[Command] {
        let commands = self.script.as_ref().map_or(&[][..], |script| &script.commands);
        if self.took_effect(run) { commands } else { &commands[..self.failed_check.unwrap_or(0) as usize] }
    }

    /// The files that those commands wrote by redirection or `sed -i`.
    pub fn written_files(&self, run: &Run) -> &[String] {
        self.script.as_ref().map_or(&[], |script| script.written_by(self.commands_done(run).len()))
    }

    /// The excerpts of its output and of its polls', and its error.
    pub fn output_text(&self, run: &Run) -> String {
        let endings = [self.call].into_iter().chain(self.polls.iter().copied()).filter_map(|call| run.call(call).end);
        let excerpts = endings.map(|end| Cow::Borrowed(run.event(end).excerpt.as_str()));
        let parts = excerpts.chain(run.ending_text(self.call, "error")).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n")
    }
}

/// What a shell call's command means, which is worked out once however often it is run.
type Parsed = (Text, Traits, Option<Rc<Script>>);

/// The run's tool calls, in order of their start.
pub(crate) fn sort(run: &Run, settings: &FindingSettings) -> Vec<ToolCall> {
    let mut by_name: HashMap<&str, Traits> = HashMap::default();
    let mut by_text: HashMap<(&str, &str), Option<Parsed>> = HashMap::default();
    let mut tools: Vec<ToolCall> = Vec::new();
    for (index, call) in run.calls_of_kind(CallKind::Tool) {
        let name = call.name.as_deref().unwrap_or("");
        let stated = |event: EventIx| Some((event, run.event(event).field("args")?));
        let args = run.events_of(index).iter().copied().find_map(stated).or_else(|| {
            let previous = call.previous_attempt.filter(|&previous| run.call(previous).name == call.name)?;
            stated(find(&tools, previous)?.args_event?)
        });
        let named = *by_name.entry(name).or_insert_with(|| overridden(names::traits(name), name, settings));
        let parsed = args.and_then(|(_, args)| command(args, named)).and_then(|command| {
            let parse = || {
                let (program, traits, script) = by_command(command, name, named)?;
                let traits = overridden(overridden(traits, name, settings), &program, settings);
                Some((program, traits, script))
            };
            by_text.entry((name, command.1.raw())).or_insert_with(parse).clone()
        });
        let (tool, traits, script) = parsed.unwrap_or_else(|| (Text::from(call.label()), named, None));
        let identity = match args {
            Some((_, args)) => FixedState::default().hash_one((name, args.fingerprint())),
            None => FixedState::default().hash_one((name, &call.call_id)),
        };
        tools.push(ToolCall {
            call: index,
            tool,
            traits,
            identity,
            args_event: args.map(|(event, _)| event),
            script,
            outcome: Outcome::Unknown,
            is_poll: false,
            polls: Vec::new(),
            reports_error: false,
            failed_check: None,
        });
    }
    outcome::derive(run, &mut tools);
    tools
}

pub(crate) fn find(tools: &[ToolCall], call: CallIx) -> Option<&ToolCall> {
    tools.binary_search_by_key(&call, |tool| tool.call).ok().map(|position| &tools[position])
}

/// The file that a call's arguments name.
pub(crate) fn path(args: Json<'_>) -> Option<Cow<'_, str>> {
    args.entries().find(|(key, _)| matches!(&**key, "path" | "file_path" | "filePath"))?.1.as_str()
}

/// The program that stands for the tool, if these are the arguments of a shell call.
pub(crate) fn program(name: &str, args: Json<'_>) -> Option<String> {
    let named = names::traits(name);
    Some(by_command(command(args, named)?, name, named)?.0.into())
}

/// Whether the arguments hold a list of scripts, and their command.
fn command(args: Json<'_>, named: Traits) -> Option<(bool, Json<'_>)> {
    let is_command = |key: &str| {
        matches!(key, "command" | "cmd" | "commands")
            || named.is_shell && matches!(key, "script" | "code" | "input" | "keystrokes")
    };
    let stated = args.entries().find(|(key, _)| is_command(key)).map(|(key, command)| (key == "commands", command));
    stated.or((named.is_shell && args.is_string()).then_some((false, args)))
}

fn by_command((is_list, command): (bool, Json<'_>), name: &str, named: Traits) -> Option<Parsed> {
    if named.is_editor {
        let access = if command.as_str()? == "view" { Access::Reads } else { Access::Writes };
        return Some((name.into(), Traits { access, ..named }, None));
    }
    let script = Script::of(command, is_list)?;
    let (program, mut traits) = shell::classify(&script);
    if named.is_test && !traits.is_test {
        (traits.is_test, traits.check, traits.access) = (true, named.check, Access::Neither);
    }
    Some((program.into(), traits, Some(Rc::new(script))))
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
