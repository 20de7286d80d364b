"""Measure the live view and the cost of recording, and print the table in docs/results.md."""

import argparse
import socket
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from driving import chromium, inside, open_view, serving

import emulator
from emulator.record.folder import read_record
from emulator.reports.document import report_page

GERMANY = {
    "topology": {"source": "sndlib/germany50", "defaults": {"bandwidth": "100Mbps"}},
    "traffic": [{"pattern": "uniform", "rate": 20_000}],
    "duration": 5,
}
CLICK_TO_PAINT = """async (button) => {
    const isDown = () => document.getElementById("details").textContent.includes("down");
    const [started, before] = [performance.now(), isDown()];
    document.getElementById(button).click();
    while (isDown() === before) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - started;
}"""
FRAME_RATE = """async (milliseconds) => {
    const started = performance.now();
    let frames = 0;
    for (; performance.now() - started < milliseconds; frames++) await new Promise(requestAnimationFrame);
    return (1000 * frames) / (performance.now() - started);
}"""


def row(case: str, result: str) -> None:
    print(f"| {case} | {result} |", flush=True)


def recording_cost(name: str, scenario: object, router: str, rounds: int) -> None:
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(rounds):
            plain = emulator.run(scenario, router=router)["cpu_s"]
            ratios.append(
                plain / emulator.run(scenario, router=router, out=Path(scratch, str(number)))["cpu_s"]
            )
    row(f"Speed lost to recording: {name}, `{router}`", f"{1 - statistics.median(ratios):.0%}")


def report_size() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        emulator.run("geant-fibre-cut", out=scratch)
        row(
            "`report` on `geant-fibre-cut`",
            f"{len(report_page(read_record(Path(scratch))).encode()) / 1e6:.1f} MB",
        )


def click_delay(clicks: int) -> None:
    with serving("watch", "geant-fibre-cut", "--set", "duration=1h") as (url, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        open_view(page, url)
        page.select_option("#selection", label="Link CH-IT")
        delays = []
        for click in range(clicks):
            page.wait_for_timeout(700)
            delays.append(page.evaluate(CLICK_TO_PAINT, "repair" if click % 2 else "fail"))
    row(
        "From a click to its result on the page, GÉANT",
        f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms",
    )


def frame_rate(network: str, seconds: float) -> None:
    busy = ["--set", "duration=1h", "--set", "traffic.0.rate=2000", "--set", "cold_start=true"]
    with serving("watch", network, *busy) as (url, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        open_view(page, url)
        page.select_option("#destination", index=1)
        converging = page.evaluate(FRAME_RATE, 1000 * seconds)
        while inside(page, "page.view.store.latest") < 1:
            time.sleep(0.5)
        settled = page.evaluate(FRAME_RATE, 1000 * seconds)
    row(
        f"Frames a second, `{network}` live, with everyone's next hops",
        f"{converging:.0f} while learning, then {settled:.0f}",
    )


def stall(url: str) -> socket.socket:
    """A viewer that connects and never reads."""
    parts = urlsplit(url)
    viewer = socket.create_connection((parts.hostname, parts.port))
    upgrade = (
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: "
        + "A" * 22
        + "=="
    )
    viewer.sendall(f"GET /live?{parts.query} HTTP/1.1\r\nHost: {parts.netloc}\r\n{upgrade}\r\n\r\n".encode())
    return viewer


def long_watch(seconds: int) -> None:
    """At ten times real speed, with a stalled viewer. Memory is read from Linux's /proc."""
    light = ["--set", f"duration={seconds}", "--set", "topology.defaults.bandwidth=10Mbps", "--speed", "10"]
    with serving("watch", "topozoo/Abilene", *light) as (url, process), stall(url):
        started, megabytes = time.monotonic(), []
        reached = 0.0
        for quarter in range(1, 5):
            while reached < seconds * quarter / 4:
                reached = float(next_time(process))
            megabytes.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
        took = time.monotonic() - started
    memory = ", ".join(f"{size:.0f}" for size in megabytes)
    row(
        f"Watching {seconds} s of Abilene at 10x with a stalled viewer",
        f"took {took:.0f} s; {memory} MB by quarter",
    )


def next_time(process) -> str:
    words = process.stderr.readline().split()
    return words[0] if words[1:2] == ["s"] else "inf"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="a small sample, to see that this works")
    print("| What | Result |\n|---|---|")
    if parser.parse_args().brief:
        recording_cost("a ring", "ring:nodes=3", "q-routing", rounds=1)
        click_delay(clicks=2)
        frame_rate("gabriel/25/0", seconds=0.3)
        long_watch(seconds=4)
        return
    for router in ("q-multipath", "q-routing"):
        recording_cost("`geant-fibre-cut`", "geant-fibre-cut", router, rounds=7)
    recording_cost("the speed workload", GERMANY, "shortest-path", rounds=7)
    report_size()
    click_delay(clicks=20)
    frame_rate("gabriel/500/0", seconds=8)
    long_watch(seconds=3600)


if __name__ == "__main__":
    main()
