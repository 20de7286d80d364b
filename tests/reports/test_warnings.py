"""A warning stands out on every page, and stays text."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.reports.pages import open_report
from tools.driving import open_view, serving

WARNING, NOTE = "Ignored the column '<b>zone</b>'.", "No packet takes the link from B to itself."


@pytest.fixture(autouse=True)
def network(qroute):
    Path("net.csv").write_text("from,to,<b>zone</b>\nA,B,east\nB,B,west\n")


def stands_out(page, text):
    warning = page.locator("main .warning")
    expect(warning).to_have_text([text])
    expect(warning).to_be_in_viewport()
    backgrounds = set()
    for theme in ("light", "dark"):
        page.evaluate(f"document.documentElement.dataset.theme = {theme!r}")
        for element in (warning, page.locator("body")):
            backgrounds.add(element.evaluate("element => getComputedStyle(element).backgroundColor"))
    assert len(backgrounds) == 4


def test_in_the_live_view(page):
    with serving("watch", "net.csv") as (url, _):
        open_view(page, url)
        stands_out(page, WARNING)
        expect(page.locator("#notes")).to_have_text(NOTE)


def test_in_a_report_and_its_summary(page, qroute):
    open_report(page, qroute, "net.csv", set={"duration": 0.2})
    stands_out(page, WARNING)
    page.click("#show-summary")
    expect(page.locator("#summary .warning")).to_have_text(WARNING)


def test_in_a_comparison(page, qroute):
    qroute("compare", "net.csv", "--routers=oracle", "--set=duration=0.2", "--out=study")
    page.goto(Path("study/report.html").absolute().as_uri())
    stands_out(page, WARNING)
    expect(page.locator("p.faint", has_text=NOTE)).to_be_visible()


def test_in_a_process(page, qroute):
    Path("log.csv").write_text("case,activity,time,fee\n1,Open,2026-01-01,\n1,Shut,2026-01-02,5\n")
    qroute("mine", "log.csv", "--cost=fee", "--figure=process.html")
    page.goto(Path("process.html").absolute().as_uri())
    stands_out(page, "Events with no fee, which cost 0: 1.")
