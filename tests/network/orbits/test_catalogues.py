"""Files of real fleets, which hold spares, several shells, dead objects and damaged lines."""

import json
import math
import re
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from sgp4.api import Satrec
from sgp4.io import fix_checksum

import emulator
from emulator.errors import Caveat
from emulator.network.orbits import earth
from emulator.network.orbits.constellation import STEP
from emulator.network.units import SECOND
from emulator.scenario.loader import load
from tests.helpers import CITIES, ROOT, SMALL, orbiting, steady

FILES = ROOT / "tests/files"


def revolutions_at(height):
    """By Kepler's third law."""
    return 86_400 / (2 * math.pi) * math.sqrt(398_600.8 / (earth.RADIUS_KM + height) ** 3)


def lines(name, node, anomaly, height=1400, inclination=53, drag="00000+0", eccentricity=1000):
    angles = f"{inclination:8.4f} {node % 360:8.4f} {eccentricity:07d}   0.0000 {anomaly % 360:8.4f}"
    first = fix_checksum(f"1 00001U 26001A   26100.00000000  .00000000  00000+0  {drag} 0  999")
    return f"{name}\n{first}\n{fix_checksum(f'2 00001 {angles} {revolutions_at(height):11.8f}    1')}\n"


def shell(stem, planes=6, per_plane=10, turn=0, **orbit):
    return "".join(
        lines(f"{stem}-{plane}-{slot}", turn + 360 * plane / planes, 360 * slot / per_plane + plane, **orbit)
        for plane in range(planes)
        for slot in range(per_plane)
    )


def sky(text, **settings):
    return orbiting({"tle": text, "reach_km": 3500, "stations": CITIES} | settings, steady("A", "B", 10))


def crosslinks(plan):
    names = [node.name for node in plan.topology.nodes]
    return {(names[one.source], names[one.target]) for one in plan.topology.links if not one.is_terminal}


def warnings(plan):
    return " ".join(note for note in plan.notes if isinstance(note, Caveat))


@pytest.mark.parametrize(
    ("case", "nodes", "delay"),
    [
        ("stray-satellite/control.yaml", 82, 48.2),
        ("stray-satellite/s.yaml", 83, 48.2),
        ("decayed/s.yaml", 62, 31.54),
        ("misplaced/s.yaml", 62, 31.54),
        ("omm/s.yaml", 62, 21.50),
    ],
)
def test_a_file_gives_its_delay_and_repeats_from_its_record(case, nodes, delay, tmp_path):
    summary = emulator.run(FILES / case, out=tmp_path / "run")
    assert (summary["nodes"], summary["delay_ms"]["mean"]) == (nodes, pytest.approx(delay, rel=1e-3))
    assert emulator.run(tmp_path / "run") | {"cpu_s": 0} == summary | {"cpu_s": 0}


def test_a_stored_run_of_element_sets_has_the_links_and_delay_that_it_had():
    stored = ROOT / "tests/stored/with-element-sets/run"
    then = json.loads((stored / "summary.json").read_text())
    assert emulator.run(stored)["delay_ms"] == pytest.approx(then["delay_ms"], rel=1e-6)
    links = json.loads((stored / "outline.json").read_text())["links"]
    assert [link.id for link in load(stored).topology.links] == [link["id"] for link in links]


@pytest.mark.parametrize("case", ["bare.yaml", "twice.yaml"])
def test_a_published_table_of_stations_runs(case):
    assert emulator.run(FILES / "stations" / case)["nodes"] == 99


@pytest.mark.parametrize(("case", "name"), [("decayed", "'ROCKET DEB'"), ("misplaced", "'GONE'")])
def test_a_dead_object_is_named_in_a_warning(case, name):
    assert f"decayed by the start, or has no orbit: {name}" in warnings(load(FILES / case / "s.yaml"))


@pytest.mark.parametrize(
    ("case", "cause"),
    [("checksum", "checksum.tle:66: .*checksum is 8"), ("mixed", "mixed.tle:65: .*'44714'.*'55555'")],
)
def test_damaged_lines_are_refused(case, cause):
    with pytest.raises(emulator.InputError, match=cause):
        load(FILES / f"damaged-elements/{case}.yaml")


def test_a_recorded_run_repeats_whatever_its_checksums(tmp_path):
    digest = emulator.run(sky(shell("S")), out=tmp_path / "run")["digest"]
    record = yaml.safe_load((path := tmp_path / "run/scenario.yaml").read_text())
    orbits = record["topology"]["constellation"]
    orbits["tle"] = re.sub(r"(?m)^(1 .{66})\d$", r"\g<1>0", orbits["tle"])
    path.write_text(yaml.safe_dump(record))
    assert emulator.run(tmp_path / "run")["digest"] == digest
    with pytest.raises(emulator.InputError, match="checksum"):
        load(sky(orbits["tle"]))


def test_lines_with_no_checksum_are_read():
    bare = "".join(line[:68] + "\n" for line in shell("S").splitlines())
    assert crosslinks(load(sky(bare))) == crosslinks(load(sky(shell("S"))))


def test_shells_at_two_heights_are_not_linked():
    stems = Counter((one[:3], other[:3]) for one, other in crosslinks(load(FILES / "two-shells/s.yaml")))
    assert stems == {("HIG", "HIG"): 120, ("LOW", "LOW"): 120}


@pytest.mark.parametrize("count", [1, 2, 4])
def test_spares_between_planes_change_no_other_link(count):
    spares = "".join(lines(f"spare{at}", 25, 80 * at) for at in range(count))
    plan = load(sky(spares + shell("S")))
    assert {pair for pair in crosslinks(plan) if "spare" not in pair[0]} == crosslinks(load(sky(shell("S"))))
    assert any("spares" in note and "'spare0'" in note for note in plan.notes)


def test_climbing_satellites_are_left_out_and_do_not_join_shells_ten_km_apart():
    low, high = shell("L", height=540, inclination=53.2, turn=30), shell("H", height=550)
    trail = "".join(lines(f"climbing{height}", 7 * height, height, height) for height in range(480, 560, 2))
    plan = load(sky(trail + low + high))
    settled = {pair for pair in crosslinks(plan) if "climbing" not in "".join(pair)}
    assert all(one[0] == other[0] for one, other in settled) and len(settled) >= 235
    assert "in no plane: 'climbing480'" in warnings(plan)


def test_a_lone_relay_and_planes_of_one_satellite_stay():
    relay = lines("relay", 0, 0, 35_786, inclination=0)
    plan = load(sky(shell("S", planes=12, per_plane=1) + shell("low", 1, 3, height=400) + relay))
    assert (len(plan.topology.nodes), len(crosslinks(plan)), warnings(plan)) == (19, 12 + 3, "")


def test_orbits_over_the_equator_are_one_ring_wherever_their_nodes_lie():
    text = "".join(lines(at, 77 * at, 30 * at - 77 * at, 8_000, inclination=0.05) for at in range(12))
    assert {(int(one) - int(other)) % 12 for one, other in crosslinks(load(sky(text)))} == {11}


def test_a_stated_grid_loses_only_the_links_of_a_dead_satellite():
    whole = shell("S")
    text = whole.replace(lines("S-0-0", 0, 0), lines("S-0-0", 0, 0, 250, drag="90000-2"))
    found, right = (load(sky(one, planes=6, per_plane=10, start="9d")) for one in (text, whole))
    assert crosslinks(found) == {pair for pair in crosslinks(right) if "S-0-0" not in pair}


@pytest.mark.parametrize(
    ("text", "cause"),
    [(shell("A", 3) + shell("B", 3, height=900), "2 shells"), (shell("S", 10, 6), "plane by plane")],
    ids=["shells", "order"],
)
def test_a_stated_grid_that_the_orbits_belie_is_warned_of(text, cause):
    assert cause in warnings(load(sky(text, planes=6, per_plane=10)))


@pytest.mark.parametrize("days", [3, 12, 100, 400])
def test_a_fallen_object_never_comes_back(days):
    plan = load(sky(shell("S") + lines("gone", 0, 0, 274, 80, "90000-2"), start=f"{days}d"))
    assert len(plan.topology.nodes) == 63 and "has no orbit: 'gone'" in warnings(plan)
    assert ("more than 30 days" in warnings(plan)) == (days > 30)


def test_a_file_whose_satellites_have_all_fallen_is_refused():
    with pytest.raises(emulator.InputError, match="no orbit for any satellite"):
        load(sky(shell("S", height=274, drag="90000-2"), start="12d"))


def test_a_satellite_that_sgp4_loses_during_a_run_loses_its_links():
    """Its drag makes the eccentricity negative, which is error 1, while it is still high up."""
    text = lines("falling", 0, 0, 250, drag="50000-0", eccentricity=100_000)
    record = Satrec.twoline2rv(*text.splitlines()[1:])
    lost = next(second for second in range(10**6) if record.sgp4_tsince(second / 60)[0])
    start = lost - 3
    fleet = load(sky(text, start=start)).topology.schedule.fleet
    longitude, latitude, _ = earth.overhead(fleet.places(0))[0]
    below = f"name,lat,lon\nA,{latitude},{longitude}\nB,{latitude + 0.1},{longitude}\n"
    given = sky(text, start=start, stations=below) | {"duration": 6}
    summary = emulator.run(given, router="oracle")
    assert 20 <= summary["delivered"] <= 31 and summary["sent"] == 60
    assert any("decays" in note and "'falling'" in note for note in summary["notes"])
    assert load(given).topology.schedule.positions(5 * SECOND)[2, :2] == pytest.approx(
        (longitude, latitude), abs=1
    )


def test_a_study_of_omm_repeats_in_other_processes(qroute):
    assert (
        qroute("compare", FILES / "omm/s.yaml", "--routers=oracle", "--out=study", "--workers=2").exit_code
        == 0
    )
    (record,) = Path("study/records").iterdir()
    digest = json.loads((record / "summary.json").read_text())["digest"]
    assert digest == emulator.run(record)["digest"] == emulator.run(FILES / "omm/s.yaml")["digest"]


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("planes", "is_sliced"), [(1, False), (500, False), (2000, True)])
def test_crowded_planes_are_linked_in_memory_that_grows_with_the_satellites(planes, is_sliced):
    given = sky(shell("S", planes, 2000 // planes), nearest=1)
    plan, peak = peak_bytes(lambda: load(given))
    assert peak < 8 * 2000**2 and ("no distinct planes" in warnings(plan)) == is_sliced
    assert len(crosslinks(plan)) == (2000 if planes == 1 else pytest.approx(4000, abs=20))


def test_a_long_notice_takes_no_more_memory_than_a_short_one():
    schedule = load(orbiting(SMALL | {"stations": CITIES})).topology.schedule
    short, long = (peak_bytes(lambda at=at: schedule.follow(at * SECOND).contacts(0))[1] for at in (2, 3600))
    assert long < 2 * short


def test_a_contact_is_ending_though_its_satellite_is_back_when_the_notice_is_over():
    """Over the equator, a satellite that goes round 13 times a day passes a station 12 times."""
    ring = {"planes": 1, "per_plane": 20, "inclination": 0, "revolutions_per_day": 13, "reach_km": 3000}
    schedule = load(orbiting(ring | {"stations": "name,lat,lon\nA,0,0\nB,0,90\n"})).topology.schedule
    now, then = (schedule.in_reach(schedule.fleet.places(at * SECOND))[0] for at in (0, 7200))
    follower = schedule.follow(7200 * SECOND)
    for contacts in (follower.contacts(0), follower.contacts(STEP)):
        assert (now & then).any() and np.array_equal(contacts.is_ending[20:], contacts.is_up[20:])
        assert not contacts.is_ending[:20].any()


@pytest.mark.parametrize(("name", "height"), [("starlink", 550), ("kuiper", 630), ("telesat", 1015)])
def test_a_bundled_shell_is_as_high_as_it_says(name, height):
    plan = load(name)
    assert f"at {height:,} km" in plan.scenario.description
    assert plan.topology.schedule.fleet.mean_radii() - earth.RADIUS_KM == pytest.approx(height, abs=4)
