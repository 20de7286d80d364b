"""Measure real networks at their real speeds."""

import itertools
import logging
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from backbones import write_backbone
from measuring import HEADINGS, command_line, row

import emulator
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy


def planned(scenario: dict) -> tuple[CapacityStudy, object]:
    """With its case in which nothing fails."""
    study = CapacityStudy(load(scenario), [])
    return study, study.cases(with_lp=False)[0]


def against_capacity(name: str, folder: Path, seeds: int, duration: float) -> None:
    scenario = write_backbone(name, folder) | {"duration": duration + 0.05, "warmup": 0.05}
    _, intact = planned(scenario)
    points, delays, cpu = [], [], []
    for seed in range(seeds):
        summary = emulator.run(scenario, seed=seed, out=folder / f"run-{seed}")
        emulated = pl.read_parquet(folder / f"run-{seed}/utilisation.parquet")["utilisation"].to_numpy()
        points.append(100 * np.abs(emulated - intact.levels).max())
        delays.append(abs(summary["delay_ms"]["mean"] / intact.figures["delay_ms"]["mean"] - 1))
        cpu.append(emulator.run(scenario, seed=seed)["cpu_s"] / scenario["duration"])
    row(
        f"`link-state` for {duration:g} s against `capacity`, {name} at 1 Tbit/s, worst of {seeds} seeds",
        f"each link within {max(points):.1f} points; mean delay within {max(delays):.2%}; "
        f"{np.median(cpu):.2f} CPU s an emulated second",
    )


def overloaded_link(loads: tuple[float, ...]) -> None:
    errors = []
    for gigabits, load_share in itertools.product((10, 400), loads):
        link = {"from": "A", "to": "B", "latency": 1, "bandwidth": f"{gigabits}G"}
        flow = {"from": "A", "to": "B", "rate": f"{gigabits * load_share}Gbps"}
        summary = emulator.run({"topology": {"links": [link]}, "traffic": [flow], "duration": 0.5})
        errors.append(100 * abs(summary["loss"] - (1 - 1 / load_share)))
    what = (
        f"One link of 10 or 400 Gbit/s, offered {min(loads):.0%} to {max(loads):.0%}: loss against the excess"
    )
    row(what, f"within {max(errors):.2f} points")


def against_unsampled(name: str, folder: Path, router: str, duration: float) -> None:
    """On circuits of 100 Mbit/s to 4 Gbit/s, so that every packet can be played."""
    scenario = write_backbone(name, folder, total_bps=4e11) | {"duration": duration, "router": router}
    study, intact = planned(scenario)
    busiest = study.direction(int((intact.levels * study.arcs.bandwidths).argmax()))["link"]
    scenario["topology"] = {"source": scenario["topology"], "scale_bandwidth": 0.01}
    losses, delays = [], []
    for fullest, cut in itertools.product((0.5, 0.9), ([], [{"at": duration / 2, "fail": busiest}])):
        rate = f"{4e9 * fullest / intact.levels.max():.0f}bps"
        given = scenario | {"traffic": [scenario["traffic"][0] | {"rate": rate}], "events": cut}
        whole, sampled = (emulator.run(given | {"sampling": sampling}) for sampling in (1, 10))
        losses.append(100 * abs(sampled["loss"] - whole["loss"]))
        delays.append(abs(sampled["delay_ms"]["mean"] / whole["delay_ms"]["mean"] - 1))
    row(
        f"`sampling: 10` against 1, {name}, `{router}`, at 50% and 90%, with and without a cut",
        f"loss within {max(losses):.2f} points; mean delay within {max(delays):.1%}",
    )


def long_runs() -> None:
    """Each against its formula: the link's loss, the excess once the buffer is full, the time cut off."""

    def run(link: dict, *traffic: dict, **settings: object) -> dict:
        links = [{"from": "A", "to": "B", "latency": 5, **link}, {"from": "B", "to": "C", "latency": 1}]
        topology = {"links": links, "defaults": {"bandwidth": "400G"}}
        return emulator.run(
            {"topology": topology, "router": "link-state", "traffic": list(traffic), **settings}
        )

    def flow(rate: object, to: str = "B", **settings: object) -> dict:
        return {"from": "A", "to": to, "rate": rate, **settings}

    rare = run({"loss": 1e-6}, flow("300Gbps"), duration="1h")["loss"] / 1e-6
    filling = run({"queue": "60ms"}, flow("400.4Gbps"), duration="3min")["loss"] / (0.001 / 1.001 * 2 / 3)
    cut = {"at": "21630s", "fail": ["B", "C"], "for": "6h"}
    probe = flow(1 / 60, "C", arrivals="constant")
    slow = run({}, flow("300Gbps"), probe, events=[cut], duration="24h")["flows"][1]
    row(
        "Long runs at 400 Gbit/s against their formulas",
        f"a loss of 1e-6 is within {abs(rare - 1):.2%}; the loss of a buffer that takes a minute to fill is "
        f"within {abs(filling - 1):.2%}; one packet a minute, cut off for 6 hours of 24, "
        f"delivers {slow['delivered']:,} of {slow['sent']:,}",
    )


def a_day(name: str, folder: Path, matrices: int, outages: int) -> None:
    scenario, rng = write_backbone(name, folder), np.random.default_rng(2)
    mean, links = pl.read_csv(folder / "demands.csv"), pl.read_csv(folder / "links.csv")
    midnight = datetime(2026, 12, 22)
    series = [
        mean.with_columns(
            time=midnight + timedelta(days=turn / matrices),
            Mbps=mean["Mbps"]
            * (0.75 + 0.25 * np.sin(2 * np.pi * turn / matrices))
            * rng.uniform(0.9, 1.1, len(mean)),
        )
        for turn in range(matrices)
    ]
    pl.concat(series).write_csv(folder / "day.csv", float_precision=3)
    starts = [midnight + timedelta(seconds=int(at)) for at in rng.integers(80_000, size=outages)]
    ends = [start + timedelta(seconds=int(rng.integers(30, 3_000))) for start in starts]
    links.select("from", "to").sample(outages, seed=1).with_columns(
        start=pl.Series(starts), end=pl.Series(ends)
    ).write_csv(folder / "outages.csv")
    day = {"traffic": [{"matrix": folder / "day.csv"}], "outages": folder / "outages.csv", "duration": None}
    began = time.process_time()
    summary = emulator.run(scenario | day)
    seconds, played = time.process_time() - began, summary["duration_s"] - summary["skipped_s"]
    offered = np.mean([one["Mbps"].sum() for one in series]) * 1e6 / 8_000 * 86_400
    row(
        f"A day of {matrices} matrices and {outages} outages, {name}",
        f"{seconds:.0f} s of CPU, for {played:.0f} s played; packets sent are within "
        f"{abs(summary['sent'] / offered - 1):.3%} of the matrices'",
    )


def main() -> None:
    logging.getLogger("qroute").setLevel(logging.ERROR)
    brief = command_line(__doc__).parse_args().brief
    print(HEADINGS)
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())
        small, large = ("sndlib/polska", "sndlib/polska") if brief else ("sndlib/geant", "sndlib/germany50")
        for name in (small,) if brief else (small, "sndlib/janos-us", large):
            against_capacity(name, next(folders), *((1, 0.05) if brief else (3, 1)))
        overloaded_link((2,) if brief else (1.02, 1.2, 2, 5))
        long_runs()
        for name, router in itertools.product((small, large), ("link-state", "q-multipath")):
            against_unsampled(name, next(folders), router, 0.01 if brief else 1)
            if brief:
                break
        a_day(large, next(folders), *((2, 1) if brief else (288, 20)))


if __name__ == "__main__":
    main()
