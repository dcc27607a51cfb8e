//! Which program a shell call stands for, and what it may do.

use rastro_model::Json;

use super::script::{self, Command};
use super::{Access, Traits, names};

const SHELLS: &str = "sh bash zsh dash fish pwsh powershell";
/// Words that prepare or structure a script, and run nothing of note.
const SCAFFOLDING: &str = "cd pushd popd export source . set unset for done fi esac } true : exit";
/// Words that run the rest of the command.
const PREFIXES: &str = "sudo env time timeout nice nohup exec xargs npx bunx uvx if then else elif while do ! {";
/// Programs that run the rest of the command after `run` or `exec`.
const RUNNERS: &str = "uv poetry pipenv pdm hatch conda bundle pipx";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
const WITH_SUBCOMMAND: &str = "git cargo go make just docker kubectl gh pip pip3 dotnet mvn mvnw gradle gradlew mix \
    swift deno rails rake terraform apt apt-get brew bazel flutter dart composer";
const FLAGS_WITH_VALUE: &str = "-C -c --with --project --directory --python --prefix --filter --manifest-path --cwd";
const READING: &str = "ls cat grep egrep fgrep rg ag find fd diff cmp head tail wc pwd echo printf which whereis type \
    stat file tree du df sort uniq cut tr nl less more jq awk sed test [ [[ date whoami uname printenv ps basename \
    dirname realpath readlink od xxd hexdump strings sha256sum md5sum column sleep";
const READING_GIT: &str = "status diff log show grep blame ls-files ls-tree rev-parse describe shortlog cat-file";
const ANSWERING: &str = "grep egrep fgrep rg diff cmp test [ [[";

/// Scripts within scripts are followed this deep.
const MAX_NESTING: u8 = 4;

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

struct Program {
    /// With its subcommand: `git push`.
    name: String,
    traits: Traits,
}

/// The program that stands for the command, which is text or a list, and the traits of all that it runs.
pub(super) fn classify(command: Json<'_>) -> Option<(String, Traits)> {
    let mut programs = Vec::new();
    let commands = if command.is_array() {
        vec![Command { words: command.items().filter_map(Json::as_text).map(String::from).collect(), redirects: false }]
    } else {
        script::commands(&command.as_str()?)
    };
    commands.iter().for_each(|command| collect(command, 0, &mut programs));

    let any = |holds: fn(&Traits) -> bool| programs.iter().position(|program| holds(&program.traits));
    let test = any(|traits| traits.is_test);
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
    let main = programs.into_iter().nth(test.or(writer).unwrap_or(0));
    Some((main.map_or_else(|| "cd".into(), |program| program.name), traits))
}

fn collect(command: &Command, nesting: u8, programs: &mut Vec<Program>) {
    let words = past_wrappers(&command.words);
    let first = words.first().map_or("", |word| file_name(word));
    let is_script_flag =
        |word: &String| word == "-Command" || word.starts_with('-') && word.ends_with('c') && !word.starts_with("--");
    if among(SHELLS, first)
        && nesting < MAX_NESTING
        && let Some(script) = words.iter().skip_while(|word| !is_script_flag(word)).nth(1)
    {
        script::commands(script).iter().for_each(|inner| collect(inner, nesting + 1, programs));
    } else if command.redirects || !(first.is_empty() || among(SCAFFOLDING, first)) {
        programs.push(program(first, words.get(1..).unwrap_or_default(), command.redirects));
    }
}

fn past_wrappers(mut words: &[String]) -> &[String] {
    while let [first, rest @ ..] = words {
        let (name, operands) = (file_name(first), past_flags(rest));
        let verb = operands.first().map_or("", String::as_str);
        let is_python = name.starts_with("python") || name == "py";
        let flags = &rest[..rest.len() - operands.len()];
        words = if first.contains('=') || first.starts_with(|letter: char| letter.is_ascii_digit()) && name != "7z" {
            rest
        } else if among(PREFIXES, name) || is_python && flags.last().is_some_and(|flag| flag == "-m") {
            operands
        } else if among(RUNNERS, name) && among("run exec", verb)
            || among(PACKAGE_MANAGERS, name) && among("exec dlx", verb)
        {
            past_flags(&operands[1..])
        } else {
            break;
        };
    }
    words
}

fn past_flags(mut words: &[String]) -> &[String] {
    while let Some(flag) = words.first().filter(|word| word.starts_with(['-', '+'])) {
        words = &words[words.len().min(1 + usize::from(among(FLAGS_WITH_VALUE, flag)))..];
    }
    words
}

fn file_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn program(first: &str, arguments: &[String], redirects: bool) -> Program {
    let mut operands = past_flags(arguments).iter().map(String::as_str);
    let subcommand = if among(PACKAGE_MANAGERS, first) {
        operands.find(|word| *word != "run" && !word.starts_with('-'))
    } else if among(WITH_SUBCOMMAND, first) || among(RUNNERS, first) || among(SHELLS, first) {
        operands.next().map(file_name)
    } else {
        arguments
            .iter()
            .take(2)
            .map(String::as_str)
            .find(|word| matches!((first, *word), ("node", "--test") | ("playwright", "test")))
    };
    let name = subcommand.map_or_else(|| first.to_owned(), |subcommand| format!("{first} {subcommand}"));
    let git = subcommand.filter(|_| first == "git");
    let has_flag = |flags: &[&str]| arguments.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)));
    let reads = match first {
        "sed" => !has_flag(&["-i", "--in-place"]),
        "find" => !has_flag(&["-delete", "-exec"]),
        _ => among(READING, first) || git.is_some_and(|verb| among(READING_GIT, verb)),
    };
    let named = names::traits(&name);
    let is_test = named.is_test && name != "test";
    let access = match first {
        "apply_patch" => Access::Writes,
        _ if is_test => Access::Neither,
        _ if reads && !redirects => Access::Reads,
        _ => Access::MayWrite,
    };
    let answers_with_one = among(ANSWERING, git.unwrap_or(first));
    Program { name, traits: Traits { access, is_test, answers_with_one, waits: named.waits, ..Traits::default() } }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sorted(command: impl Into<serde_json::Value>) -> (String, Access, bool) {
        let (program, traits) = classify(Json::trusted(&command.into().to_string())).unwrap();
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
