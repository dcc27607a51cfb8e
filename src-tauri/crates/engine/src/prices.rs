//! How old the built-in prices are.

use rastro_analysis::Prices;
use rastro_model::Timestamp;
use serde::Serialize;
use ts_rs::TS;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[ts(export)]
pub struct PriceTable {
    pub checked_on: Timestamp,
    pub age_days: u32,
}

impl PriceTable {
    pub fn built_in() -> Self {
        let checked_on = Prices::table_time();
        Self { checked_on, age_days: (crate::now().millis_since(checked_on) / DAY_MS).max(0) as u32 }
    }
}
