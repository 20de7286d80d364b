"""A log's columns that no role takes. Most are attributes, but one may hold marks or a second time."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from emulator.errors import quoted
from emulator.formats.logs.lifecycle import are_marks, are_mixed, kind_of, take_turns
from emulator.formats.tables.columns import Column, meaning_or_ignore, stated_meaning
from emulator.formats.tables.contents import Contents
from emulator.formats.tables.records import Records
from emulator.formats.tables.states import is_idle, is_state
from emulator.formats.tables.unknown_columns import Cells, Rules, are_times, could_change, has_word

_MOST_MARKS = 15
TIME_WORDS = {"start": "start started begin began", "time": "end ended finish finished complete completed"}


def option_for(heading: str, meaning: str) -> str:
    """`mine` has no scenario, so an option says what a heading means."""
    return f"--{'start-time' if meaning == 'start' else meaning} {shlex.quote(heading)}"


def _either_time(heading: str, meaning: str) -> str:
    if meaning == "ignore":
        return option_for(heading, meaning)
    return f"{option_for(heading, 'start')} or {option_for(heading, 'time')}"


_FOR_MARKS = Rules({}, suspect={"lifecycle": "status state type phase info"}, holds={"lifecycle": are_marks})
_FOR_TIMES = Rules(
    TIME_WORDS, harmless="due deadline planned scheduled", minds_states=False, settled_by=_either_time
)


def judge_attributes(records: Records, cases: Sequence[int]) -> None:
    """Gives the lifecycle to the column that holds it, and refuses any other that could change the answer."""
    others = {heading: cells for heading, cells in records.others.items() if not stated_meaning(heading)}
    if "lifecycle" not in records.columns:
        _find_marks(records, cases, {name: cells for name, cells in others.items() if varies(cases, cells)})
    if "start" not in records.columns:
        timing = {
            heading: cells
            for heading, cells in others.items()
            if (are_times(cells) or has_word(heading, "duration")) and filled_cells_vary(cases, cells)
        }
        # Beside starts alone, the time at which a row was last touched may be its end.
        has_only_starts = has_word(records.columns["time"].heading, TIME_WORDS["start"])
        suspect = {"time": f"{TIME_WORDS['time']} updated modified"} if has_only_starts else TIME_WORDS
        # A second time is no rival to the first.
        replace(records, others=timing, columns={}).judge_columns(replace(_FOR_TIMES, suspect=suspect))


def varies(cases: Sequence[object], cells: Cells) -> bool:
    """Within some case. What does not is about the whole case, and no step."""
    first: dict[object, str] = {}
    return any(first.setdefault(case, cell) != cell for case, cell in zip(cases, cells, strict=True))


def filled_cells_vary(cases: Sequence[object], cells: Cells) -> bool:
    return varies(list(compress(cases, cells)), list(filter(None, cells)))


def _find_marks(records: Records, cases: Sequence[int], others: dict[str, list[str]]) -> None:
    paired = [heading for heading, cells in others.items() if _tells_events_apart(records, cases, cells)]
    heading = Contents(others, {}).take_held(_FOR_MARKS).get("lifecycle")
    if not heading and len(paired) == 1 and len(pair := set(others[paired[0]])) == 2:
        is_known = "complete" in map(kind_of, pair)
        steps = list(zip(cases, records.cells["activity"], strict=True))
        heading = paired[0] if is_known or take_turns(steps, others[paired[0]]) else None
    if heading:
        records.cells["lifecycle"], records.columns["lifecycle"] = others[heading], Column(0, heading, "")
        return
    for heading, cells in others.items():
        words = sorted(set(cells)) if len(set(cells)) <= _MOST_MARKS else []
        telling = [word for word in words if kind_of(word) not in (None, "complete", "prepare")]
        if 2 * sum(bool(is_state(word) or kind_of(word) or not word) for word in words) > len(words):
            telling += filter(is_idle, words)
        if telling or heading in paired:
            why = f"{quoted((telling or words)[0])} may mark a step's start or its end"
            advice = f"say so with {meaning_or_ignore(heading, 'lifecycle', option_for)}"
            raise could_change(heading, why, advice, records.header)


def _tells_events_apart(records: Records, cases: Sequence[int], cells: Cells) -> bool:
    """Those of one step, with a few words."""
    if len(set(cells)) > _MOST_MARKS or are_times(cells):
        return False
    steps = np.array(cases, np.int64) << 32 | _numbered(records.cells["activity"])
    return are_mixed(steps, _numbered(cells))


def _numbered(cells: Cells) -> NDArray[np.int64]:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(cell, len(numbers)) for cell in cells], np.int64)
