from datetime import datetime

import pytest

from marble_line.devices.protocols import DeviceError
from marble_line.line.labels import id_in, label_for
from marble_line.line.messages import BeltState, Command, Task
from marble_line.line.stations.labeler import Labeler

NOON = datetime(2027, 3, 4, 12, 0, 5).timestamp()
COMMAND = Command("labeler", Task.LABEL, "R.1", "boot", earliest=1.0, latest=1.1, text=("code",))


class Printer:
    def __init__(self):
        self.calls, self.jammed = [], False

    def apply(self, label):
        self.calls.append(label.barcode)
        if self.jammed:
            raise DeviceError("jammed")

    def reset(self):
        self.calls.append("cancel")

    def check(self):
        pass


def belt(now, position, speed=0.0):
    return BeltState(now, "e", 1, position, speed, True, (False, False), False)


def test_the_barcode_holds_id_grade_date_and_time():
    assert label_for("AB12CD-000007", "extra", NOON).barcode == "AB12CD-000007 extra 2703041200"


@pytest.mark.parametrize("grade", ["Première 1", "一级", "a\nb", "x" * 200])
def test_any_grade_gives_a_short_printable_barcode(grade):
    label = label_for("AB12CD-000007", grade, NOON)
    assert label.barcode.isascii() and label.barcode.isprintable() and len(label.barcode) <= 35
    assert (id_in(label.barcode), label.lines[0]) == ("AB12CD-000007", grade)


def test_a_repeated_command_prints_once_and_only_in_its_place():
    printer = Printer()
    station = Labeler(printer, "boot")
    for now, position in enumerate([0.5, 0.9, 1.02, 1.05]):
        station.step(now, [belt(now, position), COMMAND])
        assert printer.calls.count("code") == (position > 1)


@pytest.mark.parametrize(
    ("boot", "now", "position"), [("restarted", 1, 1.05), ("boot", 9, 1.05), ("boot", 1, 1.3)]
)
def test_a_command_for_another_boot_or_too_old_or_too_late_prints_nothing(boot, now, position):
    printer = Printer()
    station = Labeler(printer, boot)
    station.step(0, [belt(0, 0.5), COMMAND])
    station.step(now, [belt(now, position)])
    assert "code" not in printer.calls


def test_a_label_that_failed_is_cancelled_so_that_no_other_slab_gets_it():
    printer = Printer()
    printer.jammed = True
    Labeler(printer, "boot").step(0, [belt(0, 1.05), COMMAND])
    assert printer.calls[-2:] == ["code", "cancel"]


def test_a_station_does_not_act_on_where_the_belt_would_be_had_it_run_on():
    printer = Printer()
    station = Labeler(printer, "boot")
    station.step(0, [belt(0, 0.85, speed=0.1), COMMAND])
    station.step(2, [])  # by now the conveyor has stopped it
    assert "code" not in printer.calls
    station.step(2.2, [belt(2.2, 1.05)])
    assert "code" in printer.calls
