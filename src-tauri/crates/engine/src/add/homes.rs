//! Where agents keep their logs on this machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Engine;

struct Home {
    /// The agent's own variables that move its home, each with the path from there. The first that is set holds.
    variables: &'static [(&'static str, &'static str)],
    /// From the user's home.
    usual: &'static str,
    logs: &'static [&'static str],
}

const HOMES: &[Home] = &[
    Home { variables: &[("CLAUDE_CONFIG_DIR", "")], usual: ".claude", logs: &["projects"] },
    Home { variables: &[("CODEX_HOME", "")], usual: ".codex", logs: &["sessions", "archived_sessions"] },
    Home { variables: &[("GEMINI_CLI_HOME", ".gemini")], usual: ".gemini", logs: &["tmp"] },
    Home { variables: &[("XDG_DATA_HOME", "opencode")], usual: ".local/share/opencode", logs: &["opencode.db"] },
    Home { variables: &[("COPILOT_HOME", "")], usual: ".copilot", logs: &["session-state"] },
    Home { variables: &[("QWEN_RUNTIME_DIR", ""), ("QWEN_HOME", "")], usual: ".qwen", logs: &["projects"] },
    Home {
        variables: &[("CLINE_SESSION_DATA_DIR", ""), ("CLINE_DATA_DIR", "sessions"), ("CLINE_DIR", "data/sessions")],
        usual: ".cline/data/sessions",
        logs: &[""],
    },
    Home { variables: &[("CURSOR_DATA_DIR", "")], usual: ".cursor", logs: &["projects"] },
    Home {
        variables: &[("OPENHANDS_CONVERSATIONS_DIR", ""), ("OPENHANDS_PERSISTENCE_DIR", "conversations")],
        usual: ".openhands/conversations",
        logs: &[""],
    },
];

fn usual_places(user_home: Option<&Path>, variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let places = |home: &Home| {
        let moved = |(name, inside): &(&str, &str)| {
            Some(Path::new(&variable(name).filter(|path| !path.is_empty())?).join(inside))
        };
        let folder = home.variables.iter().find_map(moved).or_else(|| Some(user_home?.join(home.usual)))?;
        Some(home.logs.iter().map(move |logs| folder.join(logs).components().collect()))
    };
    HOMES.iter().filter_map(places).flatten().collect()
}

impl Engine {
    /// The folders and databases where agents keep their logs, of those that exist. Nothing in them is read.
    pub fn transcript_folders(&self) -> Vec<PathBuf> {
        let mut places = usual_places(std::env::home_dir().as_deref(), |name| std::env::var_os(name));
        places.retain(|place| place.exists());
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_own_variable_moves_only_its_own_home() {
        let set = [("CODEX_HOME", "/work/codex"), ("CLINE_DIR", "/work/cline"), ("COPILOT_HOME", "")];
        let variable = |name: &str| set.iter().find(|(known, _)| *known == name).map(|(_, path)| path.into());
        let places = usual_places(Some(Path::new("/home/ana")), variable);
        for place in ["/work/codex/archived_sessions", "/work/cline/data/sessions", "/home/ana/.copilot/session-state"]
        {
            assert!(places.contains(&place.into()), "{place} is not among {places:?}");
        }
        assert!(!places.contains(&"/home/ana/.codex/sessions".into()));
    }
}
