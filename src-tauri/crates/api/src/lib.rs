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
mod report;
mod request;
pub mod requests;
mod settings_file;
mod transcript;
#[cfg(test)]
mod typescript;

pub use api::Api;
pub use host::{Dialog, Host, NoScreen};
pub use in_run::InRun;
pub use report::{Report, ReportFormat};
pub use request::Request;
use request::Route;
pub use transcript::{CallStep, Entry, StepKind, Transcript, cut};
