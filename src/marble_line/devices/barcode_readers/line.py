"""A barcode scanner that is triggered by a command and sends a line of text for each read."""

import re
from collections.abc import Iterator
from itertools import islice

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import ScannerSettings
from marble_line.devices.text_link import TextLink

#: How long to listen for a second barcode after the first.
SECOND_READ_WAIT = 0.05

#: How Keyence's readers answer a command, and Cognex's. No barcode of ours has a comma or a bar.
_REPLY = re.compile(r"OK(,.*)?|ER,(?P<refused>\w+)(,.*)?|\|\|.*")
_TERMINATORS = {"CR": "\r", "LF": "\n", "CRLF": "\r\n"}


class BarcodeReader:
    """Triggers a reader over TCP or a serial port, and collects the barcodes that it sends."""

    def __init__(self, settings: ScannerSettings) -> None:
        self._settings = settings
        self._link = TextLink("scanner", settings, 9004)
        self._proven = False

    def check(self) -> None:
        """Scanners share no status command, so one that has not yet answered is triggered."""
        proven, self._proven = self._proven, False
        if proven:
            self._link.discard()
        else:
            self.read()
        self._proven = True

    def read(self) -> tuple[str, ...]:
        self._proven = False
        lines = self._scan()
        if not lines and self._settings.no_read:
            raise self._link.silence("check its trigger, release, terminator and no_read")
        if not all(line.isascii() and line.isprintable() for line in lines):
            raise DeviceError(f"{self._link.name} sent garbled text; check its baud and parity")
        self._proven = True
        return tuple(
            dict.fromkeys(line for line in lines if line not in ("", self._settings.no_read))
        )

    def close(self) -> None:
        self._link.close()

    def _scan(self) -> list[str]:
        settings, link = self._settings, self._link
        end = _TERMINATORS[settings.terminator]
        link.ask((settings.trigger + end).encode())
        lines = list(islice(self._reads(link.timeout), 1))
        if settings.release:
            link.send((settings.release + end).encode())
            if not lines:  # a scanner says that it saw nothing only once released
                lines += islice(self._reads(link.timeout), 1)
        return lines + list(self._reads(SECOND_READ_WAIT))

    def _reads(self, wait: float) -> Iterator[str]:
        """The lines that come within `wait` seconds, less echoes of and replies to commands."""
        settings = self._settings
        for received in self._link.receive(wait):
            line = received.strip("\x02\x03")
            if not (reply := _REPLY.fullmatch(line)):
                if line not in (settings.trigger, settings.release or None):
                    yield line
            # A release is refused when a read has already ended, which is no fault.
            elif reply["refused"] == settings.trigger.partition(",")[0]:
                raise DeviceError(
                    f"{self._link.name} refused its trigger with {line}; close its set-up program, "
                    "and check its trigger mode"
                )


DRIVER = BarcodeReader
