//! The requests, by area. To add one, write a type that implements [`Request`](crate::Request), and a line in its
//! area's `ROUTES`.

pub mod artifacts;
pub mod checks;
pub mod conversation;
pub mod graph;
pub mod library;
pub mod reading;
pub mod remote;
pub mod review;
pub mod run;
pub mod search;
pub mod sources;

use rastro_engine::{Error, Result};
use serde_json::Value;

use crate::{Api, Route};

const AREAS: &[&[Route]] = &[
    artifacts::ROUTES,
    checks::ROUTES,
    conversation::ROUTES,
    graph::ROUTES,
    library::ROUTES,
    remote::ROUTES,
    review::ROUTES,
    run::ROUTES,
    search::ROUTES,
    sources::ROUTES,
];

pub(crate) fn routes() -> impl Iterator<Item = &'static Route> {
    AREAS.iter().copied().flatten()
}

impl Api {
    /// Answers a request that came as JSON, with JSON. `library.cancel` stops it by its `ticket`.
    pub fn ask_by_name(&self, name: &str, request: Value, ticket: u64) -> Result<String> {
        let route = routes().find(|route| route.name == name);
        let route = route.ok_or_else(|| Error::not_found(format!("there is no request `{name}`")))?;
        self.pending.during(ticket, |job| self.during(job, |api| (route.answer)(api, request)))
    }
}
