"""Serves the page from a thread, until closed."""

import ipaddress
import os
import socket
import threading

import uvicorn

from marble_line.bringup.settings import ConsoleSettings, Settings
from marble_line.common.errors import UsageError
from marble_line.console.app import make_app
from marble_line.console.protocol import LineClient

PASSWORD = "MARBLE_LINE_PASSWORD"
SHORTEST_PASSWORD = 8


class Server:
    """An HTTP server for the operator's page, which listens at `url`."""

    def __init__(self, line: LineClient, settings: Settings) -> None:
        password = os.environ.get(PASSWORD, "")
        if 0 < len(password) < SHORTEST_PASSWORD:
            raise UsageError(f"{PASSWORD} must have {SHORTEST_PASSWORD} characters or more")
        self._socket = _listen(settings.console, bool(password))
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{port}/"
        config = uvicorn.Config(
            make_app(line, settings, password),
            log_config=None,
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="console", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """Stop serving, and wait for the thread to end."""
        self._server.should_exit = True
        self._thread.join()


def _listen(console: ConsoleSettings, has_password: bool) -> socket.socket:
    try:
        family, *_, where = socket.getaddrinfo(console.address, console.port)[0]
        if not (has_password or ipaddress.ip_address(where[0]).is_loopback):
            raise UsageError(
                f"console.address {console.address} can be reached from other machines, "
                f"so it needs a password: set {PASSWORD} in the environment"
            )
        listener = socket.create_server(where, family=family)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
        return listener
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"cannot serve the page at {console.address}, port {console.port}: {error}; "
            "change console.address or console.port"
        ) from error
