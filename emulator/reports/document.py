"""The page as one self-contained HTML document, for the live view and the report alike."""

import base64
import gzip
import json
import re
import secrets
from importlib.util import find_spec
from pathlib import Path
from string import Template

from emulator.errors import InputError
from emulator.record.folder import read_record
from emulator.record.outline import RunRecord
from emulator.reports.run import messages
from emulator.reports.run.summary_sheet import summary_sheet

_PAGE = Path(__file__).with_name("page")


def live_page() -> str:
    return shell(secrets.token_urlsafe(), recording="", may_connect_to="'self'")


def showable_record(folder: Path) -> RunRecord:
    record = read_record(folder)
    try:
        summary_sheet([record.summary])
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"the record is damaged: {error}", str(folder)) from None
    return record


def report_page(record: RunRecord) -> str:
    return shell(secrets.token_urlsafe(), recording_of(record), may_connect_to="'none'")


def recording_of(record: RunRecord) -> str:
    update = {
        "setup": messages.setup(record.outline, record.timeline),
        "outline": messages.outline(record.outline, is_over=True),
        "frames": [messages.packed(frame) for frame in record.timeline.frames],
        "summary": messages.summary(record.summary),
    }
    # Everything that a user wrote is in here, as base64, so none of it can be taken for markup.
    return packed_text(json.dumps(update))


def packed_text(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 3, mtime=0)).decode()


def shell(nonce: str, recording: str, may_connect_to: str) -> str:
    return filled(
        "index.html", nonce, may_connect_to=may_connect_to, plotly=_plotly_js(), recording=recording
    )


def filled(template: str, nonce: str, **parts: str) -> str:
    """A page with the style sheet and the modules that all of them share."""
    # A browser will not load modules from beside a file:// page, so the import map holds them whole.
    modules = {f"qroute/{path.name}": _data_url(path) for path in sorted(_PAGE.rglob("*.js"))}
    style = "".join(path.read_text("utf-8") for path in sorted(_PAGE.glob("*.css")))
    return fragment(template, nonce=nonce, style=style, import_map=json.dumps({"imports": modules}), **parts)


def fragment(template: str, **parts: str) -> str:
    return Template((_PAGE / template).read_text("utf-8")).substitute(parts)


def _data_url(module: Path) -> str:
    source = re.sub(r'from "\.\.?/(\w+/)?', 'from "qroute/', module.read_text("utf-8"))
    named = f"{source}\n//# sourceURL={module.name}"
    return "data:text/javascript;base64," + base64.b64encode(named.encode()).decode()


def _plotly_js() -> str:
    # Found without importing the package, which is slow.
    spec = find_spec("plotly")
    assert spec and spec.origin, "plotly is a dependency"
    return (Path(spec.origin).parent / "package_data/plotly.min.js").read_text("utf-8")
