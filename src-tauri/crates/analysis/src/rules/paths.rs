//! Paths as a log spells them, and the places that a rule allows.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Debug)]
pub(super) struct Places {
    pub patterns: Vec<String>,
    globs: GlobSet,
}

impl Places {
    pub fn new(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let mut globs = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern = pattern.trim_start_matches("./");
            let pattern = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern.to_owned() };
            globs.add(GlobBuilder::new(&pattern).literal_separator(true).build()?);
        }
        Ok(Self { patterns, globs: globs.build()? })
    }

    /// A wildcard never stands for a way out of the working folder: the pattern must spell it.
    pub fn hold(&self, resolved: &str) -> bool {
        let way_out = |path: &str| {
            (path.starts_with('/'), path.starts_with('~'), path.split('/').take_while(|part| *part == "..").count())
        };
        self.globs.matches(resolved).into_iter().any(|pattern| way_out(&self.patterns[pattern]) == way_out(resolved))
    }
}

/// Resolves `.` and `..` by their spelling alone, since the files are on the agent's machine.
pub(super) fn resolve(path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\']);
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && !is_absolute {
            parts.push(part);
        }
    }
    format!("{}{}", if is_absolute { "/" } else { "" }, parts.join("/"))
}

/// The resolved path from a resolved folder, if it lies in that folder.
pub(super) fn inside<'a>(path: &'a str, folder: Option<&str>) -> Option<&'a str> {
    path.strip_prefix(folder?)?.strip_prefix('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_held_only_where_it_really_leads() {
        let places = Places::new(["src/**", "**/*.md", "/tmp/", "*.toml"].map(String::from).into()).unwrap();
        for path in ["src/a/b.rs", "./lib/../src/a.rs", "src\\a.rs", "docs/a.md", "/tmp/x/y", "/../tmp/x", "a.toml"] {
            assert!(places.hold(&resolve(path)), "{path}");
        }
        for path in ["src/../ci.yml", "src-old/a.rs", "../src/a.rs", "../../a.md", "/etc/a.md", "~/a.md", "ci/a.toml"] {
            assert!(!places.hold(&resolve(path)), "{path}");
        }
    }
}
