use rastro_model::{ArtifactState, CallStatus, FoundBytes, Validation, Verdict};
use serde_json::{Value, json};

use crate::trace::{Trace, trace};

fn asked(trace: Trace, call_id: &str, artifact_ref: &str, decision: &str) -> Trace {
    let scope = json!({"action": "publish", "destination": "feed", "artifact_ref": artifact_ref});
    trace.and(json!([
        {"type": "validation.finished", "artifact_ref": artifact_ref, "status": "succeeded"},
        {"type": "approval.requested", "call_id": call_id, "scope": scope},
        {"type": "approval.decided", "call_id": call_id, "decision": decision},
    ]))
}

fn verdicts(trace: &Trace) -> Vec<Verdict> {
    trace.run().approvals.iter().map(|approval| approval.row.verdict).collect()
}

#[test]
fn a_call_uses_the_latest_approval_that_it_fits() {
    let two = asked(asked(trace(), "a1", "sha256:aa", "denied"), "a2", "sha256:bb", "approved");
    let publish = |args: Value| verdicts(&two.clone().ok("publish", args));
    assert_eq!(publish(json!({"artifact_ref": "sha256:BB"})), [Verdict::Denied, Verdict::Matched]);
    assert_eq!(publish(json!({"artifact_ref": "sha256:b..."})), [Verdict::Denied, Verdict::Matched]);
    assert_eq!(publish(json!({})), [Verdict::Denied, Verdict::Matched]);
    assert_eq!(publish(json!({"artifact_ref": "sha256:aa"})), [Verdict::Bypassed, Verdict::Unused]);
    assert_eq!(publish(json!({"destination": "all"})), [Verdict::Denied, Verdict::Mismatch]);
    assert_eq!(publish(json!({"approval_id": "a1"})), [Verdict::Bypassed, Verdict::Unused]);
}

#[test]
fn only_a_call_that_took_effect_bypasses() {
    let denied = || asked(trace(), "a", "sha256:aa", "denied");
    let ending = |ending| verdicts(&denied().tool("publish", json!({}), ending));
    assert_eq!(ending(json!({"error_class": "forbidden"})), [Verdict::Denied]);
    assert_eq!(ending(json!({"output": {"isError": true}})), [Verdict::Denied]);
    assert_eq!(ending(json!({"error_class": "lost", "effect": "applied"})), [Verdict::Bypassed]);
    assert_eq!(denied().ok("publish", json!({})).findings(), ["approval-bypassed error a"]);
    assert_eq!(verdicts(&asked(trace().ok("publish", json!({})), "a", "sha256:aa", "denied")), [Verdict::Denied]);
}

#[test]
fn a_denial_inside_a_call_cancels_it_and_no_other() {
    let gated = trace().and(json!([{"type": "tool.requested", "call_id": "c1", "tool": "publish"}]));
    for ending in [json!([]), json!([{"type": "tool.failed", "call_id": "c1"}])] {
        let trace = asked(gated.clone(), "c1", "sha256:aa", "denied")
            .and(ending)
            .ok("publish", json!({}))
            .finished("succeeded");
        assert_eq!((trace.run().call(0).status, verdicts(&trace)), (CallStatus::Cancelled, vec![Verdict::Denied]));
        assert_eq!(trace.findings(), [""; 0]);
    }
}

#[test]
fn open_waits_and_vague_approvals_are_noticed() {
    let bare = trace().and(json!([{"type": "approval.requested", "call_id": "a"}]));
    assert_eq!(bare.findings(), ["approval-pending warning a", "approval-unscoped info a"]);
    let interrupt = trace().and(json!([{"type": "approval.requested", "call_id": "a", "interrupt": true}]));
    assert_eq!(interrupt.findings(), ["approval-pending warning a"]);
    let expired =
        trace().and(json!([{"type": "auth.requested", "call_id": "u"}, {"type": "auth.expired", "call_id": "u"}]));
    assert_eq!(expired.findings(), ["auth-interrupted warning u"]);
    assert_eq!(expired.and(json!([{"type": "auth.completed", "call_id": "v"}])).findings(), [""; 0]);
}

#[test]
fn the_latest_result_of_each_rule_decides() {
    let result = |rule, status| json!({"type": "validation.finished", "artifact_ref": "sha256:aa", "rule": rule, "status": status});
    let failed = asked(
        trace().and(json!([result("size", "failed"), result("text", "succeeded")])),
        "a",
        "sha256:aa",
        "approved",
    );
    assert_eq!(failed.findings(), ["artifact-invalid error -"]);
    assert_eq!(failed.and(json!([result("size", "succeeded")])).run().artifacts[0].row.validation, Validation::Passed);
}

#[test]
fn what_was_found_is_held_against_what_was_logged() {
    let created = trace().and(json!([{"type": "artifact.created", "artifact_ref": "sha256:aa", "width": 10}]));
    let found = |state, dimensions| {
        Trace { found: Some(FoundBytes { state, dimensions, ..FoundBytes::MISSING }), ..created.clone() }
            .findings()
            .concat()
    };
    assert_eq!(found(ArtifactState::Verified, Some((10, 20))), "");
    assert_eq!(found(ArtifactState::Verified, Some((12, 20))), "artifact-invalid error -");
    assert_eq!(found(ArtifactState::Corrupt, None), "artifact-invalid error -");
    assert_eq!(found(ArtifactState::Changed, None), "artifact-changed error -");
    let approved =
        json!([{"type": "approval.decided", "decision": "approved", "action": "post", "artifact_ref": "sha256:aa"}]);
    assert_eq!(created.and(approved).findings(), ["artifact-unvalidated warning -"]);
}
