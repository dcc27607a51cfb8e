//! Many runs together: samples, patterns, figures over time and comparison.

mod align;
mod diff;
mod figures;
mod overview;
mod patterns;
mod periods;
mod sample;
mod split;

pub use diff::{align_runs, compare, diff_row};
pub use overview::{Overview, overview};
pub use patterns::{patterns, runs_of_pattern};
pub use sample::sample;
pub use split::filter_term;
