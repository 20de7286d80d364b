"""Reads the files of history that a scenario names, so that the scenario no longer needs them."""

import glob
import re
from collections.abc import Collection
from os.path import exists, isdir
from pathlib import Path
from typing import NamedTuple

from emulator.errors import Caveat, InputError, quoted
from emulator.formats.history.counters.polls import PolledPorts, PollReading
from emulator.formats.history.counters.sources import read_counters
from emulator.formats.history.matrices import Matrices, find_demands, read_matrices
from emulator.formats.history.outages.log import OutageLog, read_outages
from emulator.formats.history.syslog.lines import is_syslog, read_syslog
from emulator.formats.history.syslog.stamps import Dating
from emulator.formats.history.trace import TraceFile, read_trace
from emulator.formats.networks.named import find_network, read_named
from emulator.formats.networks.sources import ENDINGS
from emulator.formats.tables.times import TimeReading
from emulator.formats.text import TextSource, ending_of, file_of
from emulator.network.limits import MAX_RECORDS, check_count
from emulator.network.names import natural_order
from emulator.network.topology import Topology
from emulator.network.units import SECOND
from emulator.scenario.document import Document
from emulator.scenario.fields import BitsPerSecond
from emulator.scenario.history.alike_links import name_alike_ports
from emulator.scenario.history.classes import by_class
from emulator.scenario.history.counters.estimate import Estimator, span_of_polls
from emulator.scenario.history.outages import ends_of_outages_at, outage_events
from emulator.scenario.history.port_names import name_hosts, name_ports
from emulator.scenario.history.spec import Span, run_clock, syslog_dating
from emulator.scenario.history.syslog import as_outage_log, with_routers
from emulator.scenario.history.traffic import RecordedNames, packets_of, series_of, span_of
from emulator.scenario.names import network_names
from emulator.scenario.notes import Notes
from emulator.scenario.schema import Scenario
from emulator.scenario.sources import text_source
from emulator.scenario.traffic.spec import Counters, Matrix, Recorded, Trace


class RecordsRead(NamedTuple):
    """What the files turned out to hold. `with_own_units` are entries whose matrices state theirs."""

    has_any: bool = False
    has_times: bool = False
    has_dates: bool = False
    spans_time: bool = False
    sets_calendar: bool = False
    with_own_units: Collection[int] = ()
    has_syslog: bool = False


def with_history(
    scenario: Scenario, topology: Topology, folder: Path, document: Document, notes: Notes
) -> tuple[Scenario, RecordsRead]:
    with document.at("history", "timezone"):
        reading = scenario.history.reading()
    class_names = [one.name for one in scenario.classes]
    matrices: dict[int, list[Matrices]] = {}
    traces: dict[int, TraceFile] = {}
    polled: PolledPorts | None = None
    for index, entry in enumerate(scenario.traffic):
        if isinstance(entry, Counters):
            with document.at("traffic", index, "counters"):
                if polled:
                    raise InputError(
                        "a link's counters have all its traffic, so list every file in one entry"
                    )
                where = document.where(("traffic", index, "counters"))
                sources = [
                    one for name in entry.counters for one in _sources(name, folder, where, "counters")
                ]
                polled = read_counters(sources, PollReading(reading, entry.unit or "", entry.direction or ""))
        elif isinstance(entry, Matrix):
            with document.at("traffic", index, "matrix"):
                where = document.where(("traffic", index, "matrix"))
                if not entry.matrix and (sheet := demand_sheet(scenario, folder)):
                    matrices[index] = read_matrices(sheet, reading, len(topology.nodes), class_names)
                    continue
                matrices[index] = _matrices(entry, topology, folder, where, reading, class_names)
        elif isinstance(entry, Trace):
            with document.at("traffic", index, "trace"):
                source = text_source(entry.trace, folder, document.where(("traffic", index, "trace")))
                traces[index] = read_trace(source, reading, class_names)
    if not (matrices or traces or polled or scenario.outages):
        return scenario, RecordsRead()

    spans = [span for files in matrices.values() if (span := span_of(files))]
    spans += [
        Span(int(trace.times.values.min()), int(trace.times.values.max()), trace.times.dated, "trace")
        for trace in traces.values()
    ]
    spans += [span] if polled and (span := span_of_polls(polled)) else []
    names = RecordedNames(network_names(scenario.topology, topology, document), scenario.history.names)
    with document.at("history"):
        dating = syslog_dating(scenario.history, spans)
    with document.at("outages"):
        sources = [text_source(name, folder, document.where(("outages",))) for name in scenario.outages]
        logs = _logs(sources, polled, names, reading, dating, notes)
        if not (traces or polled or "duration" in scenario.model_fields_set):
            spans += _to_end_of_outages(spans, logs, names, notes)
    spans += [Span(log.reports[0].at, log.last, log.dated, "outages") for log in logs]
    with document.at("history"):
        duration = scenario.duration + scenario.warmup * (scenario.warmup >= scenario.duration)
        is_fixed = "duration" in scenario.model_fields_set
        clock = run_clock(scenario.history, spans, duration, is_fixed, scenario.warmup, notes)
    traffic, classes = list(scenario.traffic), scenario.classes
    for index, entry in enumerate(scenario.traffic):
        with document.at("traffic", index):
            if isinstance(entry, Matrix):
                series = series_of(matrices[index], entry, names, clock, classes, notes)
                volume = {"rate": BitsPerSecond(series.matrices[2].mean())} if entry.is_as_written else {}
                traffic[index] = entry.holding(series).model_copy(update=volume)
            elif isinstance(entry, Counters) and polled:
                series = Estimator(polled, logs, names, entry, reading.zone, notes).series(clock)
                volume = {} if entry.has_volume else {"rate": BitsPerSecond(series.matrices[2].mean())}
                traffic[index] = entry.holding(series).model_copy(update=volume)
            elif isinstance(entry, Trace):
                traffic[index] = entry.holding(packets_of(traces[index], entry, names, clock, classes, notes))
            if isinstance(recorded := traffic[index], Recorded):
                # The other classes go last, so that every entry keeps its number.
                traffic[index], *others = by_class(recorded, classes, names.network)
                traffic += others
    events = [*scenario.events, *(event for log in logs for event in outage_events(log, names, clock, notes))]
    dated = [span.dated for span in spans]
    calendar = clock.calendar(reading.zone) if any(dated) else scenario.calendar
    stamped = dated + [file.times.dated for files in matrices.values() for file in files if file.times]
    stamped += [polled.dated] if polled and polled.dated is not None else []
    with_own_units = [
        index
        for index, files in matrices.items()
        if all(demand.unit for file in files for demand in file.demands if demand.amount)
    ]
    read = RecordsRead(True, bool(stamped), any(stamped), bool(spans), any(dated), with_own_units)
    read = read._replace(has_syslog=any(log.may_lack_ups for log in logs))
    update = {"traffic": traffic, "events": events, "duration": clock.duration, "calendar": calendar}
    return scenario.model_copy(update=update), read


def _to_end_of_outages(
    spans: list[Span], logs: list[OutageLog], names: RecordedNames, notes: Notes
) -> list[Span]:
    """The last matrix holds on while an outage is under way, but for no longer than all the matrices do."""
    if not (dated := [span for span in spans if span.dated]):
        return []
    first, last = min(span.first for span in dated), max(span.last for span in dated)
    ends = [end for log in logs if log.dated for end in ends_of_outages_at(last, log, names)]
    if not (end := max((end for end in ends if end - last <= last - first), default=0)):
        return []
    notes.add(
        Caveat(f"an outage outlasts the matrices, so the last holds {(end - last) / SECOND:,.0f} s longer")
    )
    return [Span(first, end, True, "held")]


def _logs(
    sources: list[TextSource],
    polled: PolledPorts | None,
    names: RecordedNames,
    reading: TimeReading,
    dating: Dating,
    notes: Notes,
) -> list[OutageLog]:
    """Whatever the counters or any syslog say of a port names it for all of them."""
    polls = polled.polls if polled else []
    clues = [one.port for one in polls]
    name_hosts(clues, names, notes)
    syslogs = [with_routers(read_syslog(one, dating), names) for one in sources if is_syslog(one)]
    changes = [change for log in syslogs for change in log.changes]
    name_ports([*clues, *(change.port for change in changes)], names, notes)
    name_alike_ports(polls, changes, names, notes)
    tables = [read_outages(source, reading) for source in sources if not is_syslog(source)]
    return [*tables, as_outage_log(syslogs, names)] if syslogs else tables


def demand_sheet(scenario: Scenario, folder: Path) -> Path | None:
    """In the workbook that holds the network."""
    source = scenario.topology.source
    return find_demands(file_of(folder / source)) if isinstance(source, str) else None


def _matrices(
    entry: Matrix, topology: Topology, folder: Path, where: str, reading: TimeReading, classes: list[str]
) -> list[Matrices]:
    if not entry.matrix and not topology.demands:
        raise InputError("the network's file holds no demands; name a file of them with `matrix`")
    found = [] if entry.matrix else [Matrices(where, topology.demands)]
    demands = 0
    for name in entry.matrix:
        if "\n" not in name and not exists(folder / name) and (network := find_network(name)):
            found.append(Matrices(network, read_named(network).draft().demands))
            continue
        for source in _sources(name, folder, where, "matrices"):
            found += (in_file := read_matrices(source, reading, len(topology.nodes), classes))
            demands += sum(len(matrices.demands) + 1 for matrices in in_file)
            check_count(demands, MAX_RECORDS, "demands")
    return found


def _sources(name: str, folder: Path, where: str, what: str) -> list[TextSource]:
    """A folder, or a name with a `*`, stands for several files, in the order of their numbers."""
    if "\n" not in name and isdir(folder / name):
        paths = [path for path in (folder / name).iterdir() if ending_of(path) in (*ENDINGS, ".prom")]
    elif "\n" not in name and re.search(r"[*?]", name) and not exists(folder / name):
        paths = [folder / found for found in glob.glob(name, root_dir=folder)]
    else:
        return [text_source(name, folder, where)]
    paths = [path for path in paths if path.is_file() and not path.name.startswith((".", "~", "README"))]
    if not paths:
        raise InputError(f"found no {what} in {quoted(str(folder / name))}")
    return sorted(paths, key=lambda path: natural_order(str(path)))
