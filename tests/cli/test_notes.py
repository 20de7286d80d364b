"""A note that may change the answer is a warning, wherever it is shown."""

import json
import logging
from pathlib import Path

import pytest

import emulator

WARNING, NOTE = "ignored the column 'zone'", "no packet takes the link from B to itself"


@pytest.fixture(autouse=True)
def network(qroute):
    Path("net.csv").write_text("from,to,zone\nA,B,east\nB,B,west\n")


@pytest.mark.parametrize(
    "command",
    [
        "run net.csv --set duration=0.1",
        "compare net.csv --set duration=0.1 --routers oracle --workers 1",
        "train net.csv --set duration=0.1 --episodes 1 --out model",
        "train net.csv --out model",
        "solve net.csv A B",
        "inspect net.csv",
    ],
)
def test_the_terminal_and_the_json_tell_them_apart(qroute, command):
    result = qroute(*command.split(), "--json")
    assert f"warning: {WARNING}\nnote: {NOTE}\n" in result.stderr
    found = json.loads(result.stdout)
    for one in (found, *found.get("runs", [])):
        assert (one["notes"], one["warnings"]) == ([WARNING, NOTE], [WARNING])


def test_mining_warns_of_a_guess(qroute):
    Path("log.csv").write_text(
        "case,activity,time\n1,Open,2026-01-01\n1,Shut,2026-01-02\n2,open,2026-01-01\n"
    )
    result = qroute("mine", "log.csv", "--json")
    (warning,) = json.loads(result.stdout)["warnings"]
    assert "other spellings" in warning and f"warning: {warning}" in result.stderr


def test_only_a_warning_is_logged_as_one(caplog):
    with caplog.at_level(logging.INFO, "qroute"):
        emulator.run("net.csv", set={"duration": 0.1})
    assert [(one.levelname, one.message) for one in caplog.records] == [
        ("WARNING", f"warning: {WARNING}"),
        ("INFO", f"note: {NOTE}"),
    ]


def test_a_run_folder_keeps_them_and_names_no_folder(tmp_path):
    Path("trace.csv").write_text("time,from,to,shade\n0.1,A,B,red\n0.6,A,B,blue\n9,A,B,red\n")
    given = {
        "topology": "net.csv",
        "traffic": [{"trace": tmp_path / "trace.csv"}],
        "history": {"start": "0.5"},
    }
    first, again = emulator.run(given | {"duration": 1}, out="run"), emulator.run("run")
    assert "trace.csv: ignored the column 'shade'" in first["warnings"]
    assert (again["notes"], again["warnings"]) == (first["notes"], first["warnings"])
    assert f"in the recorded run, {WARNING}" in emulator.run("run", router="oracle")["warnings"]
