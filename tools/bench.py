"""Time qroute beside ns-3, SimPy, ns.py and a bare heap on one workload, interleaved, and print the ratios.

Every link carries 100 Mbit/s behind a 100-packet queue; 1000-byte packets arrive as one Poisson stream
between uniformly drawn nodes. The figure is packet hops per CPU second, set-up excluded.
"""

import argparse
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

from emulator.scenario.loader import load

PEERS = Path(__file__).parent / "peers"
RATE = 20_000
NS3_LIBRARIES = [
    f"-lns3-{name}" for name in ("core", "network", "internet", "point-to-point", "traffic-control")
]


class Engine(NamedTuple):
    program: list[object]
    seconds: float
    options: tuple[object, ...] = ()


def write_edges(network: str, folder: Path, short_links: int = 0) -> Path:
    links = load(network).topology.links
    shortened = {index * len(links) // short_links for index in range(short_links)}
    rows = [
        f"{link.source},{link.target},{0.01 if index in shortened else link.latency / 1e6:.3f}"
        for index, link in enumerate(links)
    ]
    edges = folder / f"{network.replace('/', '-')}-{short_links}.csv"
    edges.write_text("\n".join(["source,target,latency_ms", *rows]))
    return edges


def qroute(router: str, seconds: float, settle: float = 0) -> Engine:
    return Engine([sys.executable, PEERS / "qroute_model.py"], seconds, (router, settle))


def measure(engine: Engine, edges: Path) -> tuple[int, float]:
    """Hops, and thousands of them a CPU second."""
    command = [*engine.program, edges, RATE, engine.seconds, *engine.options]
    result = json.loads(subprocess.check_output(list(map(str, command))))
    return result["hops"], result["hops"] / max(result["cpu_s"], 1e-3) / 1e3


def build_ns3(folder: Path) -> Path | None:
    if not shutil.which("g++"):
        return None
    command = ["g++", "-O2", "-std=c++17", PEERS / "ns3_model.cc", "-o", folder / "ns3_model", *NS3_LIBRARIES]
    return folder / "ns3_model" if subprocess.run(command, capture_output=True).returncode == 0 else None


def spread(values: list[float], digits: int = 0) -> str:
    return f"{statistics.median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"


def check_same_work(engines: dict[str, Engine], hops: dict[str, int]) -> None:
    """Within five standard errors, and the 10 ms of hops that a run from empty has yet to make."""
    usual = statistics.median(hops[name] / engines[name].seconds for name in hops)
    for name, count in hops.items():
        seconds = engines[name].seconds
        if abs(count / seconds / usual - 1) > 5 * math.sqrt(2.5 / (RATE * seconds)) + 0.01 / seconds:
            sys.exit(f"{name} made {count / seconds:,.0f} hops a second, but the others {usual:,.0f}")


def contest(edges: Path, engines: dict[str, Engine | None], rounds: int) -> None:
    present = {name: engine for name, engine in engines.items() if engine}
    results = [{name: measure(engine, edges) for name, engine in present.items()} for _ in range(rounds)]
    check_same_work(present, {name: hops for name, (hops, _) in results[0].items()})
    speeds = {name: [result[name][1] for result in results] for name in present}
    peer = max(speeds.keys() & {"ns-3", "SimPy"}, key=lambda name: statistics.median(speeds[name]))
    print(
        f"| Engine | Hops an emulated second | Thousand hops a CPU second | Times {peer} |\n|---|---|---|---|"
    )
    for name, engine in engines.items():
        if not engine:
            print(f"| {name} | absent | | |")
            continue
        # Within a round the runs are seconds apart, so their ratio is steadier than either speed.
        ratios = [speed / other for speed, other in zip(speeds[name], speeds[peer], strict=True)]
        hops = results[0][name][0] / engine.seconds
        print(f"| {name} | {hops:,.0f} | {spread(speeds[name])} | {spread(ratios, 2)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--brief", action="store_true", help="one short round, to see that this works")
    options = parser.parse_args()
    # The network, the seconds measured, those for ns-3, which slows with size, and those to converge in.
    workloads = [("sndlib/germany50", 5, 5, 0), ("gabriel/500/0", 2, 0.25, 2)]
    if options.brief:
        workloads, options.rounds = [("sndlib/polska", 0.2, 0.2, 0.1)], 1

    with tempfile.TemporaryDirectory() as scratch:
        ns3 = None if options.brief else build_ns3(Path(scratch))
        for network, seconds, ns3_seconds, settle in workloads:
            python = {
                name: Engine([sys.executable, PEERS / f"{name}_model.py"], seconds)
                for name in ("simpy", "nspy", "heap")
            }
            engines = {
                "ns-3": ns3 and Engine([ns3], ns3_seconds),
                "qroute `shortest-path`": qroute("shortest-path", seconds, settle),
                "SimPy": python["simpy"],
                "qroute `q-multipath`": qroute("q-multipath", seconds, settle),
                "ns.py": python["nspy"] if find_spec("ns") else None,
                "bare heap": python["heap"],
            }
            print(f"\n### {network}\n")
            contest(write_edges(network, Path(scratch)), engines, options.rounds)


if __name__ == "__main__":
    main()
