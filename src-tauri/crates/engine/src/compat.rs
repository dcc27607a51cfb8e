//! The names that the first release gave to items that have since been renamed or moved.

pub use crate::artifacts::SearchFolders as Places;
pub use crate::checks::FindingList as Noticed;

impl crate::Engine {
    #[deprecated = "use `Engine::finding_list`"]
    pub fn noticed(&self, run_id: &str, rules: Option<&crate::checks::Rules>) -> crate::Result<Noticed> {
        self.finding_list(run_id, rules)
    }
}
