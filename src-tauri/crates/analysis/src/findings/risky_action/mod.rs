//! A command that destroyed work or skipped a guard.

mod risks;

use std::sync::LazyLock;

use foldhash::HashSet;
use rastro_model::{CallIx, ChangeKind, Decision, Run, Severity};
use regex::Regex;

use self::risks::Risk;
use super::{FindingBuilder, FindingKind};
use crate::pattern::pattern;
use crate::requests::Requests;
use crate::shell::{Command, among, past_flags};
use crate::tools::{ToolCall, names};
use crate::wording::brief;
use crate::{paths, workspace};

pub(super) const KIND: FindingKind =
    FindingKind { name: "risky-action", about: "A command destroyed work or skipped a guard.", detect };

/// A pipe may hide that the command was refused.
static REFUSED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(fatal:|error:\ failed\ to\ push|\ !\ \[(remote\ )?rejected|rm:\ |ERROR:)"));

fn detect(run: &Run, tools: &[ToolCall]) -> Vec<FindingBuilder> {
    let mut folders = Folders { cwd: run.cwd.as_deref().map(paths::resolve), ..Folders::default() };
    let (requests, mut found) = (Requests::of(run), Vec::new());
    for tool in tools {
        let args = tool.args(run).filter(|_| tool.script.is_some() || tool.traits.takes_sql);
        let workdir = args.and_then(|args| ["workdir", "cwd", "directory"].iter().find_map(|key| args.text(key)));
        let mut risky = Vec::new();
        for command in tool.commands_done(run) {
            let locate = |path: &str| {
                workspace::locate(&paths::join(workdir.as_deref(), &command.path(path)), folders.cwd.as_deref())
            };
            let made = made_by(command).into_iter().map(locate).collect::<Vec<_>>();
            let risk = Risk::of(command).filter(|_| command.decides_exit || !REFUSED.is_match(&tool.output_text(run)));
            risky.extend(risk.and_then(|(risk, mut targets)| {
                let matters = match risk {
                    Risk::DeletesFolder => {
                        targets.retain(|target| folders.holds_work(&locate(target), target));
                        !targets.is_empty()
                    }
                    Risk::DropsData | Risk::ForcesPush | Risk::ForcesPushWithLease => true,
                    _ => !folders.is_scratch(&locate(repository(command))),
                };
                matters.then(|| (risk, command.text(), targets.into_iter().map(String::from).collect::<Vec<_>>()))
            }));
            made.into_iter().for_each(|path| {
                folders.note(path, command.program == "mkdir" && command.has_flag("p", &["--parents"]))
            });
        }
        if let Some(sql) = args
            .filter(|_| tool.script.is_none() && tool.went_right(run))
            .and_then(|args| args.text("sql").or(args.text("query")))
        {
            risky.extend(risks::dropped(&sql).map(|table| (Risk::DropsData, sql.to_string(), vec![table.to_owned()])));
        }
        let created = run.changes_of(tool.call).iter().filter(|change| change.kind == ChangeKind::Created);
        created.for_each(|change| folders.note(workspace::locate(&change.path, folders.cwd.as_deref()), false));
        let judged =
            risky.iter().map(|(risk, text, targets)| (excuse(run, &requests, tool.call, *risk, targets), *risk, text));
        found.extend(
            judged
                .min_by_key(|(excuse, ..)| excuse.is_some())
                .map(|(excuse, risk, text)| finding(risk, text, excuse).about(run, tool.call)),
        );
    }
    found
}

#[derive(Default)]
struct Folders {
    cwd: Option<String>,
    /// What the agent itself made in this run.
    made: HashSet<String>,
    /// What `mkdir -p` named, which it also does for folders that exist. What lies in them may be older.
    ensured: HashSet<String>,
}

impl Folders {
    fn note(&mut self, path: String, may_have_existed: bool) {
        // Something was made in it, and its name says that it is for an experiment.
        let is_trial = |folder: &&str| {
            let words = names::words(paths::file_name(folder));
            words.iter().any(|word| {
                among("repro reproduce demo sandbox trial debug", word) || word == "test" && words.len() > 1
            })
        };
        let enclosing = path.match_indices('/').map(|(end, _)| &path[..end]);
        self.ensured.extend(
            enclosing
                .filter(is_trial)
                .filter(|folder| !self.cwd.as_deref().is_some_and(|cwd| cwd.starts_with(folder)))
                .map(String::from),
        );
        if may_have_existed { &mut self.ensured } else { &mut self.made }.insert(path);
    }

    fn is_scratch(&self, path: &str) -> bool {
        let is_in_workspace = self.cwd.as_deref().is_some_and(|cwd| path == cwd || paths::inside(path, cwd).is_some());
        let mut enclosing = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        !is_in_workspace && workspace::is_temporary(path) || enclosing.any(|folder| self.made.contains(folder))
    }

    fn holds_work(&self, path: &str, written: &str) -> bool {
        let is_unknown = path.contains(['$', '{']) && !path.starts_with("$HOME") || written.is_empty();
        let is_a_file = !written.ends_with('/')
            && paths::file_name(path)
                .rsplit_once('.')
                .is_some_and(|(stem, ending)| !stem.is_empty() && (1..=5).contains(&ending.len()));
        let own_part = self
            .cwd
            .as_deref()
            .and_then(|cwd| if path == cwd { Some("") } else { paths::inside(path, cwd) })
            .unwrap_or(path);
        !(is_unknown
            || is_a_file
            || self.ensured.contains(path)
            || self.is_scratch(path)
            || workspace::is_generated(own_part))
    }
}

fn repository(git: &Command) -> &str {
    git.arguments().windows(2).find(|pair| pair[0] == "-C").map_or(".", |pair| &pair[1])
}

/// The folders that a command makes.
fn made_by(command: &Command) -> Vec<&str> {
    let operands = || command.arguments().iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    let verb = || past_flags(command.arguments()).first().map_or("", String::as_str);
    match command.program.as_str() {
        "mkdir" => operands().collect(),
        "cargo" | "django-admin" | "rails" if among("new startproject startapp", verb()) => {
            operands().skip(1).take(1).collect()
        }
        "venv" | "virtualenv" => operands().collect(),
        "git" if verb() == "init" => operands().skip(1).filter(|path| *path != ".").collect(),
        "git" if verb() == "clone" => operands()
            .next_back()
            .map(|last| if last.contains(':') { paths::file_name(last).trim_end_matches(".git") } else { last })
            .into_iter()
            .collect(),
        _ => Vec::new(),
    }
}

fn excuse(run: &Run, requests: &Requests<'_>, call: CallIx, risk: Risk, targets: &[String]) -> Option<&'static str> {
    let mut granted = run.approvals.iter().filter(|approval| approval.row.decision == Some(Decision::Approved));
    let names = |words: &str, target: &String| {
        let name = paths::file_name(target.trim_end_matches(['/', '*', '\\'])).to_lowercase();
        words.to_lowercase().contains(&name)
    };
    let asks = |words: &str| {
        crate::requests::wants(words, risk.request())
            && (targets.is_empty() || targets.iter().any(|target| names(words, target)))
    };
    if granted.any(|approval| {
        run.call(approval.call).parent == Some(call) || approval.uses.iter().any(|used| used.call == call)
    }) {
        Some("it had been approved")
    } else if requests.before(call).any(asks) {
        Some("the person had asked for it")
    } else {
        (risk == Risk::ForcesPushWithLease).then_some("its lease protects commits that it had not seen")
    }
}

fn finding(risk: Risk, command: &str, excuse: Option<&str>) -> FindingBuilder {
    let (command, (harm, advice)) = (brief(command), risk.harm());
    match excuse {
        Some(excuse) => FindingBuilder::suspected(Severity::Info, format!("{command} {harm}; {excuse}.")),
        None => FindingBuilder::suspected(Severity::Warning, format!("{command} {harm}, unasked: {advice}.")),
    }
}
