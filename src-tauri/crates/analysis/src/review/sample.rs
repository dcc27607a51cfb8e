//! The few runs that are worth a person's time.

use rastro_model::review::{SampleReason, SampledRun};
use rastro_model::{RunRow, RunStatus};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The most expensive runs, then failed and successful ones at random: up to `each` of each, and no run twice.
pub fn sample(runs: &[&RunRow], each: usize, seed: u64) -> Vec<SampledRun> {
    // Each run draws its own lot, so new runs and reviewed ones do not reshuffle the rest.
    let mut runs = runs.to_vec();
    runs.sort_by_cached_key(|run| xxh3_64_with_seed(run.run_id.as_bytes(), seed));

    let cost = |run: &RunRow| run.cost_usd.unwrap_or(0.0);
    let mut expensive: Vec<_> = runs.iter().copied().filter(|run| cost(run) > 0.0).collect();
    expensive.sort_by(|a, b| cost(b).total_cmp(&cost(a)).then_with(|| a.run_id.cmp(&b.run_id)));
    expensive.truncate(each);
    let taken: foldhash::HashSet<_> = expensive.iter().map(|run| &run.run_id).collect();
    runs.retain(|run| !taken.contains(&run.run_id));

    let drawn = |status| runs.iter().copied().filter(|run| run.status == status).take(each).collect();
    [
        (SampleReason::Expensive, expensive),
        (SampleReason::Failed, drawn(RunStatus::Failed)),
        (SampleReason::Succeeded, drawn(RunStatus::Succeeded)),
    ]
    .into_iter()
    .flat_map(|(reason, runs)| runs.into_iter().map(move |run| SampledRun { reason, run: run.clone() }))
    .collect()
}
