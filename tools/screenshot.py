"""Take the README's picture: the live view just after a link is cut by hand."""

import argparse
import tempfile
from pathlib import Path

from driving import chromium, click_link, open_view, serving

PICTURE = Path(__file__).parents[1] / "docs/view.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brief", action="store_true", help="keep no picture, just see that this works")
    brief = parser.parse_args().brief
    scenario = ["geant-fibre-cut", "--set", "traffic.0.rate=7000", "--set", "duration=15"]
    with (
        serving("watch", *scenario) as (url, _),
        chromium() as browser,
        tempfile.TemporaryDirectory() as scratch,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        open_view(page, url)
        page.select_option("#source", label="UK")
        page.select_option("#destination", label="GR")
        click_link(page, "CH-IT")
        if not brief:
            page.wait_for_selector("#events li:nth-child(2):has-text('lost')", timeout=60_000)
            page.wait_for_timeout(1000)
        page.click("#fail")
        page.wait_for_selector("#details :text('down')")
        page.wait_for_timeout(1200)
        page.click("#play")
        page.wait_for_timeout(1200)
        picture = page.screenshot(path=Path(scratch, PICTURE.name) if brief else PICTURE)
        print(f"| Picture | {len(picture):,} bytes |")


if __name__ == "__main__":
    main()
