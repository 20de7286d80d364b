"""Real daemons, judged by networkx, tshark and their own consoles.

The runs mostly wait, so those of a fixture go side by side. No test depends on how soon a daemon acts.
"""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise, permutations
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import networkx as nx
import pytest

import emulator
from emulator.routers.catalogue import DAEMONS
from tests.helpers import ROOT

pytestmark = [pytest.mark.real_time, pytest.mark.end_to_end, pytest.mark.usefixtures("needs_daemons")]

QROUTE = [sys.executable, "-m", "emulator"]
# Each spoke's link to the hub meets a fault of its own. The metrics are there and back.
SPOKES = ["cut", "silent", "drained", "mended", "rebooted"]
METRICS = {
    **{("hub", spoke): (1 + at, 2) for at, spoke in enumerate(SPOKES)},
    **{("spare", spoke): (9, 7 + at) for at, spoke in enumerate([*SPOKES, "joined"])},
    ("hub", "spare"): (3, 4),
}
NODES = sorted({node for ends in METRICS for node in ends})
WHEEL = {
    "topology": {
        "defaults": {"latency": "2ms"},
        "links": [
            {"from": a, "to": b, "metric": there, "reverse_metric": back}
            for (a, b), (there, back) in METRICS.items()
        ],
    },
    "traffic": [{"from": a, "to": b, "rate": 10} for a, b in permutations(NODES, 2)],
    "events": [
        {"at": 0.5, "fail": ["hub", "cut"]},
        {"at": 0.6, "fail": ["hub", "mended"], "for": 1},
        {"at": 0.7, "crash": "rebooted", "for": 0.5},
        {"at": 0.8, "drain": ["hub", "drained"]},
        {"at": 0.9, "add_link": {"from": "hub", "to": "joined", "metric": 1}},
        {"at": 1.0, "set_metric": ["spare", "cut"], "metric": 30},
        {"at": 2.0, "fail": ["hub", "silent"], "silent": True},
    ],
    "duration": 22,
}
ODD_NAME = "x\"; }\\ $(reboot) ü'!"
TRIANGLE = {
    "topology": {
        "defaults": {"latency": "2ms"},
        "links": [{"from": a, "to": b} for a, b in [("A", "B"), ("A", ODD_NAME), (ODD_NAME, "B")]],
    },
    "traffic": [{"from": "A", "to": "B", "rate": 100}],
    "router": "frr-ospf",
    "duration": 1,
}


@contextmanager
def started(folder, command, scenario, *options, prefix=QROUTE):
    folder.mkdir(exist_ok=True)
    (folder / "in.yaml").write_text(json.dumps(scenario))
    # Linux shares the processors among sessions.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*prefix, command, "in.yaml", "--json", *options], cwd=folder, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def result_of(process, status=0):
    out, errors = process.communicate(timeout=200)
    assert process.returncode == status, errors
    return json.loads(out) if out else errors


def played(folder, command, scenario, *options, status=0, prefix=QROUTE):
    with started(folder, command, scenario, *options, prefix=prefix) as process:
        return result_of(process, status)


def eventually(found):
    deadline = time.monotonic() + 90
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value


def family_of(pid):
    with suppress(OSError):
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        return [pid, *(one for child in children for one in family_of(child))]
    return []


def name_of(pid):
    """Empty once it has ended."""
    with suppress(OSError):
        return Path(Path(f"/proc/{pid}/cmdline").read_text().partition("\0")[0]).name
    return ""


def daemons_of(process, name):
    return [pid for pid in family_of(process.pid) if name_of(pid) == name]


def played_in_time(folder, scenario, *options):
    """A run that is kept waiting misses hellos and rightly disowns its result, so it is played again."""
    for _ in range(4):
        shutil.rmtree(folder / "record", ignore_errors=True)
        summary = played(folder, "run", scenario, *options)
        if (late := max(summary["daemons"][key] for key in ("greatest_lag_ms", "longest_wait_ms"))) < 2_000:
            return summary
    pytest.fail(f"this machine kept each run waiting, the last for {late:,.0f} ms")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory, needs_daemons):
    folder = tmp_path_factory.mktemp("wheels")

    def play(router):
        options = "--router", router, "--story", "--out", "record", "--pcap", "frames.pcapng"
        return folder / router, played_in_time(folder / router, WHEEL, *options)

    with ThreadPoolExecutor(len(DAEMONS)) as threads:
        return dict(zip(DAEMONS, threads.map(play, DAEMONS), strict=True))


@pytest.mark.parametrize("router", DAEMONS)
def test_routes_are_the_shortest_before_and_after_every_kind_of_fault(wheels, router):
    summary = wheels[router][1]
    before = nx.DiGraph()
    for (a, b), (there, back) in METRICS.items():
        before.add_weighted_edges_from([(a, b, there), (b, a, back)])
    after = before.copy()
    after.remove_edges_from(way for far in SPOKES[:3] for way in (("hub", far), (far, "hub")))
    for a, b, metric in (("hub", "joined", 1), ("spare", "cut", 30)):
        after.add_weighted_edges_from([(a, b, metric), (b, a, metric)])
    weight = None if router == "frr-bgp" else "weight"
    assert len(summary["flows"]) == 56
    for flow in summary["flows"]:
        for graph, route in ((before, flow["history"][0]["route"]), (after, flow["route"])):
            assert route in list(nx.all_shortest_paths(graph, flow["from"], flow["to"], weight))
            assert all(graph.has_edge(*hop) for hop in pairwise(route))
    assert summary["repeatable"] is False and 0 < summary["loss"] < 0.5


@pytest.mark.parametrize("router", DAEMONS)
def test_a_silent_cut_is_found_only_by_the_dead_interval(wheels, router):
    summary = wheels[router][1]
    at = next(at for at, event in enumerate(summary["events"]) if event.get("silent"))
    assert 2 < summary["events"][at]["recovery_s"] < 20


@pytest.mark.parametrize("router", DAEMONS)
def test_leaving_a_silent_link_is_traced_to_its_cut_and_to_no_other_event(wheels, router, qroute):
    stories = json.loads(qroute("story", wheels[router][0] / "record", "--json").stdout)["events"]
    credited = {
        (story["silent"], one["node"])
        for story in stories
        for one in story["timeline"]
        if one["kind"] == "route" and one["is_traced"] and one["at_s"] > 4
        if (one["node"], one["before"]) == ("silent", ["hub"]) and "hub" in one["destinations"]
    }
    assert credited == {(True, "silent")}


@pytest.mark.parametrize(("router", "protocol"), [(name, name.partition("-")[2]) for name in DAEMONS])
def test_the_capture_holds_the_protocol(wheels, router, protocol, needs_tshark):
    folder, _ = wheels[router]
    command = ["tshark", "-r", folder / "frames.pcapng", "-Y", protocol, "-Tfields", "-eframe.interface_name"]
    directions = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    assert directions == {
        f"{a} > {b}" for ends in [*METRICS, ("hub", "joined")] for a, b in permutations(ends)
    }


def test_equal_paths_share_the_load_again_after_a_repair(tmp_path):
    links = [{"from": a, "to": b, "latency": 2} for a, b in ("AB", "BD", "AC", "CD")]
    flow = {"from": "A", "to": "D", "rate": 500, "conversations": 200, "start": 8}
    given = {"topology": {"links": links}, "events": [{"at": 0.2, "fail": ["A", "B"], "for": 0.5}]}
    options = "--router", "frr-ospf", "--out", "record", "--packets"
    played_in_time(tmp_path, given | {"traffic": [flow], "duration": 9}, *options)
    paths = emulator.open_results(tmp_path / "record")["packets"]["path"].to_list()
    assert 0.3 < sum("B" in path for path in paths) / len(paths) < 0.7


def test_the_record_has_a_story_and_a_report_but_cannot_be_branched(wheels, qroute):
    record = wheels["frr-ospf"][0] / "record"
    told = " ".join(qroute("story", record, "--event", 0).stdout.split())
    assert "hub notices from the signal" in told and "a message (RoutingUpdate)" in told
    assert qroute("report", record).exit_code == 0
    assert "cannot be played again" in qroute("branch", record, "--at", "1s", "--do", "crash: hub").stderr


def console_and_kill(folder):
    """A's own lines make its direct link dear. B has a whole file, with a static route."""
    folder.mkdir()
    (folder / "a.conf").write_text("interface eth0\n ip ospf cost 65000\n")
    (folder / "b.conf").write_text(
        "ip route 198.18.0.0/24 198.19.0.4\nrouter ospf\n network 0.0.0.0/0 area 0\n"
    )
    files = "--set", "router.node_config.A=a.conf", "--set", "router.node_file.B=b.conf"
    host = Path("/proc/net/dev"), Path("/proc/net/route"), Path("/proc/self/mounts")

    def hosts_network():
        return [
            [line.split()[:2][: 1 + (path != host[0])] for line in path.read_text().splitlines()]
            for path in host
        ]

    before = hosts_network()
    with started(folder, "run", {**TRIANGLE, "duration": 300}, *files) as process:

        def shown(node, command):
            words = [*QROUTE, "vtysh", node, "--run", str(process.pid), "-c", command]
            return subprocess.run(words, capture_output=True, text=True).stdout

        eventually(lambda: len(daemons_of(process, "ospfd")) == 3)
        eventually(lambda: "Full" in shown("a", "show ip ospf neighbor"))
        configurations = shown("A", "show running-config"), shown("B", "show running-config")
        family, during = family_of(process.pid), hosts_network()
        process.kill()
        eventually(lambda: not any(map(name_of, family)))
    return configurations, during == before, sorted(path.name for path in folder.iterdir())


def killed_study(folder):
    with started(folder, "whatif", {**TRIANGLE, "duration": 300}, "--workers", "1") as process:
        eventually(lambda: len(daemons_of(process, "ospfd")) == 3)
        family = family_of(process.pid)
        process.kill()
        eventually(lambda: not any(map(name_of, family)))
        return len(family)


def held_up(folder):
    scenario = {**TRIANGLE, "duration": 4, "cold_start": True, "expect": {"sent": "> 0"}}
    with started(folder, "run", scenario) as process:
        eventually(lambda: daemons_of(process, "zebra"))
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        return result_of(process, status=1)


def daemon_killed(folder):
    with started(
        folder, "run", {**TRIANGLE, "duration": 300, "cold_start": True}, "--router", "bird-ospf"
    ) as run:
        os.kill(eventually(lambda: daemons_of(run, "bird"))[0], signal.SIGKILL)
        return result_of(run, status=3)


def misconfigured(folder):
    folder.mkdir()
    (folder / "bad.conf").write_text("router ospf\n no such line\n")
    options = "--set", "router.config=bad.conf", "--router"
    return [played(folder, "run", TRIANGLE, *options, one, status=2) for one in ("frr-ospf", "bird-ospf")]


def compared(folder):
    """Two parallel links tie, as the shorter way is by a stub. That has a line that drops its own traffic."""
    folder.mkdir()
    (folder / "own.conf").write_text("ip route 198.18.0.2/32 blackhole\n")
    links = [("A", "B", 5), ("A", "B", 5), ("A", "stub", 1), ("stub", "B", 1)]
    scenario = {
        "topology": {
            "defaults": {"latency": "1ms", "bandwidth": "100Gbps"},
            "nodes": [{"name": "A"}, {"name": "B"}, {"name": "stub", "relays": False}],
            "links": [{"from": a, "to": b, "metric": metric} for a, b, metric in links],
        },
        "traffic": [{"from": "A", "to": "B", "rate": "120Gbps"}, {"from": "stub", "to": "B", "rate": 100}],
        "duration": 1,
    }
    options = "--routers", "link-state,frr-isis", "--set", "router.node_config.stub=own.conf"
    return played(folder, "compare", scenario, *options)


def with_bfd(folder):
    events = [{"at": 0.5, "fail": ["A", "B"], "silent": True}]
    # Only BFD could find it in time, since FRR's own hellos are made slow.
    folder.mkdir()
    (folder / "slow.conf").write_text(
        "".join(f"interface eth{n}\n ip ospf dead-interval 60\n" for n in range(3))
    )
    options = "--set", "router.bfd=true", "--set", "router.config=slow.conf"
    return played_in_time(folder, {**TRIANGLE, "events": events, "duration": 8}, *options)


def with_a_program(folder):
    return played(folder, "exec", TRIANGLE, "--router", "frr-bgp", "--at", "A=ping -c 1 -w 20 {B}")


def forbidden(folder):
    """In a user namespace of the test's own, which may have no others."""
    limit = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"'
    prefix = ["unshare", "--user", "--map-root-user", "sh", "-c", limit, "sh", *QROUTE]
    return played(folder, "run", TRIANGLE, status=2, prefix=prefix)


def as_nobody(folder):
    """With the system's Python, as this one may be in root's home."""
    python = f"/usr/bin/python3.{sys.version_info.minor}"
    paths = os.pathsep.join([str(ROOT), sysconfig.get_path("purelib")])
    nobody = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
        "env",
        f"PYTHONPATH={paths}",
        python,
    ]
    probe = "import emulator, pyroute2; open('/dev/net/tun', 'r+b', buffering=0)"
    if os.geteuid() or subprocess.run([*nobody, "-P", "-c", probe], capture_output=True).returncode:
        return None
    call = "import emulator, json, sys; print(json.dumps(emulator.run(json.loads(sys.argv[1]))))"
    return json.loads(subprocess.check_output([*nobody, "-P", "-c", call, json.dumps(TRIANGLE)], cwd="/"))


def watched(folder):
    """A viewer cuts a link, and Ctrl-C ends the run."""
    from tools.driving import serving

    async def view(url):
        address = urlsplit(url)._replace(path="/live").geturl()
        async with aiohttp.ClientSession() as session, session.ws_connect(address) as socket:
            assert "awaited" in await socket.receive_json()
            await socket.send_json({"do": "pause"})
            await socket.send_json({"do": "event", "details": {"fail": ["A", "B"]}})
            refusals, began = [], None
            while not began or time.monotonic() < began + 2:
                news = await socket.receive_json(timeout=100)
                refusals += [news["refused"]] if "refused" in news else []
                began = began or (news.get("status", {}).get("events") and time.monotonic())
            return refusals

    folder.mkdir()
    (folder / "in.yaml").write_text(json.dumps({**TRIANGLE, "duration": 300}))
    with serving("watch", str(folder / "in.yaml"), "--out", str(folder / "record")) as (url, _):
        refusals = asyncio.run(view(url))
    return refusals, json.loads((folder / "record/summary.json").read_text())


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, needs_daemons, needs_real_programs):
    folder = tmp_path_factory.mktemp("outcomes")
    trials = [console_and_kill, compared, with_bfd, with_a_program, watched, as_nobody, held_up]
    trials += [killed_study, daemon_killed, misconfigured, forbidden]
    with ThreadPoolExecutor(6) as threads:
        return {trial: threads.submit(trial, folder / trial.__name__) for trial in trials}


def test_the_console_shows_own_lines_and_a_kill_leaves_nothing(outcomes):
    (of_a, of_b), is_host_untouched, files = outcomes[console_and_kill].result()
    assert "ip ospf cost 65000" in of_a and "description to x-reboot-u\n" in of_a
    assert "ip route 198.18.0.0/24 198.19.0.4" in of_b and "ip ospf cost" not in of_b
    assert is_host_untouched and files == ["a.conf", "b.conf", "in.yaml"]


def test_a_killed_study_takes_its_daemons_with_it(outcomes):
    assert outcomes[killed_study].result() > 6


def test_a_run_that_fell_behind_meets_no_gate(outcomes):
    summary = outcomes[held_up].result()
    assert summary["daemons"]["greatest_lag_ms"] > 400 and not summary["daemons"]["kept_time"]
    assert summary["expect"][0]["actual"] > 0 and not summary["expect"][0]["ok"]
    assert "behind the wall clock" in summary["warnings"][-1]


def test_a_daemon_that_dies_ends_the_run(outcomes):
    assert re.search("failed at node .*: bird ended with status -9", outcomes[daemon_killed].result())


def test_a_bad_line_is_named(outcomes):
    of_frr, of_bird = outcomes[misconfigured].result()
    assert "bad.conf" in of_frr and "no such line" in of_frr
    assert "bad.conf:1" in of_bird and "syntax error" in of_bird


def test_a_comparison_has_sampling_ecmp_stubs_and_own_lines(outcomes):
    model, real = outcomes[compared].result()["runs"]
    assert real["sampling"] > 1 and real["flows"][0]["route"] == ["A", "B"]
    assert real["utilisation"]["max"] == pytest.approx(0.6, abs=0.1)
    assert real["flows"][0]["delivered"] == real["flows"][0]["sent"] > 1e7
    assert model["flows"][1]["delivered"] > 50 and real["flows"][1]["delivered"] == 0
    assert "the daemons settled with no working route for 1 of 6 pairs" in real["warnings"]


def test_bfd_finds_a_silent_cut(outcomes):
    summary = outcomes[with_bfd].result()
    assert summary["flows"][0]["route"] == ["A", ODD_NAME, "B"] and summary["recovery_s"]


def test_a_real_program_goes_by_a_real_daemons_routes(outcomes):
    assert outcomes[with_a_program].result()["real"]["delivered"] >= 2


def test_a_kernel_that_forbids_user_namespaces_is_named(outcomes):
    assert "real routing daemons need user namespaces (see the sysctls" in outcomes[forbidden].result()


def test_it_needs_no_root(outcomes):
    if not (summary := outcomes[as_nobody].result()):
        pytest.skip("this is not root, or the user nobody cannot run this copy or open /dev/net/tun")
    assert summary["delivered"] == summary["sent"] > 50


def test_a_viewer_can_break_things_but_not_stop_the_clock(outcomes):
    (refusal,), summary = outcomes[watched].result()
    assert "cannot be paused" in refusal and summary["flows"][0]["route"] == ["A", ODD_NAME, "B"]
