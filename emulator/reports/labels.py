"""Names that are too long for a label."""

from collections import defaultdict
from collections.abc import Sequence

LONGEST_LABEL = 24
_CONTEXT = 4


def shortened(names: Sequence[str], longest: int = LONGEST_LABEL) -> list[str]:
    """Different names keep different labels. Only one that cannot be told apart otherwise stays too long."""
    head = longest // 3
    rest = longest - head - 1
    labels = {name: name if len(name) <= longest else f"{name[:head]}…{name[-rest:]}" for name in names}
    for group in _clashes(labels):
        shared = next((at for at, letters in enumerate(zip(*group, strict=False)) if len({*letters}) > 1), 0)
        start = max(shared - _CONTEXT, head)
        labels |= {name: f"{name[:head]}…{name[start : start + rest - 1]}…" for name in group}
    labels |= {name: name for group in _clashes(labels) for name in group}
    return [labels[name] for name in names]


def _clashes(labels: dict[str, str]) -> list[list[str]]:
    by_label = defaultdict(list)
    for name, label in labels.items():
        by_label[label].append(name)
    return [names for names in by_label.values() if len(names) > 1]
