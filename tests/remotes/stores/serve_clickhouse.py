"""The real ClickHouse engine (chdb-core) behind an imitation of its HTTP interface, on loopback.

It prints its URL, and serves until its standard input closes. The password of every user is in $STORE_SECRET.
SQL, parameters, settings and formats are the engine's own. HTTP, users and query ids are imitated.
`POST /load?database=D&layout=L` creates the exporter's tables, and fills them from OTLP JSON Lines.
"""

import base64
import contextlib
import os
import re
import socket
import sys
import tempfile
import threading
import uuid
import zlib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import chdb
import otel_tables

# Under these, an answer is cut short without an error.
HASTY = {"max_rows_to_group_by": 1, "group_by_overflow_mode": "break", "max_threads": 1, "max_block_size": 1}
PROFILES: dict[str, dict[str, object]] = {
    "admin": {},
    "reader": {"readonly": 1},
    "hasty": {**HASTY, "readonly": 2},
    "hasty_reader": {**HASTY, "readonly": 1},
}
STATUSES = {"516": 403, "47": 404, "60": 404, "81": 404, "62": 400, "159": 408}
NOT_SETTINGS = re.compile(r"param_\w+|database|query_id")


class Engine:
    def __init__(self, folder: Path, port: int) -> None:
        # Both shards of the cluster are this very server, which the engine knows by its port and never connects to.
        shard = f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>"
        cluster = f"<remote_servers><two_shards>{shard}{shard}</two_shards></remote_servers>"
        config = folder / "config.xml"
        config.write_text(f"<clickhouse><timezone>UTC</timezone><tcp_port>{port}</tcp_port>{cluster}</clickhouse>")
        self.address = f"{folder / 'data'}?config-file={config}"
        # The engine lasts while one connection is open.
        self.keeper = chdb.connect(self.address)

    def load(self, database: str, layout: str, requests: bytes) -> Iterator[bytes]:
        with contextlib.closing(chdb.connect(self.address)) as db:
            for sql in (*otel_tables.creation(database, layout), *otel_tables.insertions(database, layout, requests)):
                db.query(sql)
        yield b""

    def answer(self, sql: str, user: str, url: dict[str, str]) -> Iterator[bytes]:
        # A connection for each request, so that settings do not leak.
        with contextlib.closing(chdb.connect(self.address)) as db:
            # The engine makes up its own query ids, so the client's goes in a setting, where KILL then looks.
            db.query(f"SET log_comment = {url.get('query_id', '')!r}")
            sql = sql.replace("KILL QUERY WHERE query_id", "KILL QUERY WHERE Settings['log_comment']")
            asked = {name: value for name, value in url.items() if not NOT_SETTINGS.fullmatch(name)}
            for name, value in (*PROFILES[user].items(), *asked.items()):
                db.query(f"SET {name} = {value!r}")
            params = {name.removeprefix("param_"): value for name, value in url.items() if name.startswith("param_")}
            if not (sql.startswith("SELECT") and sql.endswith("FORMAT JSONEachRow")):
                yield db.query(sql, "JSONEachRow", params=params).bytes()
                return
            with db.send_query(sql, "JSONEachRow", params=params) as stream:
                yield from (part.bytes() for part in stream)


def told(error: Exception) -> str:
    return f"{error}\n".removeprefix("Streaming query failed: ")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    engine: Engine

    def do_POST(self) -> None:
        tag = uuid.uuid4().hex[:16]
        self.gzip = zlib.compressobj(1, wbits=31) if "gzip" in self.headers.get("Accept-Encoding", "") else None
        with contextlib.suppress(ConnectionError):
            try:
                parts = self.parts()
                first = next(parts, b"")
            except RuntimeError as error:
                code = [*re.findall(r"Code: (\d+)", str(error)), "1002"][0]
                self.begin(STATUSES.get(code, 500), {"X-ClickHouse-Exception-Code": code})
                self.send(told(error).encode(), is_last=True)
                return
            try:
                self.begin(200, {"X-ClickHouse-Exception-Tag": tag})
                self.send(first)
                for part in parts:
                    self.send(part)
                self.send(b"", is_last=True)
            except RuntimeError as error:
                # It is too late for a status, so the error is framed, and the last chunk is left out.
                message = told(error)
                self.send(f"\r\n__exception__\r\n{tag}\r\n{message}{len(message)} {tag}\r\n__exception__\r\n".encode())

    def parts(self) -> Iterator[bytes]:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        credentials = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        user, _, password = credentials.partition(":")
        if user not in PROFILES or password != os.environ["STORE_SECRET"]:
            raise RuntimeError(f"Code: 516. DB::Exception: {user}: Authentication failed. (AUTHENTICATION_FAILED)")
        target = urlsplit(self.path)
        url = dict(parse_qsl(target.query, keep_blank_values=True))
        if target.path == "/load":
            return self.engine.load(url["database"], url["layout"], body)
        return self.engine.answer(body.decode().strip(), user, url)

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        encoding = {"Content-Encoding": "gzip"} if self.gzip else {}
        for name, value in {"Transfer-Encoding": "chunked", "Connection": "close", **encoding, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send(self, data: bytes, is_last: bool = False) -> None:
        if self.gzip:
            data = self.gzip.compress(data) + self.gzip.flush(zlib.Z_FINISH if is_last else zlib.Z_SYNC_FLUSH)
        chunk = b"%x\r\n%b\r\n" % (len(data), data) if data else b""
        self.wfile.write(chunk + (b"0\r\n\r\n" if is_last else b""))

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="rastro-clickhouse-") as folder, socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        Handler.engine = Engine(Path(folder), reserved.getsockname()[1])
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        sys.stdin.read()
        Handler.engine.keeper.close()


if __name__ == "__main__":
    main()
