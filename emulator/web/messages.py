"""What the page is told, live or in a report. `Update` in page/store.js is the other end."""

import base64
from typing import Any

from emulator.engine.summary_types import Summary
from emulator.network.units import SECOND
from emulator.record.frames import DROP_REASONS, PARTS, Frame
from emulator.record.sheet import caption, summary_sheet
from emulator.web.charts import CHARTS
from emulator.web.layout import Layout


def setup(layout: Layout) -> dict[str, Any]:
    return {
        **layout.for_page(),
        "columns": {
            name: [column.split(":") for column in part.columns.split()] for name, part in PARTS.items()
        },
        "reasons": DROP_REASONS,
        "charts": [chart._asdict() for chart in CHARTS.values()],
    }


def packed(frame: Frame) -> dict[str, Any]:
    parts = {name: base64.b64encode(rows.tobytes()).decode() for name, rows in frame.parts.items()}
    return {"start": frame.start / SECOND, "end": frame.end / SECOND, "parts": parts}


def summary(figures: Summary) -> dict[str, Any]:
    return {"caption": caption(figures), "lines": summary_sheet([figures])}
