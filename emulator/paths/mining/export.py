"""A process as a scenario, so that packets can be sent through it."""

import math
from pathlib import Path

from ruamel.yaml import YAML

from emulator.errors import InputError
from emulator.formats.writing import replacing
from emulator.network.draft import LEAST_LATENCY
from emulator.network.names import UniqueNames
from emulator.network.units import MS, time_text
from emulator.paths.mining.paths import Answer
from emulator.paths.mining.process import Process

_LONGEST_LATENCY_MS = 20


def write_scenario(process: Process, answer: Answer, title: str, path: Path) -> None:
    if not answer.optima:
        raise InputError("there is no path from the start to the end to send packets along", "--export")
    unique = UniqueNames(set(process.log.activity_names))
    names = [*process.log.activity_names, unique.claim("start"), unique.claim("end")]
    # Days become milliseconds, by a power of ten so that the figures can still be read.
    per_ms = 10.0 ** math.ceil(math.log10((max(answer.costs.values()) or 1) / _LONGEST_LATENCY_MS))
    links = [
        {
            "from": names[source],
            "to": names[target],
            "latency": time_text(max(round(cost / per_ms * MS), LEAST_LATENCY)),
        }
        for (source, target), cost in answer.costs.items()
    ]
    scale = f"1 ms stands for {per_ms:,.10g} {process.log.columns.get('cost', 's')}"
    scenario = {
        "description": f"The process in {title}; {scale}",
        "topology": {"directed": True, "links": links},
        "traffic": [{"from": names[process.start], "to": names[process.end], "rate": 200}],
    }
    with replacing(path) as partial:
        YAML(typ="safe", pure=True).dump(scenario, partial)
