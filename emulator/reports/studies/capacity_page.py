"""A capacity study as one offline page. `Study` in page/studies/capacity.js is the other end."""

import base64
import json
import math
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emulator.formats.result_tables import write_tables
from emulator.formats.writing import write_texts
from emulator.planning.failures.analysis import Case, worst_cases
from emulator.reports.document import filled, packed_text
from emulator.reports.html import sentence
from emulator.reports.labels import shortened
from emulator.reports.run.layout import placed
from emulator.reports.run.scenario_sheet import scenario_facts
from emulator.reports.studies.capacity_sheet import CURES, case_name, moment, search_outcome, verdict
from emulator.studies.capacity.study import CapacityStudy, worst_first

_MOST_DEMANDS_SHOWN = 30


def write_capacity(
    title: str,
    changes: Mapping[str, object],
    study: CapacityStudy,
    cases: list[Case],
    found: dict[str, Any],
    out: Path,
) -> Path:
    """Its tables, and the page, which is returned."""
    lists, ranked = ("cut_off", "past_sla", "curing_metrics"), [found["baseline"], *found["cases"]]
    write_tables([{key: case[key] for key in case if key not in lists} for case in ranked], out / "cases")
    write_tables(found["links"], out / "links")
    for name in lists:
        if rows := [
            {"failed": case["failed"], "kind": case["kind"], **row} for case in ranked for row in case[name]
        ]:
            write_tables(rows, out / name.replace("_", "-"))
    write_texts({out / "report.html": _page(title, changes, study, cases, found)})
    return out / "report.html"


def _page(
    title: str, changes: Mapping[str, object], study: CapacityStudy, cases: list[Case], found: dict[str, Any]
) -> str:
    topology, arcs = study.plan.topology, study.arcs
    positions = np.array([node.position or (np.nan, np.nan) for node in topology.nodes])
    layout = placed(positions, topology.geographic, arcs.tails.reshape(-1, 2))
    better = found.get("better_metrics")
    ranks = {case: rank for rank, case in enumerate(worst_first(cases))}
    levels = np.array([np.where(case.down, np.nan, case.levels) for case in ranks], "<f4")
    data = {
        "title": title,
        "description": study.plan.scenario.description,
        "facts": list(scenario_facts(study.plan, changes).items()),
        "verdict": verdict(found, bool(study.expectations)),
        "warnings": list(map(sentence, found["warnings"])),
        "notes": [
            *(note for note in found["notes"] if note not in found["warnings"]),
            *(search_outcome(better) if better else []),
        ],
        "setup": layout.for_page() | {"labels": shortened([node.name for node in topology.nodes])},
        "outline": {
            "nodes": [{"name": node.name} for node in topology.nodes],
            "links": [
                {"id": link.id, "source": link.source, "target": link.target, "one_way": link.one_way}
                for link in study.links
            ],
        },
        "bandwidths": [bandwidth if bandwidth < math.inf else None for bandwidth in arcs.bandwidths.tolist()],
        "cases": [_case(case, len(study.timeline.stretches) > 1) for case in ranks],
        "causes": [ranks[case] for case in worst_cases(cases)],
        "levels": base64.b64encode(levels.tobytes()).decode(),
    }
    # Everything that a user wrote is in here, as base64, so none of it can be taken for markup.
    return filled("capacity.html", secrets.token_urlsafe(), study=packed_text(json.dumps(data)))


def _case(case: Case, varies: bool) -> dict[str, Any]:
    figures = case.figures
    return {
        **figures,
        **{key: figures[key][:_MOST_DEMANDS_SHOWN] for key in ("cut_off", "past_sla")},
        "name": case_name(figures),
        "dead_nodes": case.dead_nodes,
        "when": moment(figures) if varies else None,
        "best_possible_when": moment(figures, "best_possible_")
        if varies and figures["best_possible"]
        else None,
        "remark": CURES[figures["cure"]].remark if figures["cure"] else None,
        "curing_metrics": figures["curing_metrics"][:_MOST_DEMANDS_SHOWN],
        "metrics_changed": len(figures["curing_metrics"]),
    }
