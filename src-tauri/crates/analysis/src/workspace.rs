//! Which paths hold someone's work, and which are scratch, build output or an agent's own notes.

use crate::paths;
use crate::shell::among;

const TEMPORARY_ROOTS: &str = "/tmp /var/tmp /var/folders /private/tmp /private/var/folders /dev /run/user $TMPDIR \
    ${TMPDIR} $TMP $TEMP $env:TEMP %TEMP% $RUNNER_TEMP";
const GENERATED: &str = "node_modules bower_components vendor pods venv virtualenv site-packages pycache dist build \
    builds target out output outputs obj bin coverage htmlcov next nuxt turbo svelte-kit vite tox nox gradle terraform \
    eggs deriveddata test-results playwright-report dart_tool deps site generated";
const SCRATCH_WORDS: &str = "tmp temp cache caches scratch scratchpad build dist venv egg";
const AGENT_HOMES: &str = ".claude .codex .gemini .qwen .cursor .copilot .cline .opencode opencode .openhands";
const AGENT_NOTES: &str =
    "plans projects todos tasks memory memories tmp session-state sessions scratchpad plan worktrees";

/// All of these take a resolved path.
pub(crate) fn is_temporary(path: &str) -> bool {
    let is_under = |root| path == root || paths::inside(path, root).is_some();
    let lower = path.to_lowercase();
    TEMPORARY_ROOTS.split(' ').any(is_under)
        || lower.contains("/appdata/local/temp")
        || paths::drive(path).is_some()
            && ["/temp", "/tmp", "/windows/temp"].iter().any(|root| lower[2..].starts_with(root))
}

/// A build's output, a cache or installed dependencies: what a command can make again.
pub(crate) fn is_generated(path: &str) -> bool {
    let is_installed = ["/var/lib/apt/lists", "/var/cache"].iter().any(|root| path.starts_with(root));
    is_installed
        || path.to_lowercase().split('/').any(|part| {
            among(GENERATED, part.trim_matches(['.', '_', '*']))
                || part.split(['.', '_', '-', '*']).any(|word| among(SCRATCH_WORDS, word))
        })
}

/// Its plans and memory, but not its settings.
pub(crate) fn is_agents_own(path: &str) -> bool {
    let parts: Vec<_> = path.split('/').collect();
    parts.windows(2).any(|pair| among(AGENT_HOMES, pair[0]) && among(AGENT_NOTES, pair[1]))
        || paths::inside(path, "/memories").is_some()
}

/// Resolved from the working folder, with `~` as the home that the folder lies in.
pub(crate) fn locate(path: &str, cwd: Option<&str>) -> String {
    let in_home = || {
        let (cwd, rest) = (cwd?, ["~", "$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home))?);
        let depth = if cwd.starts_with("/root") { 2 } else { 3 };
        let parts: Vec<_> = cwd.split('/').take(depth).collect();
        among("home Users root", parts.get(1)?).then(|| parts.join("/") + rest)
    };
    paths::resolve(&in_home().unwrap_or_else(|| paths::join(cwd, path)))
}

pub(crate) fn is_test_file(path: &str) -> bool {
    let may_be = ["est", "pec", "EST", "PEC"].iter().any(|part| path.contains(part));
    may_be && crate::tools::names::words(path).iter().any(|word| among("test tests spec testdata conftest", word))
}
