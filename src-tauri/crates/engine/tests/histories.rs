//! Seeded histories of approvals and their uses, held against the rules written out plainly.

use std::collections::BTreeSet;

use fastrand::Rng;
use rastro_engine::artifacts::Standing;
use rastro_engine::{Engine, Job, ReadOptions};
use serde_json::{Value, json};

const RUNS: u64 = 300;
const FILES: u64 = 3;
const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Scope {
    file: Option<u64>,
    destination: Option<&'static str>,
}

#[derive(Debug)]
struct Request {
    id: u8,
    scope: Scope,
    asked_at: u32,
    decided_at: u32,
    decision: &'static str,
}

#[derive(Debug)]
struct Publish {
    names: Option<u8>,
    scope: Scope,
    ended_at: u32,
    went_out: bool,
}

#[derive(Debug, Default)]
struct History {
    run: u64,
    requests: Vec<Request>,
    publishes: Vec<Publish>,
    lines: Vec<String>,
}

impl History {
    fn hash(&self, file: u64) -> String {
        format!("sha256:{:032x}{:032x}", 0xabc000 + self.run, 0xdef000 + file)
    }

    /// Writes an event one second after the last, and gives its second.
    fn log(&mut self, mut event: Value) -> u32 {
        let second = self.lines.len() as u32;
        (event["run_id"], event["at"]) = (json!(self.run), json!(1_772_445_600 + second));
        self.lines.push(format!("{event}\n"));
        second
    }

    fn scope(&self, rng: &mut Rng) -> (Scope, Value) {
        let file = (rng.u8(..6) > 0).then(|| rng.u64(..FILES));
        let destination = rng.choice([Some("feed"), Some("feed"), Some("feed"), Some("mail"), None]).unwrap();
        let spelled = file.map(|file| self.hash(file)).map(|hash| match rng.u8(..4) {
            0 => json!(hash[7..].to_uppercase()),
            1 => json!([hash]),
            _ => json!(hash),
        });
        (Scope { file, destination }, json!({"artifact_ref": spelled, "destination": destination}))
    }

    fn ask(&mut self, rng: &mut Rng) {
        let id = rng.u8(..3);
        if self.requests.iter().all(|earlier| earlier.id != id || earlier.decided_at != NEVER) {
            let (scope, mut stated) = self.scope(rng);
            stated["action"] = json!("publish");
            let asked_at =
                self.log(json!({"type": "approval.requested", "call_id": format!("a{id}"), "scope": stated}));
            self.requests.push(Request { id, scope, asked_at, decided_at: NEVER, decision: "pending" });
        }
    }

    fn decide(&mut self, rng: &mut Rng) {
        let open: Vec<_> = (0..self.requests.len()).filter(|&at| self.requests[at].decided_at == NEVER).collect();
        let Some(at) = rng.choice(open) else { return };
        let decision = rng.choice(["approved", "approved", "approved", "denied", "expired"]).unwrap();
        let call_id = format!("a{}", self.requests[at].id);
        let decided_at = self.log(json!({"type": "approval.decided", "call_id": call_id, "decision": decision}));
        (self.requests[at].decided_at, self.requests[at].decision) = (decided_at, decision);
    }

    /// One call and its retries, any of which may carry another file.
    fn publish(&mut self, rng: &mut Rng) {
        let call_id = format!("p{}", self.lines.len());
        for attempt in 1..=rng.u8(1..=3) {
            let (scope, args) = self.scope(rng);
            let names = rng.choice(&self.requests).filter(|_| rng.u8(..4) == 0).map(|request| request.id);
            self.log(json!({"type": "tool.requested", "tool": "publish", "call_id": call_id, "attempt": attempt,
                            "args": args, "approval_id": names.map(|id| format!("a{id}"))}));
            if rng.u8(..5) == 0 {
                self.decide(rng);
            }
            let endings = [
                (json!({"type": "tool.succeeded"}), true),
                (json!({"type": "tool.succeeded", "output": {"isError": true}}), false),
                (json!({"type": "tool.failed", "effect": "none"}), false),
                (json!({"type": "tool.failed", "effect": "partial"}), true),
            ];
            let (mut ending, went_out) = rng.choice(endings).unwrap();
            (ending["call_id"], ending["attempt"]) = (json!(call_id), json!(attempt));
            let ended_at = self.log(ending);
            self.publishes.push(Publish { names, scope, ended_at, went_out });
        }
    }

    fn random(run: u64) -> Self {
        let (rng, mut history) = (&mut Rng::with_seed(run), Self { run, ..Self::default() });
        history.log(json!({"type": "run.started"}));
        for _ in 0..rng.usize(2..14) {
            rng.choice([Self::ask, Self::ask, Self::decide, Self::decide, Self::publish]).unwrap()(&mut history, rng);
        }
        history
    }

    /// The calls that use a request: it is the one they name, else the latest that they fit, else the latest.
    fn uses_of(&self, request: &Request) -> Vec<&Publish> {
        let is_use = |publish: &&Publish| {
            let earlier = || self.requests.iter().rev().filter(|it| it.asked_at < publish.ended_at);
            let used = match publish.names {
                Some(id) => earlier().find(|it| it.id == id),
                None => earlier().find(|it| fits(it, publish)).or(earlier().next()),
            };
            used.is_some_and(|used| used.asked_at == request.asked_at)
        };
        self.publishes.iter().filter(is_use).collect()
    }

    fn verdict(&self, request: &Request) -> &'static str {
        let uses = self.uses_of(request);
        let was_granted = |publish: &Publish| request.decision == "approved" && request.decided_at < publish.ended_at;
        match request.decision {
            _ if uses.iter().any(|publish| publish.went_out && !was_granted(publish)) => "bypassed",
            "approved" if uses.is_empty() => "unused",
            "approved" if uses.iter().all(|publish| fits(request, publish)) => "matched",
            "approved" => "mismatch",
            decision => decision,
        }
    }
}

fn fits(request: &Request, publish: &Publish) -> bool {
    let (asked, used) = (request.scope, publish.scope);
    asked.file.zip(used.file).is_none_or(|(a, b)| a == b)
        && asked.destination.zip(used.destination).is_none_or(|(a, b)| a == b)
}

#[test]
fn what_went_out_and_whether_it_was_approved_follow_the_rules_in_any_order_of_lines() {
    let histories: Vec<_> = (0..RUNS).map(History::random).collect();
    let mut lines: Vec<_> = histories.iter().flat_map(|history| &history.lines).map(String::as_str).collect();
    Rng::with_seed(1).shuffle(&mut lines);
    let (folder, job) = (tempfile::tempdir().unwrap(), Job::default());
    let (log, engine) = (folder.path().join("log.jsonl"), Engine::open(&folder.path().join("library")).unwrap());
    std::fs::write(&log, lines.concat()).unwrap();
    engine.add(&[log], &ReadOptions::default(), &job).unwrap();

    let (mut verdicts, mut standings) = (BTreeSet::new(), BTreeSet::new());
    for history in &histories {
        let (run, context) = (engine.run(&history.run.to_string()).unwrap(), history.lines.concat());
        assert_eq!(run.approvals.len(), history.requests.len(), "{context}");
        for (request, approval) in history.requests.iter().zip(&run.approvals) {
            let (row, uses) = (&approval.row, history.uses_of(request));
            let out = uses.iter().filter(|publish| publish.went_out).filter_map(|publish| publish.scope.file);
            let out = Vec::from_iter(out.map(|file| history.hash(file)).collect::<BTreeSet<_>>());
            let expected = (history.verdict(request), uses.len(), &out);
            assert_eq!((row.verdict.as_str(), approval.uses.len(), &row.released_artifact_refs), expected, "{context}");
            // A stray use is shown before one that fits, and then one that took effect before one that failed.
            let shown = uses.iter().map(|publish| (!fits(request, publish), publish.went_out)).max();
            assert_eq!(approval.shown_use().map(|used| (!used.fits, used.took_effect)), shown, "{context}");
            verdicts.insert(expected.0);
        }
        // Looking a file up reads the whole library, so only some are.
        for file in (0..FILES).filter(|_| history.run % 3 == 0) {
            let about = history.requests.iter().filter(|request| request.scope.file == Some(file));
            let answers = about.filter(|request| matches!(request.decision, "approved" | "denied"));
            let answer = answers.clone().max_by_key(|request| request.decided_at).map(|request| request.decision);
            let was_approved = answers.clone().any(|request| request.decision == "approved");
            let mut uses = history.requests.iter().flat_map(|request| history.uses_of(request));
            let went_out = uses.any(|publish| publish.went_out && publish.scope.file == Some(file));
            let standing = engine.look_up_approval(&history.hash(file), &job).unwrap().standing;
            assert_eq!(standing == Some(Standing::Approved), answer == Some("approved"), "{file} of {context}");
            if !was_approved {
                assert_eq!(standing == Some(Standing::Unapproved), went_out, "{file} of {context}");
            }
            standings.extend(standing);
        }
    }
    assert_eq!((verdicts.len(), standings.len()), (7, 8), "{verdicts:?} {standings:?}");
}
