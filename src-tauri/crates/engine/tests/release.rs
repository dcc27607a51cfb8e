//! A program written against the first release. Never edit it to make it build: keep the old paths instead.

#![allow(deprecated)]

use std::sync::Arc;

use rastro_engine::artifacts::Places;
use rastro_engine::checks::{Noticed, Subject};
use rastro_engine::views::{EventScope, Page, RowPlace, RunListScope, RunOrder, TimelineScope, ValuePlace, Views};
use rastro_engine::{Engine, Job, Listing, Query, ReadOptions};
use rastro_model::filter::Filter;
use rastro_model::review::Note;
use rastro_model::{CallIx, EventIx};

const LOG: &str = r#"{"run_id":"r","type":"run.started","name":"post","at":"2026-03-02T10:00:00Z"}
{"run_id":"r","type":"tool.requested","call_id":"c","tool":"publish","args":{"to":"blog"},"at":"2026-03-02T10:00:01Z"}
{"run_id":"r","type":"tool.failed","call_id":"c","error_class":"timeout","effect":"partial","at":"2026-03-02T10:00:31Z"}
{"run_id":"r","type":"run.finished","status":"failed","at":"2026-03-02T10:00:32Z"}
"#;

#[test]
fn a_program_of_the_first_release_still_runs() -> rastro_engine::Result<()> {
    let (folder, job) = (tempfile::tempdir()?, Job::default());
    let log = folder.path().join("run.jsonl");
    std::fs::write(&log, LOG)?;
    let engine = Arc::new(Engine::open(&folder.path().join("library"))?);
    let options =
        ReadOptions { prices: None, graph: None, artifacts: Vec::new(), mask_personal: false, preview: false };
    assert_eq!(engine.add(&[log], &options, &job)?.run_ids, ["r"]);

    let Note { note_id, run_id, call_id, tag, text, noted_at: _ } =
        engine.add_note("r", Some("c"), Some("slow"), "Why?")?;
    assert_eq!((&*run_id, call_id.as_deref(), tag.as_deref(), &*text), ("r", Some("c"), Some("slow"), "Why?"));
    engine.delete_note(note_id)?;
    assert!(engine.notes(None)?.is_empty());

    let query = Query { filter: Filter::parse("status:failed")?, group_by: Vec::new(), sort: None, limit: Some(5) };
    assert!(engine.list(Listing::Calls, &query, &job)?[0].contains(r#""name":"publish""#));
    assert_eq!(engine.explain("r")?.failed_calls, ["c"]);
    let _: Option<Places> = None;

    let (views, page) = (Views::new(engine.clone()), Page { start: 0, count: 10 });
    let runs = views.run_list(&RunListScope { filter: String::new(), order: RunOrder::Newest }, page)?;
    assert_eq!(runs.rows[0].name, "post");
    let scope = TimelineScope {
        run_id: "r".to_owned(),
        filter: String::new(),
        category: None,
        folded: false,
        toggled: vec![0],
        hides_plain_spans: false,
    };
    let call: CallIx = views.timeline(&scope, page, None)?.rows[1].call.unwrap();
    assert_eq!((call, engine.run("r")?.call(call).label()), (views.find_call("r", "c", None)?, "publish"));
    assert_eq!(views.row_of_call(&scope, call)?, RowPlace::Shown { row: 1 });

    let detail = views.call_detail("r", call, 4)?;
    assert_eq!(serde_json::to_value(&detail).unwrap()["events"], serde_json::json!([1, 2]));
    let (event, path): (EventIx, _) = (detail.payloads[0].event, detail.payloads[0].path.clone());
    assert_eq!(views.whole_value(&ValuePlace { run_id: "r".to_owned(), event, path })?, r#"{"to":"blog"}"#);
    let [place, _] = views.places_of("r", Some(call), None)?;
    assert_eq!(views.find_event("r", place.unwrap())?.call, Some(call));
    let events = EventScope { run_id: None, filter: "type:tool.*".to_owned(), category: None };
    assert_eq!(views.export_events(&events, &folder.path().join("slice.jsonl"))?, 2);
    assert!(!views.story("r")?.is_empty());

    let noticed: Noticed = engine.noticed("r", None)?;
    let cards = noticed.cards(&Subject { finding: None, call: Some(call), event: None, artifact: None });
    assert_eq!(cards[0].name, Some("partial-effect"));
    Ok(())
}
