import json, os, re, time, uuid

SECRET_KEY = re.compile(r"(password|senha|secret|(?<!page)(?<!page_)token|authorization|cookie|(api|private).?key)$", re.I)
SECRET_TEXT = re.compile(r"\bBearer\s+\S{8,}|\b(sk-|gh[pos]_|xox[bp]-|AKIA|eyJ)[\w.-]{16,}")
MARKER = "[masked:source:0000]"


def mask(value, key=""):
    if isinstance(value, dict):
        return {str(name): mask(inner, str(name)) for name, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [mask(item, key) for item in value]
    if value is None or isinstance(value, (bool, int)) or isinstance(value, float) and value - value == 0:
        return value
    return MARKER if SECRET_KEY.search(key) else SECRET_TEXT.sub(MARKER, str(value))


def open_log(path=None, run_id=None):
    path, run_id = path or os.environ.get("RASTRO_LOG", "agent.jsonl"), run_id or uuid.uuid4().hex[:12]

    def log(type, **fields):
        event = {"event_id": uuid.uuid4().hex[:12], "run_id": run_id, "type": type, "at": time.time(), **fields}
        with open(path, "a", encoding="utf-8") as file:
            file.write(json.dumps(mask(event)) + "\n")

    return log
