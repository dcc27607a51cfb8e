//! For logs whose totals hold more than their calls show.

use foldhash::HashMap;

use super::conversation::Reply;
use crate::usage::Usage;

/// What has been counted of each model so far.
#[derive(Default)]
pub struct Ledger {
    models: HashMap<String, Usage>,
    calls: HashMap<String, Usage>,
}

impl Ledger {
    /// Counts a call, or what it has gained since it was last counted.
    pub fn count(&mut self, reply: &Reply) {
        let earlier = self.calls.insert(reply.id.clone(), reply.response.usage).unwrap_or_default();
        let counted = self.models.entry(reply.response.model.clone().unwrap_or_default()).or_default();
        *counted = counted.plus(reply.response.usage.since(earlier));
    }

    /// The part of a model's running total that has not been counted, and now is.
    pub fn remainder(&mut self, model: &str, total: Usage) -> Usage {
        // Totals name a model with its size of context, as in `claude-opus-4-6[1m]`, and calls do not.
        let counted = self.models.entry(model.split('[').next().unwrap_or(model).into()).or_default();
        let remainder = total.since(*counted);
        *counted = counted.plus(remainder);
        remainder
    }
}
