"""What the routers of a run have learned, in the form in which it is stored."""

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.formats.learned_tables import Tables


def learned_by(emulation: Emulation) -> Tables | None:
    network = emulation.network
    shared, by_node = emulation.shared_state.saved_state(network.now)
    rows = {
        network.channel_list[index]: np.where(np.isnan(row), np.inf, row)
        for node in network.nodes
        for index, row in node.routes.estimates(network.now).items()
    }
    if not (rows or shared or by_node):
        return None
    names = [node.name for node in network.nodes]
    return Tables(
        [c.link.id for c in rows],
        [names[c.source] for c in rows],
        names[: network.endpoint_count],
        np.array(list(rows.values())).reshape(-1, network.endpoint_count),
        emulation.plan.router.name,
        shared,
        by_node,
    )
