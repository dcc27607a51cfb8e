use std::{fs::File, io, io::Write, sync::LazyLock, time::UNIX_EPOCH};

use regex::Regex;
use serde_json::{Value, json};

const KEYS: &str = r"(?i)(password|senha|secret|token|authorization|cookie|(api|private).?key)$";
const TEXTS: &str = r"\bBearer\s+\S{8,}|\b(sk-|gh[pos]_|xox[bp]-|AKIA|eyJ)[\w.-]{16,}";
const MARKER: &str = "[masked:source:0000]";
static SECRETS: LazyLock<[Regex; 2]> = LazyLock::new(|| [KEYS, TEXTS].map(|source| Regex::new(source).unwrap()));

fn mask(key: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, inner)| mask(key, inner)),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(key, item)),
        Value::String(text) if SECRETS[0].is_match(key) => *text = MARKER.into(),
        Value::String(text) => *text = SECRETS[1].replace_all(text, MARKER).into(),
        _ => {}
    }
}

pub fn log(path: &std::path::Path, run_id: &str, kind: &str, mut event: Value) -> io::Result<()> {
    let nanos = UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_nanos() as u64;
    (event["run_id"], event["type"], event["at"]) = (json!(run_id), json!(kind), json!(nanos));
    mask("", &mut event);
    File::options().create(true).append(true).open(path)?.write_all(format!("{event}\n").as_bytes())
}
