"""Measure real programs on the emulated network, and the PettingZoo environment. Needs ping and iperf3."""

import json
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import HEADINGS, command_line, cost, row

import emulator

LINE = "A B 5 100, B C 5 20, C D 5 100"
TWO_PATHS = "A B 5 20, B D 5 20, A C 15 20, C D 15 20"


def network(links: str, folder: Path) -> Path:
    """Each link is its ends, its latency in ms and its bandwidth in Mbit/s."""
    rows = [",".join(link.split()) for link in links.split(",")]
    (path := folder / "network.csv").write_text("\n".join(["source,target,latency,bandwidth Mbps", *rows]))
    return path


def execute(network: Path, *commands: str) -> str:
    return cost("exec", network, "--set=traffic=[]", *(f"--at={command}" for command in commands)).output


def transfer(network: Path, flags: str) -> float:
    """Mbit/s received, from A to D."""
    totals = json.loads(execute(network, "D=iperf3 -s -1 >/dev/null", f"A=iperf3 -J {flags} -c {{D}}"))["end"]
    return totals["sum_received"]["bits_per_second"] / 1e6


def real_programs(seconds: int, rounds: int, folder: Path) -> None:
    output = execute(network(LINE, folder), f"A=ping -i 0.05 -c {20 * seconds} {{D}}")
    extra = [float(ms) - 30 for ms in re.findall(r"time=([\d.]+)", output)]
    typical, rare = np.percentile(extra, [50, 95])
    print(f"| Round trip over twice the path's 15 ms | median {typical:.1f} ms; 95% within {rare:.1f} ms |")
    fast = network("A B 1 10000, B C 1 10000, C D 1 10000", folder)
    rates = [transfer(fast, f"-t {seconds}") for _ in range(rounds)]
    print(f"| TCP through three links of 10 Gbit/s | {statistics.median(rates):,.0f} Mbit/s |")

    for connections in (1, 4):
        rate = transfer(network(TWO_PATHS, folder), f"-t {seconds} -C reno -P {connections}")
        row(f"TCP across two paths of 20 Mbit/s, connections: {connections}", f"{rate:.1f} Mbit/s")


def environment(steps: int) -> None:
    env = emulator.parallel_env("topozoo/Abilene", set={"duration": steps / 100})
    observations, _ = env.reset()
    started = time.perf_counter()
    while env.agents:
        estimates = {agent: seen["estimates"] for agent, seen in observations.items()}
        actions = {agent: np.float32(q == q.min(axis=1, keepdims=True)) for agent, q in estimates.items()}
        observations, *_ = env.step(actions)
    speed = steps / (time.perf_counter() - started)
    row("The environment on Abilene at 500 packets/s, with a greedy policy", f"{speed:,.0f} steps a second")


def main() -> None:
    brief = command_line(__doc__).parse_args().brief
    print(HEADINGS)
    if shutil.which("iperf3") and shutil.which("ping") and not brief:
        with tempfile.TemporaryDirectory() as folder:
            real_programs(10, 3, Path(folder))
    environment(20 if brief else 3_000)


if __name__ == "__main__":
    main()
