//! Which commands and tools are tests, builds and lints.

use rastro_model::CheckKind::{self, Build, Lint, Test};

use crate::shell::{among, past_flags, program_name};
use crate::tools::names::words;

const TESTERS: &str = "pytest py.test unittest nosetests nose2 trial tox nox jest vitest mocha ava jasmine karma tap \
    rspec cucumber phpunit pest ctest bats gotestsum ginkgo busted prove behave invoke-pester";
const BUILDERS: &str = "gcc g++ cc c++ clang clang++ javac kotlinc rustc swiftc msbuild webpack rollup esbuild tsup \
    ninja sphinx-build py_compile compileall";
const LINTERS: &str = "eslint oxlint stylelint tslint tsc tsgo vue-tsc svelte-check flake8 pyflakes pylint pycodestyle \
    mypy pyright basedpyright golangci-lint staticcheck revive rubocop standardrb shellcheck hadolint yamllint \
    markdownlint markdownlint-cli2 actionlint phpstan psalm phpcs swiftlint ktlint detekt clang-tidy cppcheck tflint";
/// They only judge when they are told to check.
const FORMATTERS: &str = "prettier black isort rustfmt clang-format";
/// Their first operand says what they do.
const TOOLCHAINS: &str = "go cargo dotnet swift deno dart flutter mix zig bazel bazelisk stack cabal meson rails ng \
    vite next nuxt astro docker podman mkdocs ruff biome ty pyrefly playwright cypress hatch uv poetry forge \
    django-admin manage.py setup.py artisan";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun composer mise";
/// Each of their operands is a target.
const TASK_RUNNERS: &str = "make gmake nmake mingw32-make just task rake mage poe invoke turbo nx lerna mvn mvnw \
    gradle gradlew sbt ant lein xcodebuild";
const INTERPRETERS: &str = "sh bash zsh pwsh powershell py node ruby php perl";
const ONLY_TELLS: &str = "--version --help -h --collect-only --co --list --listTests --dry-run --init --showConfig";
/// With one of these words, a target prepares for a check and is none.
const CHORES: &str = "clean install setup deps prepare gen generate seed list up down server serve data fixtures";

/// The checks that a program with its arguments runs.
pub(crate) fn of_command(invocation: &[String]) -> Vec<CheckKind> {
    let [path, arguments @ ..] = invocation else { return Vec::new() };
    let has = |flags: &str| arguments.iter().any(|word| among(flags, word));
    let program = program_name(path);
    let operands = past_flags(arguments);
    let verb = operands.first().map_or("", String::as_str);
    let kind = match program.as_str() {
        _ if has(ONLY_TELLS) || among("version help", verb) => None,
        "node" if has("--test") => Some(Test),
        "cmake" => has("--build").then_some(Build),
        "tsc" if has("-b --build") && !has("--noEmit") => Some(Build),
        "cargo" if verb == "test" && has("--no-run") => Some(Build),
        "cargo" | "ruff" | "deno" | "dotnet" if among("fmt format", verb) => has("--check").then_some(Lint),
        "pre-commit" => (verb == "run").then_some(Lint),
        "docker" | "podman" | "docker-compose" if has("run exec") => return in_container(arguments),
        name if among(TESTERS, name) => Some(Test),
        name if among(BUILDERS, name) => (!has("-v") || arguments.len() > 1).then_some(Build),
        name if among(LINTERS, name) => Some(Lint),
        name if among(FORMATTERS, name) => has("--check").then_some(Lint),
        name if among(TOOLCHAINS, name) => of_subcommand(name, verb),
        name if among(PACKAGE_MANAGERS, name) => return of_package_script(operands),
        name if among(TASK_RUNNERS, name) => return of_targets(name, arguments),
        name if among(INTERPRETERS, name) || name.starts_with("python") => {
            return if has("-c -e") && verb.is_empty() { Vec::new() } else { of_script(operands) };
        }
        _ if path.contains(['/', '\\', '.']) => of_own_script(path, verb),
        _ => None,
    };
    kind.into_iter().collect()
}

/// A tool that is no shell is a check by its name: `run_tests`, `build_project`, `lint`.
pub(crate) fn of_tool(name: &str, is_test: bool) -> Option<CheckKind> {
    let words = words(name.rsplit("__").next().unwrap_or(name));
    let mut telling = words.iter().filter(|word| !among("run execute the all project code app", word));
    match (telling.next(), telling.next()) {
        _ if is_test => Some(Test),
        (Some(word), None) if !among("check spec verify", word) => of_word(word),
        _ => None,
    }
}

fn of_word(word: &str) -> Option<CheckKind> {
    match word {
        _ if among("test tests spec specs pytest unittest unittests runtests runtest jest vitest nextest", word) => {
            Some(Test)
        }
        _ if among("build compile assemble", word) => Some(Build),
        _ if among("lint linter linters typecheck types tsc eslint clippy vet mypy check analyze", word) => Some(Lint),
        _ => None,
    }
}

fn of_subcommand(program: &str, verb: &str) -> Option<CheckKind> {
    match (program, verb) {
        ("cypress", "run") => Some(Test),
        ("biome", "ci") => Some(Lint),
        _ => of_word(verb),
    }
}

/// `test:unit`, `build-docs` or `compileJava`, by its first telling word.
fn of_target(target: &str) -> Option<CheckKind> {
    let words = words(target);
    if words.iter().any(|word| among(CHORES, word)) {
        return None;
    }
    words.iter().find_map(|word| of_word(word)).or(target.contains("e2e").then_some(Test))
}

fn of_package_script(operands: &[String]) -> Vec<CheckKind> {
    let operands = match operands {
        [workspace, _, rest @ ..] if workspace == "workspace" => rest,
        _ => operands,
    };
    let script = match operands {
        [run, rest @ ..] if among("run run-script r", run) => past_flags(rest),
        _ => operands,
    };
    // `yarn jest` runs a program, as `yarn test` runs a script.
    match script.first().and_then(|target| of_target(target)) {
        Some(kind) => vec![kind],
        None if script.first().is_some_and(|name| among(PACKAGE_MANAGERS, name)) => Vec::new(),
        None => of_command(script),
    }
}

fn of_targets(program: &str, arguments: &[String]) -> Vec<CheckKind> {
    let is_value =
        |position: usize| position > 0 && among("-C -f -p -pl -x -j -scheme -project", &arguments[position - 1]);
    let is_target = |&(position, word): &(usize, &String)| {
        !word.starts_with('-') && !word.contains(['=', '/']) && !is_value(position)
    };
    let targets: Vec<_> = arguments.iter().enumerate().filter(is_target).map(|(_, word)| word.as_str()).collect();
    let (is_make, is_maven) = (program.ends_with("make"), program.starts_with("mvn"));
    let kind = |target: &&str| match *target {
        "check" if is_make || program.starts_with("gradle") => Some(Test),
        "all" if is_make => Some(Build),
        "verify" if is_maven => Some(Test),
        "package" | "install" if is_maven => Some(Build),
        target => of_target(target),
    };
    let mut kinds: Vec<_> = targets.iter().filter_map(kind).collect();
    kinds.extend((is_make && targets.is_empty()).then_some(Build));
    kinds.dedup();
    kinds
}

/// What an interpreter is given to run.
fn of_script(operands: &[String]) -> Vec<CheckKind> {
    match operands {
        [path, rest @ ..] if among("manage.py setup.py artisan", &program_name(path)) => {
            rest.first().and_then(|verb| of_word(verb)).into_iter().collect()
        }
        [path, rest @ ..] => of_own_script(path, rest.first().map_or("", String::as_str)).into_iter().collect(),
        [] => Vec::new(),
    }
}

/// A project's own `bin/test`, `run_tests.sh`, `test_cart.py` or `./dev lint`.
fn of_own_script(path: &str, verb: &str) -> Option<CheckKind> {
    let name = program_name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    if path.ends_with("usr/bin/test") || path == "/bin/test" {
        return None;
    }
    let words = words(stem);
    let mut telling = words.iter().filter(|word| !among("run all ci unit integration smoke e", word));
    match (telling.next().map(String::as_str), telling.next_back().map(String::as_str)) {
        (Some("dev" | "x" | "do" | "make") | None, None) => of_word(verb),
        (Some("check" | "analyze" | "types"), None) => None,
        (Some(word), None) => of_word(word),
        (Some("test"), _) | (_, Some("test" | "tests" | "spec")) if !extension.is_empty() => Some(Test),
        _ => None,
    }
}

/// The command that follows a container's name, which cannot be told from the values of flags.
fn in_container(arguments: &[String]) -> Vec<CheckKind> {
    const FARTHEST: usize = 24;
    let is_program = |start: &usize| {
        !arguments[*start].contains(['/', '.', ':'])
            && !arguments[*start].contains("docker")
            && arguments[*start] != "podman"
    };
    let starts = (2..arguments.len().min(FARTHEST)).filter(is_program);
    starts.map(|start| of_command(&arguments[start..])).find(|kinds| !kinds.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::Script;

    fn kinds(script: &str) -> Vec<CheckKind> {
        Script::parse(script).commands.iter().flat_map(|command| of_command(command.invocation())).collect()
    }

    #[test]
    fn runners_count_and_task_runners_by_their_target() {
        let tests = r"uv run pytest -x|py -m unittest|make -C api test|mise run test:ci|python.exe tests\runtests.py|bin/test
            |./gradlew :app:testDebug|yarn jest|python manage.py test|docker compose run --rm web pytest|bash run_tests.sh";
        let builds = "npm.cmd run build|make -j 4|cargo test --no-run|cmake --build out|mvn -q package|pnpm -r build";
        let lints = "just lint|ruff check .|npx tsc --noEmit|go vet ./...|cargo fmt --check|npm run type-check";
        for (scripts, kind) in [(tests, Test), (builds, Build), (lints, Lint)] {
            scripts.split('|').for_each(|script| assert_eq!(kinds(script), [kind], "{script}"));
        }
        assert_eq!(kinds("make lint test"), [Lint, Test]);
    }

    #[test]
    fn to_name_a_check_is_not_to_run_one() {
        let scripts =
            "test -d build|pip install pytest|npm install jest|pytest --version|make clean-build|ruff format .
            |cat tests/test_a.py|go run ./cmd/test|python -c 'import pytest'|git commit -m lint|./latest|make fmt";
        scripts.split('|').for_each(|script| assert_eq!(kinds(script), [], "{script}"));
        assert_eq!([of_tool("build_project", false), of_tool("build_report", false)], [Some(Build), None]);
    }
}
