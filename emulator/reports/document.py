"""The page as one self-contained HTML document, for the live view and the report alike."""

import base64
import gzip
import json
import re
import secrets
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from string import Template

from emulator.errors import InputError
from emulator.record.folder import read_record
from emulator.record.outline import RunRecord
from emulator.reports.run import messages
from emulator.reports.run.story_sheet import stories_for_page
from emulator.reports.run.summary_sheet import summary_sheet

_PAGE = Path(__file__).with_name("page")


def live_page() -> str:
    return view_page(recording="", may_connect_to="'self'")


def showable_record(folder: Path) -> RunRecord:
    record = read_record(folder)
    try:
        summary_sheet([record.summary])
        stories_for_page(record.summary)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"the record is damaged: {error}", str(folder)) from None
    return record


def report_page(record: RunRecord) -> str:
    return view_page(recording_of(record))


def recording_of(record: RunRecord) -> str:
    update = {
        "setup": messages.setup(record.outline, record.timeline),
        "outline": messages.outline(record.outline, is_over=True),
        "frames": [messages.packed(frame) for frame in record.timeline.frames],
        "summary": messages.summary(record.summary),
        **stories_for_page(record.summary),
    }
    return packed(update)


def packed(data: object) -> str:
    """As base64, so that nothing which a user wrote can be taken for markup."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), 3, mtime=0)).decode()


def view_page(recording: str, nonce: str = "", may_connect_to: str = "'none'") -> str:
    nonce = nonce or secrets.token_urlsafe()
    body = fragment("index.html", nonce=nonce, plotly=plotly_js(), recording=recording)
    body += fragment("story/story.html")
    body += fragment("branch/dialog.html", futures=fragment("branch/futures.html"))
    return page("main", body, nonce=nonce, controls=fragment("controls.html"), may_connect_to=may_connect_to)


def page(kind: str, body: str, title: str = "", subtitle: str = "", **given: str) -> str:
    """`kind` names its script and its style. A part of page.html that is `given` replaces the usual one."""
    # A browser will not load modules from beside a file:// page, so the import map holds them whole.
    modules = {f"qroute/{path.name}": _data_url(path) for path in sorted(_PAGE.rglob("*.js"))}
    usual = {
        "tab": f"{escape(title)} · qroute" if title else "qroute",
        "title": escape(title or "qroute"),
        "subtitle": escape(subtitle),
        "style": "".join(path.read_text("utf-8") for path in sorted(_PAGE.rglob("*.css"))),
        "import_map": json.dumps({"imports": modules}),
        "nonce": secrets.token_urlsafe(),
        "controls": "",
        "may_connect_to": "'none'",
    }
    return fragment("page.html", kind=kind, body=body, **usual | given)


def fragment(template: str, **parts: str) -> str:
    return Template((_PAGE / template).read_text("utf-8")).substitute(parts)


def _data_url(module: Path) -> str:
    source = re.sub(r'from "\.\.?/(\w+/)?', 'from "qroute/', module.read_text("utf-8"))
    named = f"{source}\n//# sourceURL={module.name}"
    return "data:text/javascript;base64," + base64.b64encode(named.encode()).decode()


def plotly_js() -> str:
    """A wheel holds this one file of plotly's. An editable install depends on the whole package."""
    script = _installed("qroute", "emulator/reports/plotly/plotly.min.js")
    if not script.exists():
        script = _installed("plotly", "plotly/package_data/plotly.min.js")
    return script.read_text("utf-8")


def _installed(package: str, file: str) -> Path:
    return Path(str(distribution(package).locate_file(file)))
