//! Splits a shell script into simple commands. It only has to tell which programs run, so nothing is expanded.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Command {
    pub words: Vec<String>,
    /// Its output is sent to a file.
    pub redirects: bool,
}

pub(super) fn commands(script: &str) -> Vec<Command> {
    let mut letters = script.chars().peekable();
    let mut commands = vec![];
    let mut command = Command::default();
    let mut here_documents = Vec::new();
    while let Some(&letter) = letters.peek() {
        match letter {
            '#' => while letters.next_if(|&next| next != '\n').is_some() {},
            '>' | '<' => {
                command.words.pop_if(|word| matches!(word.as_str(), "1" | "2"));
                let operator: String = std::iter::from_fn(|| letters.next_if(|next| "<>&-".contains(*next))).collect();
                while letters.next_if_eq(&' ').is_some() {}
                let target = word(&mut letters);
                if matches!(operator.as_str(), "<<" | "<<-") {
                    here_documents.push(target);
                } else if letter == '>' && !operator.contains('&') && !target.starts_with("/dev/") {
                    command.redirects = true;
                }
            }
            _ if ends_command(letter) => {
                letters.next();
                commands.push(std::mem::take(&mut command));
                if letter == '\n' {
                    here_documents.drain(..).for_each(|delimiter| skip_lines(&mut letters, &delimiter));
                }
            }
            _ if letter.is_whitespace() => drop(letters.next()),
            _ => command.words.extend(Some(word(&mut letters)).filter(|word| !word.is_empty())),
        }
    }
    commands.push(command);
    commands.retain(|command| command.redirects || !command.words.is_empty());
    commands
}

fn ends_command(letter: char) -> bool {
    matches!(letter, ';' | '&' | '|' | '\n' | '(' | ')' | '`')
}

fn word(letters: &mut Peekable<Chars<'_>>) -> String {
    let mut word = String::new();
    let mut quote = None;
    let is_plain = |letter: char| !letter.is_whitespace() && !ends_command(letter) && !matches!(letter, '<' | '>');
    while let Some(letter) = letters.next_if(|&next| quote.is_some() || is_plain(next)) {
        match letter {
            '\\' if quote != Some('\'') => word.extend(letters.next().filter(|&next| next != '\n')),
            '\'' | '"' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => word.push(letter),
        }
    }
    word
}

fn skip_lines(letters: &mut Peekable<Chars<'_>>, last_line: &str) {
    while letters.peek().is_some() {
        if letters.take_while(|&letter| letter != '\n').collect::<String>().trim() == last_line {
            break;
        }
    }
}
