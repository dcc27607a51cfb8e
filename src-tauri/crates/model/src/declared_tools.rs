//! The tools that were declared to a model. Every call repeats them, so events share one copy.

use std::cell::RefCell;
use std::sync::Arc;

use crate::Json;

/// So many agents can take turns without a copy being made.
const REMEMBERED: usize = 8;

/// Behind one thin pointer, since every event has room for it.
pub(crate) type DeclaredTools = Arc<Box<str>>;

pub(crate) fn share(tools: Json<'_>) -> Option<DeclaredTools> {
    thread_local! {
        static RECENT: RefCell<Vec<DeclaredTools>> = const { RefCell::new(Vec::new()) };
    }
    tools.items().next()?.get("name")?;
    RECENT.with_borrow_mut(|recent| {
        if let Some(same) = recent.iter().find(|known| ****known == *tools.raw()) {
            return Some(same.clone());
        }
        recent.insert(0, Arc::new(tools.raw().into()));
        recent.truncate(REMEMBERED);
        recent.first().cloned()
    })
}
