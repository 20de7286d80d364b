"""What is refused or worked out before any daemon runs."""

import json
import shutil
import struct
import sys
from pathlib import Path

import pytest

import emulator
from emulator.routers.daemons.frames import RoutingUpdate, SeenAdvertisements, frame_of
from emulator.routers.daemons.metrics import MetricScale
from emulator.scenario.loader import load
from emulator.scenario.resolved import resolved


def line(*links, **others):
    ends = [{"from": f"N{at}", "to": f"N{at + 1}", "latency": "1ms"} for at in range(len(links))]
    topology = {"links": [{**end, **link} for end, link in zip(ends, links, strict=True)]}
    return {"topology": topology | others.pop("topology", {}), "router": "frr-ospf", **others}


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (line({"one_way": True}), "is one-way"),
        (line({"metric": 65_536}), "greatest is 65,535; lower it, or use frr-isis"),
        (line({"metric": 1, "reverse_metric": 70_000}), "greatest is 65,535"),
        (line({"metric": 1}, events=[{"at": 1, "set_metric": ["N0", "N1"], "metric": 1e5}]), "65,535"),
        (line({}, topology={"nodes": [{"name": "N0", "relays": False}]}), "'N0' does not relay"),
        (line({}, skip_quiet=True), "none can be skipped"),
        (line(*[{}] * 250), "at most 250 nodes"),
        (line({}, router={"name": "frr-ospf", "hello_ms": 300}), "shorter timers need `bfd: true`"),
        (line({}, router={"name": "frr-ospf", "hello_ms": 0}), "1,000 to 60,000"),
        (line({}, router={"name": "frr-bgp", "dead_ms": 2_000}), "3,000 to"),
        (line({}, router={"name": "bird-ospf", "bfd": True, "dead_ms": 1_000}), "a whole number of hellos"),
        (line({}, router={"name": "frr-ospf", "config": "/etc/frr/frr.conf"}), "a scenario cannot"),
        (line({}, router={"name": "frr-ospf", "config": {"name": "a", "text": "b"}}), "a scenario cannot"),
        (line({}, router={"name": "frr-bgp", "node_config": {"N0": "log file x"}}), "a scenario cannot"),
        (line({}, router={"name": "bird-ospf", "NODE_FILE": {"N0": "bird.conf"}}), "a scenario cannot"),
    ],
)
def test_scenarios_that_are_refused(scenario, message):
    with pytest.raises(emulator.InputError, match=message):
        emulator.run(scenario)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("whatif line.yaml --search 5", "a search needs runs that repeat"),
        ("branch line.yaml --at 1s --do crash:N0", "a branch needs runs that repeat"),
        ("branch geant-fibre-cut --at 1s --router frr-isis", "a branch needs runs that repeat"),
        ("check frr-bgp", "the check needs runs that repeat"),
        ("train line.yaml --router frr-ospf --episodes 1 --out model", "frr-ospf"),
        ("watch line.yaml --speed 2", "--speed: frr-ospf keeps real time"),
        ("run line.yaml --router link-state --pcap a.pcap", "--pcap: link-state sends no real frames"),
        ("run line.yaml --set router.config=absent.conf", "absent.conf"),
        ("run line.yaml --set router.node_file.N7=line.yaml", "unknown node 'N7'"),
        ("vtysh N0 --run 1", "no run with real daemons is under way"),
    ],
)
def test_commands_that_are_refused(qroute, arguments, message):
    Path("line.yaml").write_text(json.dumps(line({})))
    result = qroute(*(word.replace(":", ": ") for word in arguments.split()))
    assert result.exit_code == 2 and message in result.stderr


def test_moving_links_are_refused():
    with pytest.raises(emulator.InputError, match="need fixed links"):
        emulator.run("telesat", router="frr-isis")


def test_a_missing_daemon_or_system_is_named(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    monkeypatch.setattr(sys, "platform", "linux")
    for router, package in (("frr-isis", "frr"), ("bird-ospf", "bird2")):
        with pytest.raises(emulator.InputError, match=f"apt install {package}$"):
            emulator.compare(line({}), ["link-state", router])
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(emulator.InputError, match="need Linux"):
        emulator.run(line({}))


def test_a_record_cannot_be_run_without_the_file_that_it_had(tmp_path):
    (file := tmp_path / "own.conf").write_bytes(b"\xef\xbb\xbfip route 10.0.0.0/8 blackhole\r\n")
    changes = {"router.node_config.N0": file}
    plan = load(line({}), overrides=changes)
    assert plan.router.settings.node_config["N0"].text == "ip route 10.0.0.0/8 blackhole\n"
    written = resolved(plan, None)
    assert "blackhole" not in json.dumps(written)
    with pytest.raises(emulator.InputError, match="name the file yourself"):
        load(written)
    assert load(written, overrides=changes).router.settings == plan.router.settings


@pytest.mark.parametrize(
    ("links", "wanted", "note"),
    [
        ([{"metric": 3}, {"metric": 65_535}], [3, 65_535], None),
        ([{"metric": 1.5}, {"metric": 20}], [3, 40], "multiplied by 2"),
        ([{"metric": 0.5}, {"metric": 65_535}], [1, 65_535], "multiplied by 2"),
        # 41 ms in all must stay under a drained link's 65,535.
        ([{"latency": "1ms"}, {"latency": "40ms"}], [1_000, 40_000], "in units of 1 µs"),
        ([{"latency": "10us"}, {"latency": "4s"}], [1, 40_000], "by over 1%"),
    ],
)
def test_metrics_become_whole_numbers(links, wanted, note):
    plan = load(line(*links))
    scale = MetricScale(plan.blueprint, 65_535)
    assert [scale.whole(link.metric_or_cost) for link in plan.topology.links] == wanted
    assert note in plan.notes[-1] if note else len(plan.notes) == 1


def test_traffic_is_sampled_so_that_the_run_keeps_up_and_no_time_is_skipped():
    scenario = line({}, traffic=[{"from": "N0", "to": "N1", "rate": 400_000}])
    assert (load(scenario).sampling, load(scenario, "link-state").sampling) == (10, 1)
    long = {**scenario, "duration": "1h", "sampling": 10}
    assert load(long, "link-state").skips_quiet and not load(long).skips_quiet
    assert any("takes 60 minutes" in note for note in load(long).notes)


def test_no_frame_is_too_short_to_read():
    update = bytes(12) + b"\x08\x00\x45" + bytes(8) + b"\x59" + bytes(10) + b"\x02\x04" + bytes(40)
    assert isinstance(frame_of(update), RoutingUpdate)
    for size in range(len(update)):
        for frame in (update[:size], update[:size].replace(b"\x45", b"\x4f").replace(b"\x59", b"\x06")):
            assert frame_of(frame).data == frame
            SeenAdvertisements().take(frame_of(frame))


def ospf_update(origin, sequence, content, age):
    """RFC 2328, A.3.5 and A.4.1."""
    lsa = struct.pack("!HBBIIIHH", age, 2, 1, origin, origin, 2**31 + sequence, sequence, 24) + content
    message = struct.pack("!BBH20xI", 2, 4, 28 + len(lsa), 1) + lsa
    return bytes(12) + b"\x08\x00\x45" + bytes(8) + b"\x59" + bytes(10) + message


def isis_update(origin, sequence, content, age):
    """ISO 10589, 9.9."""
    lsp = struct.pack("!4xB3xHHQIHB", 20, 31, 3_600 - age, origin, sequence, sequence, 3) + content
    return bytes(12) + struct.pack("!H", 3 + len(lsp)) + b"\xfe\xfe\x03" + lsp


@pytest.mark.parametrize("update", [ospf_update, isis_update])
def test_only_an_advertisement_with_new_content_is_news(update):
    seen = SeenAdvertisements()
    for what, is_news, *advertisement in [
        ("the first", True, 1, 5, b"both", 1),
        ("a copy by a longer way", False, 1, 5, b"both", 3),
        ("a refresh", False, 1, 6, b"both", 1),
        ("a change", True, 1, 7, b"left", 1),
        ("a straggler", False, 1, 6, b"both", 4),
        ("another router's", True, 2, 1, b"left", 1),
        ("a change back", True, 1, 8, b"both", 1),
        ("a withdrawal", True, 1, 8, b"both", 3_600),
    ]:
        assert seen.take(frame_of(update(*advertisement))) == is_news, what
