import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.pages import SQUARE
from tools.driving import chromium

expect.set_options(timeout=20_000)


@pytest.fixture
def page(needs_chromium, qroute):
    Path("square.yaml").write_text(json.dumps(SQUARE))
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1300, "height": 850})
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        yield page
        assert problems == []
