//! The pictures of a report's approvals, held in the page itself.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use minijinja::Value;
use rastro_engine::Result;
use rastro_engine::artifacts::{ApprovalCard, ArtifactDifference};
use serde::Serialize;

use crate::Api;

const LONGEST_SIDE: u32 = 900;
const MOST_BYTES: usize = 12 << 20;

#[derive(Default, Serialize)]
pub(super) struct Pictures {
    /// `data:` addresses, by hash.
    pub sources: BTreeMap<String, Value>,
    /// For each approval, how what was used differs from what was approved.
    differences: Vec<Option<ArtifactDifference>>,
    left_out: usize,
}

pub(super) fn embed(api: &Api, approvals: &[ApprovalCard]) -> Result<Pictures> {
    let engine = api.engine()?;
    let (vault, mut pictures, mut bytes) = (engine.vault(), Pictures::default(), 0);
    for card in approvals {
        api.job.check()?;
        let sides = [card.asked.as_ref(), card.used.as_ref().and_then(|used| used.artifact.as_ref())];
        let found = sides.map(|side| side.map(|artifact| &artifact.found).filter(|found| found.dimensions.is_some()));
        let hashes = found.map(|found| found?.hash.as_ref());
        for hash in hashes.into_iter().flatten() {
            // Encoding it anew also drops what a camera or an editor noted in the file.
            // The page says of a picture which does not decode that it is not shown.
            let Ok(png) = vault.thumbnail(hash, LONGEST_SIDE) else { continue };
            bytes += png.len();
            if bytes > MOST_BYTES {
                pictures.left_out += 1;
                continue;
            }
            let source = Value::from_safe_string(format!("data:image/png;base64,{}", STANDARD.encode(png)));
            pictures.sources.insert(hash.clone(), source);
        }
        pictures.differences.push(match hashes {
            [Some(approved), Some(used)] if approved != used && bytes <= MOST_BYTES => {
                vault.difference(approved, used).ok()
            }
            _ => None,
        });
    }
    Ok(pictures)
}
