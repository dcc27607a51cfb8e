//! Work that other cores do while the reader reads on, taken back in the order in which it was started.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};

/// So much goes to another core at once.
pub const BATCH_BYTES: usize = 128 << 10;
/// The reader waits when so much is under way.
pub const MOST_BYTES: usize = 4 << 20;

pub struct UnderWay<T> {
    results: VecDeque<(Receiver<T>, usize)>,
    bytes: usize,
}

impl<T> Default for UnderWay<T> {
    fn default() -> Self {
        Self { results: VecDeque::new(), bytes: 0 }
    }
}

impl<T: Send + 'static> UnderWay<T> {
    /// `bytes` is what the work holds in memory.
    pub fn start(&mut self, bytes: usize, work: impl FnOnce() -> T + Send + 'static) {
        let (done, result) = sync_channel(1);
        let work = move || drop(done.send(work()));
        // One of the pool's own threads must not wait for the pool.
        if rayon::current_thread_index().is_none() {
            rayon::spawn(work)
        } else {
            work()
        }
        self.results.push_back((result, bytes));
        self.bytes += bytes;
    }

    /// The oldest result, if it is ready or too much is under way.
    pub fn next_due(&mut self) -> Option<T> {
        if self.bytes > MOST_BYTES {
            return self.wait_for_next();
        }
        let result = self.results.front()?.0.try_recv().ok()?;
        self.bytes -= self.results.pop_front()?.1;
        Some(result)
    }

    pub fn wait_for_next(&mut self) -> Option<T> {
        let (result, bytes) = self.results.pop_front()?;
        self.bytes -= bytes;
        Some(result.recv().expect("the pool answers"))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_few_are_under_way() {
        let (mut under_way, mut results) = (UnderWay::default(), Vec::new());
        for number in 0..200_u64 {
            under_way.start(MOST_BYTES / 5, move || {
                std::thread::sleep(std::time::Duration::from_micros(number % 3 * 200));
                number
            });
            results.extend(std::iter::from_fn(|| under_way.next_due()));
            assert!(number + 1 - results.len() as u64 <= 5);
        }
        results.extend(std::iter::from_fn(|| under_way.wait_for_next()));
        assert!(results.into_iter().eq(0..200));
    }
}
