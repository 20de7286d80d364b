"""What the scripts that measure qroute have in common."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

HEADINGS = "| What | Result |\n|---|---|"


class Cost(NamedTuple):
    output: str
    wall_s: float
    cpu_s: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.1f} s of CPU; {self.mebibytes:,.0f} MiB"

    @property
    def summary(self) -> dict:
        return json.loads(self.output)


def cost(*arguments: object) -> Cost:
    """Of a whole qroute command, in a process of its own."""
    started = time.monotonic()
    # With -P, an installed qroute is measured even from inside a checkout.
    command = [sys.executable, "-P", "-m", "emulator", *map(str, arguments)]
    with (
        tempfile.TemporaryFile("w+") as messages,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, text=True) as process,
    ):
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(f"qroute {arguments} failed:\n{messages.read()}")
    return Cost(output, time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--brief", action="store_true", help="a small sample that keeps nothing, as a check")
    return parser


def row(what: str, result: object) -> None:
    print(f"| {what} | {result} |", flush=True)


def spread(values: list[float], digits: int = 0) -> str:
    return f"{statistics.median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"
