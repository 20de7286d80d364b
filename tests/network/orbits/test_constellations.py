"""Constellations, against geometry and against Hypatia's published run."""

import json
import math
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sgp4 import exporter

import emulator
from emulator.network.orbits import mesh
from emulator.network.units import SECOND
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from tests.helpers import CITIES, HANDOVER, SMALL, drops, orbiting, steady

KUIPER = {"planes": 34, "per_plane": 34, "inclination": 51.9, "revolutions_per_day": 14.8, "reach_km": 1260}


def test_the_oracle_follows_hypatia_from_manila_to_dalian(published_data, tmp_path):
    """Over its first two handovers."""
    folder = published_data / "hypatia"
    cities = pl.read_csv(folder / "top-100-cities.csv", has_header=False).rows()
    stations = [
        {"name": name, "latitude": lat, "longitude": lon} for _, name, lat, lon, _ in (cities[17], cities[85])
    ]
    flow = steady("Manila", stations[1]["name"], 10, start=0)
    given = orbiting(KUIPER | {"stations": stations, "start": 17}, flow, duration=12)
    emulator.run(given, router="oracle", out=tmp_path / "run", packets=True)
    packets = pl.read_parquet(tmp_path / "run/packets.parquet").sort("sent_s")
    published = np.loadtxt(folder / "kuiper-rtt-manila-dalian.csv", delimiter=",")[170:290, 1] / 1e6
    assert 2 * packets["cost_ms"].to_numpy() == pytest.approx(published, abs=0.01)
    paths = [
        (path[1:-1], next(rows)[0])
        for path, rows in groupby(packets["sent_s", "path"].rows(), lambda row: row[1])
    ]
    assert paths == [
        (["sat184", "sat183", "sat217"], 0),
        (["sat218", "sat217"], 1),
        (["sat648", "sat649", "sat650", "sat616"], pytest.approx(10.6)),
    ]


def test_neighbours_in_a_plane_are_a_chord_of_keplers_orbit_apart():
    topology = load(orbiting(SMALL | {"stations": CITIES})).topology
    radius = (398_600.8 * (86_400 / 11 / (2 * math.pi)) ** 2) ** (1 / 3)
    (link,) = (link for link in topology.links if link.id == "sat0-sat1")
    assert link.latency / SECOND == pytest.approx(2 * radius * math.sin(math.pi / 8) / 299_792.458, rel=2e-3)
    assert sum(not link.is_terminal for link in topology.links) == 2 * 48


def test_no_link_passes_through_the_earth():
    topology = load(orbiting(KUIPER | {"planes": 1, "per_plane": 4, "stations": CITIES})).topology
    assert {link.in_contact for link in topology.links if not link.is_terminal} == {False}


def test_a_station_out_of_reach_has_no_route_for_just_that_time(tmp_path):
    stations = [{"name": name, "latitude": 0, "longitude": -99.96} for name in "AB"]
    shell = {"planes": 1, "per_plane": 30, "inclination": 0, "revolutions_per_day": 15, "reach_km": 870}
    given = orbiting(shell | {"stations": stations, "start": 85}, steady("A", "B", 10), duration=45)
    sky = load(given).topology.schedule
    is_seen = [
        np.linalg.norm(sky.fleet.places(step * SECOND // 10) - sky.ground[0], axis=1).min() <= 870
        for step in range(450)
    ]
    summary = emulator.run(given, router="oracle", out=tmp_path / "run", packets=True)
    assert [seen for seen, _ in groupby(is_seen)] == [True, False, True]
    assert (
        pl.read_parquet(tmp_path / "run/packets.parquet").sort("sent_s")["fate"] == "delivered"
    ).to_list() == is_seen
    assert (drops(summary), summary["events"]) == ({"no_route": is_seen.count(False)}, [])
    # The learner holds packets for half a second, in case a route turns up.
    assert drops(emulator.run(given)) == {"no_route": pytest.approx(is_seen.count(False), abs=6)}


@pytest.mark.parametrize("router", ROUTERS)
def test_every_router_runs_through_a_handover_and_uses_no_third_station(router, tmp_path):
    given = orbiting(HANDOVER, steady("A", "B", 100), duration=4)
    summary = emulator.run(given, router=router, out=tmp_path / "run", packets=True)
    arrived = pl.read_parquet(tmp_path / "run/packets.parquet").filter(fate="delivered").sort("sent_s")
    assert not any("C" in path for path in arrived["path"])
    if router == "shortest-path":
        assert summary["loss"] == pytest.approx(0.25, abs=0.03)
    elif not ROUTERS[router].learns_from_packets:
        assert summary["loss"] == 0 and arrived["path"][0][1] != arrived["path"][-1][1]
    else:
        assert summary["loss"] < 0.1


@pytest.mark.end_to_end
def test_terminals_are_used_again_and_the_run_repeats_however_it_is_run(qroute):
    fast = KUIPER | {"planes": 3, "per_plane": 60, "inclination": 2, "reach_km": 1000, "nearest": 2}
    stations = "name,latitude,longitude\nA,0,0\nB,1,40\n"
    crash = {"at": 30, "crash": "sat0", "for": 100}
    router = {"name": "q-multipath", "hello_ms": 5000, "dead_ms": 15000}
    given = orbiting(
        fast | {"stations": stations}, steady("A", "B", 5), duration=130, events=[crash], router=router
    )
    Path("sky.json").write_text(json.dumps(given))
    plain = emulator.run(given)
    assert qroute("compare", "sky.json", "--routers=q-multipath", "--out=study", "--workers=2").exit_code == 0
    (record,) = Path("study/records").iterdir()
    assert {**emulator.run(record), "cpu_s": 0} == {**plain, "cpu_s": 0}
    assert json.loads((record / "summary.json").read_text())["digest"] == plain["digest"]
    served = pl.read_parquet(record / "moves.parquet").filter(
        pl.col("in_contact") == 1, pl.col("from") == "A"
    )
    assert served["target"].n_unique() > served["link"].n_unique() and plain["loss"] < 0.005
    assert qroute("report", str(record), "--figures=png").exit_code == 0


def test_a_tle_file_in_any_order_gives_the_planes_back():
    fleet = load(orbiting(SMALL | {"stations": CITIES})).topology.schedule.fleet
    records = [fleet._record(orbit) for orbit in fleet.orbits]
    order = np.random.default_rng(1).permutation(48).tolist()
    text = "".join(
        f"S{number}\r\n" + "\r\n".join(exporter.export_tle(records[number])) + "\r\n\r\n" for number in order
    )
    topology = load(orbiting({"tle": text, "reach_km": 5000, "stations": CITIES})).topology
    found = {
        frozenset(order[end - 3] for end in (link.source, link.target))
        for link in topology.links
        if not link.is_terminal
    }
    rings = {frozenset(pair) for pair in mesh.grid(6, 8) if pair[0] // 8 == pair[1] // 8}
    assert rings < found and all(abs(min(pair) // 8 - max(pair) // 8) in (1, 5) for pair in found - rings)


def test_hypatias_tle_file_is_read(published_data):
    spec = {"tle": str(published_data / "hypatia/starlink-25x25.tle"), "reach_km": 2000, "stations": CITIES}
    summary = emulator.run(orbiting(spec, steady("A", "B", 10), duration=0.3), router="oracle")
    assert (summary["nodes"], summary["loss"]) == (628, 0)
    assert 5_840 / 300 < summary["delay_ms"]["mean"] < 60


@pytest.mark.parametrize(
    "table",
    ["Stations\n\nCity;Lon;Lat\nA;2,4;48,9\nB;74 W;40,7 N\nC;3,4;6,5\n", CITIES.replace(",", "\t").upper()],
)
def test_stations_are_read_as_people_write_them(table):
    assert (
        load(orbiting(SMALL | {"stations": table})).topology.nodes
        == load(orbiting(SMALL | {"stations": CITIES})).topology.nodes
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"planes": None}, "'planes' is missing"),
        ({"stations": "name,lat,lon\nA,95,0\nB,0,0\n"}, "90"),
        ({"stations": "name,lat,lon\nA,5,0\nsat0,0,0\n"}, "two nodes are named"),
        ({"planes": 1000, "per_plane": 1000}, "too many nodes"),
        ({"inclination": None, "revolutions_per_day": None, "tle": "no orbits\nhere\n"}, "no two-line"),
    ],
)
def test_mistakes_are_named(change, cause):
    with pytest.raises(emulator.InputError, match=cause):
        load(orbiting(SMALL | {"stations": CITIES} | change))
