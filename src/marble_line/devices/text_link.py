"""Lines of text to and from a device, over TCP or a serial port."""

import re
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import LinkSettings

MAX_LINE = 4096


class LineBuffer:
    """Cuts a stream into lines at CR or LF, however it was split on the way."""

    def __init__(self) -> None:
        self.complete: deque[str] = deque()
        self._partial = b""
        self._partial_is_old = False

    def feed(self, data: bytes) -> None:
        """Add received bytes. The lines that they finish are appended to `complete`."""
        *ended, self._partial = re.split(rb"[\r\n]", self._partial + data)
        if ended and self._partial_is_old:
            ended, self._partial_is_old = ended[1:], False
        self.complete += [line.decode("latin-1") for line in ended if line]
        if len(self._partial) > MAX_LINE:
            raise OSError("it sends text without line ends")

    def forget(self) -> None:
        """Drop every line so far, and the rest of one that has begun."""
        self.complete.clear()
        self._partial_is_old = bool(self._partial)


class _Socket:
    def __init__(self, settings: LinkSettings, usual_port: int) -> None:
        self._address = settings.host_and_port(usual_port)
        self._timeout = settings.timeout

    def open(self) -> None:
        self._socket = socket.create_connection(self._address, self._timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def write(self, data: bytes) -> None:
        self._socket.settimeout(self._timeout)
        self._socket.sendall(data)

    def read(self, wait: float) -> bytes:
        self._socket.settimeout(wait)
        try:
            data = self._socket.recv(MAX_LINE)
        except (TimeoutError, BlockingIOError):
            return b""
        if not data:
            raise OSError("it closed the connection")
        return data

    def close(self) -> None:
        self._socket.close()


class _SerialPort:
    _TICK = 0.005

    def __init__(self, settings: LinkSettings) -> None:
        import serial

        self._port = serial.Serial(
            baudrate=settings.baud,
            parity=settings.parity[0].upper(),
            timeout=self._TICK,
            write_timeout=settings.timeout,
            exclusive=True,
        )
        self._port.port = settings.address

    def open(self) -> None:
        try:
            self._port.open()
        except Exception as error:  # pyserial lets termios's own errors through
            raise OSError(str(error)) from error

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def read(self, wait: float) -> bytes:
        return self._port.read(self._port.in_waiting or int(wait > 0))

    def close(self) -> None:
        self._port.close()


class TextLink:
    """A connection to one device. It connects when first used, and again after a failure."""

    def __init__(self, name: str, settings: LinkSettings, usual_port: int) -> None:
        self.name = f"the {name} at {settings.address}"
        self.timeout = settings.timeout
        self._wire = _SerialPort(settings) if settings.is_serial else _Socket(settings, usual_port)
        self._lines: LineBuffer | None = None  # while connected

    def send(self, data: bytes) -> None:
        """Send bytes to the device."""
        with self._connected():
            self._wire.write(data)

    def ask(self, data: bytes) -> None:
        """Send `data` such that only what follows it can be taken for its answer."""
        self.discard()
        self.send(data)

    def discard(self) -> None:
        """Drop everything received so far."""
        deadline = time.monotonic() + self.timeout
        with self._connected() as lines:
            while data := self._wire.read(0):
                lines.feed(data)
                if time.monotonic() > deadline:
                    raise OSError("it never stops sending")
            lines.forget()

    def receive(self, wait: float) -> Iterator[str]:
        """Each line that arrives within `wait` seconds."""
        deadline = time.monotonic() + wait
        left = wait
        while left >= 0:
            with self._connected() as lines:
                if not lines.complete:
                    lines.feed(self._wire.read(left))
            while lines.complete:
                yield lines.complete.popleft()
            left = deadline - time.monotonic()

    def silence(self, fix: str) -> DeviceError:
        """The error for a missing answer.

        A socket may be half open, so it is replaced. A serial port is kept, because opening one
        restarts an Arduino.
        """
        if isinstance(self._wire, _Socket):
            self.close()
        return DeviceError(f"{self.name} does not answer; {fix}")

    def close(self) -> None:
        """Close the connection, if it is open."""
        if self._lines:
            self._lines = None
            self._wire.close()

    @contextmanager
    def _connected(self) -> Iterator[LineBuffer]:
        try:
            if self._lines is None:
                self._wire.open()
                self._lines = LineBuffer()
            yield self._lines
        except OSError as error:
            self.close()
            raise DeviceError(
                f"cannot reach {self.name}: {error.strerror or error}; "
                "check its power, cable and address"
            ) from error
