//! Pipes, pagers and Ctrl-C.
#![cfg(unix)]

use std::io::Read;
use std::process::Child;

use super::*;

fn ticks(run_id: &str, count: usize) -> String {
    log(run_id, (0..count).map(|_| json!({"type": "tick"})))
}

fn adding(place: &Place) -> Child {
    place.rastro(&["add", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn send(child: &mut Child, bytes: impl AsRef<[u8]>) {
    child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
fn a_pipe_is_stored_as_it_arrives_and_leaves_the_library_to_others() {
    let place = Place::new();
    let mut child = adding(&place);
    send(&mut child, ticks("piped", 500));
    eventually(|| place.ok(&["events", "--count"]) == "500\n");
    place.write("log.jsonl", ticks("other", 2));
    place.ok(&["add", "log.jsonl"]);

    send(&mut child, ticks("last", 3));
    let _still_open = child.stdin.take();
    signal(&child, "INT");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(130), &b"Added 503 events to 2 runs.\n"[..]));
    assert_eq!(place.ok(&["events", "--count"]), "505\n");
}

#[test]
fn a_pipe_that_pauses_anywhere_gives_what_its_file_does() {
    let read = |name: &str| std::fs::read(fixture("formats").join(name)).unwrap();
    let banner = ["starting up\n{\"level\":\"info\"}\n".as_bytes(), ticks("r", 3).as_bytes()].concat();
    let packed = zstd::encode_all(ticks("r", 50).as_bytes(), 1).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for bytes in
        [read("claude-code.jsonl"), read("langgraph.jsonl"), read("atif.json"), read("genai.pb"), banner, packed]
    {
        let place = Place::new();
        place.write("stdin", &bytes);
        let mut child = adding(&place);
        for piece in bytes.chunks(bytes.len() / 4 + rng.usize(1..9)) {
            send(&mut child, piece);
            std::thread::sleep(Duration::from_millis(200));
        }
        assert!(child.wait().unwrap().success());
        for listing in ["runs", "calls"] {
            assert_eq!(place.ok(&[listing, "--json"]), place.ok(&[listing, "--json", "stdin"]));
        }
    }
}

#[test]
fn a_reader_in_a_pager_holds_up_nobody() {
    let place = Place::new();
    place.write("log.jsonl", ticks("long", 5000) + &ticks("gone", 1));
    place.ok(&["add", "log.jsonl"]);
    let mut pager = place.rastro(&["events", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    pager.stdout.as_mut().unwrap().read_exact(&mut [0; 10]).unwrap();
    let is_waiting = "SELECT value FROM meta WHERE key = 'scrubbing'";
    let is_waiting = || place.database().query_row(is_waiting, (), |row| row.get::<_, bool>(0)).unwrap();

    // Each of these once waited out the whole minute that SQLite is given.
    let started = Instant::now();
    assert!(place.remarks(&["forget", "--where", "run_id:gone", "--yes"]).contains("not yet be wiped"));
    place.ok(&["note", "long", "Meanwhile"]);
    assert_eq!(place.column(&["runs"], "run_id"), json!(["long"]));
    assert!(started.elapsed() < Duration::from_secs(55) && is_waiting());

    pager.wait_with_output().unwrap();
    place.ok(&["runs"]);
    assert!(!is_waiting());
}

#[test]
fn a_temporary_library_goes_with_ctrl_c_and_after_a_kill_with_the_next_command() {
    let place = Place::new();
    place.write("temp/rastro-of-the-user/file", "");
    place.write("log.jsonl", ticks("r", 1));
    let folders = || place.path("temp").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let libraries = || folders().filter(|folder| folder.join("library.sqlite").exists()).count();
    let rastro = |path: &str| {
        let mut command = place.rastro(&["runs", path]);
        command.env("TMPDIR", place.path("temp")).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
    };
    for (name, left) in [("INT", 0), ("KILL", 1)] {
        let mut child = rastro("-");
        let _still_open = child.stdin.take();
        eventually(|| libraries() == 1);
        assert!(rastro("log.jsonl").wait().unwrap().success() && libraries() == 1);
        signal(&child, name);
        child.wait().unwrap();
        assert_eq!(libraries(), left);
    }
    rastro("log.jsonl").wait().unwrap();
    assert_eq!(folders().collect::<Vec<_>>(), [place.path("temp/rastro-of-the-user")]);
}
