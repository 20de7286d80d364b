import random
import re
from collections import Counter
from xml.etree import ElementTree

import polars as pl
import pytest

import emulator
from emulator import InputError
from emulator.scenario import resolved
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, scenario

SERIES = "time,source,target,demand\n0,A,B,3\n0,B,C,1\n1,A,B,0\n2,C,A,8\n"
TRACE = (
    '"No.","Time","Source","Destination","Length"\n1,0.25,10.0.0.1,C,"1,500"\n2,0.1,B,A,64\n3,0.3,B,B,64\n'
)
OUTAGES = "time,event,source,target,node\n2,down,A,B,\n3,down,,,C\n4,up,b,a,\n5,up,,,C\n"
OUTLINE = [(2, "fail"), (3, "crash"), (4, "repair"), (5, "restart")]


def offered(tmp_path, given):
    """Each packet's second, source and destination."""
    summary = emulator.run(given, out=tmp_path / "run", packets=True)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]
    return pl.read_parquet(tmp_path / "run/packets.parquet")


def counts(packets, period=1):
    return Counter(
        (int(at // period), *ends) for at, *ends in packets.select("sent_s", "source", "destination").rows()
    )


def outline(log, duration=10, **history):
    plan = load(scenario(TRIANGLE, outages=log, duration=duration, history=history))
    return [(round(incident.at / 1e9, 6), incident.kind) for incident in plan.incidents]


def test_a_series_keeps_its_proportions_over_pairs_and_time(tmp_path):
    traffic = [{"matrix": SERIES, "rate": 400, "arrivals": "constant"}]
    found = counts(offered(tmp_path, scenario(TRIANGLE, traffic=traffic, duration=3)))
    assert found == pytest.approx({(0, "A", "B"): 300, (0, "B", "C"): 100, (2, "C", "A"): 800}, abs=2)


def test_scaling_a_series_changes_its_volume_and_not_its_pace(tmp_path):
    traffic = [{"matrix": SERIES, "rate": 400, "arrivals": "constant"}]
    found = counts(
        offered(tmp_path, scenario(TRIANGLE, {"at": 0.5, "scale_traffic": 3}, traffic=traffic, duration=3))
    )
    assert found == pytest.approx({(0, "A", "B"): 600, (0, "B", "C"): 200, (2, "C", "A"): 2400}, abs=3)


@pytest.mark.parametrize(
    "table",
    [
        "source,target,demand\nA,B,1500\nC,A,500\n",
        "Peak hour\n\nFROM;TO;Volume (Gbit/s)\na;B;1,5\n;;\nC;A;0,5\nC;C;9\n",
        "src\tdst\trate\nA\tB\t1 Gbps\nA\tB\t500 Mbps\nC\tA\t500M\n",
        ",A,B,C,Total\nA,,3,,3\nB,,,,0\nC,1,,,1\nTotal,1,3,0,4\n",
        "from/to,C,B,A\nA,0,3,0\nC,0,0,1\nB,0,0,0\n",
        "0 3 0\n0 0 0\n1 0 0\n",
    ],
)
def test_a_matrix_however_it_is_written(table):
    rows = load(scenario(TRIANGLE, traffic=[{"matrix": table, "rate": 1}])).demands[0].pairs
    shares = Counter()
    for source, destination, amount in zip(rows.sources, rows.destinations, rows.amounts, strict=True):
        shares[source, destination] += amount / rows.amounts.sum()
    assert +shares == pytest.approx({(0, 1): 0.75, (2, 0): 0.25})


def test_load_is_a_share_of_what_the_matrix_allows():
    # A's two links carry 1,000 packets/s each, and three packets in four leave A.
    traffic = [{"matrix": "source,target,demand\nA,B,3\nB,A,1\n", "load": 0.6}]
    plan = load(scenario(TRIANGLE, traffic=traffic, defaults={"bandwidth": "8Mbps"}))
    assert plan.demands[0].traffic.rate == pytest.approx(0.6 * 2000 / 0.75)


def test_files_without_times_take_turns_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/m9.demands").write_text("DEMANDS 1\nlabel src dest bw\nd 0 1 5\n")
    (tmp_path / "m/m10.demands").write_text("DEMANDS 1\nlabel src dest bw\nd 2 1 5\n")
    traffic = [{"matrix": tmp_path / "m", "rate": 50, "arrivals": "constant"}]
    found = counts(offered(tmp_path, scenario(TRIANGLE, traffic=traffic, duration=2)))
    assert found == {(0, "A", "B"): 50, (1, "C", "B"): 50}


@pytest.mark.parametrize("scenario_limit", [2**23, 8])
def test_a_trace_is_sent_as_written_and_kept_with_the_run(tmp_path, monkeypatch, scenario_limit):
    monkeypatch.setattr(resolved, "MAX_SCENARIO_BYTES", scenario_limit)
    given = scenario(
        TRIANGLE,
        traffic=[{"trace": TRACE}],
        defaults={"bandwidth": "8Mbps"},
        history={"names": {"10.0.0.1": "A"}},
    )
    packets = offered(tmp_path, given).sort("sent_s")
    assert packets.select("sent_s", "source", "destination", "size").rows() == [
        (0.1, "B", "A", 64),
        (0.25, "A", "C", 1500),
    ]
    assert emulator.run(given)["stretch"] == pytest.approx(1)
    assert (tmp_path / "run/scenario.traffic-0.csv").exists() == (scenario_limit == 8)


@pytest.mark.parametrize(
    "log",
    [
        OUTAGES,
        "Outages\nStatus;Element;Time (ms)\nUP;C;5000\nlinkUp;A <-> B;4000\nCrashed;C;3000\nDOWN;A-B;2000\n",
        "at,state,link,node\n0:00:02,fail,B to A,\n0:00:03,0,,C\n"
        "0:00:03,down,A/B,\n0:00:04,1,A-B,\n0:00:05,up,,C\n",
        "start,end,device,remote device,status\n2s,4s,A,B,resolved\n3s,5s,C,,closed\n",
        "start,duration (min),link,node\n2,0:00:02,A-B,\n3,2 s,,C\n",
        "t,event,device,interface\n1,up,B,\n2,shutdown_interface,A,e0\n2.5,clear_bgp,A,\n3,down,C,\n"
        "4,enable_interface,A,e0\n5,restart,C,\n",
    ],
)
def test_an_outage_log_however_it_is_written(log):
    assert outline(log, names={"A:e0": ["A", "B"]}) == OUTLINE


@pytest.mark.parametrize(
    ("spelling", "history"),
    [
        ("2026-03-14 10:0{}:00", {}),
        ("2026-03-14T11:0{}:00+01:00", {}),
        ("14.03.2026 11:0{}", {"timezone": "Europe/Oslo", "start": "2026-03-14T10:00Z"}),
        ("3/14/26 10:0{} AM", {}),
    ],
)
def test_calendar_times(spelling, history):
    log = re.sub(r"(?m)^\d", lambda minute: spelling.format(minute[0]), OUTAGES)
    assert outline(log, **{"start": "2026-03-14 10:00", "compress": 60} | history) == OUTLINE


@pytest.mark.parametrize("per_second", [1, 1000])
def test_epoch_times_fit_into_the_run_only_by_the_factor_that_the_warning_gives(per_second):
    log = re.sub(r"(?m)^\d", lambda hour: str((1_773_482_400 + int(hour[0]) * 3600) * per_second), OUTAGES)
    assert [event for event in outline(log, duration=11) if event[0] < 11] == [(1, "fail")]
    assert "`history.compress: 1200`" in " ".join(load(scenario(TRIANGLE, outages=log, duration=11)).notes)
    fitted = outline(log, duration=11, compress=1200)
    assert fitted == [(1, "fail"), (4, "crash"), (7, "repair"), (10, "restart")]


def test_a_date_column_serves_the_end_too():
    log = "date,start,end,link\n2026-03-14,23:58,00:01,A-B\n"
    assert outline(log, start="2026-03-14 23:56", compress=60) == [(2, "fail"), (5, "repair")]


def test_a_run_without_a_duration_lasts_as_long_as_its_records():
    given = scenario(TRIANGLE, outages="time,event,node\n5,down,A\n1 min,up,A\n", duration=None)
    assert load(given).scenario.duration == 61e9


def test_an_outage_from_before_the_start_is_still_in_force():
    assert outline(OUTAGES, start=4.5) == [(0, "crash"), (0.5, "restart")]


@pytest.mark.parametrize(
    ("key", "table", "message"),
    [
        ("matrix", "source,target,demand\nA,B,1\nA,Bee,2\n", "t.csv:3: unknown node 'Bee'"),
        ("matrix", "source,target,demand\nA,B,1\nA,C", "t.csv:3: the row has no demand"),
        ("matrix", "source,target,demand\nA,B,-1\n", "t.csv:2: demand cannot be negative"),
        ("matrix", "source,target,demand\nA,B,0\n", "t.csv: the matrix holds no demands"),
        ("matrix", "source,target,demand\nA,B,1G\nB,A,20\n", "t.csv:3: '1G' has a unit but '20' has none"),
        ("matrix", "0 1\n1 0\n", "t.csv: the matrix has 2 unnamed rows, but the network 3 nodes"),
        ("trace", "source,target\nA,B\n", "t.csv:1: no column gives the time"),
        ("trace", "time,source,target,size\n1,A,B,0\n", "t.csv:2: size must be at least 1 B"),
        ("outages", "time,event,link\n1,dwon,A-B\n", "t.csv:2: unknown event 'dwon'; did you mean 'down'"),
        ("outages", "time,event,node\n46083.5,down,A\n", "t.csv:2: .* seconds or a spreadsheet's date"),
        ("outages", "time,event,node\n1,kaputt,A\n2,up,A\n", "t.csv:1: no row says that anything went down"),
        ("outages", "time,link\n1,A-B\n", "t.csv:1: no column says `down` or `up`"),
        ("outages", "start,end,node\n2,1,A\n", "t.csv:2: the outage ends before it starts"),
        ("outages", "time,event,link\n1,down,A-D\n", "t.csv:2: unknown node or link 'A-D'"),
        ("outages", "time,event,device,interface\n1,down,A,e0\n", "t.csv:2: .* which link is at 'A:e0'"),
        ("outages", "time,event,node\n1/2/26 9:00,down,A\n", "t.csv:2: .* `history.time_format` day-first"),
    ],
)
def test_refuses_with_file_line_and_cause(tmp_path, key, table, message):
    (tmp_path / "t.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        load(using(key, tmp_path / "t.csv"))


def using(key, table):
    if key == "outages":
        return scenario(TRIANGLE, outages=table, duration=9)
    return scenario(TRIANGLE, traffic=[{key: table, **({"rate": 9} if key == "matrix" else {})}])


@pytest.mark.parametrize(
    ("key", "whole"), [("matrix", SERIES), ("trace", TRACE.replace("10.0.0.1", "A")), ("outages", OUTAGES)]
)
def test_damage_gives_a_run_or_a_clear_error(key, whole):
    rng, pieces = random.Random(key), re.findall(r"\w+|\W", whole)
    odd = ["", "-1", "1e999", "1e15", "nan", "²", "9:99", "12:30", "2026-02-30", "9999-01-01", "1773482400"]
    runs = 0
    for _ in range(400):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.randint(0, 2)] = [rng.choice([*pieces, *odd])]
        try:
            runs += bool(emulator.run(using(key, "".join(damaged)), router="shortest-path"))
        except InputError as error:
            assert error.where
    assert runs


def test_the_measured_abilene_matrices_replay_with_a_cut(published_data, tmp_path):
    folder = published_data / "sndlib"
    given = {
        "topology": str(folder / "abilene.txt"),
        "traffic": [{"matrix": folder / "abilene-matrices", "rate": 4000, "arrivals": "constant"}],
        "outages": "start,end,link\n2004-03-01 00:50,2004-03-01 01:10,IPLSng - KSCYng\n",
        "duration": 12,
        "history": {"compress": 600},
    }
    plan = load(given)
    assert [(incident.at, incident.kind) for incident in plan.incidents] == [(5e9, "fail"), (7e9, "repair")]
    demands = {}
    for turn, path in enumerate(sorted((folder / "abilene-matrices").iterdir())):
        for demand in ElementTree.parse(path).iterfind(".//{*}demand"):
            source, target, value = (
                demand.findtext(f"{{*}}{tag}") for tag in ("source", "target", "demandValue")
            )
            demands[turn, source, target] = float(value)
    found, per_unit = counts(offered(tmp_path, given), 0.5), 4000 * 12 / sum(demands.values())
    assert found.keys() <= demands.keys()
    assert max(abs(found[key] - amount * per_unit) for key, amount in demands.items()) < 5


def test_published_outage_logs(published_data):
    network = "leaf7 spine2 1, spine2 leaf3 1, leaf3 rswA5 1"
    history = {"names": {"leaf7:HundredGigE0/0/0/18": ["leaf7", "spine2"]}, "time_format": "month-first"}
    for name, outages in (("cisco-events.csv", 1), ("cisco-portflap.txt", 6)):
        plan = load(
            scenario(network, outages=published_data / "other" / name, history=history, duration=None)
        )
        assert [incident.kind for incident in plan.incidents] == ["fail", "repair"] * outages
