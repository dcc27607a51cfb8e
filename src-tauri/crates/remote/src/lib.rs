//! A team's store of traces: the search runs there, and only the chosen traces come here.
//!
//! This crate holds Rastro's only outgoing connection.

mod clickhouse;
mod connection;
mod http;
mod langfuse;
mod phoenix;
mod remotes;
mod search;
mod store;
mod trace;
mod work;

pub use connection::{Connection, Pulled};
pub use remotes::{Remote, RemoteKind, Remotes};
pub use search::TraceSearch;
pub use store::Wanted;
pub use trace::TraceRow;
pub use work::{PullProgress, Work};
