//! Random sequences of what users and their agents do, against a plain model of what the library should then hold.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rastro_engine::{Engine, Job, Listing, Query};

use super::*;

/// The events of `plain.log` name no run, and have no ids.
const LOGS: [&str; 2] = ["logs/plain.log", "logs/named.jsonl"];

#[derive(Clone, Debug, Default, PartialEq)]
struct Run {
    /// The numbers of its events. A trace has none.
    events: Vec<u64>,
    notes: BTreeSet<String>,
    reviewed: bool,
}

/// What a command does to the model.
type Effect = Box<dyn FnOnce(&mut Model)>;

#[derive(Default)]
struct Model {
    runs: BTreeMap<String, Run>,
    forgotten: BTreeSet<String>,
    /// Written to a log, and not yet added.
    written: Vec<(String, u64)>,
}

impl Model {
    fn add(&mut self) {
        for (run_id, number) in self.written.drain(..).filter(|(run_id, _)| !self.forgotten.contains(run_id)) {
            self.runs.entry(run_id).or_default().events.push(number);
        }
    }
}

struct World {
    place: Place,
    model: Model,
    rng: Rng,
    /// Naming a log brings back its forgotten runs, so these worlds forget only traces.
    adds_by_name: bool,
    numbers: u64,
    /// How many parts each log has been rotated into, and whether the latest is still open to its writer.
    parts: [(u32, bool); 2],
    /// The threads whose resume has been added, and not yet their interrupt.
    resumed: Vec<u64>,
}

fn trace_id(thread: u64, part: u8) -> String {
    format!("{thread:028x}abc{part}")
}

impl World {
    fn number(&mut self) -> u64 {
        self.numbers += 1;
        self.numbers
    }

    fn append(&mut self, log: usize) {
        let is_late = self.parts[log].1 && self.rng.bool();
        self.parts[log].1 = is_late;
        let file = format!("{}{}", LOGS[log], if is_late { ".1" } else { "" });
        for _ in 0..self.rng.usize(1..40) {
            let number = self.number();
            let mut event = json!({"type": "tick", "n": number, "at": 1_772_445_600 + number, "pad": "x".repeat(self.rng.usize(..200))});
            let run_id =
                if log == 0 { "plain".to_owned() } else { format!("r{}", self.numbers / 150 + self.rng.u64(..3)) };
            if log == 1 {
                event["run_id"] = json!(run_id);
                event["event_id"] = json!(self.rng.bool().then_some(number.to_string()));
            }
            self.place.append(&file, &format!("{event}\n"));
            self.model.written.push((run_id, number));
        }
    }

    /// As logrotate does, by renaming or by copying, and compressing the older parts.
    fn rotate(&mut self, log: usize) {
        let part = |number: u32, end: &str| self.place.path(&format!("{}.{number}{end}", LOGS[log]));
        for number in (1..=self.parts[log].0).rev() {
            if part(number, ".zst").exists() {
                std::fs::rename(part(number, ".zst"), part(number + 1, ".zst")).unwrap();
            } else if self.rng.bool() {
                std::fs::rename(part(number, ""), part(number + 1, "")).unwrap();
            } else {
                let (plain, packed) = (
                    std::fs::File::open(part(number, "")).unwrap(),
                    std::fs::File::create(part(number + 1, ".zst")).unwrap(),
                );
                zstd::stream::copy_encode(&plain, &packed, 1).unwrap();
                packed.set_modified(plain.metadata().unwrap().modified().unwrap()).unwrap();
                std::fs::remove_file(part(number, "")).unwrap();
            }
        }
        let is_renamed = self.rng.bool();
        if is_renamed {
            std::fs::rename(self.place.path(LOGS[log]), part(1, "")).unwrap();
        } else {
            std::fs::copy(self.place.path(LOGS[log]), part(1, "")).unwrap();
        }
        self.place.write(LOGS[log], "");
        self.parts[log] = (self.parts[log].0 + 1, is_renamed);
    }

    /// A command and its effect. `busy` is the run of a command beside it, with which it must not race.
    fn command(&mut self, busy: &mut Option<String>) -> (Vec<String>, Effect) {
        let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let free = self.model.runs.keys().filter(|run_id| Some(*run_id) != busy.as_ref());
        let run_id = self.rng.choice(free.cloned().collect::<Vec<_>>());
        let number = self.number();
        match (self.rng.u8(..12), run_id) {
            (0 | 1, Some(run_id)) => {
                *busy = Some(run_id.clone());
                let text = format!("note {number}");
                (
                    words(&["note", &run_id, &text]),
                    Box::new(move |model| _ = model.runs.get_mut(&run_id).unwrap().notes.insert(text)),
                )
            }
            (2, Some(run_id)) => {
                *busy = Some(run_id.clone());
                (
                    words(&["reviewed", &run_id]),
                    Box::new(move |model| model.runs.get_mut(&run_id).unwrap().reviewed = true),
                )
            }
            (3, Some(run_id)) if !self.adds_by_name || run_id.len() == 32 => {
                *busy = Some(run_id.clone());
                self.resumed.retain(|&thread| trace_id(thread, 2) != run_id);
                let forget = words(&["forget", "--yes", "--where", &format!("run_id:{run_id}")]);
                (forget, Box::new(move |model| _ = (model.runs.remove(&run_id), model.forgotten.insert(run_id))))
            }
            (4, Some(run_id)) => {
                let zip = format!("{number}.zip");
                self.place.ok(&["export", &run_id, "--to", &zip]);
                *busy = Some(run_id);
                (words(&["add", &zip]), Box::new(|_| ()))
            }
            (5, _) => (words(&["doctor"]), Box::new(|_| ())),
            (6 | 7, _) if busy.is_none() => {
                let (thread, joins) = self.resumed.pop().map_or((number, false), |thread| (thread, true));
                let text = std::fs::read_to_string(fixture("formats/langgraph.jsonl")).unwrap();
                let lines = text.split_inclusive('\n').filter(|line| joins || line.contains(&trace_id(0, 2)));
                let text = lines.collect::<String>().replace("ticket-7", &format!("ticket-{thread}"));
                let file = format!("traces/{number}.jsonl");
                self.place.write(&file, text.replace(&trace_id(0, 1)[..31], &trace_id(thread, 1)[..31]));
                self.resumed.extend((!joins).then_some(thread));
                *busy = Some(trace_id(thread, 2));
                let effect = move |model: &mut Model| {
                    let resume = model.runs.remove(&trace_id(thread, 2)).unwrap_or_default();
                    model.runs.insert(trace_id(thread, if joins { 1 } else { 2 }), resume);
                };
                (words(&["add", &file]), Box::new(effect))
            }
            _ => (
                words(if self.adds_by_name { &["add", LOGS[0], LOGS[1]] } else { &["add", "logs"] }),
                Box::new(Model::add),
            ),
        }
    }

    fn library(&self) -> BTreeMap<String, Run> {
        let engine = Engine::open(&self.place.path("library")).unwrap();
        let mut runs = BTreeMap::<String, Run>::new();
        for row in engine.list(Listing::Events, &Query::default(), &Job::default()).unwrap() {
            let event: Value = serde_json::from_str(&row).unwrap();
            runs.entry(event["run_id"].as_str().unwrap().into()).or_default().events.extend(event["n"].as_u64());
        }
        for note in engine.notes(None).unwrap() {
            assert!(runs.entry(note.run_id).or_default().notes.insert(note.text));
        }
        engine.reviewed_runs().unwrap().into_iter().for_each(|run_id| runs.entry(run_id).or_default().reviewed = true);
        runs
    }
}

/// `RASTRO_SEQUENCES=200` for a thorough run.
#[test]
fn the_library_equals_its_model_after_every_step() {
    for seed in 0..std::env::var("RASTRO_SEQUENCES").map_or(4, |count| count.parse().unwrap()) {
        let (model, parts, resumed) = Default::default();
        let mut world = World {
            place: Place::new(),
            model,
            rng: Rng::with_seed(seed),
            adds_by_name: seed % 2 == 1,
            numbers: 0,
            parts,
            resumed,
        };
        for (log, name) in LOGS.into_iter().enumerate() {
            world.place.write(name, "");
            world.append(log);
        }
        world.place.ok(&["add", "logs"]);
        world.model.add();
        let mut history = Vec::new();
        for _ in 0..30 {
            for _ in 0..world.rng.u8(..4) {
                let (log, rotates) = (world.rng.usize(..2), world.rng.u8(..3) == 0);
                if rotates {
                    world.rotate(log)
                } else {
                    world.append(log)
                }
                history.push(format!("{} {}", if rotates { "rotate" } else { "append to" }, LOGS[log]));
            }
            let mut busy = None;
            let commands: Vec<_> = (0..world.rng.u8(1..3)).map(|_| world.command(&mut busy)).collect();
            history.push(commands.iter().map(|(words, _)| words.join(" ")).collect::<Vec<_>>().join(" & "));
            let start = |words: &[String]| {
                world.place.rastro(&[]).args(words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
            };
            let children: Vec<_> = commands.iter().map(|(words, _)| start(words)).collect();
            for (child, (_, effect)) in children.into_iter().zip(commands) {
                let output = child.wait_with_output().unwrap();
                let said = String::from_utf8_lossy(&output.stderr);
                assert!(output.status.success(), "seed {seed}: {said} after {history:#?}");
                effect(&mut world.model);
            }
            let library = world.library();
            let run_ids = library.keys().chain(world.model.runs.keys());
            for run_id in run_ids {
                assert_eq!(
                    library.get(run_id),
                    world.model.runs.get(run_id),
                    "seed {seed}, run {run_id}, after {history:#?}"
                );
            }
        }
    }
}
