"""The kinds of source that a network may have."""

from emulator.scenario.topology.constellation import ConstellationSource
from emulator.scenario.topology.source import TopologySource
from emulator.scenario.topology.spec import TopologySpec
from emulator.scenario.topology.timetable import TimetableSource

# By the key that makes a network one of them.
_KINDS: dict[str, type[TopologySource]] = {"constellation": ConstellationSource, "schedule": TimetableSource}


def source_of(spec: TopologySpec) -> TopologySource:
    return next((kind for key, kind in _KINDS.items() if getattr(spec, key)), TopologySource)(spec)
