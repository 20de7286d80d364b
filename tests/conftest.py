import gc
import json
import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from emulator.api import listener
from emulator.bridges.programs.commands import Command, Programs
from emulator.cli import app
from emulator.errors import InputError
from emulator.routers.catalogue import DAEMONS
from emulator.studies import workers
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

# Other processes import the same copy of qroute as this one, whatever folder they start in.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))

# Importing takes a worker longer than most studies here do. A command in a process of its own still spawns.
if sys.platform == "linux":
    workers.START_METHOD = "forkserver"
    multiprocessing.set_forkserver_preload([workers.__name__])

# By default the collector would look through what the libraries and the tests make far too often.
gc.set_threshold(50_000)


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


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def needs_daemons():
    try:
        for kind in DAEMONS.values():
            kind.Shared.check_machine()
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


@pytest.fixture(scope="module")
def browser(needs_chromium):
    """Not for the session, as Playwright keeps an event loop running in this thread."""
    # Imported here, as the engine's tests also run on an install that has no browser.
    from tools.driving import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, qroute):
    from playwright.sync_api import expect

    from tests.reports.pages import FEWER_FRAMES, SQUARE

    expect.set_options(timeout=20_000)
    Path("square.yaml").write_text(json.dumps(SQUARE))
    # Drawing takes most of these tests' time. So a recording starts paused, and frames are few.
    with browser.new_page(viewport={"width": 1300, "height": 850}, reduced_motion="reduce") as page:
        page.add_init_script(FEWER_FRAMES)
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        yield page
        assert problems == []
