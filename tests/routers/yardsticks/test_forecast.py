"""What the routers that are handed the demands are told."""

import pytest

import emulator
from emulator.network.units import MS, NEVER
from emulator.record.run import Run
from emulator.scenario import amend
from emulator.scenario.faults.state import FaultState
from emulator.scenario.loader import load
from emulator.scenario.planning import forecast_of
from tests.helpers import scenario, steady

TRACE = "time,from,to,size\n0.1,C,A,100\n0.2,C,A,200\n0.8,D,B,1500\n"


def square(*traffic, **settings):
    network = "A B 1, B C 1, A D 3, D C 3"
    return scenario(network, traffic=traffic, defaults={"bandwidth": "8M"}, **settings)


def told(plan):
    return forecast_of(plan, FaultState(plan.topology)).demands


def test_it_is_the_mean_over_the_run_unless_an_entry_states_its_own():
    half, surprise = steady("A", "C", 1000, start=0.5), steady("B", "D", forecast=0)
    demands = told(load(square(half, surprise, steady("C", "A", forecast="1Mbps"))))
    assert (demands[0, 3], demands.sum()) == (0, 5e6)
    assert (demands[0, 2], demands[2, 0]) == (4e6, 1e6)


def test_a_stated_forecast_loses_the_share_of_the_nodes_left_out():
    entry = {"pattern": "uniform", "rate": 10, "forecast": "12Mbps", "without": "D"}
    assert told(load(square(entry))).sum() == pytest.approx(6e6)


@pytest.mark.parametrize("router", ["tuned-link-state", "optimal-splits"])
def test_traffic_that_was_not_forecast_overloads_the_shortest_path(router):
    known, surprise = (
        emulator.run(square(steady("A", "C", 1600, **forecast), duration=5), router=router)["loss"]
        for forecast in ({}, {"forecast": 0})
    )
    assert (known, surprise) == (0, pytest.approx(1 - 1000 / 1600, abs=0.02))


class Acting:
    """Changes the plan at 0.3 s, as a viewer would."""

    def __init__(self, emulation, action):
        self.emulation, self.action = emulation, action

    async def hold(self, now):
        if self.action and now >= 300 * MS:
            self.emulation.replan(self.action(self.emulation.plan, now + MS))
            self.action = None
        return 300 * MS if self.action else NEVER


ACTIONS = {
    "start": lambda plan, at: amend.with_flow(plan, {"from": "B", "to": "C", "rate": 900}, at),
    "stop": lambda plan, at: amend.with_flow_stopped(plan, 0, at),
    "scale": lambda plan, at: amend.with_event(plan, {"scale_traffic": 0.1}, at),
    "extend": lambda plan, _: amend.with_duration(plan, 3000 * MS),
    "finish": amend.with_duration,
}


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("router", ["tuned-link-state", "optimal-splits"])
async def test_a_steered_run_repeats_from_its_record(router, action, tmp_path):
    given = square(
        steady("A", "C", 900),
        {"from": "A", "to": "B", "rate": 1500, "start": 0.5, "stop": 0.9},
        {"pattern": "uniform", "rate": 300, "start": 0.6, "without": "B"},
        {"matrix": "from,to,Mbps\nD,B,1\n", "start": 0.7},
        {"trace": TRACE},
        {"from": "D", "to": "A", "tcp": "reno", "bytes": 3000, "rate": 20, "start": 0.6},
        events=[{"at": 0.7, "scale_traffic": 1.1}],
        router=router,
    )
    with Run(plan := load(given), "test", tmp_path / "run") as run:
        run.emulation.controllers.append(Acting(run.emulation, ACTIONS[action]))
        summary = await run.play()
    assert (await emulator.run_async(tmp_path / "run"))["digest"] == summary["digest"]
    assert told(load(tmp_path / "run")).tolist() == told(plan).tolist()


@pytest.mark.parametrize("action", ACTIONS)
async def test_a_steered_run_that_is_sampled_repeats_from_its_record(action, tmp_path):
    traffic = (
        steady("A", "C", 12e6),
        {"pattern": "uniform", "rate": "80Gbps", "start": 0.2},
        steady("D", "B", 50),
    )
    given = square(*traffic, events=[{"at": 0.1, "fail": ["A", "B"]}], router="link-state", duration=0.5)
    given["topology"]["defaults"] = {"bandwidth": "160G"}
    actions = ACTIONS | {"extend": lambda plan, _: amend.with_duration(plan, 600 * MS)}
    with Run(load(given), "test", tmp_path / "run") as run:
        run.emulation.controllers.append(Acting(run.emulation, actions[action]))
        summary = await run.play()
    assert summary["sampling"] > 1
    assert (await emulator.run_async(tmp_path / "run"))["digest"] == summary["digest"]
