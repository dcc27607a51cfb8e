"""Measure Rastro beside DuckDB, ccusage, ripgrep and jq, check that their answers agree, and print medians and ratios."""

import argparse
import json
import os
import platform
import sys
from pathlib import Path

import real
import rows
from machine import Machine

GROUPS = real.GROUPS | rows.GROUPS


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="ROW", help=f"some of: {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--events", type=int, default=1_000_000, help="the size of the workload")
    parser.add_argument("--megabytes", type=int, default=400, help="the size of each log of a real shape")
    parser.add_argument("--repeats", type=int, default=5, help="how many times each command is timed")
    parser.add_argument("--no-window", action="store_true", help="leave out the rows that open the window")
    parser.add_argument("--target", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")

    machine = Machine(options.target.resolve(), options.events, options.megabytes, options.repeats, not options.no_window)
    print(f"{options.events:,} events; medians of {options.repeats}; {os.cpu_count()} cores, {platform.machine()}")
    print(json.dumps(machine.versions()), "\n")
    print("| measure | Rastro | beside | ratio | target | |\n|---|---|---|---|---|---|", flush=True)
    for group in options.groups or [group for group in GROUPS if machine.has_window or group != "window"]:
        for row in GROUPS[group](machine):
            print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
