//! The requests that are being answered, so that each can be cancelled.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use rastro_engine::Job;

/// So many cancellations are remembered, since one may overtake its request.
const EARLY_CANCELLATIONS: usize = 256;

#[derive(Default)]
pub(crate) struct Pending(Mutex<State>);

#[derive(Default)]
struct State {
    jobs: HashMap<u64, Job>,
    cancelled: VecDeque<u64>,
}

impl Pending {
    pub fn during<T>(&self, ticket: u64, answer: impl FnOnce(Job) -> T) -> T {
        let job = Job::default();
        {
            let mut state = self.0.lock();
            if state.cancelled.contains(&ticket) {
                job.cancel();
            }
            state.jobs.insert(ticket, job.clone());
        }
        let answered = answer(job);
        self.0.lock().jobs.remove(&ticket);
        answered
    }

    pub fn cancel(&self, ticket: u64) {
        let mut state = self.0.lock();
        if let Some(job) = state.jobs.get(&ticket) {
            return job.cancel();
        }
        if state.cancelled.len() == EARLY_CANCELLATIONS {
            state.cancelled.pop_front();
        }
        state.cancelled.push_back(ticket);
    }
}
