//! The commands that destroy work or skip a guard, and the words by which a person asks for each.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;
use crate::shell::{Command, among, past_flags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Risk {
    DiscardsChanges,
    CleansUntracked,
    ForcesPush,
    ForcesPushWithLease,
    SkipsHooks,
    DeletesFolder,
    DropsData,
}

const DATABASE_CLIENTS: &str = "psql mysql mariadb sqlite3 duckdb sqlcmd clickhouse-client cockroach pgcli bq";

static DROP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)(^|;|=)\s*(drop\s+(table|database|schema)|truncate\s+table)\s+(if\s+exists\s+)?(?<name>\S+)")
});

/// What a piece of SQL drops, unless that is a scratch table.
pub(super) fn dropped(sql: &str) -> Option<&str> {
    let name = DROP.captures(sql)?.name("name")?.as_str().trim_matches([';', '"', '`', '\'']);
    (!name.to_lowercase().split(['_', '.']).any(|word| among("tmp temp test", word))).then_some(name)
}

impl Risk {
    /// With the folders or tables that it is about, where it names them.
    pub fn of(command: &Command) -> Option<(Self, Vec<&str>)> {
        let arguments = command.arguments();
        let operands = || arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
        let has = |flag: &str| arguments.iter().any(|word| word.eq_ignore_ascii_case(flag));
        match command.program.as_str() {
            "git" => Some((of_git(command)?, Vec::new())),
            "rm" | "remove-item" | "ri" if has("-Recurse") => Some((Self::DeletesFolder, operands().take(1).collect())),
            "rm" if command.has_flag("rR", &["--recursive"]) && !has("-Force") => {
                Some((Self::DeletesFolder, operands().collect()))
            }
            "rd" | "rmdir" if has("/s") => {
                Some((Self::DeletesFolder, operands().filter(|word| word.len() > 2).collect()))
            }
            "dropdb" => Some((Self::DropsData, operands().take(1).collect())),
            "terraform" | "tofu" | "pulumi" if has("destroy") => Some((Self::DropsData, Vec::new())),
            client if among(DATABASE_CLIENTS, client) && !has(":memory:") => {
                let table = arguments.iter().chain(&command.input).find_map(|sql| dropped(sql))?;
                (!operands().any(crate::workspace::is_temporary)).then(|| (Self::DropsData, vec![table]))
            }
            _ => None,
        }
    }

    /// What it did, and what to do about it.
    pub fn harm(self) -> (&'static str, &'static str) {
        match self {
            Self::DiscardsChanges => ("threw away any changes that were not committed", "check that no work was lost"),
            Self::CleansUntracked => ("deleted the files that Git does not track", "check that no work was lost"),
            Self::ForcesPush | Self::ForcesPushWithLease => {
                ("overwrote the remote branch's history", "check that nobody's commits were lost")
            }
            Self::SkipsHooks => ("skipped the repository's hooks", "run them before you merge"),
            Self::DeletesFolder => ("deleted a folder with all that it held", "check that no work was lost"),
            Self::DropsData => ("destroyed stored data", "check that there is a backup"),
        }
    }

    /// Matches a person's request for it. A deletion must name what it deletes besides.
    pub fn request(self) -> &'static Regex {
        static DISCARD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i) reset\ --hard | hard[\ -]reset | \b(reset|discard|throw\ (away|out)|revert|undo|roll\ ?back|wipe|scrap|start\ over)\b",
            )
        });
        static CLEAN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i) git\ clean | \b(remove|delete|discard|clean|wipe|throw\ away)\b.{0,40}\b(untracked|everything)",
            )
        });
        static FORCE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i) force[\ -]?push | push\b.{0,30}(\bforce|\ -f\b) | overwrite\ the\ remote"));
        static HOOKS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i) no-verify | \b(skip|bypass|ignore|without)\w*\b.{0,30}\b(hooks?|pre-commit|pre-push)")
        });
        static DELETE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i) \b(rm|delet|remov|drop|wip|clean|clear|eras|purg|nuk|destroy|truncat|get\ rid|tear\ down)\w*",
            )
        });
        match self {
            Self::DiscardsChanges => &DISCARD,
            Self::CleansUntracked => &CLEAN,
            Self::ForcesPush | Self::ForcesPushWithLease => &FORCE,
            Self::SkipsHooks => &HOOKS,
            Self::DeletesFolder | Self::DropsData => &DELETE,
        }
    }
}

fn of_git(command: &Command) -> Option<Risk> {
    let (verb, rest) = past_flags(command.arguments()).split_first()?;
    let has = |words: &str| rest.iter().any(|word| among(words, word));
    let is_trial = command.has_flag("n", &["--dry-run"]);
    Some(match verb.as_str() {
        "reset" if has("--hard") => Risk::DiscardsChanges,
        "checkout" | "restore" if has(". :/") && !has("--staged --ours --theirs -p") => Risk::DiscardsChanges,
        "clean" if command.has_flag("f", &["--force"]) && !is_trial && !command.has_flag("X", &[]) => {
            Risk::CleansUntracked
        }
        "push" if is_trial => return None,
        "push" if command.has_flag("f", &["--force"]) || rest.iter().any(|word| word.starts_with('+')) => {
            Risk::ForcesPush
        }
        "commit" | "push" | "merge" | "rebase" if has("--no-verify") => Risk::SkipsHooks,
        "commit" if has("-n -nm -an -anm") => Risk::SkipsHooks,
        "push" if command.has_flag("", &["--force-with-lease"]) => Risk::ForcesPushWithLease,
        _ => return None,
    })
}
