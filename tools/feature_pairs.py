"""Play tiny scenarios that mix all features. Each must add up, repeat and agree, or be clearly refused."""

import argparse
import gc
import itertools
import json
import logging
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

import emulator
from tools.mixed_cases import FEATURES, Case, cannot_be_written, refusals
from tools.mixed_checks import Disagreement, Played

_ABLATED_ONE_IN = 4
# A search here tries one sequence, which may be one that it cannot judge.
_NOTHING_TO_JUDGE = "no sequence could be judged"


class Verdict(NamedTuple):
    """`acted` says, of the features for which it was looked at, whether each changed anything."""

    case: Case
    acted: dict[str, bool]
    fault: str = ""
    refusal: str = ""


def verdict_on(case: Case) -> Verdict:
    acted: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            played = Played(case.scenario(), Path(folder), random.Random(case.seed))
            played.check()
            acted = _what_acted(case, played)
            if case.command:
                getattr(played, case.command)()
        except emulator.InputError as error:
            if any(words in error.cause for words in (*refusals(case.features), _NOTHING_TO_JUDGE)):
                return Verdict(case, acted, refusal=error.cause)
            return Verdict(case, acted, f"refused for no known cause: {error}")
        except Disagreement as error:
            return Verdict(case, acted, str(error))
        except Exception:
            return Verdict(case, acted, traceback.format_exc(limit=-3))
    return Verdict(case, acted)


def _what_acted(case: Case, played: Played) -> dict[str, bool]:
    """Sampling and skipping show in the record. Any other feature acts if the run differs without it."""
    shown = {"sampling": played.packets["weight"].max() or 1, "skipping": played.summary["skipped_s"] + 1}
    acted = {name: amount > 1 for name, amount in shown.items() if name in case.features}
    rng = random.Random(f"{case.seed} left out")
    if rng.randrange(_ABLATED_ONE_IN) == 0 and (name := rng.choice(case.additions)) not in shown:
        try:
            without = emulator.run(case.scenario(without=name))
        except emulator.InputError:
            return acted
        keys = "digest", "sent", "sla_broken", "expect", "starts_at"
        acted[name] = any(without.get(key) != played.summary.get(key) for key in keys)
    return acted


def pairs_in(cases: Iterable[Case]) -> Counter[tuple[str, str]]:
    return Counter(pair for case in cases for pair in itertools.combinations(sorted(case.features), 2))


def allowed_pairs() -> list[tuple[str, str]]:
    pairs = itertools.combinations(sorted(FEATURES), 2)
    return [pair for pair in pairs if not (cannot_be_written(*pair) or refusals(set(pair)))]


def table(verdicts: list[Verdict]) -> str:
    allowed, drawn = allowed_pairs(), pairs_in(one.case for one in verdicts)
    played = pairs_in(one.case for one in verdicts if not one.refusal)
    looked = Counter(name for one in verdicts for name in one.acted)
    acted = Counter(name for one in verdicts for name, has_acted in one.acted.items() if has_acted)
    rows = {
        "Cases": len(verdicts),
        "Refused with their cause": sum(bool(one.refusal) for one in verdicts),
        "Faults": sum(bool(one.fault) for one in verdicts),
        "Features": len(FEATURES),
        "Pairs of them that are allowed": len(allowed),
        "Those that were played together": sum(played[pair] > 0 for pair in allowed),
        "Those that were refused more often than played": sum(
            2 * played[pair] < drawn[pair] for pair in allowed
        ),
    }
    shares = (
        f"{name} {acted[name]} of {looked[name]}"
        for name in sorted(looked, key=lambda one: acted[one] / looked[one])
    )
    lines = ["| What | Count |", "|---|---|", *(f"| {what} | {count:,} |" for what, count in rows.items())]
    return "\n".join([*lines, "", f"How often each feature changed the run: {', '.join(shares)}."])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5_000)
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    parser.add_argument(
        "--show", type=int, metavar="SEED", help="print this case's scenario, for `qroute run`"
    )
    parser.add_argument("--brief", action="store_true", help="one case, to see that this works")
    options, verdicts = parser.parse_args(), []
    if options.show is not None:
        print(json.dumps(Case.drawn(options.show).scenario(), indent=1))
        return
    logging.disable()
    gc.set_threshold(50_000)
    try:
        for seed in range(options.first, options.first + (1 if options.brief else options.cases)):
            verdicts.append(verdict := verdict_on(Case.drawn(seed)))
            if verdict.fault:
                print(
                    f"{seed}, {verdict.case.router}, {verdict.case.command or 'run'}: {verdict.fault}",
                    flush=True,
                )
    finally:
        print(f"{table(verdicts)}\nIt took {time.process_time():.0f} s of CPU time.")
    sys.exit(any(one.fault for one in verdicts))


if __name__ == "__main__":
    main()
