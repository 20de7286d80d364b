"""`capacity` against runs in which every packet is played, on random networks."""

import random

import pytest

import emulator
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy
from emulator.studies.failures import single_failures

NODES = "ABCDE"
# Everything has happened well before the warm-up ends, so that both judge the same steady state.
TIMES = {"duration": 4, "warmup": 1}


def random_scenario(seed):
    rng = random.Random(seed)
    ends = [*zip(NODES, NODES[1:] + NODES[0], strict=True), rng.sample(NODES, 2)]
    links = [
        {
            "id": f"L{index}",
            "from": here,
            "to": there,
            "latency": rng.uniform(1, 5),
            "bandwidth": rng.choice(["4M", "8M", "20M"]),
            "queue": rng.choice([3, 10, 40]),
            "loss": rng.choice([0, 0, 0, 0.03]),
        }
        for index, (here, there) in enumerate(ends)
    ]
    nodes = [{"name": rng.choice(NODES), "service_rate": rng.choice([300, 3000]), "queue": 10}]
    traffic = [
        dict(zip(("from", "to"), rng.sample(NODES, 2), strict=True))
        | {
            "rate": rng.uniform(100, 600),
            "size": rng.choice([1000, 1000, 1400]),
            "sla": rng.choice([6, 15, 60]),
        }
        for _ in range(4)
    ]
    events = [
        {"at": 0.3, "scale_traffic": rng.choice([1, 2])},
        {"at": rng.choice([0, 0.2]), "fail": rng.choice(links)["id"]},
        {"at": 0.4, "degrade": rng.choice(links)["id"], "bandwidth": "3M"},
    ]
    given = {"topology": {"links": links, "nodes": nodes}, "traffic": traffic, "events": events, **TIMES}
    return given | {"router": "link-state", "sampling": 1, "skip_quiet": False, "seed": seed}


def planned(given, failures=0):
    plan = load(given)
    cases = CapacityStudy(plan, single_failures(plan, ["links"])[:failures]).cases(with_lp=False)
    return [case.figures for case in cases]


def clearly_missed(run):
    """Gates that this run misses by more than chance and the model's error."""
    limits = {
        "loss": run["loss"] - 0.03,
        "delay_ms.mean": run["delay_ms"]["mean"] * 0.8,
        "delay_ms.max": run["delay_ms"]["max"] * 0.7,
        "pairs_cut": run["pairs_cut"],
    }
    gates = {figure: f"< {limit}" for figure, limit in limits.items()}
    return gates | {"utilisation.max": f"< {0.9 * run['utilisation']['max']:%}"}


@pytest.mark.parametrize("seed", range(10))
def test_it_loses_what_a_run_loses_and_meets_no_gate_that_the_run_misses(seed):
    given = random_scenario(seed)
    run = emulator.run(given | {"by_pair": True})
    gates = clearly_missed(run)
    (found,) = planned(given | {"expect": gates})
    assert found["loss"] == pytest.approx(run["loss"], abs=0.03)
    assert (found["pairs_cut"], len(found["missed"])) == (run["pairs_cut"], len(gates))
    late = {(one["from"], one["to"]) for one in run["pairs"] if one["delay_ms"]["p99"] > 1.25 * one["sla_ms"]}
    assert late <= {(one["from"], one["to"]) for one in found["past_sla"]}


@pytest.mark.parametrize("seed", range(2))
def test_each_failure_loses_what_whatif_finds(seed):
    given = random_scenario(seed)
    played = {case["failed"]: case for case in emulator.whatif(given, only="links", at=0.5)["cases"]}
    _, *cases = planned(given, len(played))
    assert {case["failed"] for case in cases} == played.keys() != set()
    for case in cases:
        run = played[case["failed"]]
        assert (case["loss"], case["pairs_cut"]) == (pytest.approx(run["loss"], abs=0.03), run["pairs_cut"])
        assert case["unrouted_bps"] == pytest.approx(run["unrouted_bps"])


def test_the_worst_over_many_matrices_is_the_worst_of_each_alone():
    rng, given = random.Random(1), random_scenario(3) | {"events": [], "warmup": 0}
    given["expect"] = {"delay_ms.mean": "< 1", "delay_ms.max": "< 1"}
    pairs = [(here, there) for here in NODES for there in NODES if here != there]
    matrices = [[(*pair, rng.lognormvariate(-0.7, 0.5)) for pair in rng.sample(pairs, 16)] for _ in range(12)]

    def worst(chosen):
        rows = [f"{at / 4},{a},{b},{size},25" for at, matrix in enumerate(chosen) for a, b, size in matrix]
        plan = load(given | {"traffic": [{"matrix": "\n".join(["time,from,to,Mbps,SLA (ms)", *rows])}]})
        return [
            case.figures for case in CapacityStudy(plan, single_failures(plan, ["links"])[:3]).cases(True)
        ]

    def figures(case):
        return (
            case["loss"],
            case["best_possible"],
            case["delay_ms"]["mean"],
            *case["queued_delay_ms"].values(),
        )

    def late(case):
        return {(one["from"], one["to"]) for one in case["past_sla"]}

    cases = worst(matrices)
    assert len(cases) == 4 and any(map(late, cases))
    for together, *alone in zip(cases, *(worst([matrix]) for matrix in matrices), strict=True):
        assert figures(together) == pytest.approx(list(map(max, *map(figures, alone))), rel=0.002)
        assert late(together) == set().union(*map(late, alone))
