//! Shell commands, parsed once for checks, risks and changes. What is only quoted, echoed or in a here-document is
//! no command.

mod parse;
mod steps;
mod wrappers;

use rastro_model::Json;
pub(crate) use wrappers::{among, past_flags, program_name};

use crate::paths;

#[derive(Debug, Default)]
pub(crate) struct Script {
    /// In the order in which they run.
    pub commands: Vec<Command>,
    /// The files that a redirection or `sed -i` names, in the order of their commands.
    written: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    /// Without quotes. A variable that the script does not set stays as it is written.
    words: Vec<String>,
    /// Where the program is among the words, past `sudo`, `uv run` and the like.
    program_at: usize,
    /// In lower case, without its folder or `.exe`.
    pub program: String,
    /// Where an earlier `cd` led.
    pub folder: Option<String>,
    /// Its here-document or here-string.
    pub input: Option<String>,
    /// Its output is sent to a file.
    pub redirects: bool,
    /// The script's exit code is zero only if this command's was.
    pub decides_exit: bool,
    /// It is piped into `head`, which lets so many lines through.
    pub line_limit: Option<usize>,
    /// How many of the script's written files are this command's or an earlier one's.
    written_so_far: usize,
}

impl Script {
    /// Reads a script, a program with its arguments as a list, or a list of scripts.
    pub fn of(command: Json<'_>, is_list_of_scripts: bool) -> Option<Self> {
        if !command.is_array() {
            return Some(Self::parse(&command.as_str()?));
        }
        let items = command.items().filter_map(|item| item.get("command").unwrap_or(item).as_text());
        let items: Vec<String> = items.map(String::from).collect();
        Some(if is_list_of_scripts { Self::parse(&items.join("\n")) } else { parse::arguments(items) })
    }

    pub fn parse(text: &str) -> Self {
        parse::script(text)
    }

    /// The files that its first so many commands wrote.
    pub fn written_by(&self, commands: usize) -> &[String] {
        &self.written[..self.commands[..commands].last().map_or(0, |last| last.written_so_far)]
    }
}

impl Command {
    /// The program as it was written, and its arguments.
    pub fn invocation(&self) -> &[String] {
        &self.words[self.program_at..]
    }

    pub fn arguments(&self) -> &[String] {
        self.invocation().get(1..).unwrap_or_default()
    }

    /// As a person would quote it, without redirections.
    pub fn text(&self) -> String {
        let quoted = |word: &String| if word.contains([' ', '|']) { format!("'{word}'") } else { word.clone() };
        self.words.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// Where one of its arguments leads, after any `cd`.
    pub fn path(&self, argument: &str) -> String {
        paths::join(self.folder.as_deref(), argument)
    }

    /// Whether it has one of these letters as a flag, alone or joined to others, or one of these long flags.
    pub fn has_flag(&self, letters: &str, long: &[&str]) -> bool {
        self.arguments().iter().take_while(|word| *word != "--").any(|word| match word.strip_prefix('-') {
            Some(name) if name.starts_with('-') => long.contains(&word.split('=').next().unwrap_or(word)),
            Some(joined) => joined.chars().take_while(char::is_ascii_alphabetic).any(|flag| letters.contains(flag)),
            None => false,
        })
    }

    pub fn edits_in_place(&self) -> bool {
        among("sed gsed", &self.program) && self.has_flag("i", &["--in-place"])
    }

    /// It only prepares or structures the script.
    pub fn is_scaffolding(&self) -> bool {
        !self.redirects
            && (self.program.is_empty() || among("cd pushd popd export source . set unset true : exit", &self.program))
    }

    fn files_edited_in_place(&self) -> Vec<&str> {
        if !self.edits_in_place() {
            return Vec::new();
        }
        let (mut operands, mut has_script) = (Vec::new(), false);
        let mut words = self.arguments().iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let is_joined_flags = word.starts_with('-') && word[1..].bytes().all(|byte| byte.is_ascii_alphabetic());
            if among("--expression --file", word)
                || is_joined_flags && !word.contains('i') && word.ends_with(['e', 'f'])
            {
                has_script = words.next().is_some();
            } else if is_joined_flags && word.ends_with('i') {
                // BSD's sed takes the backup's suffix as a word of its own.
                words.next_if(|suffix| among(" .bak .orig .tmp", suffix));
            } else if word.starts_with('-') {
                has_script |= word.starts_with("--expression=") || word.starts_with("--file=");
            } else {
                operands.push(word);
            }
        }
        operands.into_iter().skip(usize::from(!has_script)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each program, with `!` if the script's exit code tells of it.
    fn programs(script: &str) -> String {
        let shown = |command: &Command| format!("{}{}", command.program, if command.decides_exit { "!" } else { "" });
        Script::parse(script).commands.iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    fn written(script: &str) -> Vec<String> {
        let script = Script::parse(script);
        script.written_by(script.commands.len()).to_vec()
    }

    #[test]
    fn a_pipe_or_a_later_command_hides_an_exit_code() {
        for (script, expected) in [
            ("a && b", "a! b!"),
            ("a && b 2>&1 | c", "a! b c!"),
            ("a | b && c > log", "a b! c!"),
            ("a || true", "a true"),
            ("a; b\nc", "a b c!"),
            ("a &", "a"),
            ("a | b | c -1\nd\ne x 2>&1 | f", "a b c d e f!"),
            ("! a", "a"),
            ("(a && b) | c", "a b c!"),
            ("set -euo pipefail\na | b\nc", "set a! b! c!"),
            ("if a; then b; fi", "a b"),
            ("bash -lc 'a; b' && c", "a b! c!"),
            ("cat <<EOF | a && b\nc\nEOF", "cat a! b!"),
        ] {
            assert_eq!(programs(script), expected, "{script}");
        }
    }

    #[test]
    fn what_is_quoted_echoed_or_in_a_here_document_does_not_run() {
        assert_eq!(programs("echo 'rm -rf a; pytest' \"b && c\" # d"), "echo!");
        assert_eq!(programs("cat > run.sh <<'EOF'\npytest\nit's\nEOF\nls"), "cat ls!");
        assert_eq!(programs("git commit -m \"$(cat <<'EOF'\nrm -rf a\nEOF\n)\""), "cat git!");
        assert_eq!(programs("clean() { rm -rf a; }; ls"), "ls!");
    }

    #[test]
    fn windows_spellings_name_their_program() {
        assert_eq!(programs(r".venv\Scripts\PyTest.exe -q"), "pytest!");
        assert_eq!(programs(r#"& "C:\Program Files\nodejs\npm.cmd" test"#), "npm!");
        assert_eq!(programs("cmd /c npm test"), "npm!");
    }

    #[test]
    fn a_file_is_written_only_where_it_is_named() {
        assert_eq!(written("echo a > é.txt 2>&1; cd b && cat >> c <<EOF\n> d\nEOF"), ["é.txt", "b/c"]);
        assert_eq!(written("sed -Ei 's/a/b/' a b; sed -i '' -e s/a/b/ c; sed -n 1p d 2>/dev/null"), ["a", "b", "c"]);
        assert_eq!(
            written("D=/srv; (cd x); echo > \"$D/a\"; echo > b; echo > $OUT; sed -i s/a/b/ *.py"),
            ["/srv/a", "b"]
        );
    }

    #[test]
    fn a_script_of_any_depth_or_length_is_read() {
        assert!(Script::parse(&format!("{}a{}", "( ".repeat(5000), " )".repeat(5000))).commands.is_empty());
        assert_eq!(Script::parse(&["a"; 5000].join(" && ")).commands.len(), 5000);
    }

    proptest! {
        #[test]
        fn no_text_is_too_strange(parts in prop::collection::vec(r#"<<E\n|\nE\n|\$\(|sh -c |[ a-c=;&|<>(){}'"`$\\\n!é😀1.]"#, 0..40)) {
            let script = Script::parse(&parts.concat());
            prop_assert_eq!(script.written_by(script.commands.len()).len(), script.written.len());
        }
    }
}
