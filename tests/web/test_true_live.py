"""What a live run's page says is so."""

import json
import re
import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.helpers import scenario, steady
from tests.reports.pages import curve, run
from tools.driving import inside, open_view, serving


def test_a_run_that_is_steered_by_hand_shows_what_happens(page):
    transfer = {"from": "D", "to": "C", "tcp": "cubic", "bytes": "100MB"}
    given = scenario("A B 30, B C 1, A D 40, D C 3, A B 90", traffic=[steady("A", "C", 200), transfer])
    for link in given["topology"]["links"]:
        link |= {"bandwidth": "4M", "metric": link["latency"]}
    Path("net.json").write_text(json.dumps(given | {"duration": 600, "warmup": 500, "router": "link-state"}))
    with serving("watch", "net.json", "--out", "run") as (url, process):
        it_waits_for_its_first_viewer(page, url, process)
        two_actions_in_a_pause_make_no_spike(page)
        a_flow_has_its_present_rate_and_a_sized_transfer_stops(page)
        a_new_link_is_like_the_others(page)
        page.click("#finish")
        page.click("#show-summary")
        expect(page.locator("#summary")).to_contain_text("ended in its warm-up, so nothing was measured")
        expect(page.locator("#summary")).not_to_contain_text("Sent")
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate()
    assert "nothing, as the run ended in its warm-up" in printed
    assert run("run")["digest"] in printed


def it_waits_for_its_first_viewer(page, url, process):
    assert any("--no-wait starts it at once" in line for line in process.stderr)
    assert re.match(r" *0\.000 s .*waiting for a viewer", process.stderr.readline())
    open_view(page, url)
    expect(page.locator("#clock")).to_contain_text(re.compile(r"^(0\.[4-9]|[1-9])"))


def two_actions_in_a_pause_make_no_spike(page):
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    page.select_option("#selection", label="Link A-B")
    page.check("#silent")
    page.click("#fail")
    page.select_option("#selection", label="Link A-B#2")
    page.select_option("#ways", label="Only B → A")
    page.uncheck("#silent")
    page.click("#fail")
    expect(page.locator("#details tr:has(th:text-is('State')) td")).to_have_text(["up", "down"])
    expect(page.locator("#events")).to_contain_text(re.compile("silent fail A-B .* fail B-A#2 one way"))
    # Six packets were on the link, and 200 more come in a second.
    assert inside(page, "Math.max(...page.view.moment.channels.map(one => one.dropped))") <= 800
    page.click("#play")
    assert 200 <= max(curve(page, "Drops", "link_down")[1][1:]) <= 1000


def a_flow_has_its_present_rate_and_a_sized_transfer_stops(page):
    flows = page.locator("#flows li")
    page.click("text=Add traffic or a link")
    page.fill("#load input", "0.5")
    page.click("button:text('Scale traffic')")
    expect(flows.first).to_contain_text("A to C 800 kbit/s")
    page.select_option("#source", label="D")
    rate = page.locator("#flow-charts h3").nth(1)
    expect(rate).to_have_text(re.compile(r"Rate[1-9]"))
    flows.nth(1).get_by_text("Stop").click()
    expect(flows.nth(1)).to_contain_text("stopped at")
    expect(rate).to_have_text("Rate0 bit/s")


def a_new_link_is_like_the_others(page):
    page.select_option("#add-link [name=to]", "C")
    page.fill("#add-link [name=metric]", "7")
    page.click("text=Add link")
    page.select_option("#selection", label="Link A-C")
    expect(page.locator("#details")).to_contain_text("Metric77Bandwidth4 Mbit/s4 Mbit/s")
