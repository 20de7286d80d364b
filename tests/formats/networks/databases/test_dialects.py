"""The samples that FRR did not print are written for these tests, and all describe one triangle."""

import gzip
import json
import random
import re

import pytest

from emulator import InputError
from emulator.errors import Caveat
from emulator.formats.networks.databases.dump import read_dump
from emulator.formats.networks.databases.model import topology_name
from emulator.formats.networks.databases.two_way import two_way_check
from emulator.scenario.loader import load
from tools.database_figures import SAMPLES, damaged, is_read, next_hops, next_hops_by_own_ports

IDS = {"198.51.100.1": "ams", "198.51.100.2": "ber", "198.51.100.3": "cph"}
# By the address at its first end: a link's ends, metrics, Gbit/s and delay in µs.
TRIANGLE = {
    "192.0.2.1": ("ams", "ber", 10, 20, 100, 3200),
    "192.0.2.5": ("ams", "ber", 15, 12, 10, 4100),
    "192.0.2.9": ("ams", "cph", 30, 30, 40, 3900),
    "192.0.2.13": ("ber", "cph", 5, 5, 10, 1800),
}


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text("utf-8")


@pytest.fixture
def read(tmp_path):
    def topology_of(text, database=None, name="dump.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        changes = {"topology.database": database} if database else {}
        return load(tmp_path / name, overrides=changes, sends=False).topology

    return topology_of


def warnings(topology):
    return "\n".join(note for note in topology.notes if isinstance(note, Caveat))


@pytest.mark.parametrize(
    ("name", "known"),
    [("iosxr-isis", 6), ("iosxe-isis", 6), ("nxos-isis", 4)]
    + [(name, 5) for name in ("eos-isis", "junos-isis", "ios-ospf", "junos-ospf")],
)
def test_every_dialect_gives_the_same_triangle(read, name, known):
    topology = read(sample(name))
    found = {
        link.source_address: (
            *(IDS.get(end, end) for end in topology.end_names(link)),
            *(link.metric, link.facing(False).metric, link.bandwidth / 1e9, link.latency / 1e3),
        )[:known]
        for link in topology.links
    }
    assert found == {address: link[:known] for address, link in TRIANGLE.items()}
    assert [link.target_address for link in topology.links] == [f"192.0.2.{end}" for end in (2, 6, 10, 14)]
    assert (len(topology.nodes), topology.stubs) == (3, [2] if "isis" in name else [])
    assert re.findall("states no (\\w+)", warnings(topology)) == ["bandwidth", "latency"][known - 4 :]
    assert len(warnings(topology).splitlines()) == 6 - known


def test_nxos_may_print_a_name_twice(read):
    doubled = re.sub(r"(Link ID|Interface Address) :", r"\1 :   \1 :", sample("ios-ospf"))
    assert read(doubled).links == read(sample("ios-ospf")).links


def test_risk_groups_go_to_the_link_with_their_address(read):
    topology = read(sample("iosxr-isis"))
    groups = {
        name: [topology.links[at].source_address for at in one.links] for name, one in topology.groups.items()
    }
    assert groups == {"7": ["192.0.2.1", "192.0.2.9"]}


@pytest.mark.parametrize("name", ["frr-isis-2", "frr-isis-3", "frr-ospf-1"])
def test_next_hops_are_frrs_own(read, name):
    theirs = json.loads((SAMPLES / f"{name}.json").read_text())
    assert next_hops(read(sample(name))) == theirs
    assert any(len(hops) > 1 for table in theirs.values() for hops in table.values())


def test_a_tie_onto_a_lan_is_kept_though_frrs_ospf_drops_it(read):
    """The fifth router reaches a LAN at a cost of 4 by its own port, and at 1 + 3 through the third."""
    topology, theirs = read(sample("frr-ospf-2")), json.loads((SAMPLES / "frr-ospf-2.json").read_text())
    assert next_hops_by_own_ports(topology) == theirs
    assert "FRR would not use it: 1, such as 198.18.0.5 to LAN 198.19.0.89" in warnings(topology)
    for beyond in ("198.18.0.1", "198.18.0.4"):
        theirs["198.18.0.5"][beyond] = sorted([beyond, "198.18.0.3"])
    assert next_hops(topology) == theirs


@pytest.mark.parametrize("name", ["frr-isis-3", "frr-ospf-1"])
def test_frrs_bandwidths_and_delays_are_those_that_it_was_given(read, name):
    topology = read(sample(name))
    for link in topology.links:
        number, across = int(link.source_address.rpartition(".")[2]) // 8 + 1, 1 + (link.metric % 1 > 0)
        assert (link.bandwidth, link.latency * across) == (number * 10e9, number * 1e6)


@pytest.mark.parametrize("name", ["frr-isis-2", "frr-isis-3"])
def test_frr_needs_no_table_of_hostnames_while_every_link_fits(read, name):
    bare = sample(name)[sample(name).index("Area 1:") :]
    assert read(bare).links == read(sample(name)).links
    with pytest.raises(InputError, match=r"dump.txt:4: .*`show isis hostname`"):
        read(bare.replace("Reachability: 0000.0000.0003.00", "Reachability: 0000.0000.0006.00", 1))


def paged(text, pager):
    return "".join(pager * (at % 7 == 6) + line for at, line in enumerate(text.splitlines(keepends=True)))


LOGS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\r\n"),
    "cisco pager": lambda text: paged(text, " --More-- " + "\b" * 10 + " " * 10 + "\b" * 10),
    "junos pager": lambda text: paged(text, "---(more 45%)---\r" + " " * 30 + "\r"),
    "ansi pager": lambda text: paged(text, "\x1b[7m--More--\x1b[m\r\x1b[K"),
    "pasted pager": lambda text: paged(text, " --More-- "),
    "stamps": lambda text: re.sub("(?m)^", "[2025-03-01 10:15:00.123] ", text),
    "syslog": lambda text: paged(text, "*Mar  1 00:01:02.003: %SYS-5-CONFIG_I: Configured from console\n"),
    "banner": lambda text: "Zutritt für Unbefugte verboten\n".encode("latin-1") * 4000 + text.encode(),
    "typed twice": lambda text: text + text,
    "web page": lambda text: text.replace("  ", "\xa0 ").replace("\n", "\n\n"),
}


@pytest.mark.parametrize("name", ["iosxr-isis", "junos-isis", "nxos-isis", "ios-ospf", "junos-ospf"])
def test_a_terminals_log_is_read_as_its_screen(read, name):
    clean = read(sample(name))
    for kind, logged in LOGS.items():
        assert read(logged(sample(name))) == clean, kind


@pytest.mark.parametrize("name", ["putty.log", "isis", "core.csv", "core.yaml", "core.out.gz"])
def test_a_dump_is_known_by_its_content(read, name):
    text = sample("eos-isis").encode()
    assert len(read(gzip.compress(text) if name.endswith("gz") else text, name=name).links) == 4


def test_databases_are_listed_and_never_merged(read):
    core = sample("iosxr-isis")
    first = core.replace("Level-2", "Level-1").replace("Metric: 30", "Metric: 31")
    second = first.replace("49.0001", "49.0002").replace("Metric: 31", "Metric: 32")
    text = core + "\n" + first + "\n" + second + sample("ios-ospf").replace("Metrics: 30", "Metrics: 33")
    with pytest.raises(InputError, match="holds 4 databases") as refusal:
        read(text)
    offered = re.findall("`(.*?)`", refusal.value.cause)
    assert [read(text, choice).links[2].metric for choice in offered] == [30, 31, 32, 33]
    typed = ["L2", "level-1 area 49.0002", "ospf area 0.0.0.0"]
    assert [read(text, choice).links[2].metric for choice in typed] == [30, 32, 33]
    with pytest.raises(InputError, match="no database 'area 9'; choose from"):
        read(text, "area 9")


@pytest.mark.parametrize("name", ["iosxe-isis", "nxos-isis"])
def test_the_standard_topology_is_taken_with_a_note(read, name):
    assert any("this is the standard one" in note for note in read(sample(name)).notes)
    other = read(sample(name), "topology ipv6")
    assert ([link.metric for link in other.links], other.stubs) == ([1] * 4, [])


def test_a_link_needs_both_its_ends_and_a_partial_dump_says_so(read):
    text = sample("iosxr-isis")
    halved = read(re.sub(r"Metric: 5 +IS-Extended ber.00", "", text))
    assert len(halved.links) == 3 and "only one end advertises, which are left out: 1" in warnings(halved)
    assert "partial" not in warnings(halved)
    cut = read(text[: text.index("cph.00-00")])
    assert len(cut.links) == 2 and "partial; routers or LANs that others name" in warnings(cut)
    text = sample("ios-ospf")
    cut = read(text[: text.rindex("TOS 0 Metrics: 5")])
    assert len(cut.links) == 3 and "198.51.100.3 with 1 of 3" in warnings(cut)


def test_the_newest_version_counts_and_a_flushed_one_does_not(read):
    old = sample("ios-ospf").replace("80000004", "FFFFFFF0")
    new = old.replace("FFFFFFF0", "00000002").replace("Metrics: 30", "Metrics: 44")
    assert [read(text).links[2].metric for text in (old + new, new + old)] == [44, 44]
    assert "several versions" in warnings(read(old + new))
    assert len(read(old.replace("LS age: 167", "LS age: MAXAGE(3602)", 1)).nodes) == 2


def test_a_link_at_the_maximum_metric_carries_nothing(read):
    topology = read(sample("eos-isis").replace("Metric: 30", "Metric: 16777215", 1))
    assert (len(topology.links), topology.unused[0][:2]) == (3, ("ams", "cph"))


def test_junos_names_an_instance_below_its_level(read):
    heading = "level 2 link-state database:"
    red, blue = (
        sample("junos-isis").replace(heading, f"{heading}\nISIS instance: {name}, Routing Instance: master")
        for name in ("red", "blue")
    )
    assert read(red + blue.replace("default 30", "default 31"), "blue level 2").links[2].metric == 31


def test_junos_shows_the_overload_bit_in_brief_but_not_in_detail(read):
    detail = re.sub(r"(?s)  Packet:.*?transmissions", "", sample("junos-isis"))
    assert "does not show the overload bit" in warnings(read(detail))
    rows = "ams.00-00 0x11 0x4c1d 900 L1 L2\nber.00-00 0x12 0x4c1d 900 L1 L2\n"
    rows += "cph.00-00 0x13 0x4c1d 900 L1 L2 Overload"
    both = read(f"IS-IS level 2 link-state database:\n{rows}\n{detail}")
    assert both.stubs == [2] and "overload bit" not in warnings(both)


def test_hostnames_that_are_cut_short_are_told_apart_by_address_or_refused(read):
    text = sample("iosxr-isis").replace("ber.00", "core.00").replace("cph.00", "core.00")
    assert read(text).links == read(sample("iosxr-isis")).links
    with pytest.raises(InputError, match=r"dump.txt:9: 'core' could be any of ber, cph"):
        read(re.sub(r"Neighbor IP.*", "", text))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "iosxr-isis",
            "Metric: 15         IS-Extended ber.00",
            "NBR ID ber.00 COST: 15",
            ":19: cannot read the neigh",
        ),
        ("iosxr-isis", "0x00000012   0x4c1d", "0x00000012", "cannot read the LSP's header 'ber.00-00"),
        ("iosxr-isis", "Metric: 15 ", "Metric: 0 ", ":19: a metric must be from 1"),
        ("iosxr-isis", "10000000 kbits/sec", "10 furlongs", ":22: cannot read the bandwidth"),
        ("eos-isis", "cph", "ber", "is called 'ber' too"),
        ("eos-isis", r"(?m)^      .*", "", ":6: the LSPs are listed without their contents"),
        ("ios-ospf", "TOS 0 Metrics: 15", "", ":20: cannot find this link's far end and cost"),
        ("ios-ospf", "OSPF Router", "OSPFv3 Router", "found no router with its links"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(read, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read(re.sub(old, new, sample(name)))


def test_a_damaged_dump_is_read_or_refused():
    rng, texts = random.Random(1), [path.read_text("utf-8") for path in sorted(SAMPLES.glob("*.txt"))]
    assert {is_read(damaged(text, rng)) for text in texts * 20} == {True, False}


def figures_of(database):
    checked, one_way, lan_one_way = two_way_check(database), {}, {}
    pairs = {}
    for near, far, forth, back in checked.between_routers:
        pair = pairs.setdefault((near, far), {"a": near, "b": far, "metrics_ab": [], "metrics_ba": []})
        pair["metrics_ab"] = sorted([*pair["metrics_ab"], forth.metric])
        pair["metrics_ba"] = sorted([*pair["metrics_ba"], back.metric])
    for name, one in checked.one_way:
        one_way[name, one.neighbour] = one_way.get((name, one.neighbour), 0) + 1
    for lan, one in checked.unanswered_by_members:
        lan_one_way.setdefault(lan, []).append(one.neighbour)
    lans = {lan: {port.near: port.forth.metric for port in ports} for lan, ports in checked.by_lan.items()}
    return {
        "router_count": len(database.routers),
        "routers": sorted(database.routers),
        "p2p_count": len(checked.between_routers),
        "p2p_metric_sum": sum(one.forth.metric + one.back.metric for one in checked.between_routers),
        "p2p": [pairs[key] for key in sorted(pairs)],
        "lan_count": len(lans),
        "lans": lans,
        "lan_metric_sum": sum(sum(members.values()) for members in lans.values()),
        "overloaded": [name for name, router in database.routers.items() if router.is_overloaded],
        "one_way": sorted([*ends, count] for ends, count in one_way.items()),
        "lan_one_way": lan_one_way,
    }


def test_published_dumps_give_their_figures(published_data):
    files = json.loads((published_data / "lsdb/expected.json").read_text())["files"]
    assert len(files) >= 13
    for name, expected in files.items():
        databases = read_dump(published_data / "lsdb" / name)
        assert any(one.gaps or one.absent for one in databases) != expected["complete"], name
        assert len({router for one in databases for router in one.routers}) == expected["distinct_routers"]
        for database, figures in zip(databases, expected["databases"], strict=True):
            scope, stated = database.scope, figures.pop("database")
            figures.pop("lans_from", None)
            assert figures_of(database) == figures, name
            assert " vrf ".join(filter(None, scope[1:3])) == stated["instance"].replace("VRF ", "vrf ")
            assert (scope.level, scope.area) == (str(stated.get("level", "")), stated.get("area", ""))
            assert scope.topology == (topology_name(stated["topology"]) if "topology" in stated else "")
