import hashlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings

import emulator
from emulator.record.folder import read_record
from emulator.record.run import Run
from emulator.scenario.loader import load
from tests.helpers import ROOT, TRIANGLE, scenario, steady
from tests.strategies import eventful_scenarios

CUT = scenario(
    TRIANGLE, {"at": 0.5, "fail": ["A", "B"]}, traffic=[steady("A", "C")], defaults={"bandwidth": "80M"}
)


def same(summary):
    return {key: value for key, value in summary.items() if key != "cpu_s"}


@pytest.fixture
def record(qroute):
    emulator.run(CUT, out="run", packets=True)
    return Path("run")


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(given=eventful_scenarios())
def test_recording_changes_nothing_and_the_recorded_scenario_repeats_the_run(given, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    summary = emulator.run(given, out=folder, packets=True)
    assert same(summary) == same(emulator.run(given)) == same(emulator.run(folder / "scenario.yaml"))
    record = read_record(folder)
    assert record.summary == summary
    optimal = record.timeline.frames[-1].part("series")["routes_optimal"].item()
    assert (None if np.isnan(optimal) else optimal) == summary["routes_optimal"]


@pytest.mark.parametrize("source", ["topozoo/Arpanet19719", "small-world", "sndlib/atlanta"])
def test_the_recorded_scenario_needs_nothing_else(qroute, source):
    changes = {
        "duration": 0.5,
        "warmup": 0,
        "expect": {},
        "traffic.1": {"pattern": "gravity", "rate": 99.9, "arrivals": "bursty"},
    }
    summary = emulator.run(source, set=changes, seed=5, out="run")
    assert "source:" not in Path("run/scenario.yaml").read_text()
    assert same(emulator.run("run")) == same(summary)


def test_a_record_with_no_tables_says_why(qroute):
    emulator.run(CUT, router="link-state", out="classic")
    with pytest.raises(emulator.InputError, match="only the record of a router that learns"):
        emulator.run(CUT, router="q-routing", tables="classic")


def test_awkward_names_survive_the_record(qroute):
    names = ["null", "007", "a: b", "<<", "#x", "é, 'q\"", "~", "=1"]
    links = [{"from": a, "to": b} for a, b in itertools.pairwise(names)]
    summary = emulator.run({"topology": {"links": links}, "traffic": [steady("null", "=1", 5)]}, out="a [b]*")
    assert emulator.run("a [b]*")["flows"] == summary["flows"]
    assert [node.name for node in read_record(Path("a [b]*")).outline.nodes] == names


def test_the_tables_agree_with_the_summary(record):
    summary = json.loads((record / "summary.json").read_text())
    series, packets = pl.read_parquet(record / "series.parquet"), pl.read_parquet(record / "packets.parquet")
    assert series.select("sent", "delivered", "link_down").sum().row(0) == (1000, summary["delivered"], 11)
    assert dict(packets["fate"].value_counts().rows()) == {
        "delivered": summary["delivered"],
        "link_down": 11,
    }
    by_number = packets.sort("number")
    assert [by_number["path"][index].to_list() for index in (100, 505, 900)] == [
        ["A", "B", "C"],
        ["A"],
        ["A", "C"],
    ]
    assert by_number["lost_on"][505] == "A-B"

    links = pl.read_parquet(record / "links.parquet").filter(pl.col("link") == "B-C")
    assert (links["packets"].sum(), links["bytes"].sum()) == (499, 499_000)
    routes = pl.read_parquet(record / "routes.parquet").filter(node_name="A", destination_name="C")
    assert routes["to"].drop_nulls().to_list()[-2:] == ["B", "C"]
    assert 0.51 <= routes["time_s"][-1] < 0.52


def test_the_recorded_split_is_that_of_the_packets(qroute):
    diamond = scenario(
        "A B 1, B D 1, A C 3, C D 3", traffic=[steady("A", "D", 1600)], defaults={"bandwidth": "8M"}
    )
    emulator.run(diamond, out="run", packets=True)
    late = pl.read_parquet("run/packets.parquet").filter(pl.col("sent_s") > 0.5, fate="delivered")
    shares = dict(pl.read_parquet("run/splits.parquet").tail(2).select("to", "share").rows())
    assert shares["B"] == pytest.approx(late["path"].list.contains("B").mean(), abs=0.02)
    assert shares["B"] + shares["C"] == pytest.approx(1)


def test_a_reroute_is_not_recorded_as_a_split(qroute):
    cut = {"at": 0.1, "fail": "B-C", "for": 0.5}
    square = scenario("A B 10, B C 10, A D 20, D C 25", cut, traffic=[steady("A", "C")], duration=1.5)
    emulator.run(square, router="link-state", out="run")
    assert pl.read_parquet("run/splits.parquet").is_empty()


def test_a_users_router_is_recorded_by_hash_and_never_loaded(qroute):
    source = (ROOT / "examples/linear_q.py").read_bytes()
    Path("mine.py").write_bytes(source)
    digest = emulator.run(CUT, router="mine.py", out="run")["digest"]
    assert hashlib.sha256(source).hexdigest() in Path("run/scenario.yaml").read_text()
    assert "pass its file with --router" in qroute("run", "run").stderr
    assert qroute("report", "run").exit_code == 0
    again = qroute("run", "run", "--router", "mine.py", "--json")
    assert (json.loads(again.stdout)["digest"], again.stderr) == (digest, "")
    Path("mine.py").write_bytes(source + b"# edited\n")
    assert "has changed since" in qroute("run", "run", "--router", "mine.py").stderr


@pytest.mark.parametrize("router", ["q-routing", "q-multipath"])
def test_a_run_can_start_from_learned_tables(qroute, router):
    learned = emulator.run("topozoo/Abilene", router=router, out="first")
    blink = {"duration": "1us", "cold_start": True}
    assert emulator.run("topozoo/Abilene", router=router, set=blink)["routes_optimal"] < 0.5
    warm = emulator.run("topozoo/Abilene", router=router, set={**blink, "tables": "first"})
    assert warm["routes_optimal"] == learned["routes_optimal"] > 0.5

    arguments = [
        "run",
        "topozoo/Abilene",
        "--router",
        router,
        "--tables",
        "first",
        "--out",
        "second",
        "--json",
    ]
    arguments += ["--set", "cold_start=true"]
    second = json.loads(qroute(*arguments).stdout)
    Path("first").rename("gone")
    assert emulator.run("second")["digest"] == second["digest"]
    assert (
        second["digest"] != emulator.run("topozoo/Abilene", router=router, set={"cold_start": True})["digest"]
    )


def test_tables_that_do_not_fit_are_refused(qroute, record):
    np.savez("pickled.npz", format=1, links=np.array([object()]))
    for arguments, cause in [
        ("small-world --tables run", "for another network"),
        ("run --router oracle --tables run", "learns no tables"),
        ("run --tables nowhere", "cannot read learned tables"),
        ("run --tables run/summary.json", "damaged or holds no learned tables"),
        ("run --tables pickled.npz", "damaged or holds no learned tables"),
    ]:
        result = qroute("run", *arguments.split())
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_a_record_never_replaces_other_files(qroute, record):
    before = {path: path.read_bytes() for path in record.iterdir()}
    for place in ("run", "run/summary.json", "run/summary.json/below"):
        result = qroute("run", "small-world", "--out", place)
        assert (result.exit_code, result.stdout) == (2, "")
    assert {path: path.read_bytes() for path in record.iterdir()} == before


def test_a_folder_that_fills_during_the_run_is_left_alone_and_the_record_kept(qroute):
    class Squatter(emulator.Router):
        def next_hop(self, destination):
            Path("run/mine.txt").write_text("mine")

    Path("run").mkdir()
    emulator.run(CUT, router=Squatter, out="run")
    assert os.listdir("run") == ["mine.txt"]
    assert read_record(next(Path().glob("run-*"))).summary["router"] == "Squatter"


def edit_manifest(record, **changes):
    manifest = json.loads((record / "manifest.json").read_text())
    (record / "manifest.json").write_text(json.dumps({**manifest, **changes}))


def forge(record, name, content):
    (record / name).write_bytes(content)
    hashes = json.loads((record / "manifest.json").read_text())["sha256"]
    edit_manifest(record, sha256={**hashes, name: hashlib.sha256(content).hexdigest()})


@pytest.mark.parametrize("command", ["report", "replay"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: (record / "manifest.json").unlink(), "not a whole run folder"),
        (lambda record: (record / "manifest.json").write_text("{"), "manifest.json cannot be read"),
        (lambda record: edit_manifest(record, format=2), "has format 2"),
        (lambda record: edit_manifest(record, sha256={"../elsewhere": ""}), "'../elsewhere' is missing"),
        (lambda record: (record / "routes.parquet").unlink(), "'routes.parquet' is missing"),
        (lambda record: os.truncate(record / "links.parquet", 99), "'links.parquet' has changed"),
        (lambda record: forge(record, "links.parquet", b"PAR1"), "damaged: links.parquet"),
        (lambda record: forge(record, "outline.json", b"[]"), "outline.json cannot be read"),
        (lambda record: forge(record, "summary.json", b"{}"), "damaged"),
    ],
)
def test_a_damaged_or_newer_record_is_refused_by_name(qroute, record, command, damage, cause):
    damage(record)
    result = qroute(command, record)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def start_long_run(**options):
    late = [
        "events.1={at: 500, crash: A}",
        "traffic.1={pattern: uniform, rate: 5, start: 900}",
        "expect.events.1.lost=0",
    ]
    Path("cut.yaml").write_text(json.dumps({**CUT, "duration": 100_000, "warmup": 1000}))
    command = [sys.executable, "-m", "emulator", "run", "cut.yaml", "--out", "run", "--json"]
    command += [word for change in late for word in ("--set", change)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    while not list(Path().glob(".run.partial-*")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    time.sleep(0.5)
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.end_to_end
def test_ctrl_c_keeps_the_run_so_far_and_that_repeats(qroute, stop):
    process = start_long_run()
    process.send_signal(stop)
    summary = json.loads(process.communicate()[0])
    assert (process.returncode, sorted(os.listdir())) == (130, ["cut.yaml", "run"])
    assert 0 < summary["duration_s"] < 100_000
    assert json.loads(Path("run/manifest.json").read_text())["cut_short"]
    assert emulator.run("run")["digest"] == summary["digest"] == read_record(Path("run")).summary["digest"]


def test_a_kill_leaves_nothing_that_passes_for_a_record(qroute):
    process = start_long_run()
    process.kill()
    process.communicate()
    assert not Path("run").exists()
    assert qroute("report", next(Path().glob(".run.partial-*"))).exit_code == 2


@pytest.mark.parametrize("room", [100, 12_000])
@pytest.mark.end_to_end
def test_a_full_disk_leaves_the_summary_and_nothing_behind(qroute, room):
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    limited = f"import resource, runpy; {limit}; runpy.run_module('emulator')"
    command = [sys.executable, "-B", "-c", limited, "run", "small-world", "--out", "run", "--packets"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, os.listdir()) == (3, [])
    assert result.stderr.startswith("error: could not write the record 'run': File too large; ")
    assert "none of its files were kept" in result.stderr
    assert "Delivered" in result.stdout


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_that_cannot_be_written_is_an_error_without_a_traceback(options):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "emulator", "run", "ring:nodes=3", *options]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (3, "error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize(
    ("asked", "takes_errors"),
    [
        ("inspect ring:nodes=3", False),
        # These begin with a table, a warning, and the help.
        ("list", False),
        ("run sndlib/abilene", True),
        ("--help", False),
    ],
)
def test_a_reader_that_has_had_enough_ends_the_command_quietly(asked, takes_errors):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed:
        command = [sys.executable, "-m", "emulator", *asked.split()]
        result = subprocess.run(command, stdout=closed, stderr=closed if takes_errors else subprocess.PIPE)
    assert (result.returncode, result.stderr or b"") == (141, b"")


async def test_a_run_that_is_stopped_while_its_routers_settle_can_be_run_again(qroute):
    with Run(load(CUT), "", Path("run")) as run:
        run.emulation.stop_requested = True
        summary = await run.play()
    assert same(await emulator.run_async("run")) == same(summary)
    assert summary["duration_s"] == 1e-6
