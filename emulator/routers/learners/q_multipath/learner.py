"""Learns the splits of one node while there is load to balance.

Q(d,y) = c(x,y) + toll(y) + V_y(d)
π(d,y) moves towards the least Q
V(d)   = the sum over y of π(d,y) Q(d,y)
"""

from math import inf
from typing import Any, Final

import numpy as np

from emulator.routers.learners.q_multipath.adjacency import byte_time_of
from emulator.routers.learners.q_multipath.advertising import LoadAdvert
from emulator.routers.learners.q_multipath.idle_routes import IdleRoutes
from emulator.routers.learners.q_multipath.loop_avoidance import is_poisoned, reliance
from emulator.routers.learners.q_multipath.policy import FAR, Policy, even_among_best
from emulator.routers.port import Port

# A surcharge below this share of the idle value is rounding, or not worth a message.
_LEAST_SURCHARGE: Final = 1e-3
# Going straight back to the idle policy would often bring the overload back, so that waits this many steps.
_STEPS_TO_COOL: Final = 40
# Neighbours are told sooner, so that they cool at the same time and not one after another.
_STEPS_TO_FALL_SILENT: Final = 10
_SPEEDS = np.array([1 / byte_time_of(max(slowness, 1)) for slowness in range(256)])


class SplitLearner:
    """Tables have a row for each destination d, and a column y for each of `exits`."""

    def __init__(self, routes: IdleRoutes, exits: list[Port]) -> None:
        self._routes = routes
        self.exits = list(exits)
        self.columns = {port: y for y, port in enumerate(self.exits)}
        self._count, self._width = shape = len(routes.value), len(exits)
        self._surcharges_heard: Any = np.zeros(shape).data
        self._reliance_heard: Any = np.zeros(shape, np.int8).data
        self._forget_at = [inf] * self._width
        self._steps_to_cool: Any = np.zeros(self._count, np.int64).data
        self._tolls: Any = np.zeros(self._width).data
        self.loaded_count = 0
        self.surcharges: Any = np.zeros(self._count).data
        self.read_idle_routes()
        shares, q = np.asarray(self._idle.shares), np.asarray(self._idle.q)
        self.policy, self._before = Policy(shares, q), Policy(shares, q)
        self.onward: Any = np.array(self._idle_onward).data
        self.value: Any = np.array(self._idle_value).data

    def greatest_surcharge(self) -> float:
        greatest = 0.0
        for d in range(self._count):
            greatest = max(greatest, self.surcharges[d])
        return greatest

    def is_loaded(self, d: int) -> bool:
        """Whether its packets follow the learned policy. The others have the idle one."""
        return bool(self._steps_to_cool[d] > 0)

    def read_idle_routes(self) -> None:
        routes = self._routes
        neighbours = [routes.neighbours[port] for port in self.exits]
        costs, value = np.array([inf if z.is_suspect else z.cost for z in neighbours]), np.array(routes.value)
        onward = np.column_stack([z.value for z in neighbours])
        hops, q = np.column_stack([z.hops for z in neighbours]), np.minimum(costs + onward, FAR)
        self._idle = Policy(even_among_best(q), q)
        # A neighbour whose idle route leads through here may yet move its traffic, and then be a detour.
        leads_here = np.isinf(onward) & (hops > 0)
        self._costs: Any = costs.data
        slowness = np.column_stack([np.maximum(z.slowness, z.link_slowness) for z in neighbours])
        self._speeds: Any = _SPEEDS[slowness].data
        self._idle_value: Any = value.data
        self._leads_here: Any = leads_here.view(np.int8).data
        self._idle_onward: Any = np.where(leads_here, costs + value[:, None], onward).data
        for y in range(self._width):
            if self._forget_at[y] == inf:
                self._forget(y)

    def hear(self, port: Port, advert: LoadAdvert, now: float) -> None:
        if port in self.columns:
            surcharges, reliances, valid_for = advert
            y = self.columns[port]
            for d in range(self._count):
                self._surcharges_heard[d, y], self._reliance_heard[d, y] = surcharges[d], reliances[d]
            self._forget_at[y] = now + valid_for

    def step(self, tolls: list[float], toll_to_pass: float, rate: float, now: float) -> list[int]:
        """Returns the destinations whose exits in use have changed, or that have become loaded or idle."""
        for y in range(self._width):
            self._tolls[y] = tolls[y]
            if self._forget_at[y] < now:
                self._forget(y)
        self._before, self.policy = self.policy, self._before
        changed, self.loaded_count = [], 0
        for d in range(self._count):
            was_loaded = self.is_loaded(d)
            self._learn(d, rate)
            self.surcharges[d] += 0.0 if d == self._routes.node else toll_to_pass
            self.loaded_count += self.is_loaded(d)
            if was_loaded != self.is_loaded(d) or self.policy.uses_other_exits(self._before, d):
                changed.append(d)
        return changed

    def _learn(self, d: int, rate: float) -> None:
        policy, idle_value = self.policy, self._idle_value[d]
        for y in range(self._width):
            onward = self._idle_onward[d, y] + self._surcharges_heard[d, y]
            self.onward[d, y] = onward = inf if is_poisoned(self._reliance_heard[d, y]) else onward
            policy.q[d, y] = min(self._costs[y] + self._tolls[y] + onward, FAR)
        policy.improve_on(self._before, d, self._reliance_heard, self._speeds, rate)
        value = policy.value_of(policy, d)

        has_route = idle_value < inf and d != self._routes.node and value < FAR / 2
        # The idle policy's own cost says whether load is still in the way.
        is_dear = policy.value_of(self._idle, d) > idle_value * (1 + _LEAST_SURCHARGE)
        steps = (_STEPS_TO_COOL if is_dear else self._steps_to_cool[d] - 1) if has_route else 0
        if steps <= 0:
            policy.copy_shares(self._idle, d)
        self._steps_to_cool[d], self.value[d] = steps, value if steps > 0 else idle_value
        self.surcharges[d] = value - idle_value if steps > _STEPS_TO_COOL - _STEPS_TO_FALL_SILENT else 0.0

    def reliance_on(self, neighbour: int) -> bytearray:
        """By destination, over all the exits that lead to it."""
        columns = [y for y in range(self._width) if self.exits[y].neighbour == neighbour]
        reliances = bytearray(self._count)
        for d in range(self._count):
            share = 0.0
            for column in columns:
                share += self.policy.shares[d, column]
            reliances[d] = reliance(share)
        return reliances

    def _forget(self, y: int) -> None:
        """A neighbour that says nothing follows its idle routes."""
        self._forget_at[y] = inf
        for d in range(self._count):
            self._surcharges_heard[d, y], self._reliance_heard[d, y] = 0.0, reliance(self._leads_here[d, y])
