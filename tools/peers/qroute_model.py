"""The workload on qroute, with the monitor on. usage: qroute_model.py EDGES RATE SECONDS ROUTER SETTLE

The first SETTLE seconds are extra, and are left out of the figures.
"""

import json
import sys
import time

from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_new_loop
from emulator.engine.seams import Observer
from emulator.scenario.loader import load


class Stopwatch(Observer):
    """Reads the CPU time and the hops at the end of the warm-up, and at the end of the traffic."""

    reads_packets = False

    def __init__(self, emulation: Emulation) -> None:
        self.emulation = emulation
        self.readings = {}

    def on_pause(self, ended, changed) -> None:
        network, scenario = self.emulation.network, self.emulation.plan.scenario
        if network.now in (scenario.warmup, scenario.duration):
            # Hops that are complete, as the peers count them.
            hops = sum(channel.port.sent for channel in network.channel_list)
            hops -= sum(packet.sent_at < network.now for packet in network.packets())
            self.readings[network.now] = time.process_time(), hops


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
    await emulation.run(None, watch := Stopwatch(emulation))
    (cpu_then, hops_then), (cpu, hops) = watch.readings.values()
    print(json.dumps({"hops": hops - hops_then, "cpu_s": cpu - cpu_then}))


on_new_loop(lambda: main(*sys.argv[1:]))
