//! From tree-sitter's syntax tree to the commands that run.

use std::cell::RefCell;
use std::ops::ControlFlow;

use foldhash::HashMap;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::steps::{self, Joint, children};
use super::wrappers::{self, among, program_name};
use super::{Command, Script};
use crate::paths;

/// Groups, substitutions and scripts within scripts are followed this deep.
const MAX_DEPTH: u8 = 16;
/// Only the start of a longer script is read.
const MAX_SCRIPT: usize = 256 << 10;
/// The parser reports once in a hundred steps. Recovering from errors can take it very many.
const MAX_REPORTS: u32 = 10_000;
const MAX_WORD: usize = 4096;

pub(super) fn script(text: &str) -> Script {
    let mut reader = Reader::default();
    reader.script(text, Position { decides_exit: true, ..Position::default() });
    reader.script
}

pub(super) fn arguments(words: Vec<String>) -> Script {
    let mut reader = Reader::default();
    reader.run(words, Redirects::default(), Position { decides_exit: true, ..Position::default() });
    reader.script
}

fn syntax_tree(text: &str) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits the parser");
            parser
        });
    }
    // The grammar's scanner passes letters to C's `isdigit`, which is defined for bytes only. Offsets stay the same.
    let ascii: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii() && byte != 0 { byte } else { b'x' }).collect();
    let mut reports = 0;
    let mut give_up = |_: &ParseState| {
        reports += 1;
        if reports > MAX_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut give_up);
        parser.parse_with_options(&mut |at, _| ascii.get(at..).unwrap_or_default(), None, Some(options))
    })
}

/// What the surroundings of a command mean for it.
#[derive(Clone, Copy, Default)]
struct Position {
    decides_exit: bool,
    line_limit: Option<usize>,
    depth: u8,
}

impl Position {
    fn deeper(self, decides_exit: bool) -> Self {
        Self { decides_exit: self.decides_exit && decides_exit, depth: self.depth + 1, ..self }
    }
}

#[derive(Default)]
struct Redirects {
    files: Vec<String>,
    input: Option<String>,
    /// In `a > b c`, the grammar takes `c` for part of the redirection.
    arguments: Vec<String>,
}

#[derive(Default)]
struct Reader {
    script: Script,
    variables: HashMap<String, String>,
    folder: Option<String>,
    stops_on_error: bool,
    has_pipefail: bool,
}

impl Reader {
    fn script(&mut self, text: &str, position: Position) {
        // PowerShell calls a quoted program with `&`.
        let text = text[..text.floor_char_boundary(MAX_SCRIPT)].trim_start().trim_start_matches("& ");
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" -_./:,@+=".contains(&byte);
        if text.bytes().all(is_plain) {
            self.run(text.split_ascii_whitespace().map(String::from).collect(), Redirects::default(), position);
        } else if let Some(tree) = syntax_tree(text) {
            self.sequence(tree.root_node(), text, position);
        }
    }

    fn sequence(&mut self, parent: Node<'_>, text: &str, position: Position) {
        if position.depth > MAX_DEPTH {
            return;
        }
        let steps = steps::flatten(parent);
        for (index, step) in steps.iter().enumerate() {
            let is_heeded = step.is_in_last_list || self.stops_on_error && step.ends_list;
            let is_piped = step.joint == Joint::Pipe && !self.has_pipefail;
            let mut position = position.deeper(is_heeded && !is_piped && !step.is_excused);
            if step.pipes_to > index {
                position.line_limit = line_limit(source(steps[step.pipes_to].node, text)).or(position.line_limit);
            }
            let mut redirects = Redirects::default();
            step.redirects.iter().for_each(|&redirect| self.redirect(redirect, text, position, &mut redirects));
            self.statement(step.node, text, redirects, position);
        }
    }

    fn statement(&mut self, node: Node<'_>, text: &str, mut redirects: Redirects, position: Position) {
        let mut words = Vec::new();
        match node.kind() {
            "command" => {
                let mut from = node.start_byte();
                for part in children(node).into_iter().filter(Node::is_named) {
                    // After a pipeline of three, the grammar may take the next lines for more arguments.
                    let start = part.end_byte() - source(part, text).trim_start().len();
                    if text.get(from..start).is_some_and(|gap| gap.contains('\n') && !gap.contains('\\')) {
                        self.run(std::mem::take(&mut words), Redirects::default(), position.deeper(false));
                    }
                    from = part.end_byte();
                    match part.kind() {
                        "variable_assignment" => {}
                        "file_redirect" | "herestring_redirect" => self.redirect(part, text, position, &mut redirects),
                        _ => words.push(self.word(part, text, position)),
                    }
                }
            }
            "test_command" => words.push("test".into()),
            "variable_assignment" => {
                let value = node.child_by_field_name("value").map(|value| self.word(value, text, position));
                let name = node.child_by_field_name("name").map(|name| source(name, text).to_owned());
                self.variables.extend(name.zip(value));
            }
            "subshell" => {
                let folder = self.folder.clone();
                self.sequence(node, text, position);
                self.folder = folder;
            }
            kind => self.sequence(node, text, position.deeper(kind == "compound_statement")),
        }
        self.run(words, redirects, position);
    }

    fn redirect(&mut self, node: Node<'_>, text: &str, position: Position, redirects: &mut Redirects) {
        let parts = children(node);
        let is_word = |part: &&Node<'_>| part.is_named() && part.kind() != "file_descriptor";
        let mut words = parts.iter().filter(is_word).map(|&part| self.word(part, text, position));
        match node.kind() {
            "heredoc_body" => redirects.input = Some(cut(source(node, text)).to_owned()),
            "herestring_redirect" => redirects.input = words.next(),
            "file_redirect" => {
                let writes = parts.iter().any(|part| among("> >> &> &>> >|", part.kind()));
                let is_file = |path: &String| !path.starts_with("/dev/") && !among("nul $null", &path.to_lowercase());
                redirects.files.extend(words.next().filter(|path| writes && is_file(path)));
                redirects.arguments.extend(words);
            }
            _ => {}
        }
    }

    /// Its value, as far as the script shows it. The commands substituted in it are read on the way.
    fn word(&mut self, node: Node<'_>, text: &str, position: Position) -> String {
        let written = source(node, text);
        let mut value = match node.kind() {
            "raw_string" | "ansi_c_string" => written.trim_start_matches('$').trim_matches('\'').to_owned(),
            "simple_expansion" | "expansion" => {
                self.variables.get(written.trim_matches(['$', '{', '}'])).map_or(written, String::as_str).to_owned()
            }
            "command_substitution" | "process_substitution" => {
                self.sequence(node, text, position.deeper(false));
                if written.contains("mktemp") {
                    "$TMPDIR/mktemp".into()
                } else {
                    format!("${}", cut(written).trim_start_matches('$'))
                }
            }
            "string" | "concatenation" | "command_name" if position.depth <= MAX_DEPTH => {
                let (mut value, mut from) = (String::new(), node.start_byte());
                for part in children(node) {
                    value += text.get(from..part.start_byte()).unwrap_or_default();
                    if part.kind() != "\"" {
                        value += &self.word(part, text, position.deeper(false));
                    }
                    from = part.end_byte();
                }
                value
            }
            "word" => unescaped(written.trim_start()),
            _ => unescaped(written),
        };
        value.truncate(cut(&value).len());
        value
    }

    fn run(&mut self, mut words: Vec<String>, redirects: Redirects, position: Position) {
        words.extend(redirects.arguments);
        let program_at = words.len() - wrappers::past_wrappers(&words).len();
        let mut command = Command {
            program: words.get(program_at).map(|word| program_name(word)).unwrap_or_default(),
            words,
            program_at,
            folder: self.folder.clone(),
            input: redirects.input,
            redirects: !redirects.files.is_empty(),
            decides_exit: position.decides_exit,
            line_limit: position.line_limit,
            written_so_far: 0,
        };
        let inner = wrappers::inner_script(&command.program, command.arguments());
        if let Some(inner) = inner.filter(|_| position.depth <= MAX_DEPTH) {
            let outer = (self.folder.clone(), self.stops_on_error, self.has_pipefail);
            self.script(&inner, position.deeper(true));
            (self.folder, self.stops_on_error, self.has_pipefail) = outer;
            (command.words, command.program, command.program_at) = Default::default();
        }
        if command.words.is_empty() && !command.redirects {
            return;
        }
        self.follow(&command);
        let files = redirects.files.iter().map(String::as_str).chain(command.files_edited_in_place());
        let is_named = |path: &String| !path.is_empty() && !path.contains(['$', '*', '?', '{']);
        self.script.written.extend(files.map(|file| command.path(file)).filter(is_named));
        command.written_so_far = self.script.written.len();
        self.script.commands.push(command);
    }

    /// Keeps up with the commands that change the shell itself.
    fn follow(&mut self, command: &Command) {
        match command.program.as_str() {
            "cd" | "pushd" | "set-location" => {
                let target = wrappers::past_flags(command.arguments()).first().map_or("$OLDPWD", String::as_str);
                self.folder = Some(cut(&paths::join(self.folder.as_deref(), target)).to_owned());
            }
            "popd" => self.folder = None,
            "set" if command.arguments().iter().any(|word| word == "+e") => self.stops_on_error = false,
            "set" => {
                self.stops_on_error |= command.has_flag("e", &[]);
                self.has_pipefail |= command.arguments().iter().any(|word| word == "pipefail");
            }
            _ => {}
        }
    }
}

/// How many lines a `head` lets through.
fn line_limit(command: &str) -> Option<usize> {
    let digits =
        command.strip_prefix("head")?.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty());
    Some(digits.and_then(|digits| digits.parse().ok()).unwrap_or(10))
}

fn source<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_WORD)]
}

/// A backslash before a letter stays, since it is far more often part of a Windows path than an escape.
fn unescaped(word: &str) -> String {
    let mut letters = cut(word).chars().peekable();
    let mut value = String::new();
    while let Some(letter) = letters.next() {
        match letters.next_if(|&next| letter == '\\' && " \n\"'\\$`;&|()<>".contains(next)) {
            Some('\n') => {}
            escaped => value.push(escaped.unwrap_or(letter)),
        }
    }
    value
}
