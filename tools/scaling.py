"""How qroute's cost grows with the network, the duration and the rate, and how soon it answers."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import bench
from driving import CHROMIUM, chromium, open_view, serving

QROUTE = Path(sys.executable).with_name("qroute")


class Cost(NamedTuple):
    output: str
    wall_s: float
    cpu_s: float
    mebibytes: float

    @property
    def summary(self) -> dict:
        return json.loads(self.output)


def cost(*arguments: object) -> Cost:
    started = time.monotonic()
    command = [QROUTE, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"qroute {arguments} failed")
    return Cost(output, time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(network: str, rate: float, seconds: float, *options: object) -> Cost:
    settings = ["--set", f"traffic.0.rate={rate}", "--set", f"duration={seconds}", "--set", "cold_start=true"]
    return cost("run", network, *settings, *options, "--json")


def row(what: str, result: str) -> None:
    print(f"| {what} | {result} |", flush=True)


def ratios(first: Callable[[], float], second: Callable[[], float], rounds: int) -> str:
    return bench.spread([first() / second() for _ in range(rounds)], 2)


def short_links(seconds: float, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for network in ("sndlib/germany50", "topozoo/Geant2012"):
            plain, short = (bench.write_edges(network, Path(scratch), count) for count in (0, 4))
            engine = bench.qroute("q-multipath", seconds)
            speed = [
                lambda edges=edges, engine=engine: bench.measure(engine, edges)[1] for edges in (short, plain)
            ]
            row(f"`{network}` with four links of 10 µs: share of its speed", ratios(*speed, rounds))


def large(nodes: int, seconds: float) -> None:
    network = f"sparse:nodes={nodes},out_degree=4"
    ours = run(network, 10_000, seconds)
    what = f"{nodes:,} nodes of out-degree 4, 10,000 packets/s for {seconds:g} s"
    optimal = ours.summary["routes_optimal"]
    row(what, f"{optimal:.2%} of routes optimal; {ours.cpu_s:.0f} s of CPU; {ours.mebibytes:,.0f} MiB")
    theirs = run(network, 10_000, seconds, "--router", "link-state")
    optimal = theirs.summary["routes_optimal"]
    row(
        "The same with `link-state`",
        f"{optimal:.2%}; {theirs.cpu_s:.0f} s of CPU; {theirs.mebibytes:,.0f} MiB",
    )


def tenfold(rate: float, seconds: float, rounds: int) -> None:
    def germany(rate: float, seconds: float) -> Cost:
        return run("sndlib/germany50", rate, seconds, "--set", "topology.defaults.bandwidth=100Mbps")

    runs = [
        [germany(rate, 10 * seconds), germany(rate, seconds), germany(10 * rate, seconds)]
        for _ in range(rounds)
    ]
    for what, index in (("duration", 0), ("rate", 2)):
        cpu = bench.spread([one[index].summary["cpu_s"] / one[1].summary["cpu_s"] for one in runs], 1)
        memory = f"{runs[0][1].mebibytes:.0f} MiB, then {runs[0][index].mebibytes:.0f}"
        row(
            f"Ten times the {what}, from {seconds:g} s at {rate:,} packets/s",
            f"{cpu} times the CPU; {memory}",
        )


def paced(seconds: float) -> None:
    what = f"`watch`, GÉANT, 20,000 packets/s for {seconds:g} s, with Chromium viewing"
    if not CHROMIUM:
        return row(what, "Chromium is absent")
    settings = [f"duration={seconds}", "traffic.0.rate=20000", "topology.defaults.bandwidth=100Mbps"]
    with (
        chromium() as browser,
        serving("watch", "topozoo/Geant2012", *(f"--set={one}" for one in settings)) as (url, process),
    ):
        started = time.monotonic()
        open_view(browser.new_page(), url)
        lines = list(takewhile(lambda line: not re.search("at the end|has finished", line), process.stderr))
        behind = sum("cannot keep pace" in line for line in lines)
        # The terminal's log has a line a second, so the end shows up to a second late.
        return row(
            what,
            f"ended within {time.monotonic() - started:.1f} s; behind in {behind} of {len(lines)} reports",
        )


def start_up(rounds: int) -> None:
    for arguments in (["--help"], ["run", "ring:nodes=3"]):
        times = [cost(*arguments).wall_s for _ in range(rounds)]
        row(f"`qroute {' '.join(arguments)}`, in seconds", bench.spread(times, 2))


def workers(scenario: str, seeds: int, rounds: int) -> None:
    def compare(count: int) -> float:
        study = ["--routers", "q-multipath,link-state", "--seeds", seeds, "--workers", count]
        return cost("compare", scenario, *study, "--json").wall_s

    speed_up = ratios(lambda: compare(1), lambda: compare(2), rounds)
    row(
        f"`compare {scenario}`, two routers and {seeds} seeds: two workers against one",
        f"{speed_up} times as fast",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="a small sample, to see that this works")
    print("| What | Result |\n|---|---|")
    if parser.parse_args().brief:
        short_links(0.05, rounds=1)
        large(20, 0.1)
        tenfold(200, 0.05, rounds=1)
        paced(0.3)
        start_up(rounds=1)
        workers("ring:nodes=3", seeds=1, rounds=1)
        return
    short_links(3, rounds=5)
    tenfold(4_000, 3, rounds=3)
    paced(20)
    start_up(rounds=9)
    workers("geant-fibre-cut", seeds=8, rounds=3)
    large(2_000, 10)


if __name__ == "__main__":
    main()
