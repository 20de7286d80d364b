"""Disciplines by name."""

from functools import lru_cache

from emulator.network.strict import StrictModel
from emulator.network.topology import DisciplineChoice
from emulator.queues.codel import CoDel
from emulator.queues.drr import Drr
from emulator.queues.fifo import Fifo
from emulator.queues.fq_codel import FqCoDel
from emulator.queues.interface import Discipline
from emulator.queues.priority import Priority
from emulator.queues.red import Red

DISCIPLINES: dict[str, type[Discipline]] = {
    "fifo": Fifo,
    "priority": Priority,
    "drr": Drr,
    "red": Red,
    "codel": CoDel,
    "fq-codel": FqCoDel,
}


@lru_cache
def discipline_of(choice: DisciplineChoice) -> tuple[type[Discipline], StrictModel]:
    kind = choice.kind or DISCIPLINES[choice.name]
    return kind, kind.Settings.model_validate(dict(choice.settings))
