import gc
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from emulator.api import listener
from emulator.bridges.programs.commands import Command, Programs
from emulator.cli import app
from emulator.errors import InputError
from tests.helpers import ROOT

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A shell has background jobs ignore these, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

# So that a command says the same with no compiler.
listener.IS_COMPILED = True

# The tests start hundreds of processes, in each of which idle threads would take CPU time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "needs_chromium" in item.fixturenames:
            item.add_marker(pytest.mark.end_to_end)
    # The libraries are loaded by now, and the collector need not go through them again and again.
    gc.freeze()


@pytest.fixture
def qroute(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def needs_chromium():
    from tools import driving

    if not driving.CHROMIUM:
        pytest.skip("Chromium is not installed; CHROMIUM names its path")


@pytest.fixture(scope="session")
def needs_real_programs():
    if missing := [tool for tool in ("ping", "iperf3", "traceroute") if not shutil.which(tool)]:
        pytest.skip(f"not installed: {', '.join(missing)}")
    try:
        Programs([Command(0, "true", [])], ["A"]).close()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def needs_tshark():
    if not shutil.which("tshark"):
        pytest.skip("not installed: tshark")


@pytest.fixture
def published_data():
    """Third-party files whose licences keep them out of this repository."""
    folder = ROOT / os.environ.get("QROUTE_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip("the published sample files are not here; QROUTE_DATA names their folder")
    return folder


@pytest.fixture
def page(needs_chromium, qroute):
    # Imported here, as the engine's tests also run on an install that has no browser.
    from playwright.sync_api import expect

    from tests.reports.pages import SQUARE
    from tools.driving import chromium

    expect.set_options(timeout=20_000)
    Path("square.yaml").write_text(json.dumps(SQUARE))
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1300, "height": 850})
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        yield page
        assert problems == []
