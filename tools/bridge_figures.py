"""Measure real programs on the emulated network, and the PettingZoo environment. Needs ping and iperf3."""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import emulator

LINE = "A B 5 100, B C 5 20, C D 5 100"
TWO_PATHS = "A B 5 20, B D 5 20, A C 15 20, C D 15 20"


def network(links: str, folder: Path) -> Path:
    """Each link is its ends, its latency in ms and its bandwidth in Mbit/s."""
    rows = [",".join(link.split()) for link in links.split(",")]
    (path := folder / "network.csv").write_text("\n".join(["source,target,latency,bandwidth Mbps", *rows]))
    return path


def execute(scenario: object, *commands: str, options: tuple[str, ...] = ()) -> str:
    at = [f"--at={command}" for command in commands]
    command = [sys.executable, "-m", "emulator", "exec", str(scenario), *at, *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def transfer(scenario: object, ends: str, flags: str, options: tuple[str, ...] = ()) -> tuple[float, int]:
    """Mbit/s received, and retransmissions."""
    client, server = ends.split()
    commands = f"{server}=iperf3 -s -1 >/dev/null", f"{client}=iperf3 -J {flags} -c {{{server}}}"
    totals = json.loads(execute(scenario, *commands, options=options))["end"]
    return totals["sum_received"]["bits_per_second"] / 1e6, totals["sum_sent"].get("retransmits", 0)


def real_programs(seconds: int, rounds: int, controls: list[str], folder: Path) -> None:
    idle = ("--set", "traffic=[]")
    print("| What | Result |\n|---|---|")
    output = execute(network(LINE, folder), f"A=ping -i 0.05 -c {20 * seconds} {{D}}", options=idle)
    extra = [float(ms) - 30 for ms in re.findall(r"time=([\d.]+)", output)]
    typical, rare = np.percentile(extra, [50, 95])
    print(f"| Round trip over twice the path's 15 ms | median {typical:.1f} ms; 95% within {rare:.1f} ms |")
    fast = network("A B 1 10000, B C 1 10000, C D 1 10000", folder)
    rates = [transfer(fast, "A D", f"-t {seconds}", idle)[0] for _ in range(rounds)]
    print(f"| TCP through three links of 10 Gbit/s | {statistics.median(rates):,.0f} Mbit/s |")

    print(f"\n| Network | Routing | {' | '.join(controls)} |\n|---|---|{'---|' * len(controls)}")
    routings = {
        "default": ("", ()),
        "default, 4 connections": ("-P 4", ()),
        "`link-state`": ("", ("--router", "link-state")),
    }
    cases = [
        ("one 20 Mbit/s bottleneck", LINE, "A D", ["default"]),
        ("20 Mbit/s paths of 10 and 30 ms", TWO_PATHS, "A D", routings),
        ("`geant-fibre-cut`, UK to GR", None, "UK GR", routings),
    ]
    for name, links, ends, chosen in cases:
        scenario, options = (network(links, folder), idle) if links else ("geant-fibre-cut", ())
        for routing in chosen:
            flags, router = routings[routing]
            results = [
                transfer(scenario, ends, f"-t {seconds} -C {control} {flags}", options + router)
                for control in controls
            ]
            cells = " | ".join(f"{rate:.1f} ({again:,})" for rate, again in results)
            print(
                f"| {name} | {routing} | {cells} |",
                flush=True,
            )


def environment(steps: int) -> None:
    env = emulator.parallel_env("topozoo/Abilene", set={"duration": steps / 100})
    observations, _ = env.reset()
    started = time.perf_counter()
    while env.agents:
        estimates = {agent: seen["estimates"] for agent, seen in observations.items()}
        actions = {agent: np.float32(q == q.min(axis=1, keepdims=True)) for agent, q in estimates.items()}
        observations, *_ = env.step(actions)
    speed = steps / (time.perf_counter() - started)
    print(f"\nSteps a second, a greedy policy included:\n\n| Abilene at 500 packets/s | {speed:,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="a small sample, to see that this works")
    brief = parser.parse_args().brief
    if shutil.which("iperf3") and shutil.which("ping") and not brief:
        with tempfile.TemporaryDirectory() as folder:
            real_programs(10, 3, ["reno", "bbr"], Path(folder))
    environment(20 if brief else 3_000)


if __name__ == "__main__":
    main()
