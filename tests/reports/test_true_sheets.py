"""What the sheets say cannot be read as something that did not happen."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

import emulator
from emulator.reports.run.summary_sheet import summary_sheet
from tests.helpers import scenario, steady

DOWNLOAD = {"from": "A", "to": "B", "tcp": "reno"}


def link(*traffic, **changes):
    """Of 1,000 packets a second."""
    defaults = {"bandwidth": "8Mbps", "queue": 50}
    return scenario("A B 10", traffic=list(traffic), defaults=defaults, router="shortest-path", **changes)


def cells(summary, label):
    return [line.cells[0] for line in summary_sheet([summary]) if line.label.strip() == label]


@pytest.mark.parametrize("latency", [8.04, 0.12351, 1234.54])
def test_a_steady_delays_p99_reads_as_its_mean(latency):
    summary = emulator.run(scenario(f"A B {latency}", traffic=[steady("A", "B", 10)], router="oracle"))
    mean, p99 = re.fullmatch("mean (.+), p99 (.+)", *cells(summary, "Delay, ms")).groups()
    assert mean == p99 and float(mean.replace(",", "")) == pytest.approx(latency, rel=1e-3)


def test_goodput_does_not_come_from_no_transfers():
    late, early = (emulator.run(link(DOWNLOAD | {"bytes": size}, warmup=0.3)) for size in ("500kB", 100))
    assert late["tcp"]["goodput_bps"] > 5e6 and "begun in the warm-up" in cells(late, "transfers")[0]
    assert not early["tcp"]["goodput_bps"] and cells(early, "transfers") == ["none"]
    assert [any("no transfer ran" in one for one in run["warnings"]) for run in (late, early)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("traffic", "load", "shown"),
    [
        ([steady("A", "B", 10), DOWNLOAD], None, []),
        ([DOWNLOAD | {"bytes": "10kB"}], None, []),
        ([DOWNLOAD | {"bytes": "10kB", "load": 0.3}], 0.3, ["30%"]),
        ([steady("A", "B", 2)], 0.002, ["<1%"]),
        ([steady("A", "B", 500) | {"stop": 0.1}, steady("A", "B", 700) | {"start": 0.1}], 0.7, ["70%"]),
        ([steady("A", "B", 500) | {"stop": 0.1}, steady("A", "B", 700) | {"start": 0.05}], 1.2, ["120%"]),
    ],
)
def test_a_comparison_states_only_a_load_that_is_offered(qroute, traffic, load, shown):
    given = link(*traffic, duration=0.2)
    assert emulator.compare(given, ["shortest-path"])["runs"][0]["load"] == pytest.approx(load)
    Path("link.yaml").write_text(json.dumps(given))
    printed = qroute("compare", "link.yaml", "--routers", "shortest-path", "--seeds", "1", "--workers", "1")
    assert re.findall("The traffic is (.+) of the capacity bound", printed.stdout) == shown
    assert any("no `rate`" in note for note in emulator.inspect(given)["notes"]) == (load is None)


@pytest.mark.parametrize(
    ("at", "factor", "load"), [(0, 3, 1.5), (0, 0.5, 0.25), (0.1, 2, 0.8), (0.1, 0.5, 0.5)]
)
def test_a_comparisons_load_follows_events_that_scale_the_traffic(at, factor, load):
    """Of 1,000 packets a second, 500 are offered until 0.1 s, and 400 after."""
    flows = steady("A", "B", 400), steady("A", "B", 100, stop=0.1)
    given = link(*flows, duration=0.2) | {"events": [{"at": at, "scale_traffic": factor}]}
    assert emulator.compare(given, ["shortest-path"])["runs"][0]["load"] == pytest.approx(load)


def test_each_seed_that_draws_its_own_network_has_its_own_load():
    drawn = {"generate": {"kind": "small-world", "nodes": 8, "rewire": 0.6}, "defaults": {"bandwidth": "1M"}}
    given = {"topology": drawn, "traffic": [{"pattern": "uniform", "rate": 200}], "duration": 0.1}
    both = emulator.compare(given, ["oracle"], seed=4, seeds=2)["runs"]
    alone = [emulator.compare(given, ["oracle"], seed=seed)["runs"][0]["load"] for seed in (4, 5)]
    assert [run["load"] for run in both] == alone and alone[0] != alone[1]


def test_a_comparisons_pairs_are_rows_of_their_own_table(tmp_path):
    given = link(steady("A", "B", 10), steady("B", "A", 30), by_pair=True)
    emulator.compare(given, ["oracle"], vary={"traffic.0.rate": [10, 20]}, out=tmp_path)
    runs, pairs = (pl.read_csv(tmp_path / f"{name}.csv") for name in ("runs", "pairs"))
    assert runs.columns[:3] == pairs.columns[:3] == ["router", "varied.traffic.0.rate", "seed"]
    assert not [name for name in runs.columns if name.startswith("pairs.")]
    sent = pairs.select("varied.traffic.0.rate", "from", "sent").rows()
    assert sent == [(10, "A", 10), (10, "B", 30), (20, "A", 20), (20, "B", 30)]


def call_and_download(**changes):
    call = steady("A", "B", 100) | {"class": "voice", "size": 200}
    return link(call, DOWNLOAD | {"size": 1000}, classes=["voice", "bulk"], **changes)


def test_figures_without_acks_are_those_of_the_packets_that_carry_data(tmp_path):
    # The download starts late, so that the call is counted both before and after the first ACK.
    given = call_and_download(warmup=0.1, duration=1.5)
    given["traffic"][1]["start"] = 0.5
    summary = emulator.run(given, out=tmp_path / "run", packets=True)
    data = emulator.open_results(tmp_path / "run")["packets"].filter(pl.col("sent_s") >= 0.1, source="A")
    data = data.with_columns(delay_ms=1e3 * (pl.col("ended_s") - pl.col("sent_s")))
    arrived, bulk = data.filter(fate="delivered"), summary["classes"]["bulk"]["without_acks"]
    assert summary["without_acks"]["delay_ms"]["mean"] == pytest.approx(arrived["delay_ms"].mean())
    sent, arrived = (one.filter(pl.col("class") == "bulk") for one in (data, arrived))
    assert (bulk["sent"], bulk["delivered"]) == (len(sent), len(arrived))
    assert bulk["loss"] == pytest.approx(1 - len(arrived) / len(sent)) != 0
    assert cells(summary, "data delay, ms")[0].startswith(f"mean {arrived['delay_ms'].mean():.2f},")
    assert "without_acks" not in summary["classes"]["voice"]
    assert "without_acks" not in emulator.run(link(steady("A", "B", 100)))


@pytest.mark.parametrize(
    "command",
    [
        "compare --routers shortest-path --vary topology.defaults.queue=50 --seeds 1",
        "whatif --only links --fail-at 0.5",
    ],
)
def test_in_one_fifo_queue_a_download_does_not_look_quicker_than_a_call(qroute, command):
    Path("link.yaml").write_text(json.dumps(call_and_download(warmup=0.5, duration=2)))
    name, *options = command.split()
    lines = qroute(name, "link.yaml", *options, "--workers", "1").stdout.splitlines()
    at = next(at for at, line in enumerate(lines) if "voice delay ms" in line)
    row = dict(zip(*(re.split(" {2,}", line.strip()) for line in lines[at : at + 2]), strict=False))
    call, download, both = (float(row[f"{whose} delay ms"]) for whose in ("voice", "bulk data", "Data"))
    assert call > 30 and [download, both] == pytest.approx([call, call], rel=0.05)
