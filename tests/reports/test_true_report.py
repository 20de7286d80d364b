"""What a report's page says is so."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from emulator.record.folder import read_record
from emulator.reports.run.bins import bins_of
from emulator.reports.run.figures import _figures
from tests.helpers import HANDOVER, ROOT, orbiting, scenario, steady
from tests.reports.pages import curve, open_report, route, run, wait_until_drawn
from tools.driving import inside, open_view, scrub


def row(page, label):
    return page.locator(f"#details tr:has(th:text-is('{label}')) td")


def test_mondays_burst_has_its_height_and_time_and_its_losses_are_the_cuts(page, qroute):
    open_report(page, qroute, ROOT / "examples/own-network/monday.yaml", packets=True)
    expect(page.locator("#events li").nth(1)).to_contain_text("repair NO-101 lost 0,")
    # The cut is at 4,814 s, and is noticed 10 ms later.
    lost = pl.read_parquet("run/packets.parquet").filter(fate="link_down")["weight"].sum()
    ends, heights = curve(page, "Drops", "link_down")
    top = int(np.argmax(heights))
    assert ends[top - 1 : top + 1] == pytest.approx([4814, 4814.011], abs=1e-6)
    assert heights[top] == pytest.approx(lost / 0.011)
    record = read_record(Path("run"))
    in_figures = [record.timeline.frames[first - 1].end / 1e9 for first in bins_of(record)[1:]]
    assert ends[1:] == in_figures

    scrub(page, 100)
    seconds = "(transport.playing = true, transport.advance(0.25), transport.playing = false, transport.time)"
    assert inside(page, f"(transport => {seconds})(page.view.transport)") > 1000


def test_a_slow_steady_flow_reads_its_rate_in_the_unit_of_the_axis_and_one_frame_draws_every_chart(
    page, qroute
):
    page.add_init_script(
        "const next = requestAnimationFrame; window.requestAnimationFrame = (draw) =>"
        " document.querySelector('#clock:not(:empty)') || next(draw)"
    )
    events = [{"at": 1, "scale_traffic": 2}, {"at": 2.005, "fail": ["A", "B"]}]
    given = scenario("A B 1", *events, traffic=[steady("A", "B", 100)], duration=4)
    open_report(page, qroute, given, router="shortest-path")
    expect(page.locator("#charts .js-plotly-plot")).to_have_count(6)
    chart = page.locator("#charts > div", has_text="Throughput")
    expect(chart.locator(".ytick")).to_contain_text(["0", "1M"])
    for time, bits in ((0.2, 8e5), (0.5, 8e5), (0.53, 8e5), (0.56, 8e5), (1.5, 16e5), (2.006, 0), (3, 0)):
        inside(page, f"(page.view.transport.seek({time}), page.charts.point())")
        figure, unit = chart.locator("h3 span").last.inner_text().split()
        assert float(figure) * {"b": 1, "k": 1e3, "M": 1e6}[unit[0]] == pytest.approx(bits, rel=0.015)

    page.set_viewport_size({"width": 700, "height": 900})
    page.emulate_media(media="print")
    plot = chart.locator(".plot")
    expect(plot.locator("svg").first).to_have_attribute("width", str(plot.evaluate("one => one.clientWidth")))


def test_each_transfer_has_the_path_that_its_packets_take_and_a_curve(page, qroute):
    transfers = [{"from": "A", "to": "C", "tcp": "cubic", "start": start} for start in (0, 0.5)]
    given = scenario("A B 2, B C 2, A D 3, D C 3", traffic=transfers, defaults={"bandwidth": "5M"})
    open_report(page, qroute, given | {"duration": 3}, packets=True)
    scrub(page, 2.9)
    late = pl.read_parquet("run/packets.parquet").filter(pl.col("sent_s").is_between(2.7, 2.9), source="A")
    taken = [late.filter(flow=flow, fate="delivered")["path"].unique().to_list() for flow in (0, 1)]
    assert sorted(taken) == [[["A", "B", "C"]], [["A", "D", "C"]]]
    expect(page.locator("#route .transfer")).to_have_text([f"■ {' → '.join(path)}" for (path,) in taken])
    expect(page.locator("#route")).not_to_contain_text("one path")
    expect(page.locator("#charts > div", has_text="Delay")).to_contain_text("with ACKs")
    expect(page.locator("#flow-charts h3").nth(1)).to_have_text(re.compile(r"Rate4\.\d+ / 4\.\d+ Mbit/s"))
    expect(page.locator("#flow-charts .js-plotly-plot").first.locator("path.js-line")).to_have_count(2)

    page.select_option("#selection", label="Node A")
    expect(page.locator(".heat")).to_be_in_viewport(ratio=1)


def test_a_handover_is_named_and_its_terminal_forgets_the_old_satellite(page, qroute):
    given = orbiting(HANDOVER, steady("A", "B", 2), duration=600)
    old = run(given, set={"duration": 1})["flows"][0]["route"][1]
    crash = {"events": [{"at": 0.5, "crash": old}], "duration": 12}
    open_report(page, qroute, given | crash, packets=True)
    scrub(page, 11)
    path = pl.read_parquet("run/packets.parquet").filter(pl.col("sent_s") <= 11).sort("sent_s")["path"][-1]
    route(page).to_have_text(" → ".join(path))
    expect(page.locator("#route")).to_contain_text(f"HandoverA left {old} by 3 s")
    expect(page.locator("#route")).not_to_contain_text(re.compile("dead|as of"))
    links = json.loads(Path("run/outline.json").read_text())["links"]
    for terminal in (link["id"] for link in links if link["is_terminal"] and link["source"] == 0):
        page.select_option("#selection", label=f"Link {terminal}")
        wait_until_drawn(page)
        expect(page.locator("#details")).to_contain_text("Faults: none")
        expect(page.locator("#details")).not_to_contain_text(re.compile(rf"{old}\b"))

    page.click("#globe")
    for _ in range(6):
        page.press("#map", "ArrowLeft")
    page.select_option("#destination", label="C")
    wait_until_drawn(page)
    longitude, latitude = inside(page, "page.map.geometry.facing")
    assert (longitude, latitude) == pytest.approx((3, 28), abs=20)


def test_a_short_contact_is_there_and_an_idle_direction_has_its_present_latency(page, qroute):
    contacts = "start,end,from,to,latency\n0s,200s,A,B,1ms\n33.3s,33.8s,B,C,2ms\n100s,150s,B,C,2ms\n"
    given = {"topology": {"schedule": contacts}, "traffic": [steady("A", "C", 20)], "duration": 200}
    open_report(page, qroute, given, router="link-state")
    page.select_option("#selection", label="Link B-C")
    for seconds, state in ((33.299, "no contact"), (33.3, "up"), (33.799, "up"), (33.8, "no contact")):
        scrub(page, seconds)
        expect(row(page, "State")).to_have_text([state] * 2)
    scrub(page, 33.6)
    route(page).to_have_text("A → B → C")
    expect(page.locator("#events")).to_contain_text("33.3 s contact B-C begins 33.8 s contact B-C ends")

    moving = "time,from,to,latency\n0s,A,B,10ms\n1s,A,B,110ms\n"
    given = {"topology": {"schedule": moving}, "traffic": [steady("A", "B")], "duration": 1}
    run(given, router="shortest-path", out="moving", set={"record_every": "100ms"})
    qroute("report", "moving")
    open_view(page, Path("moving/report.html").absolute().as_uri())
    scrub(page, 0.9)
    page.select_option("#selection", label="Link A-B")
    expect(row(page, "Latency")).to_have_text(["100 ms"] * 2)


def test_no_text_on_the_map_covers_other_text_or_a_badge(page, qroute):
    busy = {"duration": 0.5, "warmup": 0, "events": [{"at": 0, "fail": "DE-AT"}], "expect": {}}
    open_report(page, qroute, "geant-fibre-cut", set=busy | {"traffic.1.rate": 3000})
    scrub(page, 0.5)
    for width in (1440, 390):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_timeout(100)
        wait_until_drawn(page)
        labels, figures, fixed = inside(page, "[page.map.labels, page.map.figures, page.map.obstacles]")
        assert len(labels) > 10 and len(fixed) == 3 and (figures or width < 500)
        for a, b in itertools.combinations([*labels, *figures, *fixed], 2):
            is_beside = a["x"] + a["width"] <= b["x"] or b["x"] + b["width"] <= a["x"]
            assert is_beside or 2 * abs(a["y"] - b["y"]) >= a["height"] + b["height"], (a, b)


def test_a_tie_has_no_winner_and_a_phone_can_read_it_and_hurry_through_its_replay(page, qroute):
    given = scenario("A B 1, B C 1", traffic=[{"from": "A", "to": "C", "rate": 50}], defaults={"loss": 0.1})
    Path("line.json").write_text(json.dumps(given | {"duration": "1h", "skip_quiet": True}))
    qroute("compare", "line.json", "--routers=shortest-path,oracle", "--seeds=3", "--workers=1", "--out=tie")
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(Path("tie/report.html").absolute().as_uri())
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"In loss, .* tie\b"))
    expect(page.locator(".best")).to_have_count(0)
    hidden = page.locator(".scrolls").evaluate_all("all => all.map(one => one.scrollWidth - one.clientWidth)")
    assert hidden == [0, 0, 0]
    page.click("#play")
    size = page.frame_locator("iframe").first.locator("#map").bounding_box()
    assert min(size["width"], size["height"]) >= 380
    page.select_option("#speed", "10")
    expect(page.locator("#clock")).to_have_text("3600.000 of 3600 s")


def test_a_mined_page_says_between_which_activities_its_paths_are(page, qroute):
    ends = "--from", "Pick goods", "--to", "Invoice"
    printed = qroute("mine", ROOT / "examples/orders.csv", *ends, "--figure=log.html").stdout
    assert "Paths are from Pick goods to Invoice" in printed
    page.goto(Path("log.html").absolute().as_uri())
    expect(page.locator(".verdict")).to_contain_text("way from Pick goods to Invoice is")


def test_the_figure_of_a_slow_steady_flow_is_level_and_keeps_its_steps(tmp_path):
    events = [{"at": 1, "scale_traffic": 2}, {"at": 2.005, "fail": ["A", "B"]}]
    given = scenario("A B 1", *events, traffic=[steady("A", "B", 100)], duration=4)
    run(given, router="shortest-path", out=tmp_path / "run")
    drawn = dict(_figures(read_record(tmp_path / "run"), log_loss=False))
    heights, edges, _ = drawn["throughput"].axes[0].patches[0].get_data()
    for start, end, mbps in (0.05, 0.95, 0.8), (1.05, 1.95, 1.6), (2.05, 3.95, 0):
        shown = heights[np.searchsorted(edges, np.linspace(start, end, 50)) - 1]
        assert shown == pytest.approx(mbps, rel=0.015)
