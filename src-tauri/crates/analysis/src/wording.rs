//! Turns of phrase that findings and stories share.

use std::sync::LazyLock;

use rastro_model::{Approval, Artifact, CallIx, CallKind, CallStatus, Run};
use regex::Regex;

use crate::effects;
use crate::pattern::pattern;

/// `1 lap`, `3 laps`.
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; of many, the first three.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    let mut items: Vec<_> = items.iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > 4 {
        let rest = items.split_off(3).len();
        items.push(format!("{rest} more"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// A duration within a sentence: `420 ms`, `4.2 seconds`, `4 minutes`, `2m 12s`.
pub(crate) fn spoken(millis: i64) -> String {
    let seconds = (millis.unsigned_abs() + 500) / 1000;
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..9950 if (millis + 50) % 1000 >= 100 => format!("{:.1} seconds", millis as f64 / 1e3),
        _ if seconds < 60 => counted(seconds, "second"),
        _ if seconds < 3600 && seconds.is_multiple_of(60) => counted(seconds / 60, "minute"),
        _ => rastro_model::time::readable_duration(millis),
    }
}

pub(crate) fn dollars(cost: f64) -> String {
    let is_cents = (cost * 100.0 - (cost * 100.0).round()).abs() < 1e-6;
    let digits = if cost >= 10.0 || is_cents {
        2
    } else if cost >= 0.01 {
        3
    } else if cost >= 0.001 {
        4
    } else {
        6
    };
    format!("${cost:.digits$}")
}

/// Text from a log, cut to fit in a sentence.
pub(crate) fn brief(text: &str) -> String {
    const LETTERS: usize = 80;
    let line = text.trim().lines().next().unwrap_or("");
    match line.char_indices().nth(LETTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

pub(crate) fn short_ref(artifact_ref: &str) -> String {
    artifact_ref.chars().take("sha256:".len() + 8).collect()
}

/// Its file's name, else the start of its hash.
pub(crate) fn artifact_name(artifact: &Artifact) -> String {
    let file = artifact.row.path.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
    file.map_or_else(|| short_ref(&artifact.row.artifact_ref), brief)
}

/// A call's name, or for a shell call its command.
pub(crate) fn call_name(run: &Run, call: CallIx) -> String {
    let args = (run.call(call).kind == CallKind::Tool).then(|| run.call_field(call, "args")).flatten();
    brief(
        &args
            .and_then(|args| crate::tools::program(run.call(call).label(), args))
            .unwrap_or_else(|| run.call(call).label().into()),
    )
}

/// `timed out`, `failed with rate_limited`, `exited with code 2`.
pub(crate) fn how_it_ended(run: &Run, index: CallIx) -> String {
    let call = run.call(index);
    let exit_code = call.end.and_then(|end| run.event(end).output?.exit_code).filter(|&code| code != 0);
    match (call.status, exit_code, run.ending_text(index, "error_class")) {
        (CallStatus::Unfinished, ..) => "never finished".into(),
        (CallStatus::Cancelled, ..) => "was cancelled".into(),
        _ if effects::is_timeout(run, index) => "timed out".into(),
        (_, Some(code), _) => format!("exited with code {code}"),
        (CallStatus::Failed, _, Some(class)) => format!("failed with {}", brief(&class)),
        (CallStatus::Failed, ..) => "failed".into(),
        (CallStatus::Succeeded, ..) => "reported an error".into(),
    }
}

/// The line of a tool's output that says what went wrong.
pub(crate) fn error_line(output: &str) -> Option<&str> {
    static TELLS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)error|fail|exception|fatal|denied|not\ found|no\ such|cannot|could\ not|invalid")
    });
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = if output.contains("Traceback (most recent call") {
        lines.clone().rfind(|line| TELLS.is_match(line))
    } else {
        lines.clone().find(|line| TELLS.is_match(line))
    };
    telling.or_else(|| lines.next()).map(|line| line.trim_start_matches("Error: "))
}

/// `exited with code 2 (no such table)`.
pub(crate) fn with_error(ended: String, output: &str) -> String {
    match error_line(output).filter(|line| !ended.ends_with(*line)) {
        Some(line) => format!("{ended} ({})", brief(line).trim_end_matches('.')),
        None => ended,
    }
}

/// `the editor`, else the actor's name.
pub(crate) fn approver(approval: &Approval) -> Option<String> {
    let role = approval.row.role.as_deref().map(|role| format!("the {}", brief(role)));
    role.or_else(|| approval.row.actor.as_deref().map(brief))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_as_people_say_them() {
        let said = [420, 1000, 4200, 9990, 59_700, 240_000, 132_000].map(spoken);
        assert_eq!(said, ["420 ms", "1 second", "4.2 seconds", "10 seconds", "1 minute", "4 minutes", "2m 12s"]);
        assert_eq!([0.5, 0.2124, 0.00004, 12.345].map(dollars), ["$0.50", "$0.212", "$0.000040", "$12.35"]);
        assert_eq!(listed(&["a", "b", "c", "d", "e"]), "a, b, c and 2 more");
    }
}
