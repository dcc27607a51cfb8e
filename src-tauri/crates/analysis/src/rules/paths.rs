//! The places that a rule allows.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::paths;

#[derive(Clone, Debug)]
pub(super) struct Places {
    pub patterns: Vec<String>,
    globs: GlobSet,
}

impl Places {
    pub fn new(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let mut globs = GlobSetBuilder::new();
        for pattern in &patterns {
            let is_windows = paths::drive(pattern).is_some();
            let pattern = if is_windows { pattern.replace('\\', "/") } else { pattern.trim_start_matches("./").into() };
            let pattern = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern };
            globs.add(GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(is_windows).build()?);
        }
        Ok(Self { patterns, globs: globs.build()? })
    }

    /// As it is spelt, or from the working folder if it lies in that.
    pub fn hold_from(&self, resolved: &str, cwd: Option<&str>) -> bool {
        self.hold(resolved)
            || cwd.and_then(|cwd| paths::inside(resolved, &paths::resolve(cwd))).is_some_and(|path| self.hold(path))
    }

    /// A wildcard never stands for a way out of the working folder: the pattern must spell it.
    pub fn hold(&self, resolved: &str) -> bool {
        let way_out = |path: &str| {
            (paths::is_absolute(path), path.starts_with('~'), path.split('/').take_while(|part| *part == "..").count())
        };
        self.globs.matches(resolved).into_iter().any(|pattern| way_out(&self.patterns[pattern]) == way_out(resolved))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::resolve;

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

    #[test]
    fn a_path_with_a_drive_needs_a_pattern_with_that_drive() {
        let places = Places::new(["**/*.md", r"c:\shop\src\"].map(String::from).into()).unwrap();
        assert!(places.hold(&resolve(r"C:\Shop\src\a.rs")));
        assert!(!places.hold(&resolve(r"C:\notes\a.md")) && !places.hold(&resolve(r"D:\shop\src\a.rs")));
    }
}
