//! The rules file. Whatever it gets wrong is refused with its line, so that a typo never passes.

use rastro_model::CheckKind;
use rastro_model::filter::{FieldPath, Filter};
use serde::Deserialize;
use toml::Spanned;

use super::paths::Places;
use super::{Check, Rule};
use crate::{FileError, FindingKind};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    rule: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: Spanned<String>,
    runs: Option<Spanned<String>>,
    calls: Option<Spanned<String>>,
    within: Option<Spanned<Vec<String>>>,
    preceded_by: Option<Spanned<String>>,
    same: Option<String>,
    at_most: Option<usize>,
    at_least: Option<usize>,
    #[serde(default)]
    no_finding: Vec<Spanned<String>>,
    max_cost_usd: Option<f64>,
    #[serde(default)]
    must_pass: Vec<CheckKind>,
    after_changes_to: Option<Spanned<Vec<String>>>,
    changes_only: Option<Spanned<Vec<String>>>,
    never_changes: Option<Spanned<Vec<String>>>,
    max_files_changed: Option<usize>,
    max_turns: Option<usize>,
}

pub fn parse(text: &str) -> Result<Vec<Rule>, FileError> {
    let file: File = toml::from_str(text).map_err(|error| FileError::from_toml(text, &error))?;
    let mut names = foldhash::HashSet::default();
    if let Some(again) = file.rule.iter().find(|rule| !names.insert(rule.name.get_ref())) {
        return Err(FileError::at(
            text,
            again.name.span().start,
            format!("two rules are named {:?}", again.name.get_ref()),
        ));
    }
    if file.rule.is_empty() {
        return Err(FileError { line: None, cause: "there is no [[rule]] in it".into() });
    }
    file.rule.into_iter().map(|written| rule(text, written)).collect()
}

fn rule(text: &str, written: Written) -> Result<Rule, FileError> {
    let filter = |source: Option<Spanned<String>>| {
        let parsed = |source: Spanned<String>| {
            Filter::parse(source.get_ref()).map_err(|error| FileError::at(text, source.span().start, error.to_string()))
        };
        source.map(parsed).transpose()
    };
    let refuse = |cause: &str| {
        Err(FileError::at(text, written.name.span().start, format!("the rule {:?} {cause}", written.name.get_ref())))
    };
    if written.same.is_some() && written.preceded_by.is_none() {
        return refuse("has `same` without `preceded_by`");
    }
    if written.max_cost_usd.is_some_and(|cap| !cap.is_finite() || cap < 0.0) {
        return refuse("needs a number from 0 up in `max_cost_usd`");
    }

    if written.after_changes_to.is_some() && written.must_pass.is_empty() {
        return refuse("has `after_changes_to` without `must_pass`");
    }
    let places = |patterns: Option<Spanned<Vec<String>>>| {
        let compiled = |patterns: Spanned<Vec<String>>| {
            let start = patterns.span().start;
            Places::new(patterns.into_inner()).map_err(|error| FileError::at(text, start, error.to_string()))
        };
        patterns.map(compiled).transpose()
    };

    let mut checks = Vec::from_iter(places(written.within)?.map(Check::Within));
    checks.extend(
        filter(written.preceded_by)?
            .map(|earlier| Check::PrecededBy(earlier, written.same.as_deref().map(FieldPath::new))),
    );
    checks.extend(written.at_most.map(Check::AtMost).into_iter().chain(written.at_least.map(Check::AtLeast)));
    let calls = filter(written.calls)?;
    match (&calls, checks.is_empty()) {
        (None, false) => return refuse("needs `calls`, a filter for the calls that it checks"),
        (Some(_), true) => return refuse("picks `calls`, but has none of within, preceded_by, at_most and at_least"),
        _ => {}
    }

    let known = |name: &Spanned<String>| {
        FindingKind::named(name.get_ref())
            .map(|kind| kind.name)
            .map_err(|cause| FileError::at(text, name.span().start, cause))
    };
    let forbidden: Vec<_> = written.no_finding.iter().map(known).collect::<Result<_, _>>()?;
    checks.extend((!forbidden.is_empty()).then_some(Check::NoFinding(forbidden)));
    checks.extend(written.max_cost_usd.map(Check::MaxCost));
    let after = places(written.after_changes_to)?;
    checks.extend(written.must_pass.into_iter().map(|kind| Check::MustPass(kind, after.clone())));
    checks.extend(places(written.changes_only)?.map(Check::ChangesOnly));
    checks.extend(places(written.never_changes)?.map(Check::NeverChanges));
    checks.extend(written.max_files_changed.map(Check::MaxFilesChanged));
    checks.extend(written.max_turns.map(Check::MaxTurns));
    if checks.is_empty() {
        return refuse("checks nothing");
    }
    Ok(Rule { runs: filter(written.runs)?.unwrap_or_default(), name: written.name.into_inner(), calls, checks })
}

/// The first rules file of a saved case. For a run with nothing to forbid, it forbids the gravest findings on calls.
pub fn forbidding(findings: &[&str]) -> String {
    const GRAVEST: &[&str] =
        &["partial-effect", "duplicate-effect", "weakened-test", "approval-bypassed", "approval-mismatch"];
    let (name, findings) =
        if findings.is_empty() { ("stays healthy", GRAVEST) } else { ("does not happen again", findings) };
    format!(
        r#"# `rastro case run` holds each new log of this case to these rules.

[[rule]]
name = "{name}"
no_finding = {findings:?}

# [[rule]]
# name = "tested"
# must_pass = ["test"]

# [[rule]]
# name = "no marathon"
# calls = "kind:tool"
# at_most = 40

# [[rule]]
# name = "affordable"
# max_cost_usd = 0.50
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_refused_with_its_line() {
        for (body, line, cause) in [
            ("calls = 'a'\nat_mots = 1", 4, "at_mots"),
            ("no_finding = [\n'ignored-eror']", 4, "the nearest is \"ignored-error\""),
            ("at_most = 1\ncalls = '(a'", 4, "("),
            ("calls = 'a'\nwithin = ['[a']", 4, "[a"),
            ("calls = 'a'\nat_most = -1", 4, "-1"),
            ("at_most = 1", 2, "needs `calls`"),
            ("calls = 'a'\nmax_cost_usd = 1", 2, "picks `calls`"),
            ("calls = 'a'\nat_most = 1\nsame = 'args.path'", 2, "without `preceded_by`"),
            ("max_cost_usd = nan", 2, "from 0 up"),
            ("must_pass = ['tests']", 3, "`test`"),
            ("max_turns = 1\nafter_changes_to = ['a']", 2, "without `must_pass`"),
            ("no_finding = []", 2, "checks nothing"),
            ("max_cost_usd = 1\n[[rule]]\nname = 'r'", 5, "two rules"),
        ] {
            let error = parse(&format!("[[rule]]\nname = 'r'\n{body}")).unwrap_err();
            assert!(error.line == Some(line) && error.cause.contains(cause), "{body}: {error:?}");
        }
        assert!(parse("").is_err());
    }

    #[test]
    fn a_case_starts_with_rules_that_parse_also_as_windows_saves_them() {
        assert_eq!(parse(&forbidding(&[])).unwrap()[0].name, "stays healthy");
        assert_eq!(parse(&format!("\u{feff}{}", forbidding(&["lucky-pass"]).replace('\n', "\r\n"))).unwrap().len(), 1);
    }
}
