"""The marks that say what an event does to a step: start it, complete it, and so on."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# The transitions of XES's standard lifecycle (IEEE 1849), the states of its BPAF one, and the words of other
# systems, by what they do to a piece of work.
_TRANSITIONS = {
    "start": "start(ed)?|beg[iau]n|running|activated|openrunning(inprogress)?",
    "suspend": "suspend(ed)?|open.*suspended.*",
    "resume": "resumed?",
    "abort": "(ate|pi)?abort(ed)?|cancel(l?ed)?|closedcancelled.*",
    "skip": "withdrawn?|(auto|manual)?skip(ped)?",
    "prepare": "scheduled?|queued|(re)?assign(ed)?|open(notrunning.*)?",
    "complete": "completed?|end(ed)?|finish(ed)?|stop(ped)?|done|succeeded|success|closed(completed.*)?",
}
_MARKED_NAMES = (
    re.compile(r"(?P<step>.*[^-\s_+:/|.(\[])[-\s_+:/|.(\[]+(?P<mark>[^\W_]+)[)\]]?"),
    re.compile(r"(?P<mark>[^\W_]+)[\W_]+(?P<step>\w.*)"),
)
# The rest are under way when the log ends.
_LEAST_SHARE_PAIRED = 0.8


@lru_cache(1024)
def kind_of(mark: str) -> str | None:
    """None for a word that is no known mark."""
    letters = re.sub(r"^(activity|task|step|job|element)|[\W_]", "", mark[:100].casefold())
    return next((kind for kind, names in _TRANSITIONS.items() if re.fullmatch(names, letters)), None)


def are_marks(cells: Iterable[str]) -> bool:
    """Some of them starts, and some completions."""
    kinds = set()
    for cell in filter(None, set(cells)):
        if not (kind := kind_of(cell)):
            return False
        kinds.add(kind)
    return kinds >= {"start", "complete"}


def take_turns(steps: Iterable[object], words: Sequence[str]) -> bool:
    """Whether nearly every step is one word and then another, always the same two."""
    if len(set(words)) != 2:
        return False
    by_step = defaultdict(list)
    for step, word in zip(steps, words, strict=True):
        by_step[step].append(word)
    pair = next(([*dict.fromkeys(its)] for its in by_step.values() if len(its) > 1), [])
    paired = sum(its == pair * (len(its) // 2) for its in by_step.values())
    return len(pair) == 2 and all(pair) and paired >= _LEAST_SHARE_PAIRED * len(by_step) > 2


def part_marks(names: Collection[str]) -> dict[str, tuple[str, str]]:
    """Names such as `Check - start`, as an activity and a mark. Empty unless most names pair off so."""
    for form in _MARKED_NAMES:
        matches = {name: match for name in names if (match := form.fullmatch(name[:200]))}
        parts = {name: (it["step"], it["mark"]) for name, it in matches.items() if kind_of(it["mark"])}
        starts, ends = (
            {step for step, mark in parts.values() if kind_of(mark) == kind} for kind in ("start", "complete")
        )
        if 2 * sum(step in starts & ends for step, _ in parts.values()) > len(names):
            return parts
    return {}


def are_mixed(steps: NDArray[np.int64], words: NDArray[np.int64]) -> bool:
    """Whether nearly every step has events that bear different words, which are numbered from 0."""
    _, firsts, numbers = np.unique(steps, return_index=True, return_inverse=True)
    return bool((np.bincount(numbers, words != words[firsts][numbers]) > 0).mean() >= _LEAST_SHARE_PAIRED)


def are_paired(steps: NDArray[np.int64], is_one_word: NDArray[np.bool_]) -> bool:
    """Whether the events of a step bear each of two words equally often, as starts and completions do."""
    balances = np.bincount(np.unique(steps, return_inverse=True)[1], np.where(is_one_word, 1, -1))
    return bool((balances == 0).mean() >= _LEAST_SHARE_PAIRED)
