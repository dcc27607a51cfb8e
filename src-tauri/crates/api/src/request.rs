//! What a request is, and how it is found by name.

use rastro_engine::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ts_rs::TS;

use crate::Api;

pub trait Request: DeserializeOwned + TS + 'static {
    type Reply: Serialize + TS + 'static;

    /// It may block: a host calls it off its window's thread.
    fn answer(self, api: &Api) -> Result<Self::Reply>;
}

impl Api {
    pub fn ask<R: Request>(&self, request: R) -> Result<R::Reply> {
        request.answer(self)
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
    pub const fn to<R: Request>(name: &'static str) -> Self {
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
