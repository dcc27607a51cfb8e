"""The rows of the benchmark's table."""

import collections
import itertools
import json
import re
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from machine import HERE, Command, Machine, Timing
from shapes import SHAPES, large_value

NEEDLE = "needle-7f3a9c"


def spell(amount: float, unit: str) -> str:
    if unit == "s":
        return f"{amount:.2f} s" if amount >= 1 else f"{amount * 1000:.0f} ms"
    return f"{amount:.0f} {unit}"


def against(measure: str, ours: float, peer: str, theirs: float, target: float, unit: str = "s") -> str:
    cells = [measure, spell(ours, unit), f"{peer}: {spell(theirs, unit)}", f"{ours / theirs:.3g}", f"≤ {target}"]
    return f"| {' | '.join(cells)} | {'met' if ours / theirs <= target else 'missed'} |"


def within(measure: str, ours: float, limit: float, unit: str = "s") -> str:
    return f"| {measure} | {spell(ours, unit)} | | | ≤ {spell(limit, unit)} | {'met' if ours <= limit else 'missed'} |"


def alone(measure: str, seconds: float) -> str:
    return f"| {measure} | {spell(seconds, 's')} | | | | |"


def agree(measure: str, ours: object, theirs: object) -> None:
    if ours != theirs or not ours:
        sys.exit(f"{measure}: Rastro answers {str(ours)[:300]}, and its peer {str(theirs)[:300]}")


def workloads(machine: Machine) -> Iterator[tuple[str, Path]]:
    yield "", machine.log(machine.events)
    yield ", one run", machine.log(machine.events, "--one-run")


def load(machine: Machine, log: Path) -> tuple[Timing, Timing]:
    """Races `add` against DuckDB's load, and leaves the library and the table."""
    table = machine.folder / "events.duckdb"
    ours: Command = [machine.rastro, "add", log]
    theirs: Command = [machine.duckdb, table, "-c", f"CREATE TABLE events AS FROM read_json('{log}', sample_size=-1)"]
    added, loaded = machine.race(ours, theirs, before=lambda it: machine.empty_library() if it is ours else table.unlink(missing_ok=True))
    count = machine.run([machine.rastro, "events", "--count"]).output
    agree("events", count, machine.run(on_table(machine, "SELECT count(*) FROM events")).output)
    return added, loaded


def on_table(machine: Machine, sql: str, form: str = "-csv") -> Command:
    return [machine.duckdb, "-readonly", form, "-noheader", machine.folder / "events.duckdb", "-c", sql]


def adding(machine: Machine) -> Iterator[str]:
    for shape, log in workloads(machine):
        ours, theirs = load(machine, log)
        yield against(f"`add`{shape}", ours.seconds, "DuckDB", theirs.seconds, 1.0 if shape else 0.5)
        yield within(f"its peak memory{shape}", ours.peak_mb, 400, "MB")
        yield against(f"the library's size{shape}", machine.library_bytes() / 1e6, "the log", log.stat().st_size / 1e6, 0.8, "MB")
        yield from searches(machine, shape, log)
        yield from totals(machine, shape)
        yield against(f"adding 1,000 lines{shape}", append(machine, log), "the first add", ours.seconds, 0.05 if shape else 0.02)


def searches(machine: Machine, shape: str, log: Path) -> Iterator[str]:
    def on_file(condition: str, columns: str) -> Command:
        sql = f"SELECT count(*) FROM read_json('{log}', format='newline_delimited', columns={{{columns}}}) WHERE {condition}"
        return [machine.duckdb, "-csv", "-noheader", "-c", sql]

    word = common_word(log)
    in_text = " OR ".join(f"contains({field}, '{word}')" for field in ["input", "output", "args.path", "args.query"])
    args = "args: 'STRUCT(path VARCHAR, query VARCHAR)'"
    failures = 'reduce (inputs | select(.type == "tool.failed" and .error_class == "not_found")) as $_ (0; . + 1)'
    for measure, query, peer, command, target in [
        ("a rare text", NEEDLE, "ripgrep", ["rg", "-c", NEEDLE, log], 1.0),
        ("two fields", "type:tool.failed error_class:not_found", "jq", ["jq", "-n", failures, log], 0.02),
        ("a common word", word, "DuckDB", on_file(in_text, f"input: 'VARCHAR', output: 'VARCHAR', {args}"), 1.0),
        ("`args.path:src/e*`", "args.path:src/e*", "DuckDB", on_file("args.path LIKE 'src/e%'", args), 1.0),
    ]:
        ours, theirs = machine.race([machine.rastro, "events", "--where", query, "--count"], command)
        agree(measure, ours.output, theirs.output)
        yield against(f"counting {measure}{shape}", ours.seconds, peer, theirs.seconds, target)


def common_word(log: Path) -> str:
    """The commonest word of the prose that is too long to turn up inside an id or a name."""
    with log.open() as file:
        texts = (str(json.loads(line).get("input", "")) for line in itertools.islice(file, 2000))
        return collections.Counter(re.findall(r"\b[a-z]{6,}\b", " ".join(texts))).most_common(1)[0][0]


def totals(machine: Machine, shape: str) -> Iterator[str]:
    grouped = ["calls", "--where", "kind:tool status:failed", "--group-by", "name,error_class", "--json"]
    sql = "SELECT tool, error_class, count(*) FROM events WHERE type = 'tool.failed' GROUP BY ALL"
    ours, theirs = machine.race([machine.rastro, *grouped], on_table(machine, sql))
    groups = [f"{row['name']},{row['error_class']},{row['count']}" for row in map(json.loads, ours.output.splitlines())]
    agree("failures", sorted(groups), sorted(theirs.output.splitlines()))
    yield against(f"failures by tool and class{shape}", ours.seconds, "DuckDB's table", theirs.seconds, 1.0)

    # Dollars per million tokens in and out, as the providers publish them.
    prices = "VALUES ('gpt-4o-mini', 0.15, 0.6), ('gpt-4o', 2.5, 10), ('claude-sonnet-4-5', 3, 15)"
    sql = f"""SELECT run_id, sum(usage.input_tokens * price_in + usage.output_tokens * price_out) / 1e6 AS cost
        FROM events JOIN ({prices}) prices(model, price_in, price_out) USING (model) GROUP BY ALL ORDER BY cost DESC LIMIT 20"""
    ours, theirs = machine.race([machine.rastro, "runs", "--sort", "-cost_usd", "--limit", "20", "--json"], on_table(machine, sql))
    dearest = [(row["run_id"], round(row["cost_usd"] * 1e8)) for row in map(json.loads, ours.output.splitlines())]
    agree("costs", dearest, [(run, round(float(cost) * 1e8)) for run, cost in (line.split(",") for line in theirs.output.splitlines())])
    yield against(f"the 20 dearest runs{shape}", ours.seconds, "DuckDB's table", theirs.seconds, 1.0)


def append(machine: Machine, log: Path) -> float:
    """Adds all but the last lines of the log, and times adding those, a thousand at a time."""
    growing, times = machine.folder / "growing.jsonl", []
    with log.open() as source, growing.open("w") as copy:
        machine.empty_library()
        for lines in [machine.events - 1000 * machine.repeats] + [1000] * machine.repeats:
            copy.writelines(itertools.islice(source, lines))
            copy.flush()
            times.append(machine.run([machine.rastro, "add", growing]).seconds)
    growing.unlink()
    agree("events after appending", machine.run([machine.rastro, "events", "--count"]).output, str(machine.events))
    return statistics.median(times[1:])


def tenfold(machine: Machine) -> Iterator[str]:
    once, ten = machine.add(machine.log(machine.events)), machine.add(machine.log(10 * machine.events), repeats=min(3, machine.repeats))
    agree("ten times the events", machine.run([machine.rastro, "events", "--count"]).output, str(10 * machine.events))
    yield against("`add`, ten times the events", ten.seconds, "once", once.seconds, 12)
    yield within("its peak memory", ten.peak_mb, 400, "MB")
    if not machine.has_window:
        return
    runs = int(machine.run([machine.rastro, "runs", "--count"]).output)
    [overview] = race_in_window(machine, "overview", machine.library)
    yield alone(f"window: the overview's charts of its {runs:,} runs", overview["seconds"])
    yield alone("and its lists of failures and patterns", overview["to_lists"])


def shapes(machine: Machine) -> Iterator[str]:
    for name, size, make, calls in SHAPES:
        tenth, whole = machine.add(make(machine, size // 10)), machine.add(make(machine, size))
        agree(name.format(size), machine.run([machine.rastro, "calls", "--count"]).output, str(calls(size)))
        yield against(f"`add`, {name.format(size)} (peak {whole.peak_mb:.0f} MB)", whole.seconds, "a tenth", tenth.seconds, 12)
        if make is large_value:
            yield within("its peak memory", whole.peak_mb, 200, "MB")
        if machine.has_window:
            yield alone("from the start of the window to its last row", in_window(machine, "last-row", machine.library)["seconds"])


def in_window(machine: Machine, scene: str, *arguments: Path) -> dict[str, float]:
    return json.loads(machine.run([shutil.which("node") or "node", HERE / "window.mjs", machine.desktop, scene, *arguments]).output)


def race_in_window(machine: Machine, scene: str, *paths: Path) -> list[dict[str, float]]:
    """Plays a scene on each path in turn, after one round that warms the cache. Gives the medians of its figures."""
    rounds = [[in_window(machine, scene, path) for path in paths] for _ in range(1 + machine.repeats)]
    return [{key: statistics.median(it[key] for it in plays) for key in plays[0]} for plays in zip(*rounds[1:], strict=True)]


def window(machine: Machine) -> Iterator[str]:
    for shape, log in workloads(machine):
        [opened] = race_in_window(machine, "open", log)
        yield within(f"window: first runs readable{shape}", opened["seconds"], 1)
        yield alone("and the first rows of one", opened["to_rows"])
        machine.empty_library()
        machine.run([machine.rastro, "add", log])
        full, empty = race_in_window(machine, "start", machine.library, machine.folder / "empty-library")
        yield against(f"window: reopening the library{shape}", full["seconds"], "an empty one", empty["seconds"], 1.2)
    moves = in_window(machine, "move", machine.library)
    yield within("window: the query behind a pan, zoom, scroll or jump, p95", moves["p95"], 0.016)
    yield within("window: the longest block meanwhile", moves["longest_block"], 0.1)


GROUPS = {"add": adding, "tenfold": tenfold, "shapes": shapes, "window": window}
