//! The last answer to a question that the window asks again and again, page after page.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::Result;

pub(crate) struct Memo<K, V>(Mutex<Option<(K, Arc<V>)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    /// Callers that arrive while the answer is being made wait for it, rather than make it again.
    pub(crate) fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let mut last = self.0.lock();
        if let Some((_, value)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        *last = Some((key, value.clone()));
        Ok(value)
    }
}

/// As part of a key: the very same value, not an equal one.
pub(crate) struct Same<T>(pub(crate) Arc<T>);

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
