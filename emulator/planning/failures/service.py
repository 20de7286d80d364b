"""For what share of the scenario's time each demand is cut off or squeezed, while some arcs are down."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.history import NetworkHistory
from emulator.planning.failures.sweep import WORK_A_CALL, Rerouting, Sweep
from emulator.planning.sharing import divided
from emulator.planning.situation import Mask


class Shortfall(NamedTuple):
    """By demand. One is `squeezed` if it has a path, but meets a server that has no room for it."""

    cut_off: Floats
    squeezed: Floats


class Service:
    """A demand is a class and a pair that ever sends. `bits` is each one's most."""

    def __init__(self, history: NetworkHistory) -> None:
        self.sweep, self.work = Sweep(history), 0.0
        self._shares = [np.zeros(len(state.starts)) for state in history.states]
        for stretch in history.stretches:
            length = history.duration - history.stretches[0].start
            self._shares[stretch.state][stretch.matrix] += (stretch.end - stretch.start) / length
        self._classes = [
            [Rerouting(replace(routes.situation, traffic=one)) for one in routes.situation.traffic.by_class]
            or [routes]
            for routes in self.sweep.states
        ]
        peaks = np.max([[one.peaks.T for one in classes] for classes in self._classes], axis=0)
        self.sources, self.destinations, self.classes = np.nonzero(np.moveaxis(peaks, 0, 2))
        self.bits: Floats = peaks[self.classes, self.sources, self.destinations]
        self._pairs = self.destinations * self.sweep.arcs.node_count + self.sources

    def shortfall(self, down: Mask, may_be_full: Mask | None = None) -> Shortfall:
        """What `may_be_full`, by state and server, squeezes every class."""
        cut_off, squeezed = np.zeros((2, len(self.bits)))
        for state, (routes, shares) in enumerate(zip(self.sweep.states, self._shares, strict=True)):
            is_over = routes.fail(down) > FULL
            is_over |= False if may_be_full is None else may_be_full[state]
            cut_off += shares.sum() * np.isinf(routes.now.distances.ravel()[self._pairs])
            self.work += 2 * WORK_A_CALL + routes.work
            if not is_over.any():
                continue
            lacking = self._lacking(state, down, is_over, may_be_full is None)
            for place, (own, by_matrix) in enumerate(zip(self._classes[state], lacking, strict=True)):
                meets: dict[bytes, Mask] = {}
                for matrix in np.flatnonzero(by_matrix.any(axis=1)).tolist():
                    if (key := by_matrix[matrix].tobytes()) not in meets:
                        _, most = routes.ahead(by_matrix[matrix].astype(np.float64))
                        meets[key] = (most.ravel()[self._pairs] > 0) & (self.classes == place)
                    squeezed += shares[matrix] * (meets[key] & (own.bits[matrix].ravel()[self._pairs] > 0))
                    self.work += WORK_A_CALL
                self.work += len(meets) * routes.work
        return Shortfall(cut_off, squeezed)

    def _lacking(self, state: int, down: Mask, is_over: Mask, are_loads_known: bool) -> Mask:
        """By class, matrix and server."""
        classes, rules = self._classes[state], self.sweep.states[state].situation.servers.rules
        lacking = np.repeat(is_over[None], len(classes), axis=0)
        apart = [
            (at, arc) for at, arc in np.argwhere(is_over).tolist() if arc in rules and rules[arc].quanta[1:]
        ]
        if apart and are_loads_known:
            levels = np.array([one.fail(down) for one in classes])
            for matrix, arc in apart:
                wanted = levels[:, matrix, arc]
                lacking[:, matrix, arc] = (
                    wanted > np.array(divided(1, wanted.tolist(), rules[arc].quanta)) * FULL
                )
            self.work += sum(WORK_A_CALL + one.work for one in classes) + len(apart) * WORK_A_CALL
        return lacking
