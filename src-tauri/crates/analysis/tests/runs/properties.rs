//! What holds for any log, however senseless.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rastro_analysis::{call_row, explain};
use serde_json::{Value, json};

use crate::trace::Trace;

const TYPES: &str = "tool.requested tool.requested tool.succeeded tool.failed model.requested model.succeeded node.started \
    node.succeeded approval.requested approval.decided auth.requested auth.cancelled user.requested user.replied \
    artifact.created validation.finished run.finished run.resumed";

fn event() -> impl Strategy<Value = Value> {
    let id = || prop::option::weighted(0.8, select(vec!["a", "b", "c"]));
    let extra = select(vec![
        json!({}),
        json!({"attempt": 2, "decision": "approved", "action": "publish"}),
        json!({"duration_ms": 2500, "error_class": "timeout", "cost_usd": 0.25}),
        json!({"artifact_ref": "sha256:aa", "action": "publish", "args": {"path": "a"}}),
    ]);
    let fields =
        (select(TYPES.split(' ').collect::<Vec<_>>()), id(), id(), select(vec!["publish", "run_tests", "get"]));
    (fields, extra, 0..20).prop_map(|((kind, call_id, parent_id, tool), mut event, second)| {
        (event["type"], event["call_id"], event["parent_id"]) = (json!(kind), json!(call_id), json!(parent_id));
        (event["tool"], event["t"]) = (json!(tool), json!(second));
        event
    })
}

fn log() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec(event(), 1..40)
}

fn log_in_two_orders() -> impl Strategy<Value = (Vec<Value>, Vec<Value>)> {
    log().prop_flat_map(|mut events| {
        (0..).zip(&mut events).for_each(|(second, event)| event["t"] = json!(second));
        (Just(events.clone()), Just(events).prop_shuffle())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_of_lines_gives_the_same_run((sorted, shuffled) in log_in_two_orders()) {
        let (a, b) = (Trace::of(sorted.into()).run(), Trace::of(shuffled.into()).run());
        prop_assert_eq!(explain(&a), explain(&b));
        prop_assert_eq!((a.row, a.calls, a.approvals, a.findings), (b.row, b.calls, b.approvals, b.findings));
    }

    #[test]
    fn time_and_cost_add_up_and_no_call_is_lost(events in log()) {
        let run = Trace::of(events.into()).run();
        let time = run.row.time_ms.unwrap();
        let parts = [time.model, time.tool, time.approval, time.auth, time.user, time.other];
        prop_assert!(parts.iter().all(|&part| part >= 0) && run.calls.iter().all(|call| call.duration_ms() >= 0));
        prop_assert_eq!(Some(parts.iter().sum()), run.row.duration_ms);

        let own_costs = run.tree.iter().filter_map(|&call| call_row(&run, call).cost_usd).reduce(|a, b| a + b);
        prop_assert!(own_costs.is_none() || own_costs == run.row.cost_usd);

        let mut listed = run.tree.clone();
        listed.sort_unstable();
        prop_assert!(listed.into_iter().eq(0..run.calls.len() as u32));
        prop_assert!(explain(&run).story.ends_with('.'));
    }
}
