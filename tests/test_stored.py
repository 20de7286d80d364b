"""What earlier versions stored. Add a folder for each new format, and never change one that is there."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import emulator
from emulator.record.folder import read_record
from emulator.scenario.loader import load

STORED = Path(__file__).parent / "stored"
LATER = STORED / "with-tcp-orbits-and-models"
CLASSES = STORED / "with-classes-and-branches"


@pytest.fixture(params=sorted(STORED.glob("format-*")), ids=lambda folder: folder.name)
def stored(request):
    return request.param


@pytest.mark.parametrize("name", ["scenario.yaml", "run"])
def test_a_scenario_means_what_it_did(stored, name):
    plan = load(stored / name)
    assert [node.name for node in plan.topology.nodes] == ["NO", "SE", "DK", "007"]
    assert [(round(link.latency / 1e6, 1), link.bandwidth, link.queue) for link in plan.topology.links] == [
        (2.1, 10e6, 100),
        (3, 20e6, 50),
        (4, 10e6, 100),
        (0.5, 10e6, 100),
    ]
    kinds = "fail repair degrade crash restart flap add_link"
    assert " ".join(incident.kind for incident in plan.incidents) == kinds
    assert (plan.router.settings.hello_ms, len(plan.demands), plan.scenario.duration) == (50, 4, 5e8)
    assert emulator.run(stored / name)["flows"][0]["sent"] == 40


def test_a_run_folder_opens_whole(stored, qroute):
    record = read_record(stored / "run")
    assert (record.summary["sent"], record.summary["digest"]) == (182, "2c5aac438a17a589")
    in_frames = sum(frame.part("series")["sent"].sum() for frame in record.timeline.frames)
    assert in_frames == len(pl.read_parquet(stored / "run/packets.parquet"))
    assert qroute("report", stored / "run", "--out", "report.html").exit_code == 0
    assert qroute("run", stored / "scenario.yaml", "--tables", stored / "run").exit_code == 0


def test_a_model_gives_its_paths_and_trains_on(stored, qroute):
    found = json.loads(qroute("path", stored / "model.npz", "SE", "007", "--json").stdout)
    assert (found["path"], found["cost"]) == (["SE", "DK", "007"], pytest.approx(3 + 0.4 + 0.5 + 0.8))
    resumed = qroute("train", stored / "scenario.yaml", "--resume", stored / "model.npz", "--out", "m.npz")
    assert resumed.exit_code == 0


@pytest.mark.parametrize("name", ["scenario.yaml", "run"])
def test_a_scenario_with_tcp_sampling_and_maintenance_means_what_it_did(name):
    summary = emulator.run(LATER / name)
    assert (summary["sampling"], summary["links"], summary["tcp"]["completed"]) == (4, 5, 1)
    assert summary["flows"][0]["sent"] == pytest.approx(500, abs=4)
    assert summary["flows"][0]["route"] == ["A", "D", "C"]


@pytest.mark.parametrize("name", ["constellation.yaml", "constellation-run"])
def test_a_constellation_is_where_it_was(name):
    then = read_record(LATER / "constellation-run").summary
    assert emulator.run(LATER / name)["delay_ms"] == pytest.approx(then["delay_ms"], rel=1e-3)


@pytest.mark.parametrize(
    ("name", "table", "rows"), [("run", "transfers", 1), ("constellation-run", "positions", 98)]
)
def test_the_later_tables_of_a_run_folder_open(qroute, name, table, rows):
    assert len(emulator.open_results(LATER / name)[table]) >= rows
    assert qroute("report", LATER / name, "--out", "report.html").exit_code == 0


def test_routers_models_run_frozen_and_train_on(qroute):
    links = [{"from": a, "to": b, "latency": 5, "bandwidth": "2M"} for a, b in ("AB", "AC", "CB")]
    loaded = {"topology": {"links": links}, "traffic": [{"from": "A", "to": "B", "rate": 350}], "duration": 4}
    assert emulator.run(loaded, router="deep-q", tables=LATER / "deep-q.npz", frozen=True)["loss"] < 0.02
    resumed = emulator.train("ring:nodes=3", episodes=1, resume=LATER / "q-routing.npz", out="m.npz")
    assert [point["episode"] for point in resumed] == [1, 2, 3]


@pytest.mark.parametrize("name", ["scenario.yaml", "run", "branch"])
def test_a_scenario_with_classes_and_disciplines_means_what_it_did(name):
    plan = load(CLASSES / name)
    disciplines = {link.id: link.discipline.name for link in plan.topology.links}
    assert disciplines == {"first": "drr", "second": "priority", "third": "red", "fourth": "fq-codel"}
    assert [(one.name, one.weight) for one in plan.classes] == [("voice", 1), ("bulk", 3)]
    summary = emulator.run(CLASSES / name)
    assert summary["classes"]["voice"]["sent"] == 50
    assert summary["flows"][0]["route"] == (["A", "C"] if name == "branch" else ["A", "B", "C"])


@pytest.mark.parametrize("name", ["run", "branch"])
def test_the_classes_and_paths_of_a_run_folder_open(qroute, name):
    results = emulator.open_results(CLASSES / name)
    delivered = results["classes"].filter(pl.col("class") == "voice")["delivered"].sum()
    assert delivered == 49
    assert {"first", "fourth"} <= set(results["paths"]["link"])
    assert qroute("report", CLASSES / name, "--out", "report.html").exit_code == 0


def test_what_a_search_found_still_misses_and_its_folder_takes_the_same_study(qroute):
    assert qroute("run", CLASSES / "search/found.yaml").exit_code == 1
    shutil.copytree(CLASSES / "search", "search")
    asked = ["--router=link-state", "--search=10", "--set=expect.loss=< 0.1%", "--set=duration=2s"]
    assert qroute("whatif", "ring:nodes=4", *asked, "--workers=1", "--out=search").exit_code == 1


def test_a_database_and_its_counters_give_the_load_that_was_counted():
    links = emulator.capacity(STORED / "with-counters/scenario.yaml", only="links")["links"]
    [load_share] = [link["utilisation"] for link in links if (link["from"], link["to"]) == ("osl", "bgo")]
    assert load_share == pytest.approx((6528347468956239 - 6527266792464846) * 8 / 300 / 100e9, rel=1e-3)


def test_a_run_of_real_daemons_opens_without_them(qroute):
    summary = read_record(STORED / "with-daemons/run").summary
    assert (summary["delivered"], summary["repeatable"]) == (20, False)
    assert qroute("report", STORED / "with-daemons/run", "--out", "report.html").exit_code == 0


def test_every_stored_run_folder_is_whole():
    folders = [manifest.parent for manifest in STORED.rglob("manifest.json")]
    assert len(folders) >= 7 and all(read_record(folder).timeline.frames for folder in folders)
