"""How soon a branch is ready in the view, 60 s into GÉANT with its traffic and the default router.

It is timed in a browser, from the click on "Play both futures" until both maps are drawn at the branch.
"""

import os
import tempfile
import time
from pathlib import Path

from driving import chromium, inside, open_view, scrub, serving
from measuring import command_line
from playwright.sync_api import Page

import emulator

SCENARIO, AT_S, DURATION_S = "geant-fibre-cut", 60, 70
# From opening the page to the click. A person takes at least a few seconds to scrub and choose.
HASTY_S, UNHURRIED_S = 0, 6
_DRAWN = f"import('qroute/side.js').then(({{view}}) => view?.transport.time > {AT_S - 1})"


def branch(page: Page, label: str, router: str = "") -> None:
    scrub(page, AT_S)
    page.click("#branch")
    page.select_option("#branch-deeds [name=verb]", "fail")
    page.select_option("#branch-deeds [name=link]", "DE-AT")
    page.select_option("#branch-router", router)
    began = time.monotonic()
    page.click("#branch-play")
    page.wait_for_selector("#futures:not([data-state=rewinding]) iframe", timeout=120_000)
    for frame in page.main_frame.child_frames:
        while not frame.evaluate(_DRAWN):
            page.wait_for_timeout(20)
    ready = time.monotonic() - began
    page.wait_for_selector("#futures[data-state=done]", timeout=120_000)
    ended, load = time.monotonic() - began, os.getloadavg()[0]
    print(f"| {label} | {ready:.1f} s | {ended:.1f} s | {load:.1f} |", flush=True)
    page.keyboard.press("Escape")


def main() -> None:
    is_brief = command_line(__doc__).parse_args().brief
    length = {"duration": DURATION_S}
    with tempfile.TemporaryDirectory() as scratch:
        cpu_s = emulator.run(SCENARIO, set=length, out=(folder := Path(scratch, "run")))["cpu_s"]
        print(f"Recording {DURATION_S} s takes {cpu_s:.2f} s of CPU time.\n")
        print("| Run | Ready | Figures | Machine's load |\n|---|---|---|---|")
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            for wait_s in HASTY_S, UNHURRIED_S:
                with serving("replay", folder) as (url, _):
                    open_view(page, url)
                    scrub(page, 0)
                    time.sleep(wait_s)
                    branch(page, f"recorded, {wait_s} s after the page opens")
                    if is_brief:
                        return
                    if wait_s:
                        branch(page, "recorded, with link-state", "link-state")
            with serving("watch", SCENARIO, "--set", f"duration={DURATION_S}", "--speed", 3) as (url, _):
                open_view(page, url)
                while inside(page, "page.view.store.latest") <= AT_S:
                    time.sleep(0.2)
                branch(page, "live at 3x, just after that moment")


if __name__ == "__main__":
    main()
