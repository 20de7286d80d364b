"""Time qroute beside ns-3, SimPy, ns.py and bare heaps on the same workloads, and print the ratios.

Every link carries 100 Mbit/s behind a 100-packet queue; 1000-byte packets arrive as one Poisson stream
between uniformly drawn nodes. The figure is packet hops per CPU second, set-up excluded.
"""

import json
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from measuring import command_line, spread

from emulator.scenario.loader import load

LEARNER = "qroute `q-multipath`"
PEERS = Path(__file__).parent / "peers"
NS3_LIBRARIES = [
    f"-lns3-{name}" for name in ("core", "network", "internet", "point-to-point", "traffic-control")
]


class Engine(NamedTuple):
    program: list[object]
    seconds: float
    options: tuple[object, ...] = ()


class Workload(NamedTuple):
    """`ns3_seconds` may be less, as ns-3 slows with size. `q-multipath` first learns for `settle`."""

    network: str
    rate: int
    seconds: float
    ns3_seconds: float
    settle: float = 0
    overloads_shortest_paths: bool = False


# About 6% and 90% of each network's capacity bound.
WORKLOADS = [
    Workload("sndlib/germany50", 20_000, 5, 5),
    Workload("sndlib/germany50", 300_000, 0.5, 0.5, settle=1, overloads_shortest_paths=True),
    Workload("gabriel/500/0", 50_000, 1, 0.05, settle=1),
    Workload("gabriel/500/0", 760_000, 0.15, 0, settle=0.6, overloads_shortest_paths=True),
]


def write_edges(network: str, folder: Path) -> Path:
    rows = [f"{link.source},{link.target},{link.latency / 1e6:.3f}" for link in load(network).topology.links]
    edges = folder / f"{network.replace('/', '-')}.csv"
    edges.write_text("\n".join(["source,target,latency_ms", *rows]))
    return edges


def qroute(router: str, seconds: float, settle: float = 0) -> Engine:
    return Engine([sys.executable, PEERS / "qroute_model.py"], seconds, (router, settle))


def measure(engine: Engine, edges: Path, rate: int) -> tuple[int, float]:
    """Hops, and thousands of them a CPU second."""
    command = [*engine.program, edges, rate, engine.seconds, *engine.options]
    result = json.loads(subprocess.check_output(list(map(str, command))))
    return result["hops"], result["hops"] / max(result["cpu_s"], 1e-3) / 1e3


def build(model: str, folder: Path, *libraries: str) -> Path | None:
    if not shutil.which("g++"):
        return None
    command = ["g++", "-O2", "-std=c++17", PEERS / f"{model}.cc", "-o", folder / model, *libraries]
    return folder / model if subprocess.run(command, capture_output=True).returncode == 0 else None


def check_same_work(engines: dict[str, Engine], hops: dict[str, int], rate: int) -> None:
    """Within five standard errors, and the 10 ms of hops that a run from empty has yet to make."""
    usual = statistics.median(hops[name] / engines[name].seconds for name in hops)
    for name, count in hops.items():
        seconds = engines[name].seconds
        if abs(count / seconds / usual - 1) > 5 * math.sqrt(2.5 / (rate * seconds)) + 0.01 / seconds:
            sys.exit(f"{name} made {count / seconds:,.0f} hops a second, but the others {usual:,.0f}")


def contest(edges: Path, workload: Workload, engines: dict[str, Engine | None], rounds: int) -> None:
    present = {name: engine for name, engine in engines.items() if engine}
    results = [
        {name: measure(engine, edges, workload.rate) for name, engine in present.items()}
        for _ in range(rounds)
    ]
    made = {name: hops for name, (hops, _) in results[0].items()}
    if workload.overloads_shortest_paths:
        # It delivers what the others drop.
        del made[LEARNER]
    check_same_work(present, made, workload.rate)
    speeds = {name: [result[name][1] for result in results] for name in present}
    peer = max(speeds.keys() & {"ns-3", "SimPy"}, key=lambda name: statistics.median(speeds[name]))
    print(
        f"| Engine | Hops an emulated second | Thousand hops a CPU second | Times {peer} |\n|---|---|---|---|"
    )
    for name, engine in engines.items():
        if not engine:
            print(f"| {name} | not run | | |")
            continue
        # Within a round the runs are seconds apart, so their ratio is steadier than either speed.
        ratios = [speed / other for speed, other in zip(speeds[name], speeds[peer], strict=True)]
        hops = results[0][name][0] / engine.seconds
        print(f"| {name} | {hops:,.0f} | {spread(speeds[name])} | {spread(ratios, 2)} |", flush=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    workloads = WORKLOADS
    if options.brief:
        workloads, options.rounds = [Workload("sndlib/polska", 20_000, 0.2, 0, settle=0.1)], 1

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ns3, heap = (
            None if options.brief else build("ns3_model", folder, *NS3_LIBRARIES),
            build("heap_model", folder),
        )
        for workload in workloads:
            seconds = workload.seconds
            python = {
                name: Engine([sys.executable, PEERS / f"{name}_model.py"], seconds)
                for name in ("simpy", "nspy", "heap")
            }
            is_light = not workload.overloads_shortest_paths
            engines = {
                "ns-3": Engine([ns3], workload.ns3_seconds) if ns3 and workload.ns3_seconds else None,
                "qroute `shortest-path`": qroute("shortest-path", seconds),
                "SimPy": python["simpy"],
                LEARNER: qroute("q-multipath", seconds, workload.settle),
                "ns.py": python["nspy"] if find_spec("ns") and is_light else None,
                "bare heap in Python": python["heap"],
                "bare heap in C++": heap and Engine([heap], seconds),
            }
            print(f"\n### {workload.network} at {workload.rate:,} packets a second\n")
            contest(write_edges(workload.network, folder), workload, engines, options.rounds)


if __name__ == "__main__":
    main()
