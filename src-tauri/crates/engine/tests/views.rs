//! What the window is given to draw.

use std::sync::Arc;

use proptest::prelude::*;
use rastro_engine::views::*;
use rastro_engine::{Engine, ErrorCode, Job, ReadOptions};
use serde_json::{Value, json};
use tempfile::TempDir;

const ALL: Page = Page { start: 0, count: 400 };

struct Library {
    views: Views,
    folder: TempDir,
}

impl Library {
    fn of(events: impl IntoIterator<Item = Value>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let views = Views::new(Arc::new(Engine::open(&folder.path().join("library")).unwrap()));
        let library = Self { views, folder };
        library.add("r.jsonl", &events.into_iter().map(|event| format!("{event}\n")).collect::<String>());
        library
    }

    fn add(&self, name: &str, log: &str) {
        let path = self.folder.path().join(name);
        std::fs::write(&path, log).unwrap();
        self.views.engine().add(&[path], &ReadOptions::default(), &Job::default()).unwrap();
    }

    /// Each row as its name, indented by its depth.
    fn tree(&self, scope: &TimelineScope) -> Vec<String> {
        let rows = self.views.timeline(scope, ALL, None).unwrap().rows;
        rows.iter().skip(1).map(|row| format!("{}{}", " ".repeat(row.depth as usize - 1), row.name)).collect()
    }

    fn payload(&self, field: &str) -> Value {
        let payloads = self.views.call_detail("r", 0, 2).unwrap().payloads;
        json!(payloads.iter().find(|payload| payload.field == field).unwrap())
    }

    fn all_events(&self, scope: &EventScope) -> Value {
        let mut pages = std::iter::repeat_with(|| self.views.events(scope, ALL).unwrap());
        json!(pages.find(|page| !page.is_counting).unwrap())
    }
}

fn event(event_type: &str, second: u64, mut fields: Value) -> Value {
    fields["type"] = event_type.into();
    fields["at"] = (1_772_445_600 + second).into();
    fields
}

/// A call whose id is its name.
fn call(kind: &str, name: &str, parent: Option<&str>, from: u64, to: u64) -> [Value; 2] {
    let (start, end) = match kind {
        "agent" | "span" => ("started", "succeeded"),
        "approval" => ("requested", "decided"),
        _ => ("requested", "succeeded"),
    };
    [
        event(&format!("{kind}.{start}"), from, json!({"call_id": name, kind: name, "parent_id": parent})),
        event(&format!("{kind}.{end}"), to, json!({"call_id": name, "decision": "approved"})),
    ]
}

fn scope() -> TimelineScope {
    TimelineScope { run_id: "r".into(), ..TimelineScope::default() }
}

fn family() -> Library {
    let calls = [
        call("agent", "lead", None, 0, 9),
        call("agent", "helper", Some("lead"), 1, 5),
        call("tool", "search", Some("helper"), 2, 3),
        call("model", "writer", Some("lead"), 6, 8),
        call("tool", "send", None, 10, 11),
    ];
    Library::of(calls.concat())
}

#[test]
fn a_filter_keeps_the_ancestors_of_its_matches() {
    let (library, narrowed) = (family(), TimelineScope { filter: "tool:search".into(), ..scope() });
    assert_eq!(library.tree(&narrowed), ["lead", " helper", "  search"]);
    let page = library.views.timeline(&narrowed, ALL, None).unwrap();
    assert_eq!(page.rows.iter().map(|row| row.is_context).collect::<Vec<_>>(), [false, true, true, false]);
    assert_eq!(library.views.row_of_call(&narrowed, 3).unwrap(), RowPlace::FilteredOut);
    assert_eq!(library.tree(&TimelineScope { category: Some(Category::Model), ..scope() }), ["lead", " writer"]);
}

#[test]
fn a_filter_that_matches_no_call_leaves_the_timeline_whole() {
    let page = family().views.timeline(&TimelineScope { filter: "absent".into(), ..scope() }, ALL, None).unwrap();
    assert_eq!((page.matches, page.total), (Some(0), 6));
}

#[test]
fn plain_spans_can_be_hidden_but_not_those_that_hold_work_or_match() {
    let calls = [
        call("span", "queue", None, 0, 3),
        call("span", "poll", Some("queue"), 1, 2),
        call("span", "request", None, 4, 7),
        call("tool", "search", Some("request"), 5, 6),
    ];
    let (library, hiding) = (Library::of(calls.concat()), TimelineScope { hides_plain_spans: true, ..scope() });
    assert_eq!(library.tree(&hiding), ["request", " search"]);
    assert_eq!(library.views.row_of_call(&hiding, 0).unwrap(), RowPlace::FilteredOut);
    assert_eq!(library.tree(&TimelineScope { filter: "name:poll".into(), ..hiding }), ["queue", " poll"]);
}

#[test]
fn attempts_stand_under_one_another() {
    let mut events = vec![
        event("tool.requested", 0, json!({"call_id": "a", "tool": "fetch"})),
        event("tool.failed", 1, json!({"call_id": "a"})),
        event("tool.requested", 4, json!({"call_id": "a", "attempt": 2})),
        event("tool.succeeded", 5, json!({"call_id": "a", "attempt": 2})),
    ];
    events.extend(call("model", "think", None, 2, 3));
    let library = Library::of(events);
    assert_eq!(library.tree(&scope()), ["fetch", "fetch", "think"]);
    let detail = library.views.call_detail("r", 0, 1).unwrap();
    assert_eq!((detail.attempts, detail.next_attempt.map(|next| next.call)), (2, Some(2)));
}

#[test]
fn waits_fold_and_slow_work_does_not() {
    let calls = [
        call("model", "slow", None, 0, 100),
        call("tool", "publish", None, 100, 730),
        call("approval", "ask", Some("publish"), 101, 700),
        call("tool", "next-day", None, 90_000, 90_001),
    ];
    let gaps = Library::of(calls.concat()).views.minimap("r").unwrap().gaps;
    let seconds: Vec<_> = gaps.iter().map(|gap| (gap.from_ms / 1e3, gap.to_ms / 1e3)).collect();
    assert_eq!(seconds, [(101.0, 700.0), (730.0, 90_000.0)]);
}

#[test]
fn crowded_marks_are_bucketed_and_none_is_lost() {
    let library = Library::of((0..1000).map(|second| event("cache.miss", second, json!({}))));
    let marks = |during| library.views.timeline(&scope(), ALL, during).unwrap().rows.remove(0).marks;
    assert!(library.views.minimap("r").unwrap().is_crowded && marks(None).len() <= 90);
    assert_eq!(marks(None).iter().map(|mark| mark.count).sum::<usize>(), 1000);
    assert_eq!(marks(Some((500e3, 509e3))).iter().map(|mark| mark.count).collect::<Vec<_>>(), [1; 10]);
}

#[test]
fn a_large_value_comes_whole_in_pieces_and_numbers_keep_their_digits() {
    let (library, text) = (family(), "é🙂x".repeat(40_000));
    library.add(
        "big.jsonl",
        &format!(r#"{{"type":"x","at":1772445600,"id":123456789012345678901234567890,"text":"{text}"}}"#),
    );
    let members = library.views.event_detail("big", 0).unwrap().value.children;
    let step = |key| members.iter().position(|member| member.key.as_deref() == Some(key)).unwrap();
    assert_eq!(members[step("id")].text, "123456789012345678901234567890");
    let place = ValuePlace { run_id: "big".into(), event: 0, path: vec![step("text")] };
    let more = |piece: &Excerpt| Some(library.views.more_of(&place, piece.next?).unwrap());
    let pieces: Vec<_> =
        std::iter::successors(Some(members[step("text")].clone()), more).map(|piece| piece.text).collect();
    assert!(pieces[0].len() <= 4000 && pieces.concat() == text);
    assert!(library.views.whole_value(&place).unwrap() == text);
}

#[test]
fn conversations_are_read_in_their_common_shapes() {
    let input = json!({"messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Weather?"}]},
        {"role": "assistant", "tool_calls": [{"function": {"name": "forecast", "arguments": "{}"}}]},
    ]});
    let library = Library::of([
        event("model.requested", 0, json!({"call_id": "m", "input": input})),
        event("model.succeeded", 1, json!({"call_id": "m", "output": [{"score": 1}]})),
    ]);
    let read = &library.payload("input")["conversation"];
    assert_eq!(read["earlier"], 1);
    assert_eq!(read["messages"][0]["blocks"][0]["value"]["text"], "Weather?");
    assert_eq!(read["messages"][1]["blocks"][0]["name"], "forecast");
    assert_eq!(library.payload("output")["conversation"], Value::Null);
}

#[test]
fn replacements_and_patches_read_as_diffs() {
    let lines = |args| {
        let library = Library::of([event("tool.requested", 0, json!({"call_id": "e", "args": args}))]);
        library.payload("args")["edits"]["lines"].take()
    };
    let changed = json!([["same", "a"], ["removed", "b"], ["added", "c"]]);
    assert_eq!(lines(json!({"edits": [{"old_string": "a\nb", "new_string": "a\nc"}]})), changed);
    assert_eq!(lines(json!({"input": "*** Begin Patch\n a\n-b\n+c\n*** End Patch"})), changed);
    assert_eq!(lines(json!({"text": "--- not a patch"})), Value::Null);
}

#[test]
fn events_are_narrowed_marked_and_follow_the_library() {
    let library = family();
    let scope = EventScope { run_id: None, filter: "SEAR OR writer".into(), category: Some(Category::Tool) };
    let page = library.all_events(&scope);
    assert_eq!((&page["total"], &page["rows"][0]["name"]), (&json!(2), &json!(["", "sear", "ch"])));
    library.add("later.jsonl", &call("tool", "research", None, 50, 51)[0].to_string());
    assert_eq!(library.all_events(&scope)["rows"][2]["run_id"], "later");
    assert_eq!(library.views.export_events(&scope, &library.folder.path().join("slice")).unwrap(), 3);
}

#[test]
fn a_selection_is_found_again_after_earlier_events_arrive() {
    let library = Library::of(call("tool", "late", None, 10, 11));
    let [place, _] = library.views.places_of("r", Some(0), None).unwrap();
    library.add("early.jsonl", &event("tool.requested", 0, json!({"run_id": "r", "call_id": "x"})).to_string());
    assert_eq!(library.views.find_event("r", place.unwrap()).unwrap(), FoundEvent { event: 1, call: Some(1) });
    assert_eq!(library.views.event_detail("r", 99).unwrap_err().code, ErrorCode::NotFound);
}

#[test]
fn the_list_of_runs_falls_back_on_calls() {
    let library = family();
    library.add("other.jsonl", &event("run.started", 90_000, json!({"name": "other"})).to_string());
    let listed = |filter: &str, order| {
        let page = library.views.run_list(&RunListScope { filter: filter.into(), order }, ALL).unwrap();
        (page.rows.into_iter().map(|row| row.run_id).collect::<Vec<_>>().join(" "), page.days.len(), page.holds_matches)
    };
    assert_eq!(listed("", RunOrder::Newest), ("other r".into(), 2, false));
    assert_eq!(listed("", RunOrder::Duration), ("r other".into(), 0, false));
    assert_eq!(listed("name:other", RunOrder::Newest), ("other".into(), 1, false));
    assert_eq!(listed("kind:tool name:send", RunOrder::Newest), ("r".into(), 1, true));
}

#[test]
fn fields_and_values_are_completed_and_faults_are_placed() {
    let library = family();
    let terms = |field, typed| {
        library.views.complete(Some("r"), field, typed).unwrap().into_iter().map(|found| found.term).collect::<Vec<_>>()
    };
    assert_eq!(terms(None, "too")[0], "tool:");
    assert_eq!(terms(Some("tool"), "se"), ["tool:search", "tool:send"]);
    assert_eq!(terms(Some("type"), "model.s"), ["type:model.succeeded"]);
    assert_eq!(filter_term("args.path", "my *"), r#"args.path:"my \*""#);
    assert_eq!(filter_term("args.two words", "x"), "x");
    assert_eq!(check_filter("🙂 )").map(|problem| problem.at), Some(3));
}

#[test]
fn typing_cancels_the_query_before() {
    let views = family().views;
    let first = views.job("lane", "a");
    assert!(!views.job("lane", "a").is_cancelled() && !first.is_cancelled());
    assert!(!views.job("lane", "ab").is_cancelled() && first.is_cancelled());
}

#[test]
fn the_examples_answer_every_saved_question() {
    use Question::*;
    let views = Views::new(Arc::new(Engine::demo().unwrap()));
    for question in [PendingApprovals, Failures, ArtifactsBeforeTimeout, LongestWaits, MostExpensive] {
        assert!(!views.answer(question).unwrap().rows.is_empty(), "{question:?}");
    }
    for healthy in ["triage-4471", "fix-rounding"] {
        assert_eq!(views.engine().run(healthy).unwrap().row.findings, []);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_call_is_on_its_row_or_under_its_outermost_folded_ancestor(
        calls in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>()), 1..40),
        folded: bool,
    ) {
        let parents: Vec<_> = calls.iter().enumerate().map(|(at, (parent, _))| parent.index(at + 1).checked_sub(1)).collect();
        let library = Library::of(parents.iter().zip(0..).flat_map(|(parent, at)| {
            call("agent", &format!("c{at}"), parent.map(|parent| format!("c{parent}")).as_deref(), at, 100)
        }));
        let toggled = (0..).zip(&calls).filter(|(_, (_, toggled))| *toggled).map(|(call, _)| call).collect();
        let scope = TimelineScope { folded, toggled, ..scope() };
        let rows = library.views.timeline(&scope, ALL, None).unwrap().rows;
        for call in 0..calls.len() {
            let ancestors = std::iter::successors(parents[call], |&call| parents[call]);
            let expected = match ancestors.filter(|&call| calls[call].1 != folded).last() {
                Some(under) => RowPlace::Folded { under: under as u32 },
                None => RowPlace::Shown { row: rows.iter().position(|row| row.call == Some(call as u32)).unwrap() },
            };
            prop_assert_eq!(library.views.row_of_call(&scope, call as u32).unwrap(), expected);
        }
    }
}
