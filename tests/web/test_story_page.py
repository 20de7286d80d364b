"""An event's story on the page, recorded and live."""

import re

from playwright.sync_api import expect

from tests.helpers import scenario, steady
from tests.reports.pages import open_report, route, wait_until_drawn
from tools.driving import inside, open_view, scrub, serving

MARKUP = "<b>E</b>"
RING = f"A B 20.000123, B C 20, C D 20, D {MARKUP} 30, {MARKUP} A 20"


def is_painted(page, link, share, colour):
    """Whether the story's layer of the map has this colour of the style sheet there."""
    found = inside(
        page,
        f"""{{
        const link = page.view.store.outline.links.findIndex(({{id}}) => id === '{link}');
        const [x, y] = page.map.geometry.curves[2 * link].at({share});
        const pixel = document.getElementById('story-map').getContext('2d').getImageData(x, y, 1, 1).data;
        const hex = [...pixel.slice(0, 3)].map((part) => part.toString(16).padStart(2, '0')).join('');
        return [`#${{hex}}`, getComputedStyle(document.documentElement).getPropertyValue('--story-{colour}')];
        }}""",
    )
    return found[0] == found[1]


def test_a_report_tells_the_microloop_on_the_map_and_in_words(page, qroute):
    events = [
        {"at": 0.3, "fail": ["B", "C"]},
        {"at": 0.6, "flap": ["C", "D"], "down": 0.05, "up": 0.05, "count": 2},
    ]
    given = scenario(RING, *events, traffic=[steady("A", "C")], router="link-state", max_hops=3)
    open_report(page, qroute, given)
    page.click("#show-story")
    expect(page.locator("#story-headline")).to_contain_text(re.compile(r"B and C noticed after 10\sms"))
    expect(page.locator("#story-losses tbody tr").first).to_have_text("caught in a loop41")
    steps = page.locator("#story-steps button")
    expect(steps.filter(has_text="circle between A and B")).to_contain_text(
        re.compile(r"for 20\sms; 41 lost")
    )
    expect(steps.filter(has_text=f"{MARKUP} hears of it")).to_have_count(1)
    expect(page.locator("#story-clock")).to_have_text("20 ms after")
    assert is_painted(page, "A-B", 0.3, "loop")

    axis = page.locator("#story-lanes svg")
    hole, loop = (axis.locator(f"rect.{kind}").first.bounding_box() for kind in ("black-hole", "loop"))
    assert abs(loop["width"] / hole["width"] - 2) < 0.05
    steps.filter(has_text="A hears of it from B").click()
    expect(page.locator("#story-clock")).to_have_text("30 ms after")
    wait_until_drawn(page)
    assert not is_painted(page, "A-B", 0.3, "loop")

    page.set_viewport_size({"width": 390, "height": 800})
    page.select_option("#story-event", "1")
    page.select_option("#story-part", "1")
    expect(steps.filter(has_text="flap C-D")).to_have_text([re.compile("0 msflap C-D ends")])
    wait_until_drawn(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.click("#story-branch")
    expect(page.locator("#branch-command")).to_contain_text("--at 0.6")
    page.keyboard.press("Escape")
    page.click("#story-close")
    expect(page.locator("#story")).to_be_hidden()
    expect(page.locator("#destination option:checked")).to_have_text("C")
    expect(page.locator("#route .learned")).to_be_visible()
    scrub(page, 0.1)
    page.select_option("#selection", label="Node A")
    expect(page.locator("#details tr:has(th:text-is('C')) td")).to_have_text(["B", "40"])


def test_counting_to_infinity_is_on_show_to_its_end_and_fits_the_paper(page, qroute):
    page.set_viewport_size({"width": 1800, "height": 900})
    open_report(page, qroute, "count-to-infinity")
    page.click("#show-story")
    expect(page.locator("#story-steps")).to_contain_text("at a cost of 15")
    page.emulate_media(media="print")
    # All in one step, as no frame is drawn while a page is laid out for printing.
    ends = page.evaluate(
        """() => {
        document.body.style.width = '700px';
        const parts = document.querySelectorAll('#story-lanes .lane, #story-axis .notch, #story-cursor');
        return [...parts].map((part) => part.getBoundingClientRect().right);
        }"""
    )
    assert 650 < max(ends) <= 700


def test_a_live_run_tells_a_cut_made_by_hand_and_goes_on(page):
    with serving("watch", "square.yaml", "--router", "link-state") as (url, _):
        open_view(page, url)
        page.click("#show-story")
        expect(page.locator("#story-headline")).to_contain_text("Nothing has happened yet")
        page.click("#story-close")
        page.select_option("#selection", label="Link B-C")
        page.click("#fail")
        expect(page.locator("#events")).to_contain_text("fail B-C")
        page.click("#show-story")
        expect(page.locator("#story-steps")).to_contain_text(re.compile(r"circle between A and B, for 1\sms"))
        page.click("#story-play")
        expect(page.locator("#story-play")).to_have_text("Pause")
        page.click("#story-close")
        expect(page.locator("#go-live")).to_be_hidden()
        route(page).to_have_text("A → D → C")


def test_a_repair_path_is_drawn_after_the_black_hole_that_it_ends(page, qroute):
    router = {"name": "link-state", "fast_reroute": True}
    open_report(page, qroute, scenario(RING, {"at": 0.3, "fail": ["B", "C"]}, router=router))
    page.click("#show-story")
    expect(page.locator("#story-key li:has(.stopgap)")).to_be_visible()
    hole, repair = (
        page.locator(f"#story-lanes rect.{kind}").first.bounding_box() for kind in ("black-hole", "stopgap")
    )
    assert abs(hole["x"] + hole["width"] - repair["x"]) < 1
