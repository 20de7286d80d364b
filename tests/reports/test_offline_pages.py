"""The pages that people send to each other."""

import json
import re
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect
from selenium.webdriver.support.ui import Select, WebDriverWait

from emulator.reports.figure_style import paper_style, save
from emulator.reports.labels import shortened
from tests.helpers import ROOT
from tests.reports.pages import SQUARE, run
from tools import driving
from tools.driving import scrub

CUT = ["square.yaml", "--set=duration=1", "--set=events.0={at: 0.5, fail: [A, B]}"]
SLOW = ["--set=topology.defaults.bandwidth=2M"]
STUCK = "from emulator.routers.yardsticks.shortest_path import ShortestPath\nclass Mine(ShortestPath): pass\n"
FLAKY = """
from emulator.routers.yardsticks.oracle import Oracle
class Mine(Oracle):
    def start(self):
        super().start()
        if self.node == 0 and self.random.random() < 0.5:
            raise ValueError("<b>bad luck")
"""


def opened(page, path):
    page.goto(Path(path).absolute().as_uri())
    expect(page.locator("#loading")).to_be_hidden()


@pytest.fixture
def every_page(qroute):
    Path("square.yaml").write_text(json.dumps(SQUARE))
    run("square.yaml", set={"duration": 1, "events": [{"at": 0.5, "fail": ["A", "B"]}]}, out="run")
    for command in (
        ["compare", *CUT, "--routers=link-state,shortest-path", "--workers=1", "--out=compare"],
        ["whatif", *CUT, "--only=links", "--workers=1", "--out=whatif"],
        ["capacity", "square.yaml", *SLOW, "--out=capacity"],
        ["mine", str(ROOT / "examples/orders.csv"), "--figure=mine/report.html"],
        ["report", "run"],
    ):
        assert qroute(*command).exit_code == 0
    return [Path(name, "report.html").absolute() for name in ("compare", "whatif", "capacity", "mine", "run")]


def test_every_page_fits_each_width_in_each_theme(every_page, page):
    page.emulate_media(color_scheme="dark")
    for path in every_page:
        page.set_viewport_size({"width": 390, "height": 850})
        opened(page, path)
        assert path.parent.name == "run" or page.inner_text(".verdict").endswith(".")
        assert not page.locator("#key").is_visible()
        for width in (390, 1024, 1440):
            page.set_viewport_size({"width": width, "height": 850})
            for paper in ("rgb(20, 26, 34)", "rgb(255, 255, 255)"):
                for frame in page.frames:
                    expect(frame.locator("body")).to_have_css("background-color", paper)
                page.click("#theme")
            assert page.evaluate("document.documentElement.scrollWidth") == width, path
            for wide in page.locator("iframe, #scrubber").all():
                assert wide.bounding_box()["width"] > 340, path


@pytest.mark.end_to_end
def test_firefox_loads_and_drives_every_page(every_page):
    if not driving.GECKODRIVER:
        pytest.skip("Firefox and geckodriver are not both installed")
    with driving.firefox() as browser, driving.serving("watch", "square.yaml") as (url, _):

        def find(selector):
            return browser.find_element("css selector", selector)

        def wait_for(selector, text):
            WebDriverWait(browser, 30).until(lambda _: text in find(selector).text)

        comparison, whatif, capacity, process, report = (path.as_uri() for path in every_page)
        for address in (whatif, process):
            browser.get(address)
            find("#theme").click()
            wait_for("#theme", "Light")
        browser.get(capacity)
        wait_for("#showing", "Each link")
        find("#failures tr:nth-child(2) button").click()
        wait_for("#showing", "Failed: link")
        browser.get(report)
        wait_for("#clock", "1.000 of")
        wait_for("#route", "A → D → C")
        browser.get(comparison)
        WebDriverWait(browser, 30).until(lambda _: find("#play").is_enabled())
        find("#play").click()
        wait_for("#clock", "1.000 of")
        browser.switch_to.frame(1)
        wait_for("#route", "crosses a dead link")
        browser.get(url)
        wait_for("#route", "A → B → C")
        Select(find("#selection")).select_by_visible_text("Link A-B")
        find("#fail").click()
        wait_for("#route", "A → D → C")


def test_a_comparison_has_one_scale_marks_the_best_and_says_never(page, qroute):
    assert (
        qroute("compare", *CUT, "--routers=link-state,shortest-path", "--seeds=2", "--out=study").exit_code
        == 0
    )
    opened(page, "study/report.html")
    expect(page.locator(".verdict")).to_have_text(
        re.compile("link-state lost 1% and shortest-path .*lost 50%")
    )
    expect(page.locator(".opening")).to_contain_text("fail A-B at 0.5 s")
    expect(page.locator("td.best").first).to_have_text("1 ± 0")
    expect(page.locator("td.bad")).to_have_text(["not by the end"] * 2)
    expect(page.locator(".terms").first).to_contain_text("Stretch is the cost")
    expect(page.locator("#track-marks .mark")).to_have_count(1)
    scrub(page, 1)
    for frame in page.frames[1:]:
        expect(frame.locator("#charts .js-plotly-plot")).to_have_count(6)
    ranges = "all => all.map(one => one.layout.yaxis.range)"
    # The frames agree on their scales by messages, and then redraw one chart at a time.
    for _ in range(100):
        page.wait_for_timeout(200)
        scales = [frame.locator("#charts .js-plotly-plot").evaluate_all(ranges) for frame in page.frames[1:]]
        if scales[0] == scales[1]:
            break
    assert scales[0] == scales[1] and scales[0][4][1] > 200


def test_failed_runs_are_counted_and_classes_of_one_name_are_told_apart(page, qroute):
    Path("stuck.py").write_text(STUCK)
    Path("flaky.py").write_text(FLAKY)
    result = qroute("compare", *CUT, "--routers=stuck.py:Mine,flaky.py:Mine", "--seeds=5", "--out=study")
    failed = result.stderr.count("bad luck")
    assert result.exit_code == 3 and 0 < failed < 5
    opened(page, "study/report.html")
    row = page.locator("tr", has_text="flaky.py:Mine").first
    expect(row).to_contain_text(f"{5 - failed} of 5 runs")
    expect(row.locator(".best")).to_have_count(0)
    expect(page.locator("p.bad", has_text="<b>bad luck")).to_have_count(failed)
    assert f"{5 - failed} of 5 runs" in result.stdout and "means of 5" not in result.stdout


def test_the_load_is_the_axis_whichever_setting_is_varied_first(page, qroute):
    varied = ["--vary=topology.defaults.queue=5,50", "--vary=traffic.0.load=0.3,0.6,0.9"]
    assert (
        qroute("compare", *CUT, *SLOW, "--routers=oracle,shortest-path", *varied, "--out=study").exit_code
        == 0
    )
    opened(page, "study/report.html")
    recovery = page.locator(".figures svg", has_text="Recovery ms", has_not_text="Loss recovery")
    expect(recovery.locator("text", has_text="queue=")).to_have_count(4)
    expect(recovery.locator("text", has_text="> end")).to_have_count(6)
    expect(recovery).to_contain_text("Load, % of the capacity bound")


def test_the_whatif_page_has_all_that_the_terminal_says(page, qroute):
    Path("net.csv").write_text("from,to,ms\nA,B,1\nB,C,1\nC,C,1\n")
    result = qroute("whatif", "net.csv", "--set=duration=0.2", "--set=expect.pairs_cut=0", "--out=study")
    opened(page, "study/report.html")
    shown, notes = page.inner_text("main").casefold(), re.findall("note: (.*)", result.stderr)
    assert notes and all(note.casefold() in shown for note in notes)
    assert "single points of failure in the intact network: link a-b, link b-c, node b" in shown
    expect(page.locator("tbody tr")).to_have_count(6)


def test_the_process_page_has_a_paths_real_mean_and_a_common_loop(page, qroute):
    cases = 6 * [[("A", 0), ("B", 10)]] + 4 * [[("A", 0), ("B", 60), ("B", 61), ("B", 62), ("C", 70)]]
    rows = [f"{case},{step},{time}" for case, steps in enumerate(cases) for step, time in steps]
    Path("log.csv").write_text("\n".join(["case,activity,time", *rows]))
    assert qroute("mine", "log.csv", "--time-format=s", "--figure=log.html").exit_code == 0
    opened(page, "log.html")
    expect(page.locator("tbody tr").first).to_have_text("30 s610 sA → B")
    expect(page.locator("svg")).to_contain_text("1 s \u00d78")
    expect(page.locator(".terms").first).to_contain_text("Time adds up each step's mean")


def test_long_names_keep_distinct_labels():
    start, end = "Gateway of the northern region, ", ", at the old exchange by the harbour"
    names = ["short", start + "1", start + "2", start + "rack 3" + end, start + "rack 4" + end]
    labels = shortened(names)
    assert len(set(labels)) == 5 and max(map(len, labels)) == 24 and labels[0] == "short"


@pytest.mark.parametrize(("name", "can_be_drawn"), [("東京の注文", True), ("\U00010000", False)])
def test_japanese_is_drawn_and_letters_that_no_font_has_get_a_note(name, can_be_drawn, tmp_path, caplog):
    with paper_style():
        figure = Figure((1, 1))
        figure.text(0, 0, name)
        save(figure, tmp_path / "name.png")
    assert ("no font here can draw" not in caplog.text) == can_be_drawn
