"""How qroute's cost grows with the network, the duration and the rate, and how soon it answers."""

import re
import time
from itertools import takewhile

from driving import CHROMIUM, chromium, open_view, serving
from measuring import HEADINGS, Cost, command_line, cost, row, spread


def run(network: str, rate: float, seconds: float, *options: object) -> Cost:
    settings = ["--set", f"traffic.0.rate={rate}", "--set", f"duration={seconds}", "--set", "cold_start=true"]
    return cost("run", network, *settings, *options, "--json")


def large(nodes: int, seconds: float) -> None:
    for router in ("q-multipath", "link-state"):
        used = run(f"sparse:nodes={nodes},out_degree=4", 10_000, seconds, "--router", router)
        row(
            f"`{router}`, {nodes:,} nodes of out-degree 4, 10,000 packets/s for {seconds:g} s",
            f"{used.summary['routes_optimal']:.2%} of routes optimal; {used}",
        )


def tenfold(rate: float, seconds: float, rounds: int) -> None:
    def germany(rate: float, seconds: float) -> Cost:
        return run("sndlib/germany50", rate, seconds, "--set", "topology.defaults.bandwidth=100Mbps")

    runs = [
        [germany(rate, 10 * seconds), germany(rate, seconds), germany(10 * rate, seconds)]
        for _ in range(rounds)
    ]
    for what, index in (("duration", 0), ("rate", 2)):
        cpu = spread([one[index].summary["cpu_s"] / one[1].summary["cpu_s"] for one in runs], 1)
        memory = f"{runs[0][1].mebibytes:.0f} MiB, then {runs[0][index].mebibytes:.0f}"
        row(
            f"Ten times the {what}, from {seconds:g} s at {rate:,} packets/s",
            f"{cpu} times the CPU; {memory}",
        )


def paced(seconds: float) -> None:
    what = f"`watch`, GÉANT, 20,000 packets/s for {seconds:g} s, with Chromium viewing"
    if not CHROMIUM:
        return row(what, "Chromium is absent")
    settings = [f"duration={seconds}", "traffic.0.rate=20000", "topology.defaults.bandwidth=100Mbps"]
    with (
        chromium() as browser,
        serving("watch", "topozoo/Geant2012", *(f"--set={one}" for one in settings)) as (url, process),
    ):
        started = time.monotonic()
        open_view(browser.new_page(), url)
        lines = list(takewhile(lambda line: not re.search("at the end|has finished", line), process.stderr))
        behind = sum("cannot keep pace" in line for line in lines)
        # The terminal's log has a line a second, so the end shows up to a second late.
        return row(
            what,
            f"ended within {time.monotonic() - started:.1f} s; behind in {behind} of {len(lines)} reports",
        )


def start_up(rounds: int) -> None:
    for arguments in (["--help"], ["run", "ring:nodes=3"]):
        times = [cost(*arguments).wall_s for _ in range(rounds)]
        row(f"`qroute {' '.join(arguments)}`, in seconds", spread(times, 2))


def workers(scenario: str, seeds: int, rounds: int) -> None:
    def compare(count: int) -> float:
        study = ["--routers", "q-multipath,link-state", "--seeds", seeds, "--workers", count]
        return cost("compare", scenario, *study, "--json").wall_s

    speed_up = spread([compare(1) / compare(2) for _ in range(rounds)], 2)
    row(
        f"`compare {scenario}`, two routers and {seeds} seeds: two workers against one",
        f"{speed_up} times as fast",
    )


def main() -> None:
    print(HEADINGS)
    if command_line(__doc__).parse_args().brief:
        large(20, 0.1)
        tenfold(200, 0.05, rounds=1)
        paced(0.3)
        start_up(rounds=1)
        workers("ring:nodes=3", seeds=1, rounds=1)
        return
    tenfold(4_000, 3, rounds=3)
    paced(20)
    start_up(rounds=9)
    workers("geant-fibre-cut", seeds=8, rounds=3)
    large(2_000, 10)


if __name__ == "__main__":
    main()
