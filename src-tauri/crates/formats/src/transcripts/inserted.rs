//! Tells a person's words from the text that their agent's program puts around them.

/// The starts of the names of tags whose content nobody typed.
const INSERTED: &[&str] = &[
    "system-reminder",
    "system_reminder",
    "ide_",
    "local-command-",
    "bash-",
    "task-notification",
    "user-memory-input",
    "user-prompt-submit-hook",
    "cross-session-message",
    "teammate-message",
    "environment_",
    "user_instructions",
    "user_shell_command",
    "user_info",
    "turn_aborted",
    "subagent_notification",
    "session_context",
    "hook_context",
    "attached_files",
    "additional_data",
    "current_datetime",
    "timestamp",
];

/// Tags around what was typed.
const WRAPPERS: &[&str] = &["user_query", "user_input", "task", "user_message"];

/// Editors put their context first, and then one of these.
const HEADINGS: &[&str] = &["\n## My request for Codex:", "\n## My request:"];

/// What a person typed of a message, which may be nothing.
pub fn typed_words(message: &str) -> &str {
    let mut text = message.trim();
    if let Some((_, words)) =
        HEADINGS.iter().find_map(|heading| text.split_once(heading).filter(|_| text.starts_with("# ")))
    {
        text = words.trim();
    }
    let is_inserted = |name: &str| INSERTED.iter().any(|start| name.starts_with(start));
    while let Some((_, _, rest)) = first_element(text).filter(|(name, ..)| is_inserted(name)) {
        text = rest.trim_start();
    }
    while let Some((_, before)) = last_element(text).filter(|(name, _)| is_inserted(name)) {
        text = before.trim_end();
    }
    match first_element(text) {
        Some((name, words, "")) if WRAPPERS.contains(&name) => words.trim(),
        _ => text,
    }
}

/// The content of the first element of this name.
pub fn tagged<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0)
}

/// The name and content of the element that the text starts with, and what follows it.
fn first_element(text: &str) -> Option<(&str, &str, &str)> {
    let (tag, rest) = text.strip_prefix('<')?.split_once('>')?;
    let name = tag.split_whitespace().next()?;
    let (content, rest) = rest.split_once(&format!("</{name}>"))?;
    Some((name, content, rest))
}

/// The name of the element that the text ends with, and what comes before it.
fn last_element(text: &str) -> Option<(&str, &str)> {
    let (rest, name) = text.strip_suffix('>')?.rsplit_once("</")?;
    Some((name, rest.rsplit_once(&format!("<{name}"))?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_typed_is_left() {
        for message in [
            "Sort it",
            "<ide_selection>a <b>c</b></ide_selection>\n\n<system-reminder>x</system-reminder>Sort it",
            "Sort it\n<system-reminder>x</system-reminder>\n<system-reminder>y</system-reminder>",
            "<timestamp>Monday</timestamp>\n<user_query>\nSort it\n</user_query>",
            "<user_input mode=\"act\">Sort it</user_input>",
            "<task>\nSort it\n</task>\n\n<environment_details>x</environment_details>",
            "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nSort it\n",
        ] {
            assert_eq!(typed_words(message), "Sort it", "{message}");
        }
        assert_eq!(typed_words("<bash-stdout></bash-stdout><bash-stderr>no</bash-stderr>"), "");
        for typed in ["<div>Why is this red?</div>", "What does <system-reminder> mean?"] {
            assert_eq!(typed_words(typed), typed);
        }
    }
}
