"""Measure deep-q on networks that it never saw, against a tuned rule, random weights and q-multipath."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from deep_q_cases import REGIMES, TESTED_ON, TRAINED_ON
from measuring import command_line

import emulator

Regime = Callable[[str], dict]
RULE = f"{Path(__file__).with_name('one_line_rule.py')}:OneLine"
RULES = [
    {"name": RULE, "knee": knee, "slope": slope, "slow": slow}
    for slow, knee, slope in product((False, True), (0.75, 0.6, 0.9), (5, 20, 80))
]
TEST_SEEDS = range(101, 106)


def figures(scenario: dict, router: dict, seed: int) -> dict[str, float]:
    """The first is the one by which the rule is tuned."""
    settings = {f"router.{key}": value for key, value in router.items() if key != "name"}
    summary = emulator.run(scenario, router=router["name"], seed=seed, set=settings)
    if tcp := summary.get("tcp"):
        times = tcp["completion_at_least_ms"]
        return {"p99 completion, ms": times["p99"], "mean completion, ms": times["mean"]}
    return {"loss %": 100 * summary["loss"], "mean delay, ms": summary["delay_ms"]["mean"]}


def measured(regime: Regime, router: dict, networks: list[str], seeds: range) -> dict[str, list[float]]:
    """Each figure's mean over the networks, by seed."""
    runs = [[figures(regime(network), router, seed) for network in networks] for seed in seeds]
    return {name: [np.mean([run[name] for run in row]) for row in runs] for name in runs[0][0]}


def best_rule(regime: Regime) -> dict:
    """On the training networks. The best three on one seed are tried on two more."""

    def ranked(rules: list[dict], seeds: range) -> list[dict]:
        return sorted(
            rules, key=lambda rule: [*map(np.mean, measured(regime, rule, TRAINED_ON, seeds).values())]
        )

    return ranked(ranked(RULES, range(1, 2))[:3], range(1, 4))[0]


def beside(ours: list[float], theirs: list[float]) -> str:
    difference = emulator.paired_difference(ours, theirs)
    shown = f"{difference.mean:+.3g} ± {difference.margin:.3g}"
    return f"{np.mean(theirs):.4g} ({f'**{shown}**' if difference.excludes_zero else shown})"


def main() -> None:
    is_brief = command_line(__doc__).parse_args().brief
    networks, seeds = (TRAINED_ON[:1], range(2)) if is_brief else (TESTED_ON, TEST_SEEDS)
    print("| Traffic | Figure | `deep-q` | The rule | Untrained | `q-multipath` | Rule's knee, slope |")
    print("|---" * 7 + "|")
    for title, regime in list(REGIMES.items())[: 1 if is_brief else None]:
        rule = RULES[0] if is_brief else best_rule(regime)
        routers = {"name": "deep-q"}, rule, {"name": "deep-q", "untrained": True}, {"name": "q-multipath"}
        ours, *rivals = (measured(regime, router, networks, seeds) for router in routers)
        constants = f"{rule['knee']}, {rule['slope']}{', slow' * rule['slow']}"
        for name, values in ours.items():
            cells = " | ".join(beside(values, rival[name]) for rival in rivals)
            print(f"| {title} | {name} | {np.mean(values):.4g} | {cells} | {constants} |", flush=True)


if __name__ == "__main__":
    main()
