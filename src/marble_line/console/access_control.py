"""Who may see and command the line. Every request passes here first."""

import base64
import hmac
import ipaddress
import time
from collections import deque
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: The page sends it with each command. A browser lets no other context add it.
OWN_HEADER = "x-marble-line"
MOST_BYTES = 40_000_000
GUESSES_A_MINUTE = 10

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class AccessControl:
    """ASGI middleware that checks the host name, password and origin of each request."""

    def __init__(self, app: ASGIApp, names: Iterable[str], password: str) -> None:
        self._app = app
        self._names = {"localhost", *(name.lower() for name in names)}
        self._password = password.encode()
        self._guesses: deque[tuple[float, str]] = deque(maxlen=1000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-cache")
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return PlainTextResponse("Unknown host name; add it to console.names", 421)
        if self._password and (refusal := self._check_password(headers, scope["client"][0])):
            return refusal
        if scope["method"] in ("GET", "HEAD"):
            return None
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}") or OWN_HEADER not in headers:
            return PlainTextResponse("Only the line's own page may command it", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_BYTES:
            return PlainTextResponse(f"The limit is {MOST_BYTES // 1_000_000} MB", 413)
        return None

    def _is_ours(self, host: str) -> bool:
        """Another context can point a name of its own at this machine, but never an address."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._names
        return True

    def _check_password(self, headers: Headers, client: str) -> Response | None:
        now = time.monotonic()
        if sum(who == client and now - at < 60 for at, who in self._guesses) >= GUESSES_A_MINUTE:
            return PlainTextResponse("Too many wrong passwords; wait a minute", 429)
        if given := headers.get("authorization"):
            if hmac.compare_digest(_password_in(given), self._password):
                return None
            self._guesses.append((now, client))
        challenge = {"www-authenticate": 'Basic realm="marble-line", charset="UTF-8"'}
        return PlainTextResponse("The line's password is needed", 401, challenge)


def _password_in(authorization: str) -> bytes:
    try:
        return base64.b64decode(authorization.partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""
