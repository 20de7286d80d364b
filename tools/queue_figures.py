"""Measure the queue disciplines against ns-3's, FIFO against its formula, and the speed of each."""

import statistics
import tempfile
from itertools import product
from pathlib import Path

from measuring import HEADINGS, command_line, row
from tcp_figures import ALGORITHMS, Dumbbell, build_ns3, on_ns3

import emulator
from emulator.queues.catalogue import DISCIPLINES

AQMS, ROUND_TRIPS_MS, TRANSFERS, MEGABITS, QUEUE = ("red", "codel", "fq-codel"), (10, 40, 100), 4, 20, 200


def under_tcp(dumbbell: Dumbbell, algorithm: str, discipline: str, marks: bool) -> dict:
    scenario = dumbbell.scenario()
    scenario["topology"]["links"][1]["discipline"] = {"name": discipline, "ecn": marks}
    traffic = [{"from": "S", "to": "D", "tcp": algorithm, "conversations": TRANSFERS}]
    summary = emulator.run(scenario | {"traffic": traffic, "warmup": dumbbell.seconds / 4})
    # The side links are ten times as fast.
    unqueued_ms = dumbbell.round_trip_ms / 2 + 1.2 * 12 / dumbbell.megabits
    wait_ms = summary["flows"][0]["delay_ms"]["mean"] - unqueued_ms
    return {"goodput_bps": summary["tcp"]["goodput_bps"], "wait_ms": wait_ms}


def against_ns3(program: Path, seconds: float) -> None:
    print("| Discipline | TCP | " + " | ".join(f"{ms} ms" for ms in ROUND_TRIPS_MS) + " |")
    print("|---" * (2 + len(ROUND_TRIPS_MS)) + "|")
    for discipline, marks, algorithm in product(AQMS, (False, True), ALGORITHMS):
        cells = []
        for round_trip in ROUND_TRIPS_MS:
            dumbbell = Dumbbell(MEGABITS, round_trip, QUEUE * 12 / MEGABITS / round_trip, seconds)
            ours = under_tcp(dumbbell, algorithm, discipline, marks)
            theirs = on_ns3(program, dumbbell, algorithm, queue=(TRANSFERS, discipline, int(marks)))
            wait, goodput = (ours[key] / theirs[key] - 1 for key in ("wait_ms", "goodput_bps"))
            cells.append(
                f"{ours['wait_ms']:.1f} ms ({wait:+.0%}), {ours['goodput_bps'] / 1e6:.1f} ({goodput:+.0%})"
            )
        print(f"| `{discipline}`{', ECN' * marks} | {algorithm} | {' | '.join(cells)} |", flush=True)


def single_queue(seconds: int) -> None:
    errors = []
    for utilisation in (0.3, 0.5, 0.8):
        scenario = {
            "topology": {"links": [{"from": "A", "to": "B", "bandwidth": "8Mbps", "queue": "unlimited"}]},
            "traffic": [{"from": "A", "to": "B", "rate": 1000 * utilisation}],
            "warmup": 1,
            "duration": seconds,
        }
        summary = emulator.run(scenario)
        wait = summary["delay_ms"]["mean"] - summary["cost_ms"]["mean"]
        errors.append(f"{wait / (utilisation / 2 / (1 - utilisation)) - 1:+.1%}")
    row("One link at 30%, 50% and 80% load: mean wait against the M/D/1 formula", ", ".join(errors))


def speed(rate: int, seconds: float, rounds: int) -> None:
    def hops_a_second(discipline: str) -> float:
        defaults = {"bandwidth": "100Mbps", "discipline": discipline}
        scenario = {
            "topology": {"source": "sndlib/germany50", "defaults": defaults},
            "classes": ["first", "second"],
            "traffic": [
                {"pattern": "uniform", "rate": rate / 2, "class": one} for one in ("first", "second")
            ],
            "duration": seconds,
            "sampling": 1,
        }
        summary = emulator.run(scenario, router="shortest-path")
        return summary["hops_total"] / summary["cpu_s"]

    measured = [{name: hops_a_second(name) for name in DISCIPLINES} for _ in range(rounds)]
    shares = {name: statistics.median(one[name] / one["fifo"] for one in measured) for name in DISCIPLINES}
    listed = ", ".join(f"`{name}` {share:.2f}" for name, share in shares.items() if name != "fifo")
    print(f"| Share of `fifo`'s speed on germany50, at {rate:,} packets a second | {listed} |", flush=True)


def main() -> None:
    is_brief = command_line(__doc__).parse_args().brief
    with tempfile.TemporaryDirectory() as scratch:
        if not is_brief and (program := build_ns3(Path(scratch))):
            against_ns3(program, seconds=40)
    print(f"\n{HEADINGS}")
    single_queue(seconds=5 if is_brief else 1000)
    for rate in (20_000,) if is_brief else (20_000, 300_000):
        speed(rate, (2_000 if is_brief else 400_000) / rate, rounds=1 if is_brief else 5)


if __name__ == "__main__":
    main()
