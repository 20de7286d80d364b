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


def test_a_comparisons_pairs_are_rows_of_their_own_table(tmp_path):
    given = link(steady("A", "B", 10), steady("B", "A", 30), by_pair=True)
    emulator.compare(given, ["oracle"], vary={"traffic.0.rate": [10, 20]}, out=tmp_path)
    runs, pairs = (pl.read_csv(tmp_path / f"{name}.csv") for name in ("runs", "pairs"))
    assert runs.columns[:3] == pairs.columns[:3] == ["router", "varied.traffic.0.rate", "seed"]
    assert not [name for name in runs.columns if name.startswith("pairs.")]
    sent = pairs.select("varied.traffic.0.rate", "from", "sent").rows()
    assert sent == [(10, "A", 10), (10, "B", 30), (20, "A", 20), (20, "B", 30)]
