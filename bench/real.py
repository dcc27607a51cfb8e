"""The rows for logs of real shapes, and for keeping up with a live run."""

import http.client
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import shapes
from machine import HERE, Command, Machine, Timing
from rows import NEEDLE, against, agree, alone, in_window, race_in_window, within

# Transcripts that other projects have published. They are not part of this one.
SESSIONS = HERE.parent.parent / "shared/logs/public/sessions"


def made(machine: Machine, shape: str, *flags: str | Path) -> Path:
    path = machine.folder / f"{shape}-{machine.megabytes}{'' if shape == 'sessions' else '.jsonl'}"
    if not path.exists():
        part = path.with_suffix(".part")
        subprocess.run([sys.executable, HERE / "make-shapes", shape, str(machine.megabytes), part, *flags], check=True)
        part.rename(path)
    return path


def load(machine: Machine, shape: str, path: Path, target: float, size_target: float) -> Iterator[str]:
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    table = machine.folder / "lines.duckdb"
    pattern = path / "**/*.jsonl" if path.is_dir() else path
    sql = f"CREATE TABLE lines AS FROM read_ndjson_objects('{pattern}', maximum_object_size=67108864)"
    ours: Command = [machine.rastro, "add", path]
    theirs: Command = [machine.duckdb, table, "-c", sql]
    added, loaded = machine.race(ours, theirs, before=lambda it: machine.empty_library() if it is ours else table.unlink(missing_ok=True))
    agree(f"the runs of {shape} that say the needle", machine.run([machine.rastro, "runs", "--where", NEEDLE, "--count"]).output, "1")
    yield against(f"`add`, {shape}", added.seconds, "DuckDB", loaded.seconds, target)
    yield within("its peak memory", added.peak_mb, 400, "MB")
    logs_mb = sum(file.stat().st_size for file in files) / 1e6
    yield against("its library", machine.library_bytes() / 1e6, "the logs", logs_mb, size_target, "MB")


def largest_in_window(machine: Machine, folder: Path) -> Iterator[str]:
    log = machine.folder / "largest-session.jsonl"
    shutil.copy(max((folder / "claude").rglob("*.jsonl"), key=lambda file: file.stat().st_size), log)
    machine.add(log, repeats=1)
    # The window starts on this run, so the session is opened with nothing in memory.
    empty = {"run_id": "empty", "type": "run.finished", "status": "failed", "at": 2 * shapes.START_MS}
    machine.run([machine.rastro, "add", shapes.lines(machine, "empty-run.jsonl", iter([empty]))])
    [conversation], [timeline] = (race_in_window(machine, view, machine.library) for view in ["conversation", "timeline"])
    measure = f"window: the Conversation of the largest session ({log.stat().st_size / 1e6:.1f} MB)"
    yield against(measure, conversation["seconds"], "its timeline", timeline["seconds"], 1.5)
    yield within("window: a new line of it, until it is on screen", in_window(machine, "new-line", machine.library, log)["seconds"], 0.5)


def real_shapes(machine: Machine) -> Iterator[str]:
    if SESSIONS.is_dir():
        folder = made(machine, "sessions", "--from", SESSIONS)
        yield from load(machine, "sessions", folder, 1.5, 0.25)
        totals: Command = ["env", f"CLAUDE_CONFIG_DIR={folder / 'claude'}", machine.ccusage, "session", "--offline", "--json"]
        yield alone("beside it, ccusage's totals of the Claude Code sessions alone", machine.race(totals)[0].seconds)
        if machine.has_window:
            yield from largest_in_window(machine, folder)
    else:
        print(f"The sessions are left out: {SESSIONS} is not there.", file=sys.stderr)
    yield from load(machine, "history", made(machine, "history"), 0.75, 0.06)
    yield from load(machine, "screenshots", made(machine, "screenshots"), 0.75, 0.2)


def one_more_line(machine: Machine) -> Iterator[str]:
    megabytes = max(1, machine.megabytes // 8)
    growing, lines = machine.folder / "growing-transcript.jsonl", shapes.long_transcript()
    with growing.open("w") as file:
        while file.tell() < megabytes * 10**6:
            file.write(next(lines))
    first = machine.add(growing)
    before, later = machine.library_bytes(), list[Timing]()
    for line in itertools.islice(lines, machine.repeats):
        with growing.open("a") as file:
            file.write(line)
        later.append(machine.run([machine.rastro, "add", growing]))
    seconds = statistics.median(it.seconds for it in later)
    yield against(f"one more line in a transcript of {megabytes} MB", seconds, "the first add", first.seconds, 0.05)
    yield against(f"its library after {len(later)} such adds", machine.library_bytes() / 1e6, "before", before / 1e6, 1.05, "MB")
    waits = []
    with running(machine, "add", growing, "--follow", greets=False) as (child, _):
        assert child.stdout
        for line in itertools.islice(lines, 2 + 2 * machine.repeats):
            time.sleep(0.3)
            start = time.perf_counter()
            with growing.open("a") as file:
                file.write(line)
            agree("a followed line is reported", bool(child.stdout.readline()), True)
            waits.append(time.perf_counter() - start)
    # The first line has the reader catch up with the file.
    yield within("one more line while it is followed, until it is in the library", statistics.median(waits[2:]), 0.25)


@contextmanager
def running(machine: Machine, *arguments: str | Path, greets: bool = True) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """A command that goes on, once it has printed its first line if it greets."""
    with subprocess.Popen([machine.rastro, *arguments], stdout=subprocess.PIPE, text=True, env=machine.env) as child:
        try:
            assert child.stdout
            yield child, child.stdout.readline() if greets else ""
        finally:
            child.kill()


def one_span(machine: Machine, stored: int) -> float:
    machine.empty_library()
    with running(machine, "listen", "--port", "0") as (child, greeting):
        connection = http.client.HTTPConnection(greeting.split("//")[1].split("/")[0])

        def send(traces: range) -> float:
            times = {"startTimeUnixNano": str(shapes.START_MS * 10**6), "endTimeUnixNano": str((shapes.START_MS + 5) * 10**6)}
            spans = [{"traceId": f"{trace + 1:032x}", "spanId": f"{1:016x}", "name": "step", **times} for trace in traces]
            body, start = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}), time.perf_counter()
            connection.request("POST", "/v1/traces", body, {"Content-Type": "application/json"})
            agree("the answer to a span", connection.getresponse().read(), b"{}")
            return time.perf_counter() - start

        for first in range(0, stored, 1000):
            send(range(first, min(first + 1000, stored)))
        return statistics.median(send(range(trace, trace + 1)) for trace in range(stored, stored + 50))


def idle_share(machine: Machine, files: int, seconds: int = 60) -> float:
    """The percentage of a core that following takes while nothing happens."""
    folder = machine.folder / "idle"
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(files):
        (folder / str(number // 200)).mkdir(parents=True, exist_ok=True)
        (folder / str(number // 200) / f"{number}.txt").write_text("no log\n")
    (folder / "log.jsonl").write_text(json.dumps({"type": "tick", "at": shapes.START_MS}) + "\n")
    machine.empty_library()
    with running(machine, "add", folder, "--follow") as (child, _):

        def used() -> float:
            fields = Path(f"/proc/{child.pid}/stat").read_text().rsplit(")", 1)[1].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds * 100


def audit(machine: Machine, outcomes: int) -> float:
    cases = [f"case_{number}" for number in range(outcomes)]
    edges = [{"from": "decide", "to": "done", "when": f"verdict == '{case}'"} for case in cases]
    graph = {"nodes": [{"id": "decide", "outcomes": cases}, {"id": "done"}], "edges": edges}
    return machine.race([machine.rastro, "audit", machine.made(f"decision-{outcomes}.json", lambda file: json.dump(graph, file))])[0].seconds


def keeping_up(machine: Machine) -> Iterator[str]:
    yield from one_more_line(machine)
    traces = machine.events // 20
    yield against(f"one span to `listen`, with {traces:,} traces stored", one_span(machine, traces), "with none", one_span(machine, 0), 1.5)
    share = idle_share(machine, 20_000)
    yield f"| following an idle folder with 20,000 other files | {share:.1f}% of a core | | | ≤ 1% | {'met' if share <= 1 else 'missed'} |"
    yield against("`audit` of a decision with 10,000 outcomes", audit(machine, 10_000), "a tenth", audit(machine, 1_000), 12)


GROUPS = {"real": real_shapes, "live": keeping_up}
