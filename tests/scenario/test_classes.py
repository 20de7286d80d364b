"""Disciplines and classes, from a scenario to its summary."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import emulator
from emulator.errors import InputError
from emulator.queues.catalogue import DISCIPLINES
from emulator.scenario.loader import load
from emulator.scenario.notes import notes_as_json
from emulator.scenario.traffic.classes import places_by_dscp
from tests.helpers import scenario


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


DEMANDS = """From,To,{heading},Demand (pps)
A,B,{voice},100
A,B,{bulk},500
B,A,{voice},300
B,A,,100
"""


def rates_by_class(plan):
    rates = Counter()
    for demand in plan.demands:
        for source, _, rate in zip(*demand.rates_at(0), strict=True):
            rates["AB"[source], plan.classes[demand.traffic_class].name] += round(rate, 6)
    return rates


@pytest.mark.parametrize(
    ("heading", "voice", "bulk"),
    [
        ("Class", "voice", "bulk"),
        ("Traffic class", "VOICE", "Bulk"),
        ("CoS", "Voice", "bulk"),
        ("QoS Class", "EF", "AF11"),
        ("DSCP", "46", "0"),
    ],
)
def test_a_table_of_demands_names_its_rows_classes(heading, voice, bulk):
    plan = load(overloaded(traffic=[{"matrix": DEMANDS.format(heading=heading, voice=voice, bulk=bulk)}]))
    rates = {("A", "voice"): 100, ("A", "bulk"): 500, ("B", "voice"): 300, ("B", "bulk"): 100}
    assert rates_by_class(plan) == rates
    assert not notes_as_json(plan.notes)["warnings"]


def test_a_load_is_that_of_all_classes_together():
    matrix = DEMANDS.format(heading="class", voice="voice", bulk="bulk")
    rates = rates_by_class(load(overloaded(traffic=[{"matrix": matrix, "load": 0.3}])))
    assert (rates["A", "voice"], rates["A", "bulk"]) == pytest.approx((50, 250))


def test_a_rows_unknown_class_is_refused_unless_there_are_no_classes():
    traffic = [{"matrix": DEMANDS.format(heading="class", voice="voice", bulk="gold")}]
    with pytest.raises(InputError, match=r":3: unknown class 'gold'"):
        load(overloaded(traffic=traffic))
    plan = load(overloaded("fifo", traffic=traffic, classes=[]))
    assert [demand.traffic.rate for demand in plan.demands] == [1000]
    assert any("are treated alike" in note for note in plan.notes)


def test_a_class_is_silent_in_a_matrix_that_lacks_it_and_its_record_replays(tmp_path):
    series = (
        "time_s,from,to,class,demand_pps\n0,A,B,voice,100\n0,A,B,bulk,200\n1,A,B,bulk,400\n2,B,A,voice,50\n"
    )
    trace = "time_s,src,dst,length,ip.dsfield.dscp\n0.1,A,B,200,Expedited Forwarding\n0.2,A,B,900,Default\n"
    given = overloaded(traffic=[{"matrix": series, "arrivals": "constant"}, {"trace": trace}], warmup="0s")
    summary = emulator.run(given, out=tmp_path / "run")
    assert [one["sent"] for one in summary["classes"].values()] == pytest.approx([151, 601], abs=1)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]


def test_an_sla_is_judged_within_its_class():
    matrix = "from,to,class,demand_pps,sla_ms\nA,B,voice,400,6\nA,B,bulk,1200,200\n"
    broken = [emulator.run(overloaded(one, traffic=[{"matrix": matrix}])) for one in ("priority", "fifo")]
    assert [summary["sla_broken"] for summary in broken] == [0, 1]


def test_a_code_point_finds_its_class():
    classes = [{"name": "alarms", "dscp": ["CS7", 44]}, "voice", "af21", "best-effort", "bulk"]
    places = places_by_dscp(load(overloaded(classes=classes)).scenario.classes)
    assert [places[dscp] for dscp in (56, 44, 46, 18, 0, 63, 8)] == [0, 0, 1, 2, 3, 3, 4]


def test_a_table_of_links_names_their_disciplines(tmp_path, caplog):
    table = tmp_path / "links.csv"
    rows = 'from,to,speed,Queue discipline\nA,B,1G,FQ_CoDel\nB,C,1G,\nC,A,1G,"{name: red, max_p: 1}"\n'
    table.write_text(rows)
    assert [link.discipline.name for link in load(table).topology.links] == ["fq-codel", "fifo", "red"]
    emulator.export(table, out=tmp_path / "out.graphml")
    assert load(tmp_path / "out.graphml").topology.links[0].discipline.name == "fq-codel"
    assert "cannot hold the red setting `max_p` of the link C-A" in caplog.text
    assert "the discipline" not in caplog.text
    table.write_text(rows.replace("FQ_CoDel", "wfq"))
    with pytest.raises(InputError, match=r"links.csv:2: 'wfq' is not emulated"):
        load(table)


@pytest.mark.parametrize(
    ("given", "changes", "warning"),
    [
        (overloaded(), {"topology.defaults.bandwidth": "unlimited"}, "discipline` has no effect, as no link"),
        (overloaded(classes=["voice"]), {}, "`classes` lists fewer than two"),
        (overloaded(classes=["voice", {"name": "b", "weight": 2}]), {}, "`classes.1.weight` has no effect"),
        (overloaded("red"), {"topology.defaults.discipline.ecn": "true"}, "discipline.ecn` has no effect"),
        (overloaded(), {"topology.defaults.service_rate": 5000}, "a node's own queue is always `fifo`"),
    ],
)
def test_a_setting_that_does_nothing_is_warned_of(given, changes, warning):
    assert any(warning in note for note in notes_as_json(load(given, overrides=changes).notes)["warnings"])


def test_your_own_discipline_reaches_workers_and_its_record_recognises_it(tmp_path):
    file = Path(shutil.copy(Path(__file__).parents[2] / "examples/drop_front.py", tmp_path))
    own = {"topology.defaults.discipline": f"{file}:DropFront"}
    summary = emulator.run(overloaded(), set=own, out=tmp_path / "run")
    # A packet moves up as those before it are sent or dropped, and so 1,600 times a second.
    assert summary["delay_ms"]["mean"] == pytest.approx(20 / 1.6 + 2, abs=1)
    compared, _ = emulator.compare(overloaded(), ["shortest-path"], seeds=2, set=own, workers=2)["runs"]
    assert compared["digest"] == summary["digest"]
    with pytest.raises(InputError, match="this ran with your own discipline 'DropFront'"):
        emulator.run(tmp_path / "run")
    file.write_text(file.read_text() + "# Edited.\n")
    again = emulator.run(tmp_path / "run", set=own)
    assert again["digest"] == summary["digest"]
    assert "the file of the discipline DropFront has changed since this was recorded" in again["warnings"]


def test_a_class_from_python_takes_its_own_settings():
    class Picky(DISCIPLINES["fifo"]):
        class Settings(emulator.Discipline.Settings):
            refused: list[int]

        def enqueue(self, packet, now):
            if packet.traffic_class in self.settings.refused:
                self.drop(packet)
            else:
                super().enqueue(packet, now)

    summary = emulator.run(overloaded({"name": Picky, "refused": [1]}))
    assert (summary["dropped"]["aqm"], summary["delivered"]) == (3000, 1000)


def test_a_record_under_another_router_has_no_idle_defaults(tmp_path):
    emulator.run(scenario("A B 1", defaults={"queue": 5, "bandwidth": "1M"}), out=tmp_path / "run")
    assert not [note for note in load(tmp_path / "run", "oracle").notes if "no effect" in note]


def circuits(tmp_path, heading, first, second):
    (tmp_path / "links.csv").write_text(f"from,to,speed,{heading}\nA,B,1G,{first}\nB,C,1G,{second}\n")
    return tmp_path / "links.csv"


@pytest.mark.parametrize("heading", ["QoS policy", "Queueing", "Scheduler", "Queue type", "Queuing strategy"])
def test_a_discipline_has_many_headings(tmp_path, heading):
    links = load(circuits(tmp_path, heading, "priority", "Priority")).topology.links
    assert [link.discipline.name for link in links] == ["priority", "priority"]


@pytest.mark.parametrize(
    ("heading", "first", "second", "line"),
    [
        ("Egress", "priority", "priority", "Egress: discipline"),
        ("QoS", "LLQ", "none", "QoS: discipline"),
        ("Profile", "WAN-CBWFQ-OUT", "Basic", "Profile: discipline"),
        ("Remarks", "WRED", "WFQ", "Remarks: discipline"),
        ("QoS policy", "Gold", "Gold", "QoS policy: ignore"),
    ],
)
def test_disciplines_are_never_passed_over(tmp_path, heading, first, second, line):
    table = circuits(tmp_path, heading, first, second)
    with pytest.raises(InputError, match=f"`columns: {{{line}}}`"):
        load(table)
    assert load(table, overrides={"columns": {heading: "ignore"}}).topology.links[0].discipline.name == "fifo"


@pytest.mark.parametrize(
    "column", [("Priority", "high", "low"), ("Colour", "red", "red"), ("Grade", "priority", "standard")]
)
def test_a_grade_or_a_colour_is_no_discipline(tmp_path, column):
    assert {link.discipline.name for link in load(circuits(tmp_path, *column)).topology.links} == {"fifo"}


@pytest.mark.parametrize("heading", ["Service", "Description", "Kind"])
def test_a_column_of_the_classes_names_is_the_class(heading):
    plan = load(overloaded(traffic=[{"matrix": DEMANDS.format(heading=heading, voice="Voice", bulk="bulk")}]))
    assert rates_by_class(plan)["B", "voice"] == 300
    assert any(f"took '{heading}' as the class" in note for note in plan.notes)
    plan = load(overloaded(traffic=[{"trace": f"time_s,src,dst,length,{heading}\n0.1,A,B,200,voice\n"}]))
    assert plan.demands[0].traffic_class == 0
    for voice, bulk in ("voice", "ftp"), ("EF", "AF11"):
        with pytest.raises(InputError, match=f"`columns: {{{heading}: class}}`"):
            load(overloaded(traffic=[{"matrix": DEMANDS.format(heading=heading, voice=voice, bulk=bulk)}]))


SIZED = "From,To,Class,Demand ({}),Packet size (bytes)\nA,B,voice,{},200\nA,B,bulk,{},1500\n"


@pytest.mark.parametrize("amounts", [("kbit/s", 160, 2400), ("pps", 100, 200)])
def test_each_class_has_the_packet_size_of_its_rows(amounts, tmp_path):
    given = overloaded(traffic=[{"matrix": SIZED.format(*amounts)}], duration="1s")
    sent = [(demand.traffic.size, round(demand.traffic.rate, 6)) for demand in load(given).demands]
    assert sent == [(200, 100), (1500, 200)]
    assert emulator.run(given, out=tmp_path / "run")["digest"] == emulator.run(tmp_path / "run")["digest"]


def test_a_table_with_no_classes_may_have_one_packet_size():
    (demand,) = load(overloaded(traffic=[{"matrix": "from,to,kbps,packet size\nA,B,160,200\n"}])).demands
    assert (demand.traffic.size, demand.traffic.rate) == (200, 100)


@pytest.mark.parametrize(
    ("keys", "classes", "message"),
    [
        ({}, [], ":3: packets of 200 and 1,500 bytes are in one class"),
        ({"load": 0.5}, ["voice", "bulk"], "give each size an entry of its own"),
        ({"size": 500}, ["voice", "bulk"], "`size` has no effect"),
    ],
)
def test_packet_sizes_that_cannot_be_honoured_are_refused(keys, classes, message):
    with pytest.raises(InputError, match=message):
        load(overloaded(traffic=[{"matrix": SIZED.format("pps", 1, 2), **keys}], classes=classes))


@pytest.mark.parametrize(
    ("discipline", "changes", "idle"),
    [
        ({"name": "red", "min_th": 20}, {}, "min_th"),
        ({"name": "red", "min_th": 19}, {}, None),
        ({"name": "red", "min_th": 25}, {"topology.defaults.queue": "20ms"}, "min_th"),
        ({"name": "red", "min_th": 500}, {"topology.defaults.queue": "unlimited"}, None),
        ({"name": "codel", "target_ms": 22}, {}, "target_ms"),
        ({"name": "codel", "target_ms": 19}, {}, None),
        ({"name": "codel", "target_ms": 22}, {"topology.links.0.reverse_bandwidth": "1Mbps"}, None),
        ("codel", {"topology.defaults.bandwidth": "100Gbps"}, "target_ms"),
        ("fq-codel", {"topology.defaults.bandwidth": "100Gbps"}, "target_ms"),
    ],
)
def test_a_threshold_that_a_full_queue_does_not_reach_is_warned_of(discipline, changes, idle):
    """The queue holds 20 packets of 1 ms each."""
    warnings = notes_as_json(load(overloaded(discipline), overrides=changes).notes)["warnings"]
    expected = [f"`topology.defaults.discipline.{idle}` has no effect on the link A-B"] if idle else []
    assert [warning.partition(",")[0] for warning in warnings] == expected


@pytest.mark.parametrize(
    ("key", "value", "within"),
    [
        ("topology.links.0.discipline", "{name: red, min_th: 20, max_th: 20}", ".min_th"),
        ("classes", "[voice, {name: bulk, weight: 0}]", ".1.weight"),
        ("topology.defaults.discipline.max_p", "2", None),
    ],
)
def test_a_mistake_within_an_option_is_named_with_its_key(key, value, within):
    with pytest.raises(InputError) as caught:
        load(overloaded("red"), overrides={key: value})
    assert caught.value.where == f"--set {key}" + (f": {key}{within}" if within else "")


def test_loss_that_is_a_backlog_is_warned_of_and_the_advice_works():
    given = overloaded("fifo", traffic=[{"from": "A", "to": "B", "rate": 400}], duration=1, warmup=0)
    given["topology"]["defaults"] = {"bandwidth": "800kbps", "queue": "unlimited"}
    summary = emulator.run(given)
    assert summary["loss"] > 0.1
    assert "(`in_flight`)" in summary["warnings"][0]
    for cure in {"topology.defaults.queue": 1000}, {"traffic.0.stop": "1s", "duration": "3s"}:
        summary = emulator.run(given, set=cure)
        assert (summary["loss"], summary["warnings"]) == (0, [])


@pytest.mark.parametrize("cell", ["codel ecn", "CoDel+ECN", "codel with ECN", '"{name: codel, ecn: true}"'])
def test_a_cell_may_ask_for_marks(tmp_path, cell):
    (file := tmp_path / "links.csv").write_text(f"from,to,latency,bandwidth,AQM\nA,B,1,1Mbps,{cell}\n")
    assert load(file).topology.links[0].discipline[:2] == ("codel", (("ecn", True),))
    assert emulator.inspect(file, links=True)["link_details"][0]["discipline"] == "codel"


def test_a_vendors_discipline_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="write drr"):
        load(overloaded("CBWFQ"))
