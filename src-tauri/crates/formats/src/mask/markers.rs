//! The form of a marker, and the shorter markers that the first release wrote.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::MARKER;

/// With 64 bits, no two values of a library share a marker.
pub(super) const DIGITS: usize = 16;
const SHORT_DIGITS: usize = 4;

/// The longest marker, brackets included.
pub(super) const LONGEST: usize = MARKER.len() + "authorization:]".len() + DIGITS;

/// The kind and the digits of each marker in a text.
pub fn markers_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    memchr::memmem::find_iter(text.as_bytes(), MARKER).filter_map(|start| {
        let len = text.as_bytes()[start..].iter().take(LONGEST).position(|&byte| byte == b']')?;
        text[start + MARKER.len()..start + len].split_once(':')
    })
}

/// The text as the first release would have masked it.
pub fn with_short_markers(text: &str) -> String {
    let long = markers_in(text).filter(|(_, digits)| digits.len() == DIGITS && digits.is_ascii());
    long.fold(text.to_owned(), |text, (_, digits)| text.replace(digits, &digits[..SHORT_DIGITS]))
}

/// The markers of four digits that a library holds, as `KIND:xxxx`.
///
/// Each goes on standing for the first value that fits it, so that a stored id still names its run or call when its
/// log grows. Other values that fit it get markers of their own.
#[derive(Default)]
pub struct ShortMarkers(Mutex<Owners>);

#[derive(Default)]
struct Owners {
    digits: HashMap<String, Option<String>>,
    unsaved: Vec<(String, String)>,
}

impl ShortMarkers {
    /// The name under which a marker is kept here, if it is a short one.
    pub fn name_of(kind: &str, digits: &str) -> Option<String> {
        (digits.len() == SHORT_DIGITS).then(|| format!("{kind}:{digits}"))
    }

    /// Learns markers, each with the digits of its value if those are known.
    pub fn extend(&self, markers: impl IntoIterator<Item = (String, Option<String>)>) {
        self.owners().digits.extend(markers);
    }

    /// The markers that have met their value since the last call, with its digits.
    pub fn take_unsaved(&self) -> Vec<(String, String)> {
        std::mem::take(&mut self.owners().unsaved)
    }

    /// As many of a value's digits as its marker shows.
    pub(super) fn shown<'a>(&self, kind: &str, digits: &'a str) -> &'a str {
        let (owners, short) = (&mut *self.owners(), &digits[..SHORT_DIGITS]);
        let name = format!("{kind}:{short}");
        let Some(owner) = owners.digits.get_mut(&name) else { return digits };
        let owner = owner.get_or_insert_with(|| {
            owners.unsaved.push((name, digits.to_owned()));
            digits.to_owned()
        });
        if owner == digits { short } else { digits }
    }

    fn owners(&self) -> MutexGuard<'_, Owners> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
