"""The workload on qroute, with the monitor on. usage: qroute_model.py EDGES RATE SECONDS ROUTER SETTLE

The first SETTLE seconds are extra, and are left out of the figures.
"""

import json
import sys
import time

from emulator.api import on_new_loop
from emulator.engine.clocks import VirtualClock
from emulator.engine.emulation import Emulation
from emulator.scenario.loader import load


class Stopwatch(VirtualClock):
    def __init__(self, emulation: Emulation) -> None:
        self.emulation = emulation
        self.started = time.process_time(), 0

    def hops(self) -> int:
        return sum(channel.port.sent for channel in self.emulation.network.channel_list)

    async def allow(self, now: int) -> int:
        if 0 < now == self.emulation.plan.scenario.warmup:
            self.started = time.process_time(), self.hops()
        return await super().allow(now)


async def main(edges: str, rate: str, seconds: str, router: str, settle: str) -> None:
    scenario = {
        "topology": {"source": edges, "defaults": {"bandwidth": "100Mbps", "queue": 100}},
        "traffic": [{"pattern": "uniform", "rate": rate}],
        "cold_start": True,
        "sampling": 1,
        "warmup": settle,
        "duration": float(settle) + float(seconds),
    }
    emulation = Emulation(load(scenario, router))
    await emulation.run(watch := Stopwatch(emulation))
    cpu_then, hops_then = watch.started
    print(json.dumps({"hops": watch.hops() - hops_then, "cpu_s": time.process_time() - cpu_then}))


on_new_loop(lambda: main(*sys.argv[1:]))
