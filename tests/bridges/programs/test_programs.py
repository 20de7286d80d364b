"""Real programs, in real time. `make test` runs these one at a time, and the rest give way to them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import scenario
from tools import driving

pytestmark = [pytest.mark.real_time, pytest.mark.usefixtures("needs_real_programs")]
# The way by B takes 10 ms, and the detour by C and D 21.
NETWORK = "A B 4, B Z 6, A C 7, C D 7, D Z 7"
CUT = {"at": 1.5, "fail": ["B", "Z"]}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*at, given=None, options=()):
        Path("s.json").write_text(json.dumps(given or scenario(NETWORK)))
        return [sys.executable, "-m", "emulator", "exec", "s.json", *(f"--at={one}" for one in at), *options]

    return command


def finished(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def round_trips(output):
    return [float(ms) for ms in re.findall(r"time=([\d.]+)", output)]


def living(mark):
    found = []
    for process in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [process] * (mark.encode() in process.read_bytes())
        except OSError:
            continue
    return found


def test_ping_takes_twice_the_latency_and_goes_on_over_the_detour(command):
    result = finished(
        command("Z=sleep 60", "A=ping -i 0.05 -c 50 {Z}", given=scenario(NETWORK, CUT, duration=2))
    )
    trips = round_trips(result.stdout)
    assert result.returncode == 0 and len(trips) >= 48 and min(trips) >= 20
    # A busy machine only ever adds to a round trip.
    assert min(trips[:10]) < 30
    assert 42 <= min(trips[-10:]) < 52
    assert "not repeatable" in result.stderr


def test_tcp_fills_a_bottleneck_and_survives_its_cut(command):
    given = scenario(
        "A B 2, B Z 3, B C 3, C Z 3",
        {"at": 1.5, "fail": ["B", "Z"]},
        defaults={"bandwidth": "1G"},
        duration=2,
    )
    given["topology"]["links"][0]["bandwidth"] = "20Mbps"
    result = finished(command("Z=iperf3 -s -1 >/dev/null", "A=iperf3 -J -t 4 -c {Z}", given=given))
    assert 0.85 * 20e6 < json.loads(result.stdout)["end"]["sum_received"]["bits_per_second"] < 20e6


def test_a_tcp_connection_keeps_to_one_path_though_it_could_fill_two(command):
    given = scenario("A Z 2, A B 5, B Z 5", defaults={"bandwidth": "20M"})
    programs = "Z=iperf3 -s -1", "A=iperf3 -t 1 -C reno -c {Z}"
    summary = json.loads(finished(command(*programs, given=given, options=["--json"])).stdout)
    # A program that a busy machine holds up may be placed anew. Spread over both, a quarter is reordered.
    assert summary["delivered"] > 500 and summary["reordered"] < summary["delivered"] / 10


def test_traceroute_names_the_route_and_the_capture_has_what_crossed(command, needs_tshark):
    options = "--pcap", "c.pcapng", "--pcap-link", "z-b", "--out", "run", "--packets", "--json"
    result = finished(
        command(
            "A=ping -c 2 -i 0.1 {Z}; ping -c 1 -s 2000 {C} || exit; traceroute -q 1 -N 1 {Z}", options=options
        )
    )
    assert re.findall(r"(?m)^ \d  (\w+)", result.stderr) == ["B", "Z"]
    summary = json.loads(result.stdout)
    assert (summary["repeatable"], summary["sent"], summary["dropped"]["max_hops"]) == (False, 12, 1)
    assert json.loads(Path("run/summary.json").read_text()) == summary
    fields = "frame.interface_name", "icmp.type", "ip.ttl", "ip.checksum.status", "icmp.checksum.status"
    reading = ["tshark", "-n", "-r", "c.pcapng", "-o", "ip.check_checksum:TRUE", "-Y", "!udp", "-Tfields"]
    rows = finished([*reading, *(f"-e{field}" for field in fields)]).stdout.splitlines()
    assert rows == ["B > Z\t8\t63\t1\t1", "Z > B\t0\t64\t1\t1"] * 2


def test_programs_see_only_the_emulated_network_and_the_last_gives_the_status(command):
    before = Path("/proc/net/dev").read_text().count(":"), Path("/proc/net/route").read_text()
    result = finished(
        command("B=echo first", "A=ls /sys/class/net; cat /proc/net/route; echo '{{B}} {print}'; exit 7")
    )
    assert (
        result.returncode == 7
        and result.stdout.startswith("first\nlo\nqroute0\n")
        and result.stdout.endswith("{B} {print}\n")
    )
    # One route, to 198.18.0.0, and no default.
    assert re.findall(r"(?m)^(\w+)\t([0-9A-F]{8})\t", result.stdout) == [("qroute0", "000012C6")]
    assert (Path("/proc/net/dev").read_text().count(":"), Path("/proc/net/route").read_text()) == before


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_run(command, ending):
    mark = f"sleep 60.{os.getpid()}"
    stubborn = f"B=trap '' INT TERM; setsid {mark} & {mark}"
    with subprocess.Popen(
        command(stubborn, "A=echo up; read line"), stdin=-1, stdout=-1, stderr=-1
    ) as process:
        assert process.stdout.readline() == b"up\n"
        assert len(living(mark.replace(" ", "\0"))) == 2
        if ending:
            process.send_signal(ending)
            process.wait(30)
        process.communicate(b"done\n", timeout=30)
    assert process.returncode == {None: 0, signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    deadline = time.monotonic() + 5
    while living(mark.replace(" ", "\0")) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert living(mark.replace(" ", "\0")) == []


def test_a_click_in_the_view_cuts_a_link_under_a_ping(command, needs_chromium):
    arguments = command("A=ping -i 0.1 {Z}")[3:]
    with driving.chromium() as browser, driving.serving(*arguments, "--watch") as (url, process):
        driving.open_view(page := browser.new_page(), url)
        driving.click_link(page, "B-Z", clicks=2)
        page.wait_for_selector("#events :text('fail')")
        trips = []
        while len(trips) < 300 and not (trips and min(trips[-5:]) >= 42):
            trips += round_trips(process.stdout.readline())
    assert min(trips) < 30 and min(trips[-5:]) >= 42


def test_it_needs_no_root_and_names_what_a_machine_lacks(command):
    nested = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    assert len(round_trips(finished([*nested, *command("A=ping -c 1 {B}")]).stdout)) == 1
    # A user namespace's limits bind only those inside it.
    forbidding = [
        "unshare",
        "-Ur",
        "sh",
        "-c",
        'echo 1 > /proc/sys/user/max_user_namespaces; exec "$@"',
        "sh",
    ]
    refused = finished([*forbidding, *nested, *command("A=true")])
    assert refused.returncode == 2 and "real programs need user namespaces" in refused.stderr


def overloaded_with_bulk(discipline):
    given = scenario("A Z 1", defaults={"bandwidth": "8Mbps", "queue": 200, "discipline": discipline})
    return given | {"classes": ["voice", "bulk"], "traffic": [{"from": "A", "to": "Z", "rate": 2_000}]}


def test_a_ping_that_is_marked_ef_passes_the_queue(command):
    ping = "A=sleep 0.3; ping -Q 0xb8 -i 0.02 -c 10 {Z}"
    trips = round_trips(finished(command(ping, given=overloaded_with_bulk("priority"))).stdout)
    # Bulk waits 200 ms, and half of it is lost.
    assert len(trips) == 10 and min(trips) < 10


def test_a_mark_of_congestion_reaches_the_program(command):
    Path("ends.py").write_text(
        "import socket, sys, time\n"
        "end = socket.socket(type=socket.SOCK_DGRAM)\n"
        "end.setsockopt(socket.IPPROTO_IP, socket.IP_RECVTOS, 1)\n"
        "end.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, 0x22)\n"
        "end.bind(('', 9000))\n"
        "while sys.argv[1:]:\n"
        "    end.sendto(b'.', (sys.argv[1], 9000)), time.sleep(0.002)\n"
        "while (field := end.recvmsg(9, 99)[1][0][2][0]) == 0x22:\n"
        "    pass\n"
        "print(hex(field))\n"
    )
    ends = f"A={sys.executable} ends.py {{Z}}", f"Z={sys.executable} ends.py"
    result = finished(command(*ends, given=overloaded_with_bulk({"name": "codel", "ecn": True})))
    assert "0x23" in result.stdout and "no effect" not in result.stderr
