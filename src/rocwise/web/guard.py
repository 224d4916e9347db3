"""Keeps other sites, which the user's browser may have open, away from the page and its data."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may forward another one.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _is_foreign(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    own = f"http://{host}"
    if not _LOCAL_HOST.fullmatch(host) or headers.get("origin", own) != own:
        return True
    # A link from elsewhere, such as a shared calculation, may open the page but nothing else.
    elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return elsewhere and scope["path"] != "/"


class RequestGuard:
    """Refuses foreign Host and Origin headers, and sets the security headers of every answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and _is_foreign(scope):
            app = PlainTextResponse("rocwise answers only its own page, at 127.0.0.1.", 403)
        await app(scope, receive, send_guarded)
