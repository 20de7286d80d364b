"""Handing a page to the user."""

import os
import sys
import threading
import webbrowser


def announce(url: str, open_browser: bool, on_stdout: bool = True) -> None:
    # Past any redirection of prints: scripts read this line.
    print(url, file=sys.__stdout__ if on_stdout else sys.stderr, flush=True)
    # With no display, `webbrowser` would start a text browser in this terminal.
    has_screen = sys.platform in ("darwin", "win32") or any(
        map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if open_browser and has_screen:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
