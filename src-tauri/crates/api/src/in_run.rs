//! Replies that name the calls and events of one run.

use std::ops::Deref;
use std::sync::Arc;

use rastro_engine::{OpenRun, Result};
use rastro_model::{RunId, id};
use serde::{Serialize, Serializer};
use ts_rs::{Config, TS, TypeVisitor};

use crate::Api;

/// A value with the run that its indices point into. Its JSON is that of the value, with ids in their stead.
pub struct InRun<T> {
    run: Option<Arc<OpenRun>>,
    pub value: T,
}

impl Api {
    /// Draws a reply from one state of a run, even if the run grows meanwhile.
    pub(crate) fn in_run<T>(&self, run_id: &RunId, draw: impl FnOnce(&OpenRun) -> Result<T>) -> Result<InRun<T>> {
        let run = self.run(run_id)?;
        Ok(InRun { value: run.pinned(|| draw(&run))?, run: Some(run) })
    }
}

impl<T> InRun<T> {
    /// For a value that names no call and no event.
    pub(crate) fn of_no_run(value: T) -> Self {
        Self { run: None, value }
    }
}

impl<T> Deref for InRun<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Serialize> Serialize for InRun<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.run {
            Some(run) => id::serialize_in(run.clone(), &self.value, serializer),
            None => self.value.serialize(serializer),
        }
    }
}

impl<T: TS + 'static> TS for InRun<T> {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &Config) -> String {
        T::name(config)
    }

    fn inline(config: &Config) -> String {
        T::inline(config)
    }

    fn visit_generics(visitor: &mut impl TypeVisitor) {
        visitor.visit::<T>();
        T::visit_generics(visitor);
    }
}
