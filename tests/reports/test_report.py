import asyncio
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import emulator
from emulator.record.run import Run
from emulator.reports.run.layout import lay_out
from emulator.scenario.loader import load
from tests.helpers import scenario, steady


def layout_of(topology, *events):
    async def main():
        with Run(
            load({"topology": topology, "events": list(events), "duration": "1us"}, "oracle"),
            "",
            watched=True,
        ) as run:
            await run.play()
            return lay_out(run.outline(), run.recorder.timeline)

    return asyncio.run(main())


def test_a_ring_is_laid_out_as_a_circle_whatever_is_added_later():
    ring = {"generate": {"kind": "ring", "nodes": 20}}
    points = layout_of(ring).nodes
    radii = np.hypot(*(points - points.mean(axis=0)).T)
    assert radii.max() < 1.05 * radii.min()
    assert np.array_equal(points, layout_of(ring, {"at": "1us", "add_link": {"from": 0, "to": 10}}).nodes)


@pytest.mark.parametrize(
    "topology",
    [
        "topozoo/Aarnet",
        {"nodes": ["A", "B", "C"], "links": []},
        {"generate": {"kind": "scale-free", "nodes": 700}},
    ],
)
def test_no_node_hides_another(topology):
    assert pdist(layout_of(topology).nodes).min() > 0


def test_a_pacific_network_stays_in_one_piece_with_its_unplaced_node_inside():
    nodes = [{"name": "Tokyo", "lon": 139.7, "lat": 35.7}, {"name": "Seattle", "lon": -122.3, "lat": 47.6}]
    layout = layout_of(
        {"nodes": nodes, "links": [{"from": end, "to": "Relay"} for end in ("Tokyo", "Seattle")]}
    )
    assert layout.nodes[:, 0] == pytest.approx([139.7, 237.7, 188.7])
    assert layout.land


def test_figures_come_in_each_format_whatever_the_names(qroute):
    name = r"$\frac{<b>$"
    emulator.run(
        scenario(f"A {name} 1", {"at": 0.5, "crash": name}, traffic=[steady("A", name, 50)]), out="run"
    )
    result = qroute("report", "run", "--out", "paper/cut.html", "--figures", "PNG,svg,pdf")
    assert result.exit_code == 0
    for ending, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        figures = list(Path("paper").glob(f"cut-*.{ending}"))
        assert len(figures) == 8
        assert all(figure.read_bytes().startswith(start) for figure in figures)


def test_a_report_cannot_be_written_over_the_record(qroute):
    emulator.run(scenario("A B 1"), out="run")
    assert qroute("report", "run", "--out", "run/summary.json").exit_code == 2
    assert qroute("report", "run", "--figures", "jpeg").exit_code == 2
    assert qroute("report", "run", "--figures", "svg").exit_code == 0
