//! Finds secrets, and puts markers in their place.

mod flags;
mod harmless;
mod hints;
mod keys;
mod live;
mod markers;
mod text;
mod walk;

use std::borrow::Cow;
use std::sync::Arc;

use rastro_model::Json;
use rastro_model::object::Object;
use rastro_model::settings::Masking;
use regex::Regex;
use sha2::{Digest, Sha256};

use self::harmless::Harmless;
pub use self::markers::{ShortMarkers, markers_in, with_short_markers};
use crate::PatternError;
use crate::frame::Frame;

const MARKER: &str = "[masked:";
/// Stands for an answer when prompts are left out.
pub const LEFT_OUT: &str = "[left out]";

/// Replaces secrets with markers that are equal for equal values under one salt.
#[derive(Clone)]
pub struct Masker {
    salt: [u8; 32],
    personal: bool,
    patterns: Arc<[Regex]>,
    drop_prompts: bool,
    short_markers: Option<Arc<ShortMarkers>>,
    harmless: Arc<Harmless>,
}

/// Text in which something was replaced.
#[derive(Default)]
pub(crate) struct Masked {
    pub text: String,
    /// A secret was, and not only personal data or a prompt.
    pub held_secret: bool,
    /// The markers of the secrets that look live.
    live: Vec<String>,
}

impl Masker {
    pub fn new(salt: [u8; 32], settings: &Masking) -> Result<Self, PatternError> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| PatternError { pattern: pattern.clone(), cause: error.to_string() })
        };
        Ok(Self {
            salt,
            personal: settings.personal,
            patterns: settings.patterns.iter().map(compile).collect::<Result<_, _>>()?,
            drop_prompts: settings.drop_prompts,
            short_markers: None,
            harmless: Arc::default(),
        })
    }

    /// Goes on using the short markers that a library holds.
    pub fn keeping(self, short_markers: Arc<ShortMarkers>) -> Self {
        Self { short_markers: Some(short_markers), ..self }
    }

    /// Masks an event that was stored under other settings, as if it had been read under these.
    pub fn mask_stored_event<'a>(&self, json: Json<'a>) -> Cow<'a, str> {
        if !self.drop_prompts {
            return self.mask_json(json);
        }
        let mut event = Frame::of(json, 0);
        if is_named_after_prompt(&event) {
            event.entries.retain(|(key, _)| key != "name");
        }
        self.mask_event(&event).map_or(json.raw().into(), |masked| masked.text.into())
    }

    /// Masks plain text, such as a note.
    pub fn mask_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.text(text, 0).map_or(text.into(), |masked| masked.text.into())
    }

    /// Masks any JSON, such as a graph file.
    pub fn mask_json<'a>(&self, json: Json<'a>) -> Cow<'a, str> {
        self.json(json).map_or(json.raw().into(), |masked| masked.text.into())
    }

    /// Nothing if the event stays as it is.
    #[inline]
    pub(crate) fn mask_event(&self, event: &Frame<'_>) -> Option<Masked> {
        if !self.drop_prompts {
            return self.json(event.json).map(live::listed);
        }
        let rest = without_prompts(event);
        self.json(rest.json())
            .map(live::listed)
            .or_else(|| Some(Masked { text: rest.json().raw().into(), ..Masked::default() }))
    }

    #[inline]
    fn json(&self, json: Json<'_>) -> Option<Masked> {
        walk::mask(self, json, 0)
    }

    /// Whether it looks for more than secrets, and so into text with no hint too.
    fn looks_everywhere(&self) -> bool {
        self.personal || !self.patterns.is_empty()
    }

    /// Masks the text of a JSON string, which is held in `nesting` others.
    fn string(&self, string: Json<'_>, nesting: usize) -> Option<Masked> {
        let seed = xxhash_rust::xxh3::xxh3_64_with_seed(&self.salt, nesting as u64);
        self.harmless.or_else(string.raw(), seed, || self.text(&string.as_str()?, nesting))
    }

    pub(crate) fn drops_prompts(&self) -> bool {
        self.drop_prompts
    }

    /// Stands for text where the library must find it again, and must not hold it.
    pub(crate) fn digest(&self, text: &str) -> String {
        hex::encode(&Sha256::new().chain_update(self.salt).chain_update(text).finalize()[..12])
    }

    /// Its digits come from a keyed hash: without the library's salt, no guess can be tried against them.
    fn marker(&self, kind: &str, value: &str) -> String {
        let digits = &self.digest(value)[..markers::DIGITS];
        let shown = self.short_markers.as_ref().map_or(digits, |short| short.shown(kind, digits));
        format!("{MARKER}{kind}:{shown}]")
    }

    /// Text that ends in a secret, which starts at `start`.
    fn with_secret_at(&self, text: &str, start: usize, kind: &str) -> Masked {
        let marker = self.marker(kind, &text[start..]);
        let live = Vec::from_iter(live::looks_live(kind, &text[start..]).then(|| marker.clone()));
        Masked { text: [&text[..start], &marker].concat(), held_secret: true, live }
    }
}

fn is_named_after_prompt(event: &Frame<'_>) -> bool {
    let (Some(name), Some(input)) = (event.text("name"), event.get("input")) else { return false };
    let words = name.trim_end_matches('…');
    let quotes = |said: Cow<'_, str>| said == words || words.contains(' ') && said.contains(words);
    event.text("type").as_deref() == Some("run.started") && input.scalars().filter_map(Json::as_str).any(quotes)
}

/// Leaves out what was said to a model or by it. Tool calls, counts and times stay.
fn without_prompts(event: &Frame<'_>) -> Object {
    let kind = event.text("type").unwrap_or_default();
    let family = kind.split('.').next().unwrap_or_default();
    let is_conversation = matches!(family, "model" | "user" | "agent" | "run" | "node" | "span" | "edge" | "message");
    let mut rest = Object::default();
    for &(ref key, value) in &event.entries {
        match &**key {
            "reasoning" | "meta" => {}
            "input" | "state" | "messages" | "prompt" if is_conversation => {}
            // An output that was there must not look like an empty one.
            "output" if is_conversation && value.scalars().any(|part| part.is_string() && part.raw() != "\"\"") => {
                rest.set(key, LEFT_OUT);
            }
            _ => rest.set(key, value),
        }
    }
    rest
}
