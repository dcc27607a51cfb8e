//! What a request is, and how it is found by name.

use rastro_engine::{Error, Job, Outgoing, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ts_rs::TS;

use crate::Api;
use crate::panics::guarded;

pub trait Request {
    type Reply;

    /// It may block: a host calls it off its window's thread.
    fn answer(self, api: &Api) -> Result<Self::Reply>;
}

impl Api {
    pub fn ask<R: Request>(&self, request: R) -> Result<R::Reply> {
        request.answer(self)
    }

    /// Asks on behalf of a job, which can cancel all that is asked. A panic becomes an error.
    pub fn during<T>(&self, job: Job, ask: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        guarded(|| ask(&self.with_job(job)))
    }

    /// The masking for all that leaves Rastro through this door.
    pub fn outgoing(&self) -> Result<Outgoing> {
        self.engine()?.outgoing(self.options.mask_personal)
    }
}

/// A request's name, and the way from its JSON to that of its reply.
pub(crate) struct Route {
    pub name: &'static str,
    pub answer: fn(&Api, Value) -> Result<String>,
    #[cfg(test)]
    pub declare: fn(&mut crate::typescript::Imports) -> String,
}

impl Route {
    pub const fn to<R: Request<Reply: Serialize + TS + 'static> + DeserializeOwned + TS + 'static>(
        name: &'static str,
    ) -> Self {
        Self {
            name,
            answer: |api, json| {
                let request: R = serde_json::from_value(json).map_err(Error::invalid)?;
                serde_json::to_string(&request.answer(api)?).map_err(Error::invalid)
            },
            #[cfg(test)]
            declare: crate::typescript::Imports::declare::<R, R::Reply>,
        }
    }
}
