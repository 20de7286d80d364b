"""Disciplines and classes, from a scenario to its summary."""

import pytest

import emulator
from emulator.errors import InputError
from emulator.scenario.loader import load


def overloaded(discipline="priority", **changes):
    """A link of 1,000 packets a second, which is offered 400 of voice and 1,200 of bulk."""
    return {
        "topology": {
            "links": [{"from": "A", "to": "B", "latency": "1ms"}],
            "defaults": {"bandwidth": "8Mbps", "queue": 20, "discipline": discipline},
        },
        "router": "shortest-path",
        "classes": ["voice", "bulk"],
        "traffic": [
            {"from": "A", "to": "B", "rate": 400, "class": "Voice", "arrivals": "constant"},
            {"from": "A", "to": "B", "rate": 1200, "arrivals": "constant"},
        ],
        "duration": "3s",
        "warmup": "0.5s",
    } | changes


def test_each_class_has_its_own_loss_and_delay():
    summary = emulator.run(overloaded())
    voice, bulk = summary["classes"].values()
    assert (voice["sent"], voice["loss"], bulk["sent"]) == (1000, 0, 3000)
    assert bulk["loss"] == pytest.approx(0.5, abs=0.01)
    # Its own transmission, the latency, and the rest of one packet that has begun.
    assert 2 <= voice["delay_ms"]["max"] <= 3
    assert bulk["delay_ms"] == summary["flows"][1]["delay_ms"]
    assert voice["delivered"] + bulk["delivered"] == summary["delivered"]
    assert "traffic that names no class is in the last, bulk" in summary["notes"]


def test_acks_are_in_the_class_of_their_transfer():
    transfer = {"from": "A", "to": "B", "tcp": "reno", "bytes": "100kB", "class": "voice", "start": "1s"}
    summary = emulator.run(overloaded(traffic=[transfer]))
    assert summary["classes"]["voice"]["sent"] == summary["sent"] > 100
    assert (summary["classes"]["bulk"]["sent"], summary["classes"]["bulk"]["loss"]) == (0, None)


@pytest.mark.parametrize("spelling", ["fq_codel", "FQ-CoDel", "fq codel", {"Name": "fqcodel", "ecn": False}])
def test_a_discipline_has_many_spellings(spelling):
    chosen = load(overloaded(spelling)).topology.links[0].discipline
    assert chosen == load(overloaded("fq-codel")).topology.links[0].discipline


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (overloaded("codle"), r"defaults.discipline: unknown discipline 'codle'; did you mean 'codel'"),
        (overloaded({"name": "red", "enc": True}), r"discipline.enc: unknown key"),
        (overloaded({"name": "red", "max_p": 2}), r"discipline.max_p: must be less"),
        (overloaded({"name": "fifo", "ecn": True}), r"discipline.ecn: fifo takes no settings"),
        (overloaded({"ecn": True}), r"'name' is missing"),
        (overloaded("mine.py:Mine"), r"cannot load code"),
        (overloaded(classes=["video", "bulk"]), r"traffic.0.class: unknown class 'Voice'"),
        (overloaded("fifo", classes=[]), r"traffic.0.class: there are no classes"),
        (overloaded(classes=["voice", "VOICE"]), r"classes.1: the class 'VOICE' is listed twice"),
        (overloaded(classes=list(range(65))), r"classes.*64"),
    ],
)
def test_a_mistake_is_named_with_its_key(given, message):
    with pytest.raises(InputError, match=message):
        load(given)


def test_a_class_is_gated():
    expect = {"classes": {"Voice": {"loss": "< 0.1%", "delay_ms": {"p99": "< 4"}}, "bulk": {"loss": "< 1%"}}}
    summary = emulator.run(overloaded(expect=expect | {"dropped.aqm": 0}))
    assert [one["ok"] for one in summary["expect"]] == [True, True, False, True]


def test_a_record_replays_its_disciplines_and_classes(tmp_path):
    added = {"at": "1s", "add_link": {"from": "A", "to": "B", "discipline": {"name": "red", "max_p": 0.5}}}
    given = overloaded("drr", classes=["voice", {"name": "bulk", "weight": 3}], events=[added])
    given["topology"]["links"].append({"from": "A", "to": "B", "latency": "9ms", "discipline": "fifo"})
    first = emulator.run(given, out=tmp_path / "run")
    assert emulator.run(tmp_path / "run")["digest"] == first["digest"]
    again = load(tmp_path / "run")
    assert [link.discipline.name for link in again.topology.links] == ["drr", "fifo"]
    assert dict(again.incidents[0].changes[0][1].link.discipline.settings)["max_p"] == 0.5
