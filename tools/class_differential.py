"""Hold each class's figures in sampled and skipped runs and in `capacity` to runs of every packet."""

import argparse
import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import emulator
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy

# For each kind: the seconds, the packets a second that fill a link, and what makes the run shorter.
KINDS = {
    "sampled": (1, 100_000, {"sampling": 20}),
    "skipped": (20, 4_000, {"skip_quiet": True}),
    "both": (4, 40_000, {"sampling": 20, "skip_quiet": True}),
    "capacity": (2, 40_000, {}),
}
_PLAYED_IN_FULL = {"sampling": 1, "skip_quiet": False}
_ENOUGH_DELIVERED = 0.02


class Difference(NamedTuple):
    """Of one class: in its loss, and as a share of its true mean delay."""

    name: str
    loss: float
    delay: float


def random_scenario(rng: random.Random, seconds: float, rate: float) -> dict:
    """A ring with a chord, on which some flows overload a link alone and others only together."""
    names, count = "ABCDE"[: rng.randint(3, 5)], rng.randint(2, 3)
    ends = [*zip(names, names[1:] + names[0], strict=True), rng.sample(names, 2)]
    links = [
        {
            "id": f"L{index}",
            "from": here,
            "to": there,
            "latency": round(rng.uniform(0.2, 3), 3),
            "bandwidth": round(8_000 * rate * rng.choice([0.5, 1, 1, 2])),
            "queue": rng.choice([30, 100, 100, "300kB"]),
            "discipline": rng.choice(["priority", "priority", "drr", "drr", "fifo"]),
            "loss": rng.choice([0] * 9 + [0.01]),
        }
        for index, (here, there) in enumerate(ends)
    ]
    pairs, traffic = [rng.sample(names, 2) for _ in range(2)], []
    for index in range(rng.randint(count, 5)):
        (source, target), size = rng.choice(pairs), rng.choice([400, 1_000, 1_000, 1_500])
        load_ = rng.uniform(0.05, rng.choice([0.3, 0.6, 1.2]))
        flow = {"from": source, "to": target, "size": size, "rate": load_ * rate * 1_000 / size}
        traffic.append(flow | {"class": f"c{index % count}"})
    return {
        "topology": {"links": links},
        "classes": [{"name": f"c{index}", "weight": rng.choice([1, 1, 2, 5])} for index in range(count)],
        "router": "link-state",
        "traffic": traffic,
        "events": [_random_event(rng, rng.choice(links), seconds) for _ in range(rng.randint(0, 2))],
        "duration": seconds,
        "seed": rng.randrange(1_000),
    }


def _random_event(rng: random.Random, link: dict, seconds: float) -> dict:
    when = {"at": round(rng.uniform(0.1, 0.6) * seconds, 4)}
    passing = when | {"for": round(rng.uniform(0.1, 0.3) * seconds, 4)}
    return rng.choice(
        [
            when | {"fail": link["id"]},
            passing | {"fail": link["id"]},
            passing | {"crash": link["to"]},
            passing | {"degrade": link["id"], "bandwidth": link["bandwidth"] // 3},
            when | {"scale_traffic": rng.choice([0.5, 1.6])},
        ]
    )


def case(kind: str, seed: int) -> dict:
    """`capacity` gives the settled state, so for it all happens before the warm-up."""
    seconds, rate, _ = KINDS[kind]
    scenario = random_scenario(random.Random(f"{kind} {seed}"), seconds, rate)
    if kind == "capacity":
        lasting = [one | {"at": 0} for one in scenario["events"] if "for" not in one]
        scenario |= {"events": lasting, "warmup": seconds / 4}
    return scenario


def differences(kind: str, seed: int) -> Iterator[Difference]:
    scenario, shortcut = case(kind, seed), KINDS[kind][2]
    if shortcut:
        short = emulator.run(scenario | shortcut)
    else:
        short = CapacityStudy(load(scenario), []).cases(with_lp=False)[0].figures
    for name, truth in emulator.run(scenario | _PLAYED_IN_FULL)["classes"].items():
        ours, is_timed = short["classes"][name], truth["delivered"] > _ENOUGH_DELIVERED * truth["sent"]
        delay = (ours["delay_ms"]["mean"] or math.inf) / truth["delay_ms"]["mean"] - 1 if is_timed else 0
        yield Difference(name, ours["loss"] - truth["loss"], delay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100, help="of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    parser.add_argument("--brief", action="store_true", help="one case of each kind, to see that this works")
    options, found = parser.parse_args(), defaultdict(list)
    logging.disable()
    for kind in KINDS:
        for seed in range(options.first, options.first + (1 if options.brief else options.cases)):
            for one in differences(kind, seed):
                found[kind].append(np.abs(one[1:]))
                if abs(one.loss) > 0.02 or abs(one.delay) > 0.2:
                    print(
                        f"{kind} {seed}, {one.name}: loss {one.loss:+.1%}, delay {one.delay:+.0%}", flush=True
                    )
    print("| Kind | Classes | Points of loss: median, p95, worst | Mean delay: median, p95, worst |")
    print("|---|---|---|---|")
    for kind, rows in found.items():
        losses, delays = 100 * np.percentile(rows, [50, 95, 100], axis=0, method="higher").T
        cells = ", ".join(f"{one:.1f}" for one in losses), ", ".join(f"{one:.1f}%" for one in delays)
        print(f"| {kind} | {len(rows)} | {cells[0]} | {cells[1]} |")


if __name__ == "__main__":
    main()
