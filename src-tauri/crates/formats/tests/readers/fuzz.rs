//! Damages the fixtures at random. No reader may panic, give an event that is not valid, or let a secret through.
//! `RASTRO_FUZZ_SECONDS=300` runs it for that long.

use std::time::{Duration, Instant};

use fastrand::Rng;
use rastro_formats::{Links, Masker, Reader};
use rastro_model::settings::Masking;

use crate::library::{Library, fixtures};

const ROUNDS: u64 = 1500;

const NATIVE: &str = r#"[{"type":"Tool.Requested","call_id":1,"at":1772445600,"args":{"env":"TOKEN='a' password: b1c2d3 x@y.org"}},
{"run_id":"r","type":"run.finished","at":"2026-03-02T10:00:00.000Z","output":"{\"secret\":[\"é\",4111111111111111]}"}]"#;

const PIECES: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    ",",
    ":",
    "\n",
    "\r",
    "é",
    "\0",
    "\\ud83d",
    "'",
    "(",
    "=",
    "token=",
    "Bearer ",
    "://",
    "[masked:",
    "\u{feff}",
    "Error: ",
    "<command-name>",
];

const VALUES: &[&str] = &[
    "null",
    "true",
    "0",
    "-1",
    "NaN",
    "1e999",
    "18446744073709551615",
    "9223372036854775807",
    "\"\"",
    "\"é\"",
    "[]",
    "{}",
    "[[]]",
    "[null,{}]",
    "\"{'a': (1,)}\"",
    "\"[{\"",
    "\"2261-12-31T23:59:59Z\"",
    "\"00000000000000a1\"",
    "\"user\"",
];

fn mutate(bytes: &mut Vec<u8>, others: &[Vec<u8>], random: &mut Rng) {
    let at = random.usize(..=bytes.len());
    let end = bytes.len().min(at + random.usize(..40));
    let pick = |list: &[&'static str], random: &mut Rng| list[random.usize(..list.len())].as_bytes().to_vec();
    let (range, new) = match random.u8(..10) {
        0 => (at..end, Vec::new()),
        1 => (at..end.min(at + 1), vec![random.u8(..)]),
        2 | 3 => (at..at, pick(PIECES, random)),
        4 => {
            let other = &others[random.usize(..others.len())];
            (at..at, other[random.usize(..other.len())..].iter().take(random.usize(..400)).copied().collect())
        }
        5 if random.u8(..4) == 0 => (at..bytes.len(), Vec::new()),
        // Another value in place of a string leaves the JSON valid, so that it reaches the translators.
        _ => {
            let opening = |pair: &[u8]| pair == b":\"" || pair == b" \"";
            let Some(start) = bytes[at..].windows(2).position(opening).map(|found| at + found + 1) else { return };
            let Some(len) = bytes[start..].windows(2).position(|pair| pair[0] != b'\\' && pair[1] == b'"') else {
                return;
            };
            (start..start + len + 2, pick(VALUES, random))
        }
    };
    bytes.splice(range, new);
}

#[test]
fn damaged_files_are_read_or_refused() {
    let seconds = std::env::var("RASTRO_FUZZ_SECONDS").ok().map(|text| text.parse().expect("a number of seconds"));
    let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let files: Vec<_> = fixtures().into_iter().map(|(_, bytes)| bytes).chain([NATIVE.into(), NATIVE.into()]).collect();
    let strict = Masking { personal: true, patterns: vec!["A-\\d".into()], drop_prompts: true };
    let maskers = [Masking::default(), strict].map(|settings| Masker::new([7; 32], &settings).unwrap());
    let secret = ["ghp", &"Zq9".repeat(12)].join("_");

    let mut with_events = 0;
    for seed in (0..).take_while(|&seed| deadline.map_or(seed < ROUNDS, |deadline| Instant::now() < deadline)) {
        let mut random = Rng::with_seed(seed);
        let mut bytes = files[random.usize(..files.len())].clone();
        (0..random.u8(1..8)).for_each(|_| mutate(&mut bytes, &files, &mut random));
        let strings: Vec<_> = memchr::memmem::find_iter(&bytes, b":\"").collect();
        if let Some(at) = random.choice(strings).filter(|_| random.bool()) {
            bytes.splice(at + 2..at + 2, format!(" {secret} ").into_bytes());
        }
        let mut reader = Reader::new(maskers[random.usize(..2)].clone(), Links::new());
        let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut library = Library::default();
            let refusal = library.add(&mut reader, 1, &bytes).err();
            let all = format!("{:?} {:?} {refusal:?} {:?}", library.lines(), library.warnings, reader.links());
            assert!(!all.contains(&secret), "{all}");
            !library.events.is_empty()
        }));
        with_events += u64::from(read.unwrap_or_else(|_| panic!("seed {seed}: {}", String::from_utf8_lossy(&bytes))));
    }
    assert!(with_events > 0);
}
