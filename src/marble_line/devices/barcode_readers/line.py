"""A barcode scanner that is triggered by a command and sends a line of text for each read."""

from itertools import islice

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import ScannerSettings
from marble_line.devices.text_link import TextLink

#: How long to listen for a second barcode after the first.
SECOND_READ_WAIT = 0.05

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
        lines = [line.strip("\x02\x03") for line in self._scan()]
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
        lines = list(islice(link.receive(link.timeout), 1))
        if settings.release:
            link.send((settings.release + end).encode())
            if not lines:  # a scanner says that it saw nothing only once released
                lines += islice(link.receive(link.timeout), 1)
        return lines + list(link.receive(SECOND_READ_WAIT))


DRIVER = BarcodeReader
