"""The tables of the OpenTelemetry Collector's ClickHouse exporter and of ClickStack, filled as the exporter does."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

LAYOUTS = ("map", "json", "clickstack")
KINDS = ("Unspecified", "Internal", "Server", "Client", "Producer", "Consumer")
STATUSES = ("Unset", "Ok", "Error")
LOW = "LowCardinality(String)"


def creation(database: str, layout: str) -> Iterator[str]:
    bag = "JSON" if layout == "json" else f"Map({LOW}, String)"
    more = []
    if layout != "json":
        more.append("INDEX trace_ids TraceId TYPE bloom_filter(0.001) GRANULARITY 1")
        for column in ("ResourceAttributes", "SpanAttributes"):
            for part in ("mapKeys", "mapValues"):
                more.append(f"INDEX {column}_{part} {part}({column}) TYPE bloom_filter(0.01) GRANULARITY 1")
    if layout == "clickstack":
        more.append("SampleRate UInt64 MATERIALIZED greatest(toUInt64OrZero(SpanAttributes['SampleRate']), 1)")
    yield f"CREATE DATABASE {database}"
    yield f"""
        CREATE TABLE {database}.otel_traces (
            Timestamp DateTime64(9), TraceId String, SpanId String, ParentSpanId String, TraceState String,
            SpanName {LOW}, SpanKind {LOW}, ServiceName {LOW}, ResourceAttributes {bag},
            ScopeName String, ScopeVersion String, SpanAttributes {bag},
            Duration UInt64, StatusCode {LOW}, StatusMessage String,
            Events Nested(Timestamp DateTime64(9), Name {LOW}, Attributes {bag}),
            Links Nested(TraceId String, SpanId String, TraceState String, Attributes {bag}),
            {"".join(f"{line}, " for line in more)}
            INDEX durations Duration TYPE minmax GRANULARITY 1
        ) ENGINE MergeTree PARTITION BY toDate(Timestamp)
        ORDER BY (ServiceName, SpanName, toDateTime(Timestamp){", Timestamp" if layout == "json" else ""})"""
    if layout != "clickstack":
        yield f"""
            CREATE TABLE {database}.otel_traces_trace_id_ts (TraceId String, Start DateTime, End DateTime)
            ENGINE MergeTree PARTITION BY toDate(Start) ORDER BY (TraceId, Start)"""
        yield f"""
            CREATE MATERIALIZED VIEW {database}.otel_traces_trace_id_ts_mv TO {database}.otel_traces_trace_id_ts AS
            SELECT TraceId, min(Timestamp) AS Start, max(Timestamp) AS End FROM {database}.otel_traces
            WHERE TraceId != '' GROUP BY TraceId"""


def insertions(database: str, layout: str, requests: bytes) -> Iterator[str]:
    """One insert for each line, which is an OTLP request."""
    for line in requests.splitlines():
        if batch := "\n".join(json.dumps(row) for row in rows(json.loads(line), as_text=layout != "json")):
            yield f"INSERT INTO {database}.otel_traces FORMAT JSONCompactEachRow\n{batch}"


def plain(value: Json) -> Any:
    kind, inner = next(iter(value.items()), ("", ""))
    if kind == "kvlistValue":
        return {pair["key"]: plain(pair["value"]) for pair in inner.get("values", [])}
    if kind == "arrayValue":
        return [plain(item) for item in inner.get("values", [])]
    return int(inner) if kind == "intValue" else inner


def text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def seconds(nanos: str | int) -> str:
    return "{}.{:09}".format(*divmod(int(nanos), 10**9))


def rows(request: Json, as_text: bool) -> Iterator[list[Any]]:
    def attributes(owner: Json) -> Json:
        values = {pair["key"]: plain(pair.get("value", {})) for pair in owner.get("attributes", [])}
        return {key: text(value) for key, value in values.items()} if as_text else values

    for program in request.get("resourceSpans", []):
        resource = attributes(program.get("resource", {}))
        for group in program["scopeSpans"]:
            scope = group.get("scope", {})
            for span in group["spans"]:
                status, events, links = span.get("status", {}), span.get("events", []), span.get("links", [])
                yield [
                    seconds(span["startTimeUnixNano"]),
                    *(span.get(key, "") for key in ("traceId", "spanId", "parentSpanId", "traceState", "name")),
                    KINDS[span.get("kind", 0)],
                    resource.get("service.name", ""),
                    resource,
                    scope.get("name", ""),
                    scope.get("version", ""),
                    attributes(span),
                    int(span["endTimeUnixNano"]) - int(span["startTimeUnixNano"]),
                    STATUSES[status.get("code", 0)],
                    status.get("message", ""),
                    [seconds(event["timeUnixNano"]) for event in events],
                    [event["name"] for event in events],
                    [attributes(event) for event in events],
                    *([link.get(key, "") for link in links] for key in ("traceId", "spanId", "traceState")),
                    [attributes(link) for link in links],
                ]
