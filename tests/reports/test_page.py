"""The real page in a real browser."""

import itertools
import json
import re
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import scenario, steady
from tests.reports.pages import SQUARE, open_report, route, run, wait_until_drawn
from tools.driving import click_link, inside, open_view, scrub, serving


def test_cut_repair_scrub_back_and_run_the_record_again(page):
    with serving("watch", "square.yaml", "--out", "run") as (url, process):
        open_view(page, url)
        route(page).to_have_text("A → B → C")
        click_link(page, "A-B")
        page.click("#fail")
        route(page).to_have_text("A → D → C")
        expect(page.locator("#details")).to_contain_text("Faults: fail A-B")
        page.wait_for_timeout(300)
        while_down = inside(page, "page.view.transport.time")
        page.click("#repair")
        route(page).to_have_text("A → B → C")

        for _ in ("this viewer", "one that joins late"):
            scrub(page, while_down)
            route(page).to_have_text("A → D → C")
            expect(page.locator("#details td.bad")).to_have_text(["down", "down"])
            page.click("#go-live")
            route(page).to_have_text("A → B → C")
            open_view(page, url)
            page.select_option("#selection", label="Link A-B")
        process.send_signal(signal.SIGINT)
        printed, logged = process.communicate()
    assert process.returncode == 0
    assert "fail A-B" in logged
    again = run("run/scenario.yaml")
    assert ([event["kind"] for event in again["events"]], again["digest"] in printed) == (
        ["fail", "repair"],
        True,
    )

    with serving("replay", "run") as (url, _):
        open_view(page, url)
        scrub(page, while_down)
        route(page).to_have_text("A → D → C")
        expect(page.locator("#extend")).to_be_hidden()


def test_every_other_action_and_the_keyboard(page):
    with serving("watch", "square.yaml") as (url, _):
        open_view(page, url)
        page.select_option("#selection", label="Link B-C")
        page.fill("#degrade [name=latency]", "5 parsecs")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("unknown latency unit")
        page.fill("#degrade [name=latency]", "40ms")
        page.keyboard.press("Enter")
        route(page).to_have_text("A → D → C")

        page.select_option("#selection", label="Node D")
        page.press("#map", "f")
        route(page).to_have_text("A → B → C")
        expect(page.locator("#details")).to_have_text("Crashed")
        page.press("#map", "f")
        expect(page.locator("#details tr:has(th:text-is('C')) .chosen")).to_have_text("3")

        page.click("text=Add traffic or a link")
        page.select_option("#add-link [name=to]", "C")
        page.click("text=Add link")
        route(page).to_have_text("A → C")
        page.click("text=Start flow")
        page.click("button:text('Scale traffic')")
        expect(page.locator("#events")).to_contain_text("scale_traffic 2x")
        assert inside(page, "page.view.store.outline.flows") == [[0, 2], [0, 1]]

        page.select_option("#speed", "0.01")
        page.press("#map", " ")
        expect(page.locator("#play")).to_have_text("Play")
        paused_at = inside(page, "page.view.store.latest")
        page.press("#map", ".")
        expect(page.locator("#clock")).to_contain_text(f"{paused_at + 0.001:.3f} of")
        page.click("#finish")
        page.click("#show-summary")
        expect(page.locator("#summary")).to_contain_text("Flow A to B")


def test_it_says_when_the_engine_cannot_keep_pace(page):
    with serving("watch", "geant-fibre-cut", "--speed", "500", "--set", "duration=1h") as (url, _):
        open_view(page, url)
        expect(page.locator("#notice")).to_contain_text("cannot keep pace")


def test_the_report_works_from_a_file_and_makes_no_request(page, qroute):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.emulate_media(reduced_motion="no-preference")
    open_report(page, qroute, "geant-fibre-cut", set={"duration": 9.5, "traffic.0.rate": 500})
    expect(page.locator("#clock")).not_to_contain_text("0.000 of")
    for seconds, learned in ((7, "DE → CZ → SK → AT"), (4, "DE → AT"), (9.4, "DE → AT")):
        scrub(page, seconds)
        route(page).to_have_text(learned)
    scrub(page, 5.005)
    expect(page.locator("#route")).to_contain_text("DE → AT crosses a dead linkBestDE → CZ → SK → AT")
    page.select_option("#source", label="everyone")
    expect(page.locator("#route")).to_contain_text("36 of 36 nodes have a next hop towards AT")
    expect(page.locator("#charts .scatterlayer path.js-line")).to_have_count(6)
    page.click("#show-summary")
    expect(page.locator("#summary")).to_contain_text(
        json.loads(Path("run/summary.json").read_text())["digest"]
    )
    assert requests == [page.url]

    labels = inside(page, "page.map.labels")
    assert len(labels) > 30
    for a, b in itertools.combinations(labels, 2):
        assert abs(a["y"] - b["y"]) >= 12 or a["x"] + a["width"] <= b["x"] or b["x"] + b["width"] <= a["x"]


def test_a_comparison_replays_two_routers_on_one_timeline(page, qroute):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    cut = ["--set", "duration=2", "--set", "events.0={at: 1, fail: [A, B]}"]
    assert (
        qroute(
            "compare",
            "square.yaml",
            "--routers",
            "link-state,shortest-path",
            "--seeds=1",
            "--workers=1",
            "--out",
            "study",
            *cut,
        ).exit_code
        == 0
    )
    page.goto(Path("study/report.html").absolute().as_uri())
    replays = [page.frame_locator("iframe").nth(side) for side in (0, 1)]
    for seconds, routes in ((1.5, ["A → D → C", "A → B → C"]), (0.5, ["A → B → C"] * 2)):
        scrub(page, seconds)
        for replay, learned in zip(replays, routes, strict=True):
            expect(replay.locator("#route .learned")).to_have_text(learned)
    replays[0].locator("#destination").select_option(label="D")
    expect(replays[1].locator("#route .learned")).to_have_text("A → D")
    assert requests == [page.url]


def test_the_split_over_paths_is_shown(page, qroute):
    open_report(
        page, qroute, SQUARE, set={"duration": 1, "traffic.0.rate": 2000, "topology.defaults.bandwidth": "8M"}
    )
    scrub(page, 1)
    expect(page.locator("#route")).to_contain_text("%")
    shares = inside(page, "[...page.view.routes.shares.values()]")
    assert shares == pytest.approx([0.5] * 4, abs=0.05)


def test_names_that_hold_markup_stay_text(page, qroute):
    names = ["<img src=x onerror=alert(1)>", "</script><b>$nonce", r"$\frac{$"]
    given = {
        "description": "<b>bold</b>",
        "topology": {"links": [{"from": a, "to": b} for a, b in itertools.combinations(names, 2)]},
        "traffic": [steady(*names[:2], 50)],
        "events": [{"at": 0.5, "crash": names[2]}],
        "duration": 1,
    }
    open_report(page, qroute, given)
    scrub(page, 0.4)
    page.select_option("#selection", label=f"Node {names[0]}")
    route(page).to_have_text(" → ".join(names[:2]))
    expect(page.locator("#details")).to_contain_text(names[1])
    expect(page.locator("#summary-body")).to_contain_text(f"Flow {names[0]} to {names[1]}")
    expect(page.locator("body img, body b")).to_have_count(0)


def test_the_capacity_page_shows_the_failure_behind_a_link_and_keeps_names_as_text(page, qroute):
    Path("links.csv").write_text("id,from,to,Gbps\nmain,A,B,100\n<b>thin</b>,A,C,10\nlast,C,B,40\n")
    flow = "traffic=[{from: A, to: B, rate: 30Gbps}]"
    assert qroute("capacity", "links.csv", "--set", flow, "--out", "plan").exit_code == 0
    page.goto(Path("plan/report.html").absolute().as_uri())
    expect(page.locator("#links tbody tr").first).to_have_text("<b>thin</b> (A → C)0.0%300.0%link main")

    def click(place):
        wait_until_drawn(page)
        x, y = page.evaluate(f"import('qroute/capacity.js').then(({{map}}) => map.geometry.{place})")
        page.locator("#motion").click(position={"x": x, "y": y})

    click("curves[2].at(0.5)")
    expect(page.locator("#showing")).to_have_text("Failed: link main (A-B)")
    expect(page.locator("#details")).to_contain_text("only more capacity helps, on <b>thin</b>")
    click("nodes[2]")
    expect(page.locator("#showing")).to_have_text("Failed: node C")


def test_each_figure_on_the_capacity_map_lies_on_its_own_link_and_the_notes_are_a_list(page, qroute):
    ends = ["LON,AMS", "AMS,BRU", "AMS,FRA", "BRU,FRA", "BRU,PAR", "LON,PAR", "PAR,FRA", "FRA,ZRH", "FRA,ZRH"]
    Path("links.csv").write_text("\n".join(["from,to,Gbps", *(f"{pair},10" for pair in ends)]))
    flows = "traffic=[{from: LON, to: ZRH, rate: 30Gbps}, {from: BRU, to: AMS, rate: 20Gbps}]"
    assert qroute("capacity", "links.csv", "--set", flows, "--out", "plan").exit_code == 0
    for width in (390, 1440):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(Path("plan/report.html").absolute().as_uri())
        expect(page.locator("#notes li").first).to_have_text(re.compile(r"^With nothing failed[^:]*\.$"))
        wait_until_drawn(page)
        links = page.evaluate("""import('qroute/capacity.js').then(({map}) => map.figures.map((one) => [
            one.way >> 1, map.geometry.curves.map((curve) => curve.distanceTo([one.x + one.width / 2, one.y]))
        ]))""")
        assert len(links) > 4
        assert all(own == away.index(min(away)) // 2 and min(away) < 1 for own, away in links)


def test_the_capacity_page_answers_first_hides_no_rows_in_silence_and_shows_a_tap_on_a_phone(page, qroute):
    ring = [f"R{at},R{(at + 1) % 8},100" for at in range(8)]
    Path("links.csv").write_text("\n".join(["from,to,Gbps", *ring, "R0,R4,1", "R0,far,20"]))
    Path("day.csv").write_text(
        "time,from,to,Gbps,SLA (ms)\n2026-12-22 03:00,far,R4,1,9\n2026-12-22 20:00,far,R4,30,9\n"
    )
    assert (
        qroute("capacity", "links.csv", "--set", "traffic=[{matrix: day.csv}]", "--out", "plan").exit_code
        == 0
    )
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(Path("plan/report.html").absolute().as_uri())
    expect(page.locator(".verdict")).to_have_text(
        re.compile("Not safe: even with nothing failed.*R0 > R4 at .*20:00")
    )
    # The fullest link has a way round it, and the spur has none.
    expect(page.locator("#opening")).to_contain_text("Add capacity at R0-far, which no routing can relieve")
    expect(page.locator("#failures thead")).to_contain_text("Past SLA")
    expect(page.locator("#failures tbody tr:visible")).to_have_count(12)
    page.get_by_role("button", name="Show all 20 rows").click()
    page.locator("#failures").get_by_role("button", name="link R0-far").click()
    expect(page.locator("#gist")).to_contain_text("30 Gbit/s cut off")
    expect(page.locator("#gist")).to_be_in_viewport()


def test_a_replayed_day_shows_calendar_times_and_the_load_during_skipped_time(page, qroute):
    matrices = "time,from,to,Gbps\n2026-12-22 00:00,A,B,12\n2026-12-22 12:00,A,B,6\n"
    outages = "start,end,link\n2026-12-22 15:00:07,2026-12-22 15:30:00,A-B\n"
    given = scenario("A B 1, A C 1, C B 1", traffic=[{"matrix": matrices}], defaults={"bandwidth": "10G"})
    history = {"timezone": "Asia/Tokyo"}
    open_report(
        page, qroute, given | {"outages": outages, "duration": None, "history": history}, router="link-state"
    )
    expect(page.locator("#events button").first).to_contain_text("15:00:07 fail A-B")
    # At its usual speed, playback passes the quiet hours in moments.
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    scrub(page, 3_600)
    click_link(page, "A-B")
    expect(page.locator("#clock")).to_have_text("01:00:00.000")
    expect(page.locator("#details")).to_contain_text(re.compile(r"Utilisation1(19|20)\.\d%"))


def test_each_class_has_its_delay_and_loss_and_a_link_names_its_discipline(page, qroute):
    open_report(page, qroute, "voice-and-bulk")
    scrub(page, 5)
    delay, loss = (page.locator("#charts h3").nth(at) for at in range(2))
    # Voice takes two links of 4 ms. Bulk also waits for 100 packets of 1.5 ms.
    expect(delay).to_have_text(re.compile(r"Delay(9|10)[\d.]* / 1[56]\d ms"))
    expect(loss).to_have_text(re.compile(r"Loss0 / [2-5]\d[\d.]*%"))
    click_link(page, "Office-Branch")
    expect(page.locator("#details")).to_contain_text("Discipline: priority")
