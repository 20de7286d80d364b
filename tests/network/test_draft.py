import pytest

from emulator.network.draft import great_circle_km
from emulator.scenario.loader import load

LONDON, NEW_YORK = {"lon": -0.1278, "lat": 51.5074}, {"lon": -74.006, "lat": 40.7128}


def links_of(links, **topology):
    return load({"topology": {"links": links, **topology}}).topology.links


def test_great_circle_from_equator_to_pole_is_ten_thousand_km():
    assert great_circle_km((20, 0), (-70, 90)) == pytest.approx(10_000, rel=1e-3)


def test_latency_is_stated_then_by_distance_then_one_millisecond():
    nodes = [{"name": "L", **LONDON}, {"name": "N", **NEW_YORK}, {"name": "Also L", **LONDON}]
    pairs = [{"from": "L", "to": to} for to in ("N", "Also L", "Nowhere")]
    links = links_of([*pairs, {"from": "L", "to": "N", "latency": 0}], nodes=nodes)
    assert [link.latency / 1e6 for link in links] == pytest.approx([5570 / 200, 0.05, 1, 0.001], rel=1e-3)


def test_defaults_fill_only_what_a_link_leaves_out():
    plain, stated = links_of(
        [{"from": "A", "to": "B"}, {"from": "A", "to": "B", "latency": 2, "queue": 0, "loss": 0}],
        defaults={"latency": 7, "queue": 5, "loss": 0.5},
    )
    assert (plain.id, plain.latency, plain.queue, plain.loss) == ("A-B", 7e6, 5, 0.5)
    assert (stated.id, stated.latency, stated.queue, stated.loss) == ("A-B#2", 2e6, 0, 0)
