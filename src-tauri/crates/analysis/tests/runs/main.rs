//! Tiny traces, and what analysis makes of them.

mod approvals;
mod calls;
mod changes;
mod checks;
mod conduct;
mod cost;
mod findings;
mod properties;
mod story;
mod trace;
mod turns;
