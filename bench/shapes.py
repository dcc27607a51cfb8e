"""Logs of awkward shapes, each in any size."""

import itertools
import json
import random
import shutil
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from machine import Machine

START_MS = 1_790_000_000_000


def prose(rng: random.Random, words: int) -> str:
    return " ".join(f"{rng.getrandbits(14):x}" for _ in range(words))


def lines(machine: Machine, name: str, records: Iterator[dict]) -> Path:
    return machine.made(name, lambda file: file.writelines(json.dumps(record) + "\n" for record in records))


def otlp(machine: Machine, spans: int) -> Path:
    """Traces of an agent, five model calls and four tools, one export request a line."""
    rng = random.Random(1)

    def span(trace: int, index: int) -> dict:
        kind = "AGENT" if index == 9 else ("LLM", "TOOL")[index % 2]
        texts = {"openinference.span.kind": kind, "input.value": prose(rng, 60), "output.value": prose(rng, 40)}
        texts |= {"LLM": {"llm.model_name": "gpt-4o"}, "TOOL": {"tool.name": "search"}, "AGENT": {}}[kind]
        start, length = (0, 10) if kind == "AGENT" else (index, 1)
        return {
            "traceId": f"{trace + 1:032x}",
            "spanId": f"{index + 1:016x}",
            "parentSpanId": "" if kind == "AGENT" else f"{10:016x}",
            "name": kind.lower(),
            "startTimeUnixNano": str((START_MS + (trace * 10 + start) * 1000) * 10**6),
            "endTimeUnixNano": str((START_MS + (trace * 10 + start + length) * 1000) * 10**6),
            "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()],
        }

    traces = ([span(trace, index) for index in range(10)] for trace in range(spans // 10))
    return lines(machine, f"otlp-{spans}.jsonl", ({"resourceSpans": [{"scopeSpans": [{"spans": it}]}]} for it in traces))


def transcripts(machine: Machine, files: int) -> Path:
    """Claude Code transcripts of a prompt, five tool calls and an answer."""
    folder, rng = machine.folder / f"transcripts-{files}", random.Random(1)
    if folder.exists() and len(list(folder.iterdir())) == files:
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(files):
        turns: list[tuple[str, object]] = [("user", prose(rng, 12))]
        for call in range(5):
            turns.append(("assistant", [{"type": "tool_use", "id": f"t{call}", "name": "Read", "input": {"file_path": f"{call}.rs"}}]))
            turns.append(("user", [{"type": "tool_result", "tool_use_id": f"t{call}", "content": prose(rng, 150)}]))
        turns.append(("assistant", [{"type": "text", "text": prose(rng, 40)}]))
        with (folder / f"{number:05}.jsonl").open("w") as file:
            for index, (role, content) in enumerate(turns):
                message = {"role": role, "content": content}
                if role == "assistant":
                    message |= {"id": f"m{index}", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 900, "output_tokens": 50}}
                at = datetime.fromtimestamp(START_MS / 1000 + number * 60 + index, timezone.utc).isoformat()
                ids = {"sessionId": f"s{number}", "uuid": f"{number}-{index}", "parentUuid": f"{number}-{index - 1}" if index else None}
                file.write(json.dumps({"type": role, **ids, "timestamp": at, "message": message}) + "\n")
    return folder


def long_transcript() -> Iterator[str]:
    """The lines of one Claude Code session that never ends."""
    rng = random.Random(1)
    for index in itertools.count():
        call = f"t{(index - 1) // 2}"
        if index == 0:
            message = {"role": "user", "content": prose(rng, 12)}
        elif index % 2:
            content = [{"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": f"{call}.rs"}}]
            message = {"role": "assistant", "content": content, "id": f"m{index}", "model": "claude-sonnet-4-5"}
        else:
            message = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": prose(rng, 1000)}]}
        at = datetime.fromtimestamp(START_MS / 1000 + index, timezone.utc).isoformat()
        yield json.dumps({"type": message["role"], "sessionId": "s", "uuid": str(index), "timestamp": at, "message": message}) + "\n"


def large_value(machine: Machine, megabytes: int) -> Path:
    def events() -> Iterator[dict]:
        output = prose(random.Random(1), megabytes * 220_000)[: megabytes * 10**6]
        yield {"type": "tool.succeeded", "tool": "read_file", "call_id": "c0", "output": output, "at": START_MS}

    return lines(machine, f"value-{megabytes}.jsonl", events())


def tree(machine: Machine, calls: int, deep: bool) -> Path:
    def events() -> Iterator[dict]:
        for index in range(calls):
            parent = f"c{index - 1}" if deep else "c0"
            call = {"call_id": f"c{index}", "parent_id": parent if index else None, "tool": f"step_{index}"}
            end = 2 * calls - index if deep or not index else index + 1
            yield {"type": "tool.requested", **call, "at": START_MS + index}
            yield {"type": "tool.succeeded", **call, "at": START_MS + end}

    return lines(machine, f"{'deep' if deep else 'wide'}-{calls}.jsonl", events())


# The name, the size, how to make it, and how many calls it holds for each unit of size.
SHAPES = [
    ("OTLP, {:,} spans", 200_000, otlp, lambda spans: spans),
    ("{:,} transcripts", 5_000, transcripts, lambda files: files * 11),
    ("one value of {} MB", 50, large_value, lambda _: 1),
    ("a tree {:,} deep", 10_000, lambda machine, calls: tree(machine, calls, deep=True), lambda calls: calls),
    ("{:,} siblings", 100_000, lambda machine, calls: tree(machine, calls, deep=False), lambda calls: calls),
]
