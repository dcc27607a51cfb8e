//! Inspect's `.eval`: a zip with a header, and a file for each sample.

use std::io::Read;

use rastro_formats::{ReadError, Sink};
use rastro_model::Json;
use rastro_model::object::Object;
use rastro_store::SourceId;

use crate::add::batch::Batch;
use crate::add::import::{Archive, entry, small_entry};
use crate::add::session::Session;

/// An evaluation that is still running, or was killed, has only the second.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

/// What the header says of the evaluation, if the archive is Inspect's.
pub fn evaluation(archive: &mut Archive<'_>) -> Result<Option<Object>, ReadError> {
    let Some(name) = HEADERS.into_iter().find(|name| archive.index_for_name(name).is_some()) else { return Ok(None) };
    let header = small_entry(archive, name)?.unwrap_or_default();
    let eval =
        Json::parse(header.trim()).ok().and_then(|header| header.get("eval")).filter(|eval| eval.get("task").is_some());
    // The list of all samples would be read again with each of them.
    Ok(eval.map(|eval| Object::rest(eval, &["dataset"])))
}

impl Session {
    pub(in crate::add) fn read_samples(
        &mut self,
        batch: &mut Batch<'_>,
        source: SourceId,
        archive: &mut Archive<'_>,
        evaluation: &Object,
    ) -> Result<(), ReadError> {
        let is_sample = |name: &&str| name.starts_with("samples/") && name.ends_with(".json");
        let names: Vec<String> = archive.file_names().filter(is_sample).map(str::to_owned).collect();
        if names.is_empty() {
            return Err(ReadError::NotALog("has no samples (Inspect)".into()));
        }
        let opening = format!(r#"{{"eval":{},"samples":["#, evaluation.json().raw());
        for (number, name) in (1..).zip(names) {
            if batch.should_stop() {
                break;
            }
            let mut document = opening.as_bytes().chain(entry(archive, &name)?).chain(&b"]}"[..]);
            self.read_member(batch, source, &format!("sample {number}"), &mut document);
        }
        Ok(())
    }
}
