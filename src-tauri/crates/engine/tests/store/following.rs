use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::*;

fn append(path: &Path, text: &str) {
    OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// Follows a path while `steps` runs.
fn following(bench: &Bench, path: &Path, steps: impl FnOnce(&Receiver<AddReport>)) {
    struct Stop(Job);
    impl Drop for Stop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let (job, (send, reports)) = (Job::default(), channel());
    std::thread::scope(|threads| {
        let _stop = Stop(job.clone());
        let on_report = move |report| send.send(report).unwrap();
        threads.spawn(|| bench.engine.follow(&[path.to_owned()], &ReadOptions::default(), &job, on_report).unwrap());
        steps(&reports);
    });
}

/// Waits until so many events are new.
fn gains(reports: &Receiver<AddReport>, events: u64) {
    let mut gained = 0;
    while gained < events {
        let report = reports.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(report.warnings, []);
        gained += report.events;
    }
    assert_eq!(gained, events);
}

#[test]
fn appended_lines_appear_and_a_half_written_one_waits() {
    let bench = Bench::new();
    let (path, third) = (bench.write("live.jsonl", point("r", 1)), point("r", 3));
    following(&bench, &path, |reports| {
        gains(reports, 1);
        append(&path, &(point("r", 2) + &third[..20]));
        gains(reports, 1);
        append(&path, &third[20..]);
        gains(reports, 1);
    });
    assert_eq!(bench.engine.run("r").unwrap().origin(2).unwrap().line, 3);
}

#[test]
fn what_was_read_is_not_read_again() {
    let bench = Bench::new();
    let mut lines: Vec<String> = (0..1000).map(|second| point("r", second)).collect();
    bench.add("live.jsonl", lines.concat());
    lines[500] = point("x", 500);
    lines.push(point("r", 1000));
    assert_eq!(bench.add("live.jsonl", lines.concat()).events, 1);
    assert_eq!(bench.column(Listing::Runs, "", "run_id"), json!(["r"]));
}

#[test]
fn rotation_loses_and_doubles_nothing() {
    let by_renaming: fn(&Path, &Path) = |from, to| fs::rename(from, to).unwrap();
    let by_copying: fn(&Path, &Path) = |from, to| fs::copy(from, to).and_then(|_| fs::write(from, "")).unwrap();
    for (rotate, added) in
        [(by_renaming, "logs/live.log"), (by_renaming, "logs"), (by_copying, "logs/live.log"), (by_copying, "logs")]
    {
        let bench = Bench::new();
        let path = bench.write("logs/live.log", point("", 0));
        let add = || {
            bench
                .engine
                .add(&[bench.folder.path().join(added)], &ReadOptions::default(), &Job::default())
                .unwrap()
                .events
        };
        assert_eq!(add(), 1);
        for round in 1..4 {
            append(&path, &point("", 2 * round - 1));
            for older in (1..round).rev() {
                fs::rename(
                    path.with_added_extension(older.to_string()),
                    path.with_added_extension((older + 1).to_string()),
                )
                .unwrap();
            }
            rotate(&path, &path.with_added_extension("1"));
            append(&path, &point("", 2 * round));
            assert_eq!(add(), 2, "{added}, round {round}");
        }
        assert_eq!(bench.column(Listing::Runs, "", "events"), json!([7]), "{added}");
    }
}

#[test]
fn a_truncated_file_and_a_new_one_are_followed() {
    let bench = Bench::new();
    let path = bench.write("logs/live.jsonl", point("r", 1) + &point("r", 2));
    following(&bench, path.parent().unwrap(), |reports| {
        gains(reports, 2);
        fs::write(&path, point("r", 3)).unwrap();
        gains(reports, 1);
        bench.write("logs/later/new.jsonl", point("s", 4));
        gains(reports, 1);
    });
    assert_eq!(bench.column(Listing::Runs, "", "events"), json!([3, 1]));
}

#[test]
fn a_forgotten_run_comes_back_only_when_its_file_is_added_by_name() {
    for (forgotten, run_id) in [("gone", "gone"), ("", "live")] {
        let bench = Bench::new();
        let path = bench.write("logs/live.jsonl", point(forgotten, 1) + &point("kept", 2));
        following(&bench, &path, |reports| {
            gains(reports, 2);
            bench.engine.forget(&[run_id]).unwrap();
            append(&path, &(point(forgotten, 3) + &point("kept", 4)));
            gains(reports, 1);
        });
        assert_eq!(bench.column(Listing::Runs, "", "run_id"), json!(["kept"]));
        let report = bench.engine.add(&[path], &ReadOptions::default(), &Job::default()).unwrap();
        assert_eq!((report.events, report.warnings.len()), (2, 1));
        assert_eq!(bench.column(Listing::Runs, "", "run_id"), json!([run_id, "kept"]));
    }
}

#[test]
fn lines_written_to_a_renamed_log_are_followed() {
    let bench = Bench::new();
    let (path, renamed) = (bench.write("live.log", point("", 1)), bench.folder.path().join("live-2026-03-02.log"));
    following(&bench, &path, |reports| {
        gains(reports, 1);
        fs::rename(&path, &renamed).unwrap();
        for (second, file) in (2..).zip([&renamed, &path, &renamed, &path]) {
            append(file, &point("", second));
            gains(reports, 1);
        }
    });
    assert_eq!(bench.column(Listing::Runs, "", "events"), json!([5]));
}

#[test]
fn parts_that_were_rotated_and_gzipped_between_two_adds_are_read_once() {
    for (added, names) in [
        ("logs/live.log", ["live.log.2.gz", "live.log.1"]),
        ("logs", ["live.log.2.gz", "live.log.1"]),
        ("logs/live.log", ["live-1.log.gz", "live-2.log"]),
    ] {
        let bench = Bench::new();
        let path = bench.write("logs/live.log", point("", 1));
        let add = || {
            bench
                .engine
                .add(&[bench.folder.path().join(added)], &ReadOptions::default(), &Job::default())
                .unwrap()
                .events
        };
        assert_eq!(add(), 1);
        let mut packer =
            flate2::write::GzEncoder::new(fs::File::create(path.with_file_name(names[0])).unwrap(), Default::default());
        packer.write_all((point("", 1) + &point("", 2)).as_bytes()).and_then(|()| packer.try_finish()).unwrap();
        fs::write(path.with_file_name(names[1]), point("", 3)).unwrap();
        fs::write(&path, point("", 4) + &point("", 5)).unwrap();
        assert_eq!((add(), add()), (4, 0), "{added} {names:?}");
        assert_eq!(bench.column(Listing::Runs, "", "events"), json!([5]));
    }
}

#[test]
fn a_follow_takes_up_changed_settings_and_outlasts_a_slip_in_them() {
    let bench = Bench::new();
    let path = bench.write("live.jsonl", point("ana@example.com", 1));
    following(&bench, &path, |reports| {
        gains(reports, 1);
        bench.write("library/settings.toml", "[masking]\npersonal = true\n");
        append(&path, &point("rui@example.com", 2));
        gains(reports, 1);
        bench.write("library/settings.toml", "[masking]\npersonnal = true\n");
        assert!(reports.iter().flat_map(|report| report.notices).next().unwrap().contains("personnal"));
        append(&path, &point("eva@example.com", 3));
        gains(reports, 1);
    });
    assert_eq!(bench.column(Listing::Runs, "run_id~example.com", "run_id"), json!(["ana@example.com"]));
}
