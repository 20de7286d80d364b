import pytest

from emulator import InputError
from emulator.formats.networks.named import network_names, read_named
from emulator.network.draft import Defaults
from emulator.scenario.loader import load


@pytest.mark.end_to_end
def test_every_network_loads_with_sane_latencies():
    names = network_names()
    assert len(names) >= 707
    for name in names:
        links = read_named(name).draft().complete(Defaults()).links
        # Half way round the Earth is 100 ms.
        assert all(50_000 <= link.latency <= 100_000_000 for link in links), name


def test_latency_is_distance_at_200_km_per_ms():
    links = {link.id: link for link in load("TopoZoo/geant2012").topology.links}
    assert links["NL-BE"].latency == pytest.approx(173.53 / 200 * 1e6)


def test_nodes_that_share_a_name_stay_apart():
    topology = load("topozoo/Arpanet19719").topology
    names = [node.name for node in topology.nodes]
    assert len(set(names)) == len(names) == 18
    assert any(name.endswith("#2") for name in names)


@pytest.mark.parametrize("name", ["sndlib/atlanta", "sndlib/india35"])
def test_pixels_are_not_taken_for_degrees(name):
    topology = load(name).topology
    assert not topology.geographic
    assert {link.latency for link in topology.links} == {1_000_000}


@pytest.mark.parametrize("typed", ["topozoo/Geant212", "Geant2012"])
def test_an_unknown_name_gets_the_nearest(typed):
    with pytest.raises(InputError, match="did you mean 'topozoo/Geant2012'"):
        load({"topology": {"source": typed}})
