"""Driving the real view in the system's browsers, for the tests, the benchmarks and the README's picture."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

# The first has no windows of its own to draw, and so opens a page in half the time.
_CHROMIUMS = "chromium-headless-shell", "chromium", "google-chrome"
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _CHROMIUMS)), None)
FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
GECKODRIVER = FIREFOX and shutil.which("geckodriver")
# The page needs no network, so the browser gets none.
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--no-proxy-server"]
_FRAME_RATE = """async (milliseconds) => {
    const started = performance.now();
    let frames = 0;
    for (; performance.now() - started < milliseconds; frames++) await new Promise(requestAnimationFrame);
    return (1000 * frames) / (performance.now() - started);
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        yield browser
        browser.close()


def firefox():
    """Selenium's driver. Playwright can drive only its own build of Firefox."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER))


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[str, subprocess.Popen]]:
    """Run `qroute watch` or `qroute replay`, yield its URL and process, then press Ctrl-C."""
    command = [sys.executable, "-m", "emulator", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), process.stderr.read()
            yield url, process
        finally:
            if process.poll() is None:
                process.send_signal(signal.SIGINT)
                try:
                    process.communicate(timeout=60)
                finally:
                    process.kill()


def open_view(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_selector("#clock:not(:empty)")


def inside(page: Page, expression: str):
    """Evaluate JavaScript in which `page` is the view's own top object."""
    return page.evaluate(f"import('qroute/main.js').then(({{page}}) => {expression})")


def click_link(page: Page, link: str, clicks: int = 1) -> None:
    curve = (
        f"page.map.geometry.curves[2 * page.view.store.outline.links.findIndex(link => link.id === {link!r})]"
    )
    x, y = inside(page, f"{curve}.at(0.5)")
    page.locator("#motion").click(position={"x": x, "y": y}, click_count=clicks)


def scrub(page: Page, seconds: float) -> None:
    page.locator("#scrubber").fill(f"{round(seconds, 3):g}")


def frames_a_second(page: Page, seconds: float) -> float:
    return page.evaluate(_FRAME_RATE, 1000 * seconds)
