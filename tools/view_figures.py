"""Measure the live view and the cost of recording."""

import statistics
import tempfile
import time
from pathlib import Path

from driving import chromium, frames_a_second, inside, open_view, serving
from measuring import HEADINGS, command_line, row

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
        converging = frames_a_second(page, seconds)
        while inside(page, "page.view.store.latest") < 1:
            time.sleep(0.5)
        settled = frames_a_second(page, seconds)
    row(
        f"Frames a second, `{network}` live, with everyone's next hops",
        f"{converging:.0f} while learning, then {settled:.0f}",
    )


def main() -> None:
    print(HEADINGS)
    if command_line(__doc__).parse_args().brief:
        recording_cost("a ring", "ring:nodes=3", "q-routing", rounds=1)
        click_delay(clicks=2)
        frame_rate("gabriel/25/0", seconds=0.3)
        return
    for router in ("q-multipath", "q-routing"):
        recording_cost("`geant-fibre-cut`", "geant-fibre-cut", router, rounds=7)
    recording_cost("the speed workload", GERMANY, "shortest-path", rounds=7)
    report_size()
    click_delay(clicks=20)
    frame_rate("gabriel/500/0", seconds=8)


if __name__ == "__main__":
    main()
