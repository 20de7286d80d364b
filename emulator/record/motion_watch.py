"""Looks at what moves, and reports what has moved enough to show."""

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.network.units import LONG_AGO, MS
from emulator.record.frames import PARTS, Rows

_LEAST_MOVE = 0.01
_TIME_BETWEEN_POSITIONS = 250 * MS


class MotionWatch:
    def __init__(self, emulation: Emulation) -> None:
        self._emulation = emulation
        self._indexes = [2 * link + back for link in emulation.plan.topology.moving_links for back in (0, 1)]
        self._moves: Rows | None = None
        self._placed_at = LONG_AGO

    def look(self) -> dict[str, Rows]:
        schedule, now = self._emulation.network.schedule, self._emulation.network.now
        parts = {"moves": self._changes()}
        is_due = now - self._placed_at >= _TIME_BETWEEN_POSITIONS
        if is_due and (places := schedule.positions(now)) is not None:
            parts["positions"] = PARTS["positions"].rows(np.arange(len(places)), *places.T)
            self._placed_at = now
        return parts

    def _changes(self) -> Rows:
        absent = self._emulation.faults.out_of_contact
        moving = map(self._emulation.network.channel_list.__getitem__, self._indexes)
        rows = np.array(
            [(c.index, c.target, c.index // 2 not in absent, c.up, c.latency / MS) for c in moving],
            PARTS["moves"].dtype,
        )
        if self._moves is None:
            self._moves = rows.copy()
            return rows
        has_changed = np.abs(rows["latency_ms"] / self._moves["latency_ms"] - 1) > _LEAST_MOVE
        has_changed &= rows["in_contact"] > 0
        for column in ("target", "in_contact", "up"):
            has_changed |= rows[column] != self._moves[column]
        self._moves[has_changed] = rows[has_changed]
        return rows.compress(has_changed)
