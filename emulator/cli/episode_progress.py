"""The terminal's side of training on packets."""

import sys
from pathlib import Path

import typer

from emulator.cli import common
from emulator.cli.interrupts import on_interrupt
from emulator.errors import InputError
from emulator.formats.learned_tables import CurvePoint
from emulator.scenario.notes import notes_as_json
from emulator.studies.episodes import Training

_BAR = 30


def train_on_packets(
    scenarios: list[str],
    router: str | None,
    episodes: int | None,
    out: Path,
    resume: Path | None,
    seed: int | None,
    changes: dict[str, object],
    figures: str,
    as_json: bool,
) -> None:
    stream, interrupted = sys.stderr if as_json else sys.stdout, False
    with common.plain_errors():
        if episodes is None:
            raise InputError("say how many runs to train it for, with --episodes", "--router")
        endings = common.figure_formats(figures)
        training = Training(scenarios, router, out, resume, seed, changes)
        common.print_notes(training.notes)
        before = len(training.curve)
        print("Episode    Loss %   Delay ms  Delay, against the scenario's first episode", file=stream)
        try:
            with on_interrupt(_abandon):
                for point in training.play(episodes):
                    print(_row(point, training.curve), file=stream, flush=True)
        except KeyboardInterrupt:
            interrupted = True
        written = [out, *_draw(training.curve, out, endings)] if len(training.curve) > before else []
    if as_json:
        curve = [point.model_dump() for point in training.curve]
        found = {"router": training.plans[0].router.name, "episodes": len(curve), "curve": curve}
        common.print_json({**found, **notes_as_json(training.notes)})
    for path in written:
        print(f"Wrote {path}", file=stream)
    if interrupted:
        raise typer.Exit(common.INTERRUPTED)


def _row(point: CurvePoint, curve: list[CurvePoint]) -> str:
    first = next(one.delay_ms for one in curve if one.scenario == point.scenario)
    bar = "#" * min(round(_BAR * point.delay_ms / first), _BAR + 10) if first and point.delay_ms else ""
    loss = "-" if point.loss is None else f"{100 * point.loss:.2f}"
    delay = "-" if point.delay_ms is None else f"{point.delay_ms:.2f}"
    name = point.scenario if point.scenario.isprintable() else repr(point.scenario)
    return f"{point.episode:7} {loss:>9} {delay:>10}  {bar:{_BAR}}  {name}"


def _draw(curve: list[CurvePoint], beside: Path, endings: list[str]) -> list[Path]:
    if not endings:
        return []
    from emulator.reports.figure_style import paper_style, save
    from emulator.reports.paths.training_figures import episode_curves

    with paper_style():
        figure = episode_curves(curve)
        return [save(figure, beside.with_name(f"{beside.stem}-curves.{ending}")) for ending in endings]


def _abandon() -> None:
    """Every finished episode is already in the model."""
    raise KeyboardInterrupt
