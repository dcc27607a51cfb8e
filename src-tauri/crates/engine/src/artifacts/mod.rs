//! The bytes of artifacts: finding, verifying, keeping and showing them.

mod arguments;
mod cards;
mod content;
mod difference;
mod finder;
mod folders;
mod hash;
mod headline;
mod lineage;
mod lookup;
mod memory;
mod noise;
mod picture;
mod placement;
mod preview;
mod shown;
mod standing;
mod vault;

pub use cards::{ApprovalCard, ApprovalPage};
pub use finder::Finder;
pub use folders::SearchFolders;

#[doc(hidden)]
pub use crate::compat::Places;
pub use hash::reference_of;
pub use lineage::{ArtifactPage, ShownArtifact};
pub use lookup::ApprovalLookup;
pub use preview::{ArtifactDifference, TextPreview};
pub use standing::Standing;
pub use vault::Vault;
