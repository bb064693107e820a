"""A label printer that speaks Zebra's ZPL II, usually on TCP port 9100."""

import re
import time
from dataclasses import dataclass
from itertools import islice

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from marble_line.devices.protocols import DeviceError, Label
from marble_line.devices.settings import PrinterSettings
from marble_line.devices.text_link import TextLink

#: A label that is still in the printer after this long is stuck.
PRINT_TIME = 3.0

INCH = 0.0254
QUIET_ZONE = 10  # modules on each side of a barcode
WIDEST_MODULE = 0.0005
#: A printer keeps these from earlier labels: units, mirroring, reversal and shifting.
_USUAL_MODES = "^MUd^PMN^LRN^LS0"
_FONT = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans-Bold.ttf"

# Inside Code 128, `>` starts an invocation code, and ZPL's own prefixes need one too.
_INVOCATIONS = str.maketrans({">": ">0", "^": "><", "~": ">="})
_STATUS = re.compile(
    r"\x02(\d+(?:,\d+){11})\x03\x02(\d+(?:,\w+){10})\x03\x02[^\x03]*\x03", re.ASCII
)

#: The string and field of each flag in the answer to `~HS`, counted from zero.
_FAULTS = {
    (0, 1): "is out of labels; load a roll",
    (1, 2): "has its head open; close it",
    (1, 3): "is out of ribbon; load one",
    (0, 11): "is too hot; let it cool",
    (0, 10): "is too cold; let it warm up",
    (0, 9): "has lost its configuration; set it up again",
    (0, 6): "is in diagnostic mode; switch it off and on",
    (0, 2): "is paused; press its pause button",
}
_UNFINISHED = [(0, 4), (0, 7), (1, 7), (1, 8)]  # queued, partly received, not taken, in the batch


@dataclass(frozen=True)
class HostStatus:
    """What a printer says of itself: its fault, if any, and whether a label is still in it."""

    fault: str
    holds_label: bool


def parse_status(answer: str) -> HostStatus | None:
    """Parse the three strings that answer `~HS`. Returns None if they are garbled."""
    if not (strings := _STATUS.fullmatch(answer)):
        return None
    flags = [[bool(field.strip("0")) for field in text.split(",")] for text in strings.groups()]
    faults = (fault for (string, field), fault in _FAULTS.items() if flags[string][field])
    return HostStatus(next(faults, ""), any(flags[string][field] for string, field in _UNFINISHED))


def label_format(label: Label, settings: PrinterSettings) -> bytes:
    """The ZPL of one label: the barcode on its upper half, and the lines below."""
    dots = settings.dpi / INCH
    width, height = round(settings.label_width * dots), round(settings.label_height * dots)
    margin = height // 16
    data, modules = _code_128(label.barcode)
    module = min(width // (modules + 2 * QUIET_ZONE), round(WIDEST_MODULE * dots))
    if module < 1:
        raise DeviceError(f"the barcode '{label.barcode}' does not fit; use wider labels")
    fields = [
        f"^FO{(width - modules * module) // 2},{margin}^BY{module}"
        f"^BCN,{height // 2 - 2 * margin},N,N,N,N^FD{data}^FS"
    ]
    pitch = (height // 2 - margin) // max(len(label.lines), 3)
    for number, line in enumerate(label.lines):
        write = _typeset if line.isascii() else _drawn
        text = write(line, width - 2 * margin, pitch)
        fields.append(f"^FO{margin},{height // 2 + number * pitch}{text}^FS")
    return "\n".join(
        [f"^XA^CI28{_USUAL_MODES}^PW{width}^LL{height}^LH0,0", *fields, "^XZ\n"]
    ).encode()


def _code_128(text: str) -> tuple[str, int]:
    """Field data and its width in modules. Closing digits go two to a symbol, in subset C."""
    if not (parts := re.fullmatch(r"([ -~]+?)((?:[0-9]{2}){2,})?", text)):
        raise DeviceError(f"a barcode cannot hold {text!r}: only printable ASCII")
    head, digits = parts.groups("")
    data = ">:" + head.translate(_INVOCATIONS) + (digits and f">5{digits}")
    symbols = len(head) + (len(digits) // 2 + 1 if digits else 0)
    return data, 11 * (symbols + 2) + 13  # with the start, check and stop symbols


def _typeset(line: str, room: int, height: int) -> str:
    """In the printer's own font, escaped so that it cannot be taken for a command."""
    escaped = re.sub(r"[^A-Za-z0-9 :.-]", lambda sign: f"_{ord(sign[0]):02X}", line)
    narrowed = max(10, min(height, 3 * room // (2 * len(line) + 1)))
    return f"^A0N,{height},{narrowed}^FH_^FD{escaped}"


def _drawn(line: str, room: int, height: int) -> str:
    """As a picture, because which other letters a printer has depends on its model."""
    font, line = ImageFont.truetype(_FONT, 0.85 * height), " ".join(line.split())
    picture = Image.new("L", (int(font.getlength(line)) + 1, height))
    ImageDraw.Draw(picture).text((0, 0), line, 255, font)
    picture = picture.resize((min(picture.width, room), height))
    rows = picture.convert("1", dither=Image.Dither.NONE).tobytes()
    return f"^GFA,{len(rows)},{len(rows)},{len(rows) // height},{rows.hex().upper()}"


class ZplPrinter:
    """Prints one label at a time, and checks the printer's status before and after."""

    def __init__(self, settings: PrinterSettings) -> None:
        self._settings = settings
        self._link = TextLink(settings.kind.replace("_", " "), settings, 9100)
        self._printing_until = 0.0
        self._identified = False

    def check(self) -> None:
        self._require_ready(may_be_printing=time.monotonic() < self._printing_until)
        if not self._identified:
            self._require_resolution()

    def apply(self, label: Label) -> None:
        zpl = label_format(label, self._settings)
        self._require_ready(may_be_printing=False)
        self._link.send(zpl)
        self._printing_until = time.monotonic() + PRINT_TIME
        self.check()

    def reset(self) -> None:
        self._link.send(b"~JX~JA")  # the format partly received, and all whole ones
        self._status()  # its answer shows that they arrived

    def close(self) -> None:
        self._link.close()

    def _require_ready(self, may_be_printing: bool) -> None:
        status = self._status()
        if status.fault:
            raise DeviceError(f"{self._link.name} {status.fault}")
        if status.holds_label and not may_be_printing:
            raise DeviceError(f"{self._link.name} still holds an earlier label; take it off")

    def _require_resolution(self) -> None:
        """Compare `dpi` with the answer to `~HI`, which not every printer that speaks ZPL gives."""
        self._link.ask(b"~HI")
        answer = next(self._link.receive(self._link.timeout), "")
        if fields := re.match(r"\x02[^,]*,[^,]*,(\d{1,2})[^\d]", answer):
            dpi = {6: 152, 8: 203, 12: 300, 24: 600}.get(
                int(fields[1]), round(25.4 * int(fields[1]))
            )
            if not 0.95 < dpi / self._settings.dpi < 1.05:
                raise DeviceError(
                    f"{self._link.name} prints at {dpi} dpi; set {self._settings.kind}.dpi to that"
                )
        self._identified = True

    def _status(self) -> HostStatus:
        self._link.ask(b"~HS")
        strings = list(islice(self._link.receive(self._link.timeout), 3))
        if not strings:  # which is how Zebra's printers report these faults
            raise self._link.silence(
                "it may be out of labels or ribbon, its head may be open or too hot, "
                "or its rewinder may be full"
            )
        if status := parse_status("".join(strings)):
            return status
        self.close()
        raise DeviceError(f"{self._link.name} sent a garbled status; set its language to ZPL")


DRIVER = ZplPrinter
