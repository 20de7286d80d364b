"""Train the model that ships with deep-q."""

import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from deep_q_cases import REGIMES, TRAINED_ON, TRAINING_ONLY
from measuring import command_line

from emulator.routers.learners.deep_q.network import SHAPES
from emulator.routers.learners.deep_q.router import SHIPPED_MODEL
from emulator.studies.episodes import Training

ROUNDS = 2


def main() -> None:
    is_brief, started = command_line(__doc__).parse_args().brief, time.monotonic()
    scenarios = [
        regime(network) | {"warmup": 0}
        for network in TRAINED_ON
        for regime in (*REGIMES.values(), *TRAINING_ONLY)
    ][: 1 if is_brief else None]
    print("| Round | Mean loss % | Seconds so far |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        training = Training(scenarios, "deep-q", Path(scratch, "model.npz"), None, 1, {})
        for number in range(1, 2 if is_brief else 1 + ROUNDS):
            loss = statistics.fmean(point.loss for point in training.play(len(scenarios)))
            print(f"| {number} | {100 * loss:.2f} | {time.monotonic() - started:.0f} |", flush=True)
    if not is_brief:
        # Without the replay buffer, which is most of a model.
        replace(training.model, shared={name: training.model.shared[name] for name in SHAPES}).write(
            SHIPPED_MODEL
        )


if __name__ == "__main__":
    main()
