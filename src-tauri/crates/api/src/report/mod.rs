//! One run as a page or as Markdown, for someone who has no Rastro.

mod content;
mod graph;
mod pictures;
mod text;
mod timeline;

use std::path::Path;

use minijinja::{Environment, UndefinedBehavior, Value, context};
use rastro_engine::checks::CheckReport;
use rastro_engine::{Error, Result};
use rastro_model::{RuleResult, RunId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use self::content::Limits;
use crate::Api;

/// GitHub takes 65,536 characters in a comment.
const MOST_MARKDOWN_BYTES: usize = 60_000;
/// With that, a summary stays below GitHub's 1 MiB for a step.
const MOST_RUNS_IN_SUMMARY: usize = 10;
const MOST_RULES_IN_SUMMARY: usize = 100;

/// The window's own colours.
const TOKENS: &str = include_str!("../../../../../ui/src/styles/tokens.css");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ReportFormat {
    Html,
    Markdown,
}

impl ReportFormat {
    pub fn of_path(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("html" | "htm") => Ok(Self::Html),
            Some("md" | "markdown") => Ok(Self::Markdown),
            _ => Err(Error::invalid(format!("{}: the name of a report ends in .html or .md", path.display()))),
        }
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Markdown => "md",
        }
    }
}

pub struct Report {
    pub text: String,
    /// How many it holds. Unlike text, they are not masked.
    pub pictures: usize,
}

impl Api {
    pub(crate) fn report(&self, run_id: &RunId, format: ReportFormat) -> Result<Report> {
        let report = self.in_run(run_id, |_| match format {
            ReportFormat::Html => self.page(run_id),
            ReportFormat::Markdown => self.markdown(run_id),
        });
        Ok(report?.value)
    }

    fn page(&self, run_id: &RunId) -> Result<Report> {
        let content = content::gather(self, run_id, Limits::PAGE)?;
        let pictures = pictures::embed(self, &content.approvals.items)?;
        // A page that runs no script cannot set the attribute, and paper is always light.
        let dark = "@media screen and (prefers-color-scheme: dark) { :root {";
        let tokens = Value::from_safe_string(TOKENS.replace(":root[data-theme=\"dark\"] {", dark) + "}");
        let text = render("page.html", context! { tokens, pictures, ..self.masked_value(&content)? })?;
        Ok(Report { text, pictures: pictures.sources.len() })
    }

    fn markdown(&self, run_id: &RunId) -> Result<Report> {
        let mut limits = Limits::MARKDOWN;
        loop {
            let text = render("report.md", self.masked_value(&content::gather(self, run_id, limits)?)?)?;
            match limits.halved().filter(|_| text.len() > MOST_MARKDOWN_BYTES) {
                Some(tighter) => limits = tighter,
                None => return Ok(Report { text, pictures: 0 }),
            }
        }
    }

    /// What the rules made of the runs, and then the report of each run that broke one.
    pub(crate) fn check_summary(&self, check: &CheckReport) -> Result<String> {
        let failed = || check.rows.iter().filter(|row| row.result == RuleResult::Failed);
        let skipped = check.rows.iter().filter(|row| row.result == RuleResult::Skipped);
        let rows = failed().chain(skipped).take(MOST_RULES_IN_SUMMARY).map(|row| {
            let reason = row.reason.as_deref().unwrap_or_default();
            [row.result.as_str(), &row.rule, &row.run_id, reason].map(|text| crate::cut(text, 300))
        });
        let mut run_ids: Vec<_> = failed().map(|row| &row.run_id).collect();
        run_ids.dedup();
        let tally = serde_json::json!({
            "rows": rows.collect::<Vec<_>>(),
            "passed": check.count(RuleResult::Passed),
            "failed": check.count(RuleResult::Failed),
            "skipped": check.count(RuleResult::Skipped),
            "runs_left_out": run_ids.len().saturating_sub(MOST_RUNS_IN_SUMMARY),
        });
        let mut summary = render("check.md", self.masked_value(&tally)?)?;
        for run_id in run_ids.into_iter().take(MOST_RUNS_IN_SUMMARY) {
            summary += "\n";
            summary += &self.report(&run_id.into(), ReportFormat::Markdown)?.text;
        }
        Ok(summary)
    }

    /// Masks by the settings of today, which may be stricter than those that the run was added with.
    fn masked_value(&self, content: &impl Serialize) -> Result<Value> {
        let json = serde_json::to_string(content).map_err(Error::invalid)?;
        let json = self.outgoing()?.json(&json);
        Ok(Value::from_serialize(serde_json::from_str::<serde_json::Value>(&json).map_err(Error::invalid)?))
    }
}

fn render(name: &str, content: Value) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    text::install(&mut templates);
    let sources = [
        ("page.html", include_str!("templates/page.html")),
        ("page.css", include_str!("templates/page.css")),
        ("parts.html", include_str!("templates/parts.html")),
        ("approvals.html", include_str!("templates/approvals.html")),
        ("conversation.html", include_str!("templates/conversation.html")),
        ("drawings.html", include_str!("templates/drawings.html")),
        ("report.md", include_str!("templates/report.md")),
        ("check.md", include_str!("templates/check.md")),
    ];
    let fault = |cause| Error::invalid(format!("the report could not be drawn: {cause}"));
    sources.into_iter().try_for_each(|(name, source)| templates.add_template(name, source)).map_err(fault)?;
    templates.get_template(name).and_then(|template| template.render(content)).map_err(fault)
}
