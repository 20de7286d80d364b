"""The HTTP server: loopback only, and only for whoever has the printed URL."""

import os
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from emulator.errors import InputError

# Any port, as an SSH tunnel may use another. A name that merely resolves to loopback is refused.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@asynccontextmanager
async def serving(page: str, port: int, live: Handler | None = None) -> AsyncIterator[str]:
    """Serve the page, and a live run's socket if there is one. Yields the URL."""
    token, body = secrets.token_urlsafe(16), page.encode()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        origin = f"http://{host}"
        if not _LOOPBACK_HOST.fullmatch(host) or request.headers.get("Origin", origin) != origin:
            raise web.HTTPForbidden(text="This server answers only to its own page, on this machine.")
        given = request.query.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(text="Open the whole URL that qroute printed, with its token.")
        return await handler(request)

    async def index(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type="text/html", charset="utf-8", headers=_HEADERS)

    app = web.Application(middlewares=[guard])
    app.router.add_get("/", index)
    if live:
        app.router.add_get("/live", live)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(f"cannot listen on port {port}: {cause}; 0 picks a free one", "--port") from None
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/?token={token}"
    finally:
        await runner.cleanup()
