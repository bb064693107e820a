"""Calls a ROS service from a thread other than the one that spins its node."""

import threading
import time
from typing import Any


def call_service(
    client: Any, request: Any, timeout: float, cancelled: threading.Event | None = None
) -> Any:
    """Send a request and wait for the response.

    Returns None after `timeout` seconds, or as soon as the server has gone or `cancelled` is set.
    """
    answered, deadline = threading.Event(), time.monotonic() + timeout
    call = client.call_async(request)
    call.add_done_callback(lambda _: answered.set())
    while not answered.wait(0.1):
        given_up = (cancelled and cancelled.is_set()) or time.monotonic() > deadline
        if given_up or not client.service_is_ready():
            client.remove_pending_request(call)
            return None
    return call.result()
