//! The bytes of artifacts: finding, verifying, keeping and showing them.

mod content;
mod difference;
mod finder;
mod folders;
mod hash;
mod memory;
mod picture;
mod placement;
mod preview;
mod vault;

pub use finder::Finder;
pub use folders::Places;
pub use hash::reference_of;
pub use preview::{ArtifactDifference, TextPreview};
pub use vault::Vault;
