"""Learns the splits of one node while there is load to balance.

Q(d,y) = c(x,y) + toll(y) + V_y(d)
π(d,y) moves towards the least Q
V(d)   = the sum over y of π(d,y) Q(d,y)
"""

from math import inf

import numpy as np
from numpy.typing import NDArray

from emulator.routers.learners.q_multipath.advertising import LoadAdvert
from emulator.routers.learners.q_multipath.idle_routes import IdleRoutes
from emulator.routers.learners.q_multipath.loop_avoidance import Reliance, is_poisoned, may_gain, reliance
from emulator.routers.learners.q_multipath.policy import FAR, even_among_best, improved, value_of
from emulator.routers.port import Port

# A surcharge below this share of the idle value is rounding, or not worth a message.
_LEAST_SURCHARGE = 1e-3
# Going straight back to the idle policy would often bring the overload back, so that waits this many steps.
_STEPS_TO_COOL = 40
# Neighbours are told sooner, so that they cool at the same time and not one after another.
_STEPS_TO_FALL_SILENT = 10


class SplitLearner:
    """Arrays have a row for each of `exits`, and a column for each destination."""

    def __init__(self, routes: IdleRoutes, exits: list[Port]) -> None:
        self._routes = routes
        self.exits = list(exits)
        self.rows = {port: row for row, port in enumerate(self.exits)}
        self._rows_to: dict[int, list[int]] = {}
        for port, row in self.rows.items():
            self._rows_to.setdefault(port.neighbour, []).append(row)
        count = len(routes.value)
        shape = len(self.exits), count
        self._surcharges_heard, self._reliance_heard = np.zeros(shape), np.zeros(shape, np.int8)
        self._forget_at = [inf] * len(self.exits)
        self._steps_to_cool = np.zeros(count, np.int64)
        # The destinations whose packets follow the learned policy. The others have the idle one.
        self.is_loaded = self._steps_to_cool > 0
        self.surcharges = np.zeros(count)
        self.read_idle_routes()
        self.policy = self._idle_policy.copy()
        self.q, self.onward, self.value = self._idle_q, self._idle_onward, self._idle_value

    def read_idle_routes(self) -> None:
        routes = self._routes
        neighbours = [routes.neighbours[port] for port in self.exits]
        self._costs = np.array([inf if y.is_suspect else y.cost for y in neighbours])[:, None]
        self._idle_value = np.array(routes.value)
        self._has_route = np.isfinite(self._idle_value) & (np.arange(len(routes.value)) != routes.node)
        onward, hops = np.array([y.value for y in neighbours]), np.array([y.hops for y in neighbours])
        self._idle_q = np.minimum(self._costs + onward, FAR)
        self._idle_policy = even_among_best(self._idle_q)
        # A neighbour whose idle route leads through here may yet move its traffic, and then be a detour.
        self._leads_here = np.isinf(onward) & (hops > 0) & (hops < routes.node_count - 1)
        self._idle_onward = np.where(self._leads_here, self._costs + self._idle_value, onward)
        for row, forget_at in enumerate(self._forget_at):
            if forget_at == inf:
                self._forget(row)

    def hear(self, port: Port, advert: LoadAdvert, now: float) -> None:
        if (row := self.rows.get(port)) is not None:
            self._surcharges_heard[row], self._reliance_heard[row] = advert.surcharges, advert.reliance
            self._forget_at[row] = now + advert.valid_for

    def step(self, tolls: list[float], rate: float, now: float) -> NDArray[np.intp]:
        """Returns the destinations whose exits in use have changed, or that have become loaded or idle."""
        for row, forget_at in enumerate(self._forget_at):
            if forget_at < now:
                self._forget(row)
        self.onward = self._idle_onward + self._surcharges_heard
        self.onward[is_poisoned(self._reliance_heard)] = inf
        self.q = np.minimum(self._costs + np.array(tolls)[:, None] + self.onward, FAR)
        policy = improved(self.policy, self.q, may_gain(self._reliance_heard), rate)
        value = value_of(policy, self.q)

        has_route = self._has_route & (value < FAR / 2)
        # The idle policy's own cost says whether load is still in the way.
        is_dear = value_of(self._idle_policy, self.q) > self._idle_value * (1 + _LEAST_SURCHARGE)
        self._steps_to_cool = np.where(is_dear, _STEPS_TO_COOL, self._steps_to_cool - 1) * has_route
        was_loaded, self.is_loaded = self.is_loaded, self._steps_to_cool > 0
        before, self.policy = self.policy, np.where(self.is_loaded, policy, self._idle_policy)
        self.value = np.where(self.is_loaded, value, self._idle_value)
        np.subtract(self.value, self._idle_value, out=self.surcharges, where=self.is_loaded)
        self.surcharges *= self._steps_to_cool > _STEPS_TO_COOL - _STEPS_TO_FALL_SILENT
        has_other_exits = ((self.policy > 0) != (before > 0)).any(axis=0)
        return np.flatnonzero(has_other_exits | (was_loaded != self.is_loaded))

    def reliances(self) -> dict[int, Reliance]:
        """On each neighbour that an exit leads to."""
        by_exit = reliance(self.policy)
        return {
            neighbour: by_exit[rows[0]] if len(rows) == 1 else reliance(self.policy[rows].sum(axis=0))
            for neighbour, rows in self._rows_to.items()
        }

    def _forget(self, row: int) -> None:
        """A neighbour that says nothing follows its idle routes."""
        self._surcharges_heard[row], self._forget_at[row] = 0, inf
        self._reliance_heard[row] = reliance(self._leads_here[row] * 1.0)
