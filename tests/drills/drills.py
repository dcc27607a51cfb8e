"""Five things that go wrong for agents. Each is really done, and logged with the Python writer.

The examples in fixtures/examples/drills were made with:

    python3 tests/drills/drills.py fixtures/examples/drills --pace 6 --start 2026-02-27T14:00:00+00:00
"""

import argparse
import hashlib
import http.server
import subprocess
import sys
import threading
import time
import urllib.request
from datetime import datetime, timezone
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "docs" / "writers"))
from rastro_log import open_log


def python(script, *args, **pipes):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, args)], stdout=subprocess.PIPE, text=True, **pipes)


def announce(log, folder, call_id, name):
    digest = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    log("artifact.created", call_id=call_id, artifact_ref=f"sha256:{digest}", path=name, media_type="text/markdown")
    return f"sha256:{digest}"


def write_draft(log, folder, name, text):
    log("tool.requested", call_id="draft", tool="write_file", args={"path": name})
    (folder / name).write_text(text)
    artifact_ref = announce(log, folder, "draft", name)
    log("tool.succeeded", call_id="draft")
    has_title = (folder / name).read_text().startswith("# ")
    log("validation.finished", artifact_ref=artifact_ref, rule="has-title", status="succeeded" if has_title else "failed")
    return artifact_ref


def lost_response(log, folder, pace):
    """A tool writes its file, and its answer never comes."""
    script = "import sys, time; print('# Sales, week 9', file=open(sys.argv[1], 'w'), flush=True); print(flush=True); time.sleep(60)"
    log("tool.requested", call_id="render", tool="render", args={"path": "sales.md"})
    with python(script, folder / "sales.md") as tool:
        tool.stdout.readline()
        announce(log, folder, "render", "sales.md")
        try:
            tool.wait(timeout=pace)
        except subprocess.TimeoutExpired:
            tool.kill()
            log("tool.failed", call_id="render", error_class="response_timeout")
            return {"status": "failed", "actor": "scheduler", "reason": "no answer from render"}
    log("tool.succeeded", call_id="render")


def denied_approval(log, folder, pace):
    """An editor, played by another process, refuses a notice that has no date."""
    artifact_ref = write_draft(log, folder, "notice.md", "# Closed for works\n\nWe open again soon.\n")
    scope = {"action": "publish", "destination": "website", "artifact_ref": artifact_ref}
    log("approval.requested", call_id="review", scope=scope)
    script = "import sys, time; time.sleep(float(sys.argv[1])); print('approved' if any(map(str.isdigit, sys.stdin.read())) else 'denied')"
    decision = python(script, pace, stdin=subprocess.PIPE).communicate((folder / "notice.md").read_text())[0].strip()
    log("approval.decided", call_id="review", decision=decision, role="editor")
    if decision != "approved":
        return {"status": "cancelled", "reason": "the notice gives no date"}


def interrupted_login(log, folder, pace):
    """An upload needs a sign-in, whose prompt is closed before any code is typed."""
    artifact_ref = write_draft(log, folder, "minutes.md", "# Minutes\n\nThe summer menu starts in May.\n")
    log("tool.requested", call_id="upload", tool="upload", args={"artifact_ref": artifact_ref})
    log("auth.requested", call_id="upload", provider="drive")
    prompt = python("input()", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    time.sleep(pace)
    prompt.communicate()
    if prompt.returncode:
        log("auth.cancelled", call_id="upload", role="operator")
        log("tool.failed", call_id="upload", status="cancelled", effect="none")
        return {"status": "cancelled"}


def retried_timeout(log, folder, pace):
    """A server sits on the first request, and answers the second."""
    was_asked, is_over = threading.Event(), threading.Event()

    class Rates(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if not was_asked.is_set():
                was_asked.set()
                is_over.wait()
                return
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(b"5.41")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Rates) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for attempt, timeout in [(1, pace), (2, 60)]:
            log("tool.requested", call_id="rates", tool="fetch_rates", attempt=attempt, args={"pair": "USD/BRL"})
            try:
                rate = direct.open(f"http://127.0.0.1:{server.server_port}", timeout=timeout).read().decode()
            except OSError as error:
                log("tool.failed", call_id="rates", error_class=type(getattr(error, "reason", error)).__name__)
                was_asked.wait()
            else:
                log("tool.succeeded", call_id="rates", output={"rate": float(rate)})
                break
        is_over.set()
        server.shutdown()


def cut_output(log, folder, pace, limit=400):
    """A tool prints more than the agent will take."""
    log("tool.requested", call_id="orders", tool="list_orders", args={"month": "2026-02"})
    output = python("for order in range(20000): print(f'order {order}: paid')").communicate()[0]
    log("tool.succeeded", call_id="orders", output=output[:limit], truncated=len(output) > limit, full_length=len(output))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pace", type=float, default=0.2, help="the seconds that a timeout or a person takes")
    parser.add_argument("--start", type=datetime.fromisoformat, help="log the times as if it were then")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    shift = options.start.timestamp() - time.time() if options.start else 0
    for drill in [lost_response, denied_approval, interrupted_login, retried_timeout, cut_output]:
        name = drill.__name__.replace("_", "-")
        path = options.folder / f"{name}.jsonl"
        path.unlink(missing_ok=True)
        write = open_log(path, f"drill-{name}")

        def log(type, **fields):
            write(type, at=datetime.fromtimestamp(time.time() + shift, timezone.utc).isoformat(), **fields)

        log("run.started", name=name, input=drill.__doc__)
        log("run.finished", **drill(log, options.folder, options.pace) or {"status": "succeeded"})


if __name__ == "__main__":
    main()
