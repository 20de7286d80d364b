import asyncio
import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings

import emulator
from emulator.engine.emulation import Emulation
from emulator.engine.measures.summary import summarise
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from tests.helpers import scenario
from tests.strategies import eventful_scenarios

BUSY = {
    "topology": {"source": "sndlib/polska", "defaults": {"bandwidth": "4Mbps", "queue": 10, "loss": 0.01}},
    "traffic": [
        {"pattern": "gravity", "rate": 3000},
        {"pattern": "hotspot", "rate": 500, "arrivals": "bursty", "size": 300},
        {"from": "Gdansk", "to": "Krakow", "rate": 500, "arrivals": "constant"},
    ],
    "events": [
        {"at": 0.1, "fail": ["Gdansk", "Warsaw"], "for": 0.2},
        {"at": 0.2, "crash": "Lodz", "for": 0.1},
        {"random_failures": "links", "mtbf": 3, "mttr": 0.05},
    ],
    "duration": 0.5,
}


def result(summary):
    return {key: value for key, value in summary.items() if key != "cpu_s"}


async def run_in_turns(plan, **options):
    emulation = Emulation(plan, **options)
    await emulation.run()
    return result(summarise(emulation))


@pytest.mark.many_packets
@pytest.mark.parametrize("router", ["q-multipath", "q-routing"])
def test_other_processes_and_hash_seeds_agree(router, tmp_path):
    (tmp_path / "busy.yaml").write_text(json.dumps(BUSY))
    for hash_seed in ("1", "2"):
        command = [
            sys.executable,
            "-m",
            "emulator",
            "run",
            tmp_path / "busy.yaml",
            "--router",
            router,
            "--json",
        ]
        output = subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": hash_seed})
        assert result(json.loads(output)) == result(emulator.run(BUSY, router=router))


@pytest.mark.many_packets
@pytest.mark.parametrize("router", ROUTERS)
def test_turn_size_and_event_loop_change_nothing(router):
    on_uvloop = result(emulator.run(BUSY, router=router))
    for turn in (1, 30_000):
        assert asyncio.run(run_in_turns(load(BUSY, router), longest_turn=turn)) == on_uvloop


@pytest.mark.parametrize("discipline", ["fifo", "priority"])
def test_turn_size_changes_nothing_in_a_sampled_run(discipline):
    """A queue's formulas need to know of the link before it, whose node may be ahead or behind."""
    defaults = {"bandwidth": "320Mbps", "queue": 8, "discipline": discipline}
    traffic = [
        {"pattern": "uniform", "rate": 40_000, "size": 500, "class": "voice"},
        {"from": "A", "to": "D", "rate": 20_000, "class": "voice"},
        {"from": "A", "to": "D", "rate": 5_000},
    ]
    line = scenario("A B 2, B C 3, C D 4", traffic=traffic, defaults=defaults, classes=["voice", "bulk"])
    plan = load(line | {"sampling": 20, "duration": 0.1, "router": "shortest-path"})
    assert asyncio.run(run_in_turns(plan)) == asyncio.run(run_in_turns(plan, longest_turn=1))


def test_the_paced_clock_waits_for_the_wall_and_changes_nothing():
    started = time.monotonic()
    paced = emulator.run(BUSY, speed=0.5)
    assert time.monotonic() - started >= 0.99
    assert result(paced) == result(emulator.run(BUSY))


def test_routers_and_faults_leave_the_offered_packets_alone_but_the_seed_does_not():
    runs = [emulator.run(BUSY, router=router) for router in ROUTERS] + [emulator.run({**BUSY, "events": []})]
    assert len({(run["sent"], run["offered_digest"]) for run in runs}) == 1
    assert len({run["digest"] for run in runs}) == len(runs)
    assert emulator.run(BUSY, seed=2)["offered_digest"] != runs[0]["offered_digest"]


@settings(max_examples=70)
@given(eventful_scenarios())
def test_every_packet_ends_once_and_no_task_is_left(drawn):
    async def main():
        summary = await run_in_turns(load(drawn))
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert summary == await run_in_turns(load(drawn), longest_turn=1)
        return summary

    summary = asyncio.run(main())
    dropped = sum(summary["dropped"].values())
    assert summary["sent"] == summary["delivered"] + summary["in_flight"] + dropped > 0
    assert sum(event["lost"] for event in summary["events"]) <= dropped + summary["in_flight"]
    assert summary["stretch"] is None or summary["stretch"] > 0
