"""Tells systemd that the line has started, how it is, and that it is still alive."""

import os
import socket
from contextlib import suppress

from marble_line.line.messages import LineState
from marble_line.plant.health import problem_of


def notify(line: LineState | None) -> None:
    """Send a report, if systemd waits for one. A silent conveyor lets the watchdog run out.

    An alarm does not, since a restart would not put its cause right.
    """
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    status = " ".join((problem_of(line) or "ready to produce").split())
    message = f"STATUS={status}\n" + "READY=1\nWATCHDOG=1\n" * bool(line)
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.setblocking(False)
        link.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
