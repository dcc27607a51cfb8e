//! Programs that only run another: `sudo`, `uv run`, `python -m`, `bash -c`.

use crate::paths;

const SHELLS: &str = "sh bash zsh dash fish";
/// These run the rest of the command.
const PREFIXES: &str = "sudo env time timeout gtimeout nice nohup exec xargs xvfb-run stdbuf npx bunx uvx";
/// These run the rest of the command after `run` or `exec`.
const RUNNERS: &str = "uv poetry pipenv pdm hatch conda micromamba pixi rye bundle pipx coverage";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
const FLAGS_WITH_VALUE: &str = "-C -c -X -W --with --project --directory --python --prefix --filter --manifest-path \
    --cwd --dir --extra --group --package --workspace --name --from";

pub(crate) fn among(list: &str, word: &str) -> bool {
    // Most words are in no list, which one vectorised search shows.
    list.contains(word) && list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == word.as_bytes())
}

/// In lower case, without its folder or the ending that Windows gives programs.
pub(crate) fn program_name(path: &str) -> String {
    let mut name = paths::file_name(path).to_lowercase();
    if [".exe", ".cmd", ".bat"].iter().any(|ending| name.ends_with(ending)) {
        name.truncate(name.len() - ".exe".len());
    }
    name
}

pub(crate) fn past_flags(mut words: &[String]) -> &[String] {
    while let Some(flag) = words.first().filter(|word| word.starts_with(['-', '+'])) {
        words = &words[words.len().min(1 + usize::from(among(FLAGS_WITH_VALUE, flag)))..];
    }
    words
}

/// The program that really runs, and its arguments.
pub(super) fn past_wrappers(mut words: &[String]) -> &[String] {
    while let [first, rest @ ..] = words {
        let (name, operands) = (program_name(first), past_flags(rest));
        let verb = operands.first().map_or("", String::as_str);
        let flag = rest[..rest.len() - operands.len()].last().map_or("", String::as_str);
        let is_duration = first.starts_with(|letter: char| letter.is_ascii_digit()) && name != "7z";
        words = if first.contains('=') || is_duration {
            rest
        } else if among("env sudo", &name) && flag == "-u" {
            past_flags(operands.get(1..).unwrap_or_default())
        } else if among(PREFIXES, &name) || (name.starts_with("python") || name == "py") && flag == "-m" {
            operands
        } else if among(RUNNERS, &name) && among("run exec", verb)
            || (among(PACKAGE_MANAGERS, &name) || name == "mise") && among("exec dlx x", verb)
        {
            match &operands[1..] {
                [flag, _, command @ ..] if among("-n -e", flag) => past_flags(command),
                command => past_flags(command),
            }
        } else {
            break;
        };
    }
    words
}

/// The script that a shell is told to run.
pub(super) fn inner_script(program: &str, arguments: &[String]) -> Option<String> {
    let after = |is_flag: fn(&str) -> bool| Some(&arguments[arguments.iter().position(|word| is_flag(word))? + 1..]);
    if among(SHELLS, program) {
        after(|word| word.starts_with('-') && word.ends_with('c') && !word.starts_with("--"))?.first().cloned()
    } else if among("pwsh powershell cmd", program) {
        Some(after(|word| among("-command -c /c", &word.to_lowercase()))?.join(" "))
    } else {
        None
    }
}
