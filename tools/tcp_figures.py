"""Measure TCP against ns-3 and Linux on dumbbells, then its fairness and its memory."""

import json
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import PackageNotFoundError, distribution
from itertools import product
from pathlib import Path
from typing import NamedTuple

from measuring import HEADINGS, command_line, cost, row

import emulator

ALGORITHMS = ("reno", "cubic")
LOSS, SEEDS = 0.01, (1, 2, 3)
NS3_PARTS = ("core", "network", "internet", "point-to-point", "traffic-control", "applications")


class Dumbbell(NamedTuple):
    """`buffer` is in bandwidth-delay products."""

    megabits: float
    round_trip_ms: float
    buffer: float
    seconds: float

    def __str__(self) -> str:
        return f"{self.megabits:g} Mbit/s, {self.round_trip_ms:g} ms, {self.queue} packets"

    @property
    def queue(self) -> int:
        return round(self.buffer * self.megabits * self.round_trip_ms / 12)

    def scenario(self, loss: float = 0) -> dict:
        side = {"latency": self.round_trip_ms / 8, "bandwidth": self.megabits * 1e7, "queue": 10_000}
        middle = {"latency": self.round_trip_ms / 4, "bandwidth": self.megabits * 1e6, "queue": self.queue}
        links = [
            {"from": "S", "to": "L", **side},
            {"from": "L", "to": "R", **middle, "loss": loss},
            {"from": "R", "to": "D", **side},
        ]
        return {"topology": {"links": links}, "router": "shortest-path", "duration": self.seconds}

    def ours(self, algorithm: str, loss: float = 0, seed: int = 1, transfers: int = 1) -> dict:
        traffic = [{"from": "S", "to": "D", "tcp": algorithm}] * transfers
        return emulator.run(self.scenario(loss) | {"traffic": traffic, "warmup": self.seconds / 4}, seed=seed)

    def lossy_goodput(self, algorithm: str) -> float:
        return statistics.fmean(self.ours(algorithm, LOSS, seed)["tcp"]["goodput_bps"] for seed in SEEDS)


DUMBBELLS = [
    Dumbbell(2, 100, 1, 120),
    Dumbbell(10, 40, 0.25, 60),
    Dumbbell(10, 40, 2, 60),
    Dumbbell(20, 100, 0.5, 100),
    Dumbbell(50, 10, 1, 20),
    Dumbbell(100, 20, 0.25, 20),
]


def build_ns3(folder: Path) -> Path | None:
    """From ns-3's own package, since Debian's 3.37 lacks CUBIC's Reno-friendly region."""
    try:
        package = distribution("ns3")
    except PackageNotFoundError:
        return None
    home, version = Path(package.locate_file("ns3")), package.version.split(".post")[0]
    libraries = [f"-lns{version}-{part}" for part in NS3_PARTS]
    source, program = Path(__file__).parent / "peers/ns3_dumbbell.cc", folder / "dumbbell"
    paths = [f"-I{home}/include", f"-L{home}/lib64", f"-Wl,-rpath,{home}/lib64"]
    subprocess.check_call(["g++", "-O2", "-std=c++20", source, "-o", program, *paths, *libraries])
    return program


def on_ns3(
    program: Path, dumbbell: Dumbbell, algorithm: str, loss: float = 0, seed: int = 1, queue=(1, "fifo", 0)
) -> dict:
    """`queue` is how many transfers share it, its discipline, and 1 if it marks."""
    link = (dumbbell.megabits * 1e6, dumbbell.round_trip_ms, dumbbell.queue, loss)
    arguments = (program, algorithm, *link, dumbbell.seconds, dumbbell.seconds / 4, seed, *queue)
    return json.loads(subprocess.check_output(list(map(str, arguments))))


def against(ours: float, theirs: float) -> str:
    return f"{ours / 1e6:.3g} ({ours / theirs - 1:+.1%})"


def against_ns3(program: Path) -> None:
    print("| Dumbbell | TCP | Mbit/s | With 1% loss | Times ns-3's speed |\n|---|---|---|---|---|")
    for dumbbell in DUMBBELLS:
        for algorithm in ALGORITHMS:
            ours, theirs = dumbbell.ours(algorithm), on_ns3(program, dumbbell, algorithm)
            their_lossy = statistics.fmean(
                on_ns3(program, dumbbell, algorithm, LOSS, seed)["goodput_bps"] for seed in SEEDS
            )
            lossy = against(dumbbell.lossy_goodput(algorithm), their_lossy)
            clean = against(ours["tcp"]["goodput_bps"], theirs["goodput_bps"])
            speed = theirs["cpu_s"] / ours["cpu_s"]
            print(f"| {dumbbell} | {algorithm} | {clean} | {lossy} | {speed:.1f} |", flush=True)


def on_linux(dumbbell: Dumbbell, algorithm: str, loss: float, seconds: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        scenario, log = Path(scratch, "dumbbell.json"), Path(scratch, "iperf.json")
        scenario.write_text(json.dumps(dumbbell.scenario(loss) | {"duration": 60 + seconds}))
        client = f"sleep 0.5; iperf3 -c {{D}} -C {algorithm} -t {seconds} -O 4 -J --logfile {log}"
        cost("exec", scenario, "--at", "D=iperf3 -s -1", "--at", f"S={client}")
        return json.loads(log.read_text())["end"]["sum_received"]["bits_per_second"]


def against_linux(dumbbells: list[Dumbbell], loss: float, seconds: int, at_once: int) -> None:
    """Linux runs in real time and mostly waits, so a few of its transfers can go side by side."""
    cases = list(product(dumbbells, ALGORITHMS))
    with ThreadPoolExecutor(at_once) as pool:
        on_theirs = list(pool.map(lambda case: on_linux(*case, loss, seconds), cases))
    print(f"\n| Dumbbell | TCP | Mbit/s with {loss:.0%} loss, against Linux |\n|---|---|---|")
    for (dumbbell, algorithm), theirs in zip(cases, on_theirs, strict=True):
        if loss:
            ours = dumbbell._replace(seconds=60).lossy_goodput(algorithm)
        else:
            ours = dumbbell._replace(seconds=16).ours(algorithm)["tcp"]["goodput_bps"]
        print(f"| {dumbbell} | {algorithm} | {against(ours, theirs)} |", flush=True)


def fairness(dumbbells: list[Dumbbell]) -> None:
    indexes = []
    for summary in (one.ours(algorithm, transfers=8) for one in dumbbells for algorithm in ALGORITHMS):
        rates = [flow["tcp"]["goodput_bps"] for flow in summary["flows"]]
        indexes.append(sum(rates) ** 2 / 8 / sum(rate**2 for rate in rates))
    print(f"| Jain's index of eight long transfers | {min(indexes):.3f} to {max(indexes):.3f} |")


def memory(transfers: int) -> None:
    entry = f"{{pattern: uniform, tcp: cubic, bytes: 10kB, rate: {transfers / 10}}}"
    used = cost(
        "run", "sndlib/geant", "--set=topology.defaults.bandwidth=100M", f"--set=traffic.0={entry}", "--json"
    )
    completed = used.summary["tcp"]["completed"]
    row(f"{completed:,} transfers of 10 kB on GÉANT", used)


def main() -> None:
    is_brief = command_line(__doc__).parse_args().brief
    with tempfile.TemporaryDirectory() as scratch:
        if not is_brief:
            if program := build_ns3(Path(scratch)):
                against_ns3(program)
            against_linux(DUMBBELLS, 0, seconds=12, at_once=2)
            # Random losses take longer to average out.
            against_linux(DUMBBELLS[2:5], LOSS, seconds=40, at_once=6)
    print(f"\n{HEADINGS}")
    fairness([Dumbbell(2, 100, 1, 4)] if is_brief else DUMBBELLS)
    memory(100 if is_brief else 101_000)


if __name__ == "__main__":
    main()
