//! The typed door to Rastro. Each request is a type that declares its reply, and [`Api`] answers it.

mod api;
pub mod conversation;
mod following;
mod host;
mod in_run;
mod loading;
mod panics;
mod pending;
mod pictures;
mod request;
pub mod requests;
#[cfg(test)]
mod typescript;

pub use api::Api;
pub use host::{Dialog, Host};
pub use in_run::InRun;
pub use request::Request;
use request::Route;
