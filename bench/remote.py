"""Count the rows that ClickHouse reads, and Rastro's memory, while 100 of the last day's failed traces are pulled.

It needs the Python of target/remotes, which `./dev bench remote` installs.
"""

import argparse
import base64
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

SERVER = Path(__file__).resolve().parent.parent / "tests/remotes/stores/serve_clickhouse.py"
DAYS, SPANS_IN_A_TRACE, TRACES_PULLED = 30, 10, 100
MOST_READ, MOST_MB = 0.1, 200
PASSWORD = secrets.token_hex(8)


@contextmanager
def clickhouse() -> Iterator[str]:
    env = {**os.environ, "STORE_SECRET": PASSWORD}
    with subprocess.Popen([sys.executable, SERVER], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()


def ask(url: str, sql: str) -> str:
    headers = {"Authorization": f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}"}
    with build_opener(ProxyHandler({})).open(Request(url, sql.encode(), headers)) as answer:
        return answer.read().decode()


def rows_read(url: str) -> int:
    return json.loads(ask(url, "SELECT value FROM system.events WHERE event = 'SelectedRows'"))["value"]


def fill(url: str, layout: str, spans: int, end: datetime, failing: float) -> None:
    """Traces of an agent with model and tool calls, in 8 services, spread evenly. Each day is merged into one part."""
    ask(f"{url}/load?database={layout}&layout={layout}", "")
    traces = spans // SPANS_IN_A_TRACE
    first, apart = (end - timedelta(days=DAYS)).timestamp(), DAYS * 86_400 * 10**9 // traces
    bag = (lambda sql: f"toJSONString({sql})") if layout == "json" else (lambda sql: sql)
    attributes = """map('openinference.span.kind', multiIf(place = 0, 'AGENT', place % 2 = 1, 'LLM', 'TOOL'),
        'session.id', toString(intDiv(trace, 3)), 'input.value', repeat(concat('order ', toString(trace), ' '), 20))"""
    for start in range(0, spans, 500_000):
        ask(url, f"""
            INSERT INTO {layout}.otel_traces (Timestamp, TraceId, SpanId, ParentSpanId, SpanName, SpanKind, ServiceName,
                ResourceAttributes, SpanAttributes, Duration, StatusCode)
            WITH intDiv(number, {SPANS_IN_A_TRACE}) AS trace, number % {SPANS_IN_A_TRACE} AS place,
                concat('service-', toString(cityHash64(trace, 's') % 8)) AS service
            SELECT fromUnixTimestamp64Nano(toInt64({int(first) * 10**9} + trace * {apart} + place * 200000000)),
                lower(hex(sipHash128(trace))), lower(hex(reinterpretAsFixedString(cityHash64(trace, place)))),
                if(place = 0, '', lower(hex(reinterpretAsFixedString(cityHash64(trace, place * 0))))),
                multiIf(place = 0, 'agent', place % 2 = 1, 'chat', concat('tool-', toString(place))), 'Internal', service,
                {bag("map('service.name', service)")}, {bag(attributes)}, if(place = 0, 2000000000, 150000000),
                if(place = 4 AND cityHash64(trace, 'f') % 10000 < {failing * 100}, 'Error', 'Unset')
            FROM numbers({start}, {min(500_000, spans - start)})""")
    for table in ("otel_traces", "otel_traces_trace_id_ts")[: 1 if layout == "clickstack" else 2]:
        ask(url, f"OPTIMIZE TABLE {layout}.{table} FINAL")


def pull(rastro: Path, url: str, layout: str, end: datetime) -> tuple[int, float]:
    """The rows that the server read, and Rastro's peak memory in MB."""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "RASTRO_HOME": home, "PASSWORD": PASSWORD}
        store = ["--table", f"{layout}.otel_traces", "--user", "reader", "--secret-env", "PASSWORD", "--timeout", "10m"]
        subprocess.run([rastro, "remote", "add", "store", "clickhouse", url, *store], env=env, check=True, capture_output=True)
        before = rows_read(url)
        flags = ["--failed", "--until", end.isoformat(), "--limit", str(TRACES_PULLED)]
        child = subprocess.Popen([rastro, "pull", "store", *flags], env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        read = rows_read(url) - before
        counts = [
            int(subprocess.check_output([rastro, "calls", "--count", *where], env=env))
            for where in ([], ["--where", "status:failed"])
        ]
        if status or counts != [TRACES_PULLED * SPANS_IN_A_TRACE, TRACES_PULLED]:
            sys.exit(f"the pull ended with status {status}, and with {counts} calls and failed calls")
        return read, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench remote", description=__doc__)
    parser.add_argument("--spans", type=int, default=10_000_000)
    parser.add_argument("--layouts", nargs="+", choices=["map", "json", "clickstack"], default=["map"])
    parser.add_argument("--hour", type=int, default=12, help="the hour, in UTC, at which the spans end")
    parser.add_argument("--failing", type=float, default=2, help="the percentage of traces that fail")
    parser.add_argument("--rastro", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    end, has_missed = datetime(2026, 3, 31, options.hour, tzinfo=timezone.utc), False
    print(f"{options.spans:,} spans\n\n| layout | rows read | of the table | memory | |\n|---|---|---|---|---|")
    for layout in options.layouts:
        with clickhouse() as url:
            fill(url, layout, options.spans, end, options.failing)
            read, megabytes = pull(options.rastro.resolve(), url, layout, end)
        misses = read / options.spans >= MOST_READ or megabytes >= MOST_MB
        has_missed |= misses
        verdict = "misses" if misses else "meets"
        print(f"| {layout} | {read:,} | {read / options.spans:.1%} | {megabytes:.0f} MB | {verdict} |", flush=True)
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
