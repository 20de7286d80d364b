"""Looks after the object that a run's routers share, and collects what they have learned."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from emulator.engine.blame import OnError, blame
from emulator.engine.node import Node
from emulator.errors import InputError
from emulator.formats.learned_tables import Arrays, plain_arrays
from emulator.network.streams import stream
from emulator.network.units import MS, NEVER
from emulator.routers.shared import SharedState
from emulator.scenario.plan import Plan

_SHORTEST_PERIOD_MS = 0.01


class SharedStateKeeper:
    def __init__(self, plan: Plan, nodes: Sequence[Node]) -> None:
        self._plan, self._nodes = plan, nodes
        self._shared: SharedState
        period_ms = plan.router.kind.Shared.period_ms
        if period_ms is not None and not _SHORTEST_PERIOD_MS <= period_ms < np.inf:
            raise InputError(f"the router's `period_ms` must be at least {_SHORTEST_PERIOD_MS}")
        self._period = round(period_ms * MS) if period_ms else NEVER
        self.next_call = 0 if period_ms else NEVER

    def start(self, now: int) -> SharedState:
        scenario, router = self._plan.scenario, self._plan.router
        with self._blaming(now):
            rng = stream(scenario.seed, "shared")
            self._shared = router.kind.Shared(router.settings, rng, scenario.frozen, router.is_training)
            self._shared.start()
            if router.tables and router.tables.shared:
                self._shared.load_state(plain_arrays(router.tables.shared))
        for node in self._nodes:
            node.shared = self._shared
        return self._shared

    def call_if_due(self, now: int) -> None:
        if now >= self.next_call:
            self.next_call = now + self._period
            for node in self._nodes:
                node.now = now
            with self._blaming(now):
                self._shared.on_period([node.router for node in self._nodes if node.running])

    def end_episode(self, now: int) -> None:
        with self._blaming(now):
            self._shared.end_episode()

    def saved_state(self, now: int) -> tuple[Arrays, dict[str, Arrays]]:
        """What is shared, then each running node's own."""
        with self._blaming(now):
            own = {node.name: plain_arrays(node.router.save_state()) for node in self._nodes if node.running}
            return plain_arrays(self._shared.save_state()), {name: one for name, one in own.items() if one}

    def _blaming(self, now: int) -> OnError:
        def fail(error: BaseException) -> NoReturn:
            if isinstance(error, InputError):
                raise error
            blame(error, f"router {self._plan.router.name}", self._plan.router.kind, None, now)

        return OnError(fail)
