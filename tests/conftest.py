import os

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from emulator.cli import app
from tests.helpers import ROOT

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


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


@pytest.fixture
def published_data():
    """Third-party files whose licences keep them out of this repository."""
    folder = ROOT / os.environ.get("QROUTE_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip("the published sample files are not here; QROUTE_DATA names their folder")
    return folder
