"""The real Phoenix server on loopback, with authentication, and with no telemetry or outside request.

Its arguments are `PROJECT=FILE` pairs of OTLP JSON Lines. Once it has stored them all, it prints its URL, and serves
until its standard input closes. Its API key is in $STORE_SECRET.
"""

import base64
import json
import os
import secrets
import shutil
import socket
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn
from urllib.request import Request, urlopen

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

PATIENCE_S = 600
IDS = ("traceId", "spanId", "parentSpanId")


def with_binary_ids(fields: dict[str, Any]) -> dict[str, Any]:
    """OTLP's JSON has ids in hex, where protobuf's own has base64."""
    return fields | {key: base64.b64encode(bytes.fromhex(fields[key])).decode() for key in IDS if key in fields}


def ask(url: str, body: bytes | None = None, project: str = "default") -> bytes:
    headers = {
        "Authorization": f"Bearer {os.environ['STORE_SECRET']}",
        "Content-Type": "application/x-protobuf",
        "x-project-name": project,
    }
    with urlopen(Request(url, body, headers), timeout=PATIENCE_S) as answer:
        return answer.read()


def wait_for(url: str, count: int) -> None:
    """Waits until a listing has so many entries."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        try:
            if len(json.loads(ask(url))["data"]) >= count:
                return
        except OSError:
            pass
        time.sleep(0.2)
    raise TimeoutError(f"{url} never listed {count} entries")


def load(url: str, project: str, file: Path) -> int:
    """Returns the number of spans."""
    ids = set()
    for line in file.read_bytes().splitlines():
        fields = json.loads(line, object_hook=with_binary_ids)
        request = ParseDict(fields, ExportTraceServiceRequest(), ignore_unknown_fields=True)
        ids |= {span.span_id for each in request.resource_spans for scope in each.scope_spans for span in scope.spans}
        ask(f"{url}/v1/traces", request.SerializeToString(), project)
    return len(ids)


def attend(url: str, folder: str, sources: list[str]) -> NoReturn:
    try:
        wait_for(f"{url}/v1/projects", 1)
        pairs = (source.split("=", 1) for source in sources)
        counts = {project: load(url, project, Path(file)) for project, file in pairs}
        for project, count in counts.items():
            wait_for(f"{url}/v1/projects/{project}/spans?limit=1000", count)
        print(url, file=sys.__stdout__, flush=True)
        sys.stdin.read()
    except Exception:
        traceback.print_exc()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main() -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = tempfile.mkdtemp(prefix="rastro-phoenix-")
    os.environ.update(
        PHOENIX_HOST="127.0.0.1",
        PHOENIX_PORT=str(port),
        PHOENIX_WORKING_DIR=folder,
        PHOENIX_ENABLE_AUTH="true",
        PHOENIX_SECRET=f"a1{secrets.token_hex(16)}",
        PHOENIX_ADMIN_SECRET=os.environ["STORE_SECRET"],
        PHOENIX_TELEMETRY_ENABLED="false",
        PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
        PHOENIX_DISABLE_AGENT_ASSISTANT="true",
        PHOENIX_AGENTS_DISABLE_BASH="true",
        PHOENIX_ENABLE_MCP_SERVER="false",
        PHOENIX_ALLOWED_SANDBOX_PROVIDERS="NONE",
    )
    from phoenix.server import grpc_server
    from phoenix.server import main as phoenix

    async def stay_closed(_: object) -> None:
        """Its port for gRPC would be open on every interface, whatever the host."""

    grpc_server.GrpcServer.__aenter__ = stay_closed
    threading.Thread(target=attend, args=(f"http://127.0.0.1:{port}", folder, sys.argv[1:]), daemon=True).start()
    sys.argv, sys.stdout = ["phoenix", "serve", "--no-ui"], sys.stderr
    phoenix.main()


if __name__ == "__main__":
    main()
