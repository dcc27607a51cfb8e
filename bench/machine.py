"""The programs under test, their files, and the timing of one command."""

import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
Command = list[str | Path]


@dataclass
class Timing:
    seconds: float
    peak_mb: float
    output: str


def write_whole(path: Path, write: Callable[[IO[str]], object]) -> None:
    with path.with_suffix(".part").open("w") as file:
        write(file)
    path.with_suffix(".part").rename(path)


class Machine:
    def __init__(self, target: Path, events: int, megabytes: int, repeats: int, has_window: bool = True) -> None:
        self.events, self.megabytes, self.repeats, self.has_window = events, megabytes, repeats, has_window
        self.folder = target / "bench"
        self.folder.mkdir(exist_ok=True)
        self.library = self.folder / "library"
        self.rastro = target / "release/rastro"
        self.desktop = target / "release/rastro-desktop"
        # The program itself: the script in bin/ would add Python's start-up to DuckDB's times.
        self.duckdb = next((target / "peers").glob("lib/*/site-packages/duckdb_cli/duckdb"))
        self.ccusage = target / "peers/node_modules/.bin/ccusage"
        self.env = {**os.environ, "HOME": str(self.folder), "RASTRO_HOME": str(self.library)}

    def versions(self) -> list[str]:
        programs = [self.rastro, self.duckdb, "rg", "jq"]
        return [self.run([program, "--version"]).output.splitlines()[0] for program in programs]

    def made(self, name: str, write: Callable[[IO[str]], object]) -> Path:
        """A file of the workload, written once and kept."""
        path = self.folder / name
        if not path.exists():
            # In a process of its own, since every command that this one starts inherits its peak memory.
            writer = multiprocessing.get_context("fork").Process(target=write_whole, args=(path, write))
            writer.start()
            writer.join()
        return path

    def log(self, events: int, *flags: str) -> Path:
        command = [sys.executable, HERE / "make-log", str(events), *flags]
        return self.made(f"{events}{''.join(flags)}.jsonl", lambda file: subprocess.run(command, stdout=file, check=True))

    def empty_library(self) -> None:
        shutil.rmtree(self.library, ignore_errors=True)

    def library_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.library.rglob("*") if file.is_file())

    def run(self, command: Command) -> Timing:
        with tempfile.TemporaryFile("w+") as output:
            # What was written before must not be flushed on this command's time.
            os.sync()
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=output, env=self.env)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                sys.exit(f"{command} ended with status {child.returncode}")
            output.seek(0)
            return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output.read().strip())

    def race(self, *commands: Command, before: Callable[[Command], object] = lambda _: None, repeats: int = 0) -> list[Timing]:
        """Times commands in turn, after one round that warms the cache. Gives median times and the highest peaks."""
        rounds = []
        for _ in range(1 + (repeats or self.repeats)):
            rounds.append([])
            for command in commands:
                before(command)
                rounds[-1].append(self.run(command))
        return [
            Timing(statistics.median(it.seconds for it in timings), max(it.peak_mb for it in timings), timings[-1].output)
            for timings in zip(*rounds[1:], strict=True)
        ]

    def add(self, path: Path, repeats: int = 0) -> Timing:
        """Times adding a log to an empty library, and leaves it there."""
        return self.race([self.rastro, "add", path], before=lambda _: self.empty_library(), repeats=repeats)[0]
