"""A capacity study as one offline page. `Study` in page/studies/capacity.js is the other end."""

import base64
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emulator.formats.result_tables import write_tables
from emulator.formats.writing import write_texts
from emulator.planning.failures.analysis import Case, worst_cases
from emulator.reports.capacity.answer import CapacityAnswer
from emulator.reports.capacity.decisions import Section, of_availability, sections
from emulator.reports.capacity.regressions import regressions_section
from emulator.reports.capacity.sheet import CURES, case_name, filled_cells, moment, verdict
from emulator.reports.capacity.tables import LISTS, tables_of
from emulator.reports.document import fragment, packed, page
from emulator.reports.html import bullets, definitions, paragraphs, section, sentence, table
from emulator.reports.labels import shortened
from emulator.reports.run.layout import placed
from emulator.reports.run.scenario_sheet import scenario_facts
from emulator.studies.capacity.study import CapacityStudy, worst_first

_MOST_DEMANDS_SHOWN, _MOST_ROWS = 30, 500
_METHOD = "Demands follow the shortest paths by metric, split equally where paths tie."


def write_capacity(
    title: str,
    changes: Mapping[str, object],
    study: CapacityStudy,
    cases: list[Case],
    found: dict[str, Any],
    out: Path,
) -> Path:
    """Its tables, and the page, which is returned."""
    for name, rows in tables_of(found):
        write_tables(rows, out / name)
    write_texts({out / "report.html": _page(title, changes, study, cases, found)})
    return out / "report.html"


def _page(
    title: str, changes: Mapping[str, object], study: CapacityStudy, cases: list[Case], found: dict[str, Any]
) -> str:
    topology, arcs = study.plan.topology, study.arcs
    positions = np.array([node.position or (np.nan, np.nan) for node in topology.nodes])
    layout = placed(positions, topology.geographic, arcs.tails.reshape(-1, 2))
    ranks = {case: rank for rank, case in enumerate(worst_first(cases))}
    levels = np.array([np.where(case.down, np.nan, case.levels) for case in ranks], "<f4")
    varies = len(study.timeline.stretches) > 1
    data = {
        "setup": layout.for_page() | {"labels": shortened([node.name for node in topology.nodes])},
        "outline": {
            "nodes": [{"name": node.name} for node in topology.nodes],
            "links": [
                {"id": link.id, "source": link.source, "target": link.target, "one_way": link.one_way}
                for link in study.links
            ],
        },
        "bandwidths": [bandwidth if bandwidth < math.inf else None for bandwidth in arcs.bandwidths.tolist()],
        "cases": [_case(case, varies) for case in ranks],
        "case_count": 1 + len(found["cases"]),
        "limit": found.get("limit", 1),
        "causes": [ranks[case] for case in worst_cases(cases)],
        "levels": base64.b64encode(levels.tobytes()).decode(),
    }
    answer, facts = CapacityAnswer(found, varies), definitions(scenario_facts(study.plan, changes))
    listed = [*([regressions_section(found)] if "against" in found else ()), *sections(found)]
    answers = {"Worst": answer.worst, "To do": answer.advice}
    answers |= {"Available": " ".join(of_availability(found)[:2])} if "availability" in found else {}
    headlines = [one.lines[0] for one in listed[:1] if "against" in found]
    opening = paragraphs([*headlines, answer.safety], "verdict") + definitions(answers)
    opening += paragraphs(map(sentence, found["warnings"]), "warning")
    counts = verdict(found, bool(study.plan.expectations))
    notes = [_METHOD, *(sentence(note) for note in found["notes"] if note not in found["warnings"])]
    about = (
        paragraphs(filter(None, [study.plan.scenario.description]))
        + bullets(counts)
        + facts
        + paragraphs(notes, "faint")
    )
    decisions = "".join(map(_section, listed))
    body = fragment("capacity.html", opening=opening, decisions=decisions, notes=about, study=packed(data))
    return page("capacity", body, title, "How full each link gets under each failure")


def _section(one: Section) -> str:
    rows = table(*filled_cells(one.rows[:_MOST_ROWS], one.cells)) if one.rows else ""
    more = [f"{len(one.rows) - _MOST_ROWS:,} more {one.what} are in the folder's tables."]
    rest = paragraphs(more * (len(one.rows) > _MOST_ROWS), "faint")
    return section(one.heading, paragraphs(one.lines), rows, rest)


def _case(case: Case, varies: bool) -> dict[str, Any]:
    figures = case.figures
    remark = CURES[figures["cure"]].remark if figures["cure"] else ""
    best_varies = varies and figures["best_possible"]
    return {
        **figures,
        **{key: figures[key][:_MOST_DEMANDS_SHOWN] for key in LISTS},
        "name": case_name(figures),
        "dead_nodes": case.dead_nodes,
        "when": moment(figures) if varies else None,
        "best_possible_when": moment(figures, "best_possible_") if best_varies else None,
        "remark": remark + f", on {', '.join(figures['bottleneck'])}" * bool(figures["bottleneck"]),
        "listed": {key: len(figures[key]) for key in LISTS},
    }
