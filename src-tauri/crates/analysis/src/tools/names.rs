//! What a tool's name says about it.

use super::{Access, Traits, runners};

const WRITING: &[&str] = &["write", "edit", "patch", "create", "delete", "update", "insert", "upload", "deploy"];
/// Writing verbs whose effect happens again when the call is repeated.
const ONE_OFF: &[&str] = &["pay", "charge", "refund", "send", "post", "publish"];
const READING: &[&str] = &["read", "get", "list", "search", "fetch", "find", "grep", "glob"];
const PLANNING: &[&str] = &["todo", "todos", "plan"];
const INWARD: &[&str] = &[
    "think",
    "final_answer",
    "final_answer_tool",
    "final_result",
    "finish",
    "submit",
    "task_create",
    "task_update",
    "task_list",
];
const TESTING: &[&str] = &["test", "tests", "pytest", "jest", "vitest", "rspec", "nextest", "unittest"];
const SHOWING: &[&str] = &["read", "cat", "view", "grep", "browse", "scrape", "file", "page", "log", "logs"];
const WAITING: &[&str] = &["wait", "poll", "sleep"];

/// The words of `write_file`, `WriteFile`, `HTTPGet` or `fs.write`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|letter: char| !letter.is_alphabetic()).filter(|part| !part.is_empty()) {
        let (mut start, mut follows_lower) = (0, false);
        for (offset, letter) in part.char_indices() {
            let opens_word = || part[offset + letter.len_utf8()..].starts_with(char::is_lowercase);
            if offset > 0 && letter.is_uppercase() && (follows_lower || opens_word()) {
                words.push(part[start..offset].to_lowercase());
                start = offset;
            }
            follows_lower = letter.is_lowercase();
        }
        words.push(part[start..].to_lowercase());
    }
    words
}

pub(super) fn waits(name: &str) -> bool {
    words(name).iter().any(|word| WAITING.contains(&word.as_str()))
}

pub(super) fn traits(name: &str) -> Traits {
    let words = words(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_verb = |word: &&str| [WRITING, ONE_OFF, READING].iter().any(|list| list.contains(word));
    let verb = words.iter().map(String::as_str).find(is_verb);
    let is_inward = has(PLANNING) || INWARD.contains(&words.join("_").as_str());
    let access = match verb {
        Some(verb) if READING.contains(&verb) => Access::Reads,
        Some(_) if !is_inward && !has(&["stdin"]) => Access::Writes,
        _ => Access::Neither,
    };
    let is_test = has(TESTING) && access == Access::Neither && !has(&["connection"]);
    Traits {
        access,
        is_test,
        check: runners::of_tool(name, is_test),
        is_one_off: access == Access::Writes && verb.is_some_and(|verb| ONE_OFF.contains(&verb)),
        waits: waits(name),
        delegates: matches!(name, "Task" | "task" | "Agent") || has(&["spawn", "delegate", "subagent"]),
        is_inward,
        takes_sql: has(&["sql", "query", "db", "database"]) && !has(&["check", "checker", "explain"]),
        answers_with_one: matches!(words.last().map(String::as_str), Some("grep" | "rg" | "diff")),
        is_editor: has(&["edit", "editor"]),
        is_shell: has(&["bash", "shell", "sh", "terminal", "powershell"]),
        shows_content: access != Access::Writes && has(SHOWING),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_verb_decides_however_the_name_is_joined() {
        for name in ["write_file", "WriteFile", "fs.write", "mcp__crm__create_list", "HTTPPost", "s3Upload"] {
            assert_eq!(traits(name).access, Access::Writes, "{name}");
        }
        for name in ["get_post", "listUpdates", "WebFetch", "TodoRead"] {
            assert_eq!(traits(name).access, Access::Reads, "{name}");
        }
        for name in ["TodoWrite", "update_plan", "render", "target", "postgres"] {
            assert_eq!(traits(name).access, Access::Neither, "{name}");
        }
        assert!(traits("runTests").is_test && !traits("latest").is_test);
    }
}
