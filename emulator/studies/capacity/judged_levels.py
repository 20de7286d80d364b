"""How full each link and node is taken to be where a limit decides: as routed, or at its ceiling."""

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.failures.failure import Outage
from emulator.planning.failures.sweep import Sweep
from emulator.planning.failures.under_failure import under_failures
from emulator.studies.capacity.study import CapacityStudy


class JudgedLevels:
    """The `sweep` holds the routes of the latest outage, and `as_routed` its levels without ceilings."""

    def __init__(self, study: CapacityStudy) -> None:
        self.study, self.sweep = study, Sweep(study.timeline)
        self.as_routed = np.zeros(0)

    def of(self, outage: Outage, floors: Floats | float) -> Floats:
        """By state and server. A ceiling that is no higher than its arc's floor may be too high."""
        self.as_routed = np.array([by_matrix.max(axis=0) for by_matrix in self.sweep.fail(outage)])
        levels = self.as_routed.copy()
        if ceilings := self.study.ceilings:
            arcs = len(self.study.arcs.tails)
            for state, part in enumerate(under_failures(self.study.timeline, outage)):
                highest = ceilings.by_arc(part, state, np.broadcast_to(floors, arcs))
                levels[state, :arcs] = np.maximum(levels[state, :arcs], highest)
        return levels

    def cut_off(self, outage: Outage, with_crashed: bool = False) -> Floats:
        """Of the latest outage: by source and destination, the most bit/s that are left with no path.

        The outage's own nodes send nothing. Nor, unless `with_crashed`, do those that the scenario crashes.
        """
        count, failed = self.study.arcs.node_count, [node for one in outage for node in one.nodes]
        most = np.zeros((count, count))
        for state, routes in zip(self.sweep.history.states, self.sweep.states, strict=True):
            bits, dead = (
                routes.peaks * np.isinf(routes.now.distances),
                failed + state.dead_nodes * (not with_crashed),
            )
            bits[dead] = bits[:, dead] = 0
            most = np.maximum(most, bits.T)
        return most
