//! A session as one conversation: a tree of turns, messages and steps, of which a page of rows is shown.

pub mod digest;
pub mod files;
pub mod find;
pub mod gauge;
pub mod rows;
mod session;
pub mod tools;
mod tree;

pub use session::{ConversationScope, Level};
pub(crate) use session::{Session, Sessions};
