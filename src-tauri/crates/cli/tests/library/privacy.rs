use super::*;

const EVERY_BLOB: &str = "SELECT body FROM blocks UNION ALL SELECT stamps FROM blocks
    UNION ALL SELECT bits FROM grams UNION ALL SELECT body FROM shelves";

/// Every name and file in the library's folder, and every compressed value of its database, unpacked.
fn everything(place: &Place) -> Vec<u8> {
    let mut all = Vec::new();
    for entry in walkdir::WalkDir::new(place.path("library")).into_iter().map(Result::unwrap) {
        all.extend(entry.file_name().as_encoded_bytes());
        all.extend(std::fs::read(entry.path()).unwrap_or_default());
    }
    for body in blobs(place, "SELECT body FROM blocks UNION ALL SELECT body FROM shelves") {
        let (block, _checksum) = body.split_last_chunk::<8>().unwrap();
        all.extend(
            zstd::decode_all(block).unwrap_or_else(|_| lz4_flex::block::decompress_size_prepended(block).unwrap()),
        );
    }
    all
}

fn blobs(place: &Place, select: &str) -> Vec<Vec<u8>> {
    place.database().prepare(select).unwrap().query_map((), |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn holds(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    bytes.windows(part.as_ref().len()).any(|window| window == part.as_ref())
}

#[test]
fn no_planted_secret_reaches_the_library() {
    // Each has PLANTED in its secret part, and is built from pieces so that no scanner takes it for real.
    let tail = "PLANTED0aB3dE5fG7hJ9kL1mN2pQ4rS6tU8v";
    let secrets = [
        json!({"password": tail, "nested": [{"X-Api-Key": tail, "senha": tail, "clientSecret": tail, "Cookie": tail}]}),
        json!(json!({"outer": json!({"access_token": tail}).to_string()}).to_string()),
        json!(format!("DB_PASSWORD={tail} ./serve")),
        json!(format!("curl -H 'Authorization: Bearer {tail}'")),
        json!(format!("postgres://app:{tail}@db.example.com/shop")),
        json!(format!("-----BEGIN {0} KEY-----\n{tail}\n-----END {0} KEY-----", "PRIVATE")),
        json!(["eyJ", "hbGciOiJIUzI1NiJ9.", "eyJ", "zdWIiOiIxIn0.", tail].concat()),
        json!(["sk", "-proj-", tail].concat()),
        json!(["sk", "-ant-api03-", tail].concat()),
        json!(["gh", "p_", tail].concat()),
        json!(["AK", "IA", &tail[..16].to_uppercase()].concat()),
        json!(["xo", "xb-", "1234567890-", tail].concat()),
        json!("write to PLANTED@example.com about ticket ACME-PLANTED-77"),
    ];
    let place = Place::new();
    place.write("library/settings.toml", "[masking]\npersonal = true\npatterns = ['ACME-\\w+-\\d+']\n");
    let events = secrets
        .iter()
        .map(|secret| json!({"type": "tool.failed", "tool": "canary_tool", "args": secret, "error": secret}));
    place.write("logs/native.jsonl", log("r1", events) + &format!("{{\"password\":\"{tail}\""));
    let attribute = |key: &str, text: String| json!({"key": key, "value": {"stringValue": text}});
    let attributes = [
        attribute("input.value", json!(secrets).to_string()),
        attribute("http.request.header.authorization", tail.into()),
    ];
    let span = json!({"traceId": "ab".repeat(16), "spanId": "cd".repeat(8), "name": "canary_span", "attributes": attributes,
        "startTimeUnixNano": "1772445600000000000", "endTimeUnixNano": "1772445601000000000"});
    place.write("logs/otlp.json", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string());
    place.write("flow.json", json!({"nodes": [{"id": "canary_node", "api_key": tail}], "edges": []}).to_string());

    let added = place.rastro(&["add", "logs", "--graph", "flow.json"]).output().unwrap();
    place.ok(&["note", "r1", &format!("canary_note: API_TOKEN={tail}")]);
    assert!(holds(&added.stderr, "native.jsonl:14:") && !holds(&added.stderr, "PLANTED"));
    let all = everything(&place);
    assert!(["canary_tool", "canary_span", "canary_node", "canary_note"].iter().all(|canary| holds(&all, canary)));
    assert!(!holds(&all, "PLANTED"));
}

#[test]
fn a_forgotten_run_leaves_nothing_on_disk() {
    let place = Place::new();
    place.write("logs/out/caption.txt", "FORGETME caption");
    place.write("logs/out/shared.txt", "a caption that both runs made");
    let (own, shared) = (artifact(&place, "logs", "out/caption.txt"), artifact(&place, "logs", "out/shared.txt"));
    let mut rng = fastrand::Rng::with_seed(7);
    let mut steps = |word: &str| -> Vec<Value> {
        let mut noise = || (0..400).map(|_| rng.alphanumeric()).collect::<String>();
        (0..300).map(|_| json!({"type": "tool.failed", "tool": word, "error_class": word, "output": noise()})).collect()
    };
    let start = json!({"type": "run.started", "name": "FORGETME name", "graph": {"nodes": [{"id": "FORGETME node"}], "edges": []}});
    let doomed = log("FORGETME-run", [start, own.clone(), shared.clone()].into_iter().chain(steps("FORGETME")));
    let kept = log("kept", [shared].into_iter().chain(steps("survivor")));
    place.write(
        "logs/log.jsonl",
        doomed.lines().zip(kept.lines().cycle()).map(|(a, b)| format!("{a}\n{b}\n")).collect::<String>(),
    );
    place.ok(&["add", "logs"]);
    place.ok(&["note", "FORGETME-run", "FORGETME note"]);
    std::fs::copy(place.path("library/library.sqlite"), place.path("library/library.backup")).unwrap();
    let (before, kept_events) = (blobs(&place, EVERY_BLOB), place.ok(&["events", "--where", "run_id:kept", "--json"]));
    let hash = &own["artifact_ref"].as_str().unwrap()["sha256:".len()..];
    assert!(holds(&everything(&place), "FORGETME caption") && holds(&everything(&place), hash));

    // An open connection, as the window has, keeps the write-ahead log from being deleted.
    let window = place.database();
    window.query_row("SELECT count(*) FROM runs", (), |_| Ok(())).unwrap();
    place.ok(&["forget", "--where", "run_id:FORGETME-run", "--yes"]);
    let (all, after) = (everything(&place), blobs(&place, EVERY_BLOB));
    assert!(!holds(&all, "FORGETME") && !holds(&all, hash));
    let deleted: Vec<_> = before.iter().filter(|blob| blob.len() > 4000 && !after.contains(blob)).collect();
    assert!(deleted.len() >= 4 && deleted.iter().all(|blob| !holds(&all, &blob[1000..1064])));
    assert_eq!(place.ok(&["events", "--json"]), kept_events);
    assert!(holds(&all, "a caption that both runs made"));
}

#[test]
fn retention_forgets_the_old_and_then_the_oldest() {
    let place = Place::new();
    let mut rng = fastrand::Rng::with_seed(7);
    let now = jiff::Timestamp::now().as_second();
    let run = |(run_id, days): (&str, i64)| {
        let noise: String = (0..800_000).map(|_| rng.alphanumeric()).collect();
        format!("{}\n", json!({"run_id": run_id, "type": "tick", "at": now - days * 86_400, "noise": noise}))
    };
    place.write("log.jsonl", [("old", 40), ("a", 3), ("b", 2), ("c", 1)].map(run).concat());
    place.ok(&["add", "log.jsonl"]);
    assert_eq!(place.ok(&["runs", "--count"]), "4\n");
    place.write("library/settings.toml", "[retention]\nmax_age_days = 30\n");
    assert_eq!(place.column(&["runs"], "run_id"), json!(["a", "b", "c"]));
    place.write("library/settings.toml", "[retention]\nmax_size_mb = 2\n");
    assert_eq!(place.column(&["runs"], "run_id"), json!(["b", "c"]));
    assert!(place.path("library/library.sqlite").metadata().unwrap().len() <= 2_000_000);
}

#[test]
fn a_typo_in_the_settings_is_named() {
    let place = Place::new();
    place.write("library/settings.toml", "[masking]\npersonnal = true\n");
    let message = place.refusal(&["runs"]);
    assert!(
        message.contains("settings.toml") && message.contains("line 2") && message.contains("personnal"),
        "{message}"
    );
}
