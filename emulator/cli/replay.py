"""`qroute replay`."""

from emulator.cli import common


def replay(
    folder: common.RecordArgument, port: common.PortOption = 0, browser: common.BrowserOption = True
) -> None:
    """Open a recorded run in the view. Ctrl-C closes it."""
    import asyncio

    from emulator.cli.interrupts import on_interrupt
    from emulator.engine.event_loop import on_new_loop
    from emulator.reports.document import report_page, showable_record
    from emulator.web.browser import announce
    from emulator.web.server import serving

    async def main() -> None:
        loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
        async with serving(page, port) as url:
            with on_interrupt(lambda: loop.call_soon_threadsafe(interrupted.set)):
                announce(url, browser)
                await interrupted.wait()

    with common.plain_errors():
        page = report_page(showable_record(folder))
        on_new_loop(main)
