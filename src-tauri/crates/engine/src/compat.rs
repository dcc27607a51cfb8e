//! The names that the first release gave to items that have since been renamed or moved.

pub use crate::artifacts::SearchFolders as Places;
