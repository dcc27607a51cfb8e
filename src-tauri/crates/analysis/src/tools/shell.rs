//! Which program a shell call stands for, and what it may do.

use rastro_model::CheckKind;

use super::{Access, Traits, names, runners};
use crate::paths;
use crate::shell::{Command, Script, among, past_flags};

const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun mise";
const WITH_SUBCOMMAND: &str = "git cargo go make just task docker kubectl gh pip pip3 dotnet mvn mvnw gradle gradlew \
    mix swift deno rails rake terraform apt apt-get brew bazel flutter dart composer uv poetry conda bundle sh bash zsh";
const READING: &str = "ls cat grep egrep fgrep rg ag find fd diff cmp head tail wc pwd echo printf which whereis type \
    stat file tree du df sort uniq cut tr nl less more jq awk sed test [ date whoami uname printenv ps pgrep lsof \
    basename dirname realpath readlink od xxd hexdump strings sha256sum md5sum column sleep command dir findstr \
    get-content get-childitem select-string select-object";
const READING_GIT: &str = "status diff log show grep blame ls-files ls-tree rev-parse rev-list describe shortlog \
    cat-file merge-base check-ignore";
const ANSWERING: &str = "grep egrep fgrep rg diff cmp test [ which pgrep lsof command findstr check-ignore merge-base";

struct Program {
    /// With its subcommand: `git push`.
    name: String,
    traits: Traits,
    is_check: bool,
}

/// The program that stands for the script, and the traits of all that it runs.
pub(super) fn classify(script: &Script) -> (String, Traits) {
    let programs: Vec<_> = script.commands.iter().filter(|command| !command.is_scaffolding()).map(program).collect();
    let any = |holds: fn(&Traits) -> bool| programs.iter().position(|program| holds(&program.traits));
    let test = any(|traits| traits.is_test);
    let check = test.or(programs.iter().position(|program| program.is_check));
    let writer = any(|traits| traits.access == Access::Writes).or(any(|traits| traits.access == Access::MayWrite));
    let access = match (writer, test) {
        (Some(writer), _) => programs[writer].traits.access,
        (None, Some(_)) => Access::Neither,
        (None, None) => Access::Reads,
    };
    let traits = Traits {
        access,
        is_test: test.is_some(),
        waits: any(|traits| traits.waits).is_some(),
        answers_with_one: programs.last().is_some_and(|last| last.traits.answers_with_one)
            || access == Access::Reads && any(|traits| traits.answers_with_one).is_some(),
        ..Traits::default()
    };
    let first_of_note = programs.iter().position(|program| !among("echo printf", &program.name));
    let main = programs.into_iter().nth(check.or(writer).or(first_of_note).unwrap_or(0));
    (main.map_or_else(|| "cd".into(), |program| program.name), traits)
}

fn program(command: &Command) -> Program {
    let (first, arguments) = (command.program.as_str(), command.arguments());
    let mut operands = past_flags(arguments).iter().map(String::as_str);
    let subcommand = if among(PACKAGE_MANAGERS, first) {
        operands.find(|word| *word != "run" && !word.starts_with('-'))
    } else if among(WITH_SUBCOMMAND, first) {
        operands.next().map(paths::file_name)
    } else {
        let is_subcommand = |word: &&str| matches!((first, *word), ("node", "--test") | ("playwright", "test"));
        arguments.iter().take(2).map(String::as_str).find(is_subcommand)
    };
    let name = subcommand.map_or_else(|| first.to_owned(), |subcommand| format!("{first} {subcommand}"));
    let git = subcommand.filter(|_| first == "git");
    let reads = match first {
        "sed" => !command.edits_in_place(),
        "find" => !arguments.iter().any(|word| word == "-delete" || word.starts_with("-exec")),
        _ => among(READING, first) || git.is_some_and(|verb| among(READING_GIT, verb)),
    };
    let checks = runners::of_command(command.invocation());
    let is_test = checks.contains(&CheckKind::Test);
    let access = match first {
        "apply_patch" => Access::Writes,
        _ if is_test => Access::Neither,
        _ if reads && !command.redirects => Access::Reads,
        _ => Access::MayWrite,
    };
    let answers_with_one = among(ANSWERING, git.unwrap_or(first));
    let traits = Traits { access, is_test, answers_with_one, waits: names::waits(&name), ..Traits::default() };
    Program { name, traits, is_check: !checks.is_empty() }
}

#[cfg(test)]
mod tests {
    use rastro_model::Json;
    use serde_json::json;

    use super::*;

    fn sorted(command: impl Into<serde_json::Value>) -> (String, Access, bool) {
        let (program, traits) = classify(&Script::of(Json::trusted(&command.into().to_string()), false).unwrap());
        (program, traits.access, traits.is_test)
    }

    #[test]
    fn tests_are_found_behind_runners() {
        for (command, program) in [
            ("cd api && uv run --with httpx pytest -x 2>&1 | tail -5", "pytest"),
            ("CI=1 timeout 60s python3 -m pytest > out.txt", "pytest"),
            ("bash --norc -lc 'npm run test:unit'", "npm test:unit"),
            ("npm run test", "npm test"),
            ("npx -y vitest run", "vitest"),
            ("cargo +nightly nextest run", "cargo nextest"),
            ("sh scripts/run_tests.sh", "sh run_tests.sh"),
        ] {
            assert_eq!(sorted(command), (program.into(), Access::Neither, true), "{command}");
        }
        assert_eq!(sorted(json!(["/bin/zsh", "-lc", "go test ./..."])).0, "go test");
    }

    #[test]
    fn a_command_reads_only_if_all_of_it_does() {
        for command in
            ["git -C x status", "test -f a && cat a", "grep 'a > b; rm' tests 2>/dev/null", "sed -n 1p a # rm"]
        {
            assert!(matches!(sorted(command), (_, Access::Reads, false)), "{command}");
        }
        for command in ["git push", "ls && rm a", "echo x > a", "sed -i s/a/b/ a", "find . -delete", "echo $(rm a)"] {
            assert!(matches!(sorted(command), (_, Access::MayWrite, false)), "{command}");
        }
        assert_eq!(sorted("sed -i s/a/b/ a && pytest"), ("pytest".into(), Access::MayWrite, true));
    }

    #[test]
    fn a_here_document_is_no_script() {
        assert_eq!(sorted("cat > run.sh <<'EOF'\npytest\nit's\nEOF\nls"), ("cat".into(), Access::MayWrite, false));
    }
}
