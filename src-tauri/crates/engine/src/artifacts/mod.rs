//! The bytes of artifacts: finding, verifying, keeping and showing them.

mod content;
mod finder;
mod folders;
mod hash;
mod memory;
mod picture;
mod vault;

pub use finder::Finder;
pub use folders::Places;
pub use hash::reference_of;
pub use vault::Vault;
