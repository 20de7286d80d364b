"""Measure routing on constellations, and on a very large network with few endpoints."""

import csv
import json
import math
import os
import random
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from driving import CHROMIUM, chromium, frames_a_second, open_view, serving
from measuring import HEADINGS, Cost, command_line, cost, row

KUIPER = {"planes": 34, "per_plane": 34, "inclination": 51.9, "revolutions_per_day": 14.8, "reach_km": 1260}
HYPATIA = Path(os.environ.get("QROUTE_DATA", "absent"), "hypatia")


def hundred_stations() -> list[dict]:
    """Hypatia's cities if its files are at hand, and otherwise places drawn evenly between 50°S and 50°N."""
    if HYPATIA.is_dir():
        rows = csv.reader((HYPATIA / "top-100-cities.csv").read_text("utf-8").splitlines())
        return [
            {"name": name, "latitude": float(lat), "longitude": float(lon)} for _, name, lat, lon, _ in rows
        ]
    rng = random.Random(1)
    places = [(math.degrees(math.asin(rng.uniform(-0.76, 0.76))), rng.uniform(-180, 180)) for _ in range(100)]
    return [{"name": f"s{at}", "latitude": lat, "longitude": lon} for at, (lat, lon) in enumerate(places)]


def written(folder: Path, scenario: dict) -> Path:
    (folder / "scenario.json").write_text(json.dumps(scenario))
    return folder / "scenario.json"


def run(folder: Path, scenario: dict, *options: object) -> Cost:
    return cost("run", written(folder, scenario), *options, "--json")


def against_hypatia(folder: Path) -> None:
    stations = hundred_stations()
    manila, dalian = stations[17], stations[85]
    flow = {"from": manila["name"], "to": dalian["name"], "rate": 10, "arrivals": "constant"}
    sky = {"constellation": KUIPER | {"stations": [manila, dalian]}}
    run(
        folder,
        {"topology": sky, "traffic": [flow], "duration": 200},
        "--router=oracle",
        "--packets",
        "--out",
        folder / "run",
    )
    packets = pl.read_parquet(folder / "run/packets.parquet").sort("sent_s")
    published = np.loadtxt(HYPATIA / "kuiper-rtt-manila-dalian.csv", delimiter=",")[:, 1] / 1e6
    paths = packets["path"].list.join(" ")
    ours = set((packets["sent_s"].filter(paths != paths.shift(fill_value="")) * 10).round().to_list())
    theirs = {
        int(line.split(",")[0]) / 1e8
        for line in (HYPATIA / "kuiper-path-manila-dalian.csv").read_text().split()
    }
    gap = np.abs(2 * packets["cost_ms"].to_numpy() - published[: len(packets)]).max()
    same, others = len(ours & theirs) - 1, len(ours - theirs)
    handovers = f"{same} of its {len(theirs) - 1} handovers at the same time, and {others} others"
    row(
        "Kuiper, Manila to Dalian, `oracle`, 200 s, against Hypatia",
        f"round trip within {gap:.4f} ms; {handovers}",
    )


def many_stations(folder: Path, shell: dict, seconds: float, with_view: bool) -> None:
    sky = {"constellation": shell | {"stations": hundred_stations()}}
    scenario = {"topology": sky, "traffic": [{"pattern": "uniform", "rate": 2000}], "duration": seconds}
    ours, oracle = run(folder, scenario), run(folder, scenario, "--router=oracle").summary
    extra = ours.summary["delay_ms"]["mean"] / oracle["delay_ms"]["mean"] - 1
    row(
        f"Kuiper, 100 stations, 2,000 packets/s, {seconds:g} s",
        f"delay {extra:+.2%} on `oracle`'s; loss {ours.summary['loss']:.3%}, against {oracle['loss']:.3%}; "
        f"{ours.cpu_s / seconds:.2f} CPU s an emulated second, settling included; {ours.mebibytes:,.0f} MiB",
    )
    count = shell["planes"] * shell["per_plane"]
    crashes = [
        {"at": 0.5, "crash": f"sat{one}"} for one in random.Random(1).sample(range(count), count // 20)
    ]
    recovery = run(folder, scenario | {"events": crashes, "duration": 2}).summary["recovery_s"]
    row("5% of its satellites crash at once", f"routes work again in {recovery} s")
    if with_view:
        with chromium() as browser, serving("watch", written(folder, scenario)) as (url, _):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(120_000)
            open_view(page, url)
            flat = frames_a_second(page, 10)
            page.click("#globe")
            row(
                "Watching it, frames a second",
                f"{flat:.0f} on the map, {frames_a_second(page, 10):.0f} on the globe",
            )


def few_endpoints(folder: Path, nodes: int, seconds: float) -> None:
    topology = {
        "generate": {"kind": "sparse", "nodes": nodes, "out_degree": 4},
        "endpoints": list(range(100)),
    }
    used = run(
        folder, {"topology": topology, "traffic": [{"pattern": "uniform", "rate": 2000}], "duration": seconds}
    )
    row(
        f"{nodes:,} fixed nodes of out-degree 4 with 100 endpoints, {seconds:g} s",
        f"{used.summary['routes_optimal']:.2%} of routes optimal; {used}",
    )


def main() -> None:
    print(HEADINGS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if command_line(__doc__).parse_args().brief:
            few_endpoints(folder, 100, 0.1)
            return
        few_endpoints(folder, 10_000, 10)
        many_stations(folder, KUIPER, 200, with_view=bool(CHROMIUM))
        if HYPATIA.is_dir():
            against_hypatia(folder)


if __name__ == "__main__":
    main()
