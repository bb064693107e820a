"""Whatever a device sends, its parser gives the right value or none."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.bench import problem
from support.modbus_emulators import with_crc

from marble_line.devices.printers.zpl import label_format, parse_status
from marble_line.devices.protocols import DeviceError, Label
from marble_line.devices.robots.gcode import parse_report
from marble_line.devices.settings import DriveSettings, PrinterSettings
from marble_line.devices.text_link import MAX_LINE, LineBuffer

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
printable = st.characters(min_codepoint=32, max_codepoint=126)

READY = (
    "\x02030,0,0,1245,000,0,0,0,000,0,0,0\x03\x02000,0,0,0,0,2,6,0,00000000,1,000\x03\x021234,0\x03"
)
REPORT = "<Idle|MPos:-12.500,0.000,-1.000|FS:0,0|Pn:PZ|WCO:0.000,0.000,0.000>"


def damaged(text):
    """`text` with one stretch replaced."""
    places = st.integers(0, len(text))
    return st.builds(
        lambda at, cut, new: text[:at] + new + text[at + cut :],
        places,
        st.integers(0, 4),
        st.text(max_size=4),
    )


@seeded
@given(
    st.lists(st.text(printable, min_size=1)),
    st.sampled_from(["\r", "\n", "\r\n"]),
    st.integers(1, 20),
)
def test_lines_survive_any_splitting(texts, end, size):
    stream, lines = "".join(text + end for text in texts).encode(), LineBuffer()
    for at in range(0, len(stream), size):
        lines.feed(stream[at : at + size])
    assert list(lines.complete) == texts


def test_an_endless_line_is_refused():
    with pytest.raises(OSError, match="line ends"):
        LineBuffer().feed(b"x" * (MAX_LINE + 1))


@pytest.mark.parametrize(
    ("before", "after", "fault", "holds"),
    [
        ("", "", "", False),
        ("030,0,0", "030,1,0", "out of labels", False),
        ("030,0,0", "030,0,1", "paused", False),
        ("\x02000,0,0,0", "\x02000,0,1,0", "head open", False),
        ("\x02000,0,0,0", "\x02000,0,0,1", "out of ribbon", False),
        ("1245,000", "1245,010", "", True),
        ("6,0,00000000", "6,1,00000000", "", True),
        ("00000000", "00000002", "", True),
    ],
)
def test_each_flag_of_the_host_status(before, after, fault, holds):
    status = parse_status(READY.replace(before, after))
    assert (fault in status.fault, bool(status.fault), status.holds_label) == (
        True,
        bool(fault),
        holds,
    )


@seeded
@given(damaged(READY))
def test_a_host_status_is_read_only_with_all_its_fields(text):
    if parse_status(text):
        assert [string.count(",") for string in text.split("\x03")[:2]] == [11, 10]


@seeded
@given(
    st.lists(st.integers(-9_000_000, 9_000_000), min_size=3, max_size=3),
    st.sampled_from(["", "P", "XZ", "XP"]),
)
def test_a_grbl_report_gives_metres_and_the_probe(microns, pins):
    position = ",".join(f"{each / 1000:.3f}" for each in microns)
    report = parse_report(f"<Hold:0|MPos:{position}|FS:0,0{pins and '|Pn:' + pins}|Ov:100,100,100>")
    assert report.axes == pytest.approx([each / 1e6 for each in microns])
    assert (report.mode, report.probe) == ("Hold", "P" in pins)


@seeded
@given(damaged(REPORT))
def test_a_damaged_grbl_report_is_refused_or_whole(text):
    if report := parse_report(text):
        assert len(report.axes) >= 3
        assert text.startswith(f"<{report.mode}") and text.endswith(">")


@seeded
@given(st.text(printable, min_size=1, max_size=40), st.lists(st.text(max_size=60), max_size=4))
def test_no_text_becomes_a_zpl_command(barcode, lines):
    def commands(label):
        return re.findall(rb"[\^~]..", label_format(label, PrinterSettings()))

    harmless = tuple("x" if line.isascii() else "é" for line in lines)
    assert commands(Label(barcode, tuple(lines))) == commands(Label("x", harmless))


@pytest.mark.parametrize("barcode", ["", "Crème", "a\nb", "x" * 200])
def test_a_barcode_that_cannot_be_printed_is_refused(barcode):
    with pytest.raises(DeviceError, match="barcode"):
        label_format(Label(barcode, ()), PrinterSettings())


@pytest.mark.parametrize("wire", ["tcp", "serial"])
def test_a_modbus_reply_is_believed_only_if_it_answers_the_question(bench, wire):
    modbus = pytest.importorskip("marble_line.devices.modbus")
    from support.modbus_emulators import Unit

    port = bench.connect(Unit(bench, wire), wire)
    bus = modbus.ModbusClient(
        "drive", DriveSettings(backend="abb", address=port.address, parity="none", timeout=0.05)
    )

    @settings(seeded, max_examples=25)
    @given(st.sampled_from([1, 3, 4, 6, 0x83]), st.integers(0, 4), st.binary(max_size=4))
    def ask(function, count, data):
        port.emulator.answer = lambda request: bytes([function, count]) + data
        answers = []
        if not problem(lambda: answers.append(bus.register(0))):
            assert (function, count, answers) == (3, 2, [int.from_bytes(data[:2], "big")])

    ask()
    bus.close()


def test_the_emulators_crc_matches_the_frame_in_toshibas_manual():
    assert with_crc(bytes.fromhex("01 10 18 70 00 02 04 C4 00 17 70"))[-2:] == b"\x6d\xaf"
