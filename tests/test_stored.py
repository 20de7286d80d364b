"""What earlier versions stored. Add a folder for each new format, and never change one that is there."""

import json
from pathlib import Path

import polars as pl
import pytest

import emulator
from emulator.record.folder import read_record
from emulator.scenario.loader import load

STORED = Path(__file__).parent / "stored"
LATER = STORED / "with-tcp-orbits-and-models"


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
