"""Time qroute beside a lean SimPy model on one workload, interleaved, and print the ratios.

Every link carries 100 Mbit/s behind a 100-packet queue; 1000-byte packets arrive as one Poisson stream
between uniformly drawn nodes. The figure is packet hops per CPU second, set-up excluded.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from emulator.scenario.loader import load

PEERS = Path(__file__).parent / "peers"


def write_workload(network: str, rate: float, seconds: float, folder: Path) -> tuple[Path, Path]:
    edges, scenario = folder / "edges.csv", folder / "scenario.yaml"
    rows = [f"{link.source},{link.target},{link.latency / 1e6:.3f}" for link in load(network).topology.links]
    edges.write_text("\n".join(["source,target,latency_ms", *rows]))
    topology = {"source": edges.name, "defaults": {"bandwidth": "100Mbps", "queue": 100}}
    traffic = [{"pattern": "uniform", "rate": rate}]
    scenario.write_text(json.dumps({"topology": topology, "traffic": traffic, "duration": seconds}))
    return edges, scenario


def measure(arguments: list[object]) -> tuple[int, float]:
    output = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout
    result = json.loads(output)
    return result.get("hops_total") or result["hops"], result["cpu_s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", default="sndlib/germany50")
    parser.add_argument("--rate", type=float, default=20_000)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--brief", action="store_true", help="one short round, to see that this works")
    options = parser.parse_args()
    if options.brief:
        options.seconds, options.rounds = 0.2, 1

    with tempfile.TemporaryDirectory() as folder:
        edges, scenario = write_workload(options.network, options.rate, options.seconds, Path(folder))
        qroute = ["-m", "emulator", "run", scenario, "--json", "--router"]
        engines = {
            "SimPy": [PEERS / "simpy_model.py", edges, options.rate, options.seconds],
            "qroute shortest-path": [*qroute, "shortest-path"],
            "qroute q-multipath": [*qroute, "q-multipath"],
            "bare heap": [PEERS / "heap_model.py", edges, options.rate, options.seconds],
        }
        rounds = [
            {name: measure(command) for name, command in engines.items()} for _ in range(options.rounds)
        ]

    speeds = {name: [one[name][0] / max(one[name][1], 1e-3) / 1e3 for one in rounds] for name in engines}
    print("| Engine | Hops | Thousand hops per CPU second: median (range) | Times SimPy |\n|---|---|---|---|")
    for name, runs in speeds.items():
        median = statistics.median(runs)
        # Within a round the runs are seconds apart, so their ratio is steadier than either speed.
        ratio = statistics.median(speed / peer for speed, peer in zip(runs, speeds["SimPy"], strict=True))
        spread = f"{median:.0f} ({min(runs):.0f} to {max(runs):.0f})"
        print(f"| {name} | {rounds[0][name][0]:,} | {spread} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
