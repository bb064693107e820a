"""Every alarm: its code, its place, and what to do about it."""

from enum import Enum

from marble_line.line.messages import Alarm, Severity

_WARN, _HOLD, _ABORT = Severity.WARNING, Severity.HOLD, Severity.ABORT


class AlarmType(Enum):
    """Each alarm's code, severity, usual place and remedy."""

    # fmt: off
    EMERGENCY_STOP = (101, _ABORT, "line",
        "Make sure that everybody is clear, release the button, then clear, reset and start.")
    DRIVE_TRIPPED = (102, _ABORT, "belt",
        "Remove the cause shown on the drive, then clear, reset and start.")
    DRIVE_NOT_READY = (103, _HOLD, "belt",
        "Check the drive's power, cable and settings, then start.")
    STATION_SILENT = (201, _HOLD, "station",
        "Check that this station's computer is on and connected, then start.")
    STATION_NOT_READY = (202, _HOLD, "station",
        "Put right what the message says, then reset and start.")
    STATION_FAILING = (203, _HOLD, "station",
        "Every slab is going to review. Put right what the message says, then start.")
    STATION_WARNING = (204, _WARN, "station",
        "See to it at the next break. The line keeps running.")
    RECORDER_SILENT = (205, _WARN, "recorder",
        "No bag is being written. Restart the recorder; the production record is not affected.")
    MODEL_REFUSED = (206, _HOLD, "classifier",
        "Choose a model that the classifier can open, then start.")
    PRODUCT_REFUSED = (207, _HOLD, "job",
        "Put the product's file right, or choose another product. Start a job, then start.")
    OTHER_PRODUCT = (208, _HOLD, "job",
        "Start a job for the product that is arriving, then start. "
        "If it is not that product, just start: the slabs go to review.")
    ORDER_MET = (209, _WARN, "job",
        "Start the next job. Until then, slabs still count towards this order.")
    TRACKING_LOST = (301, _HOLD, "belt",
        "Take every slab off the belt, and those that the line names out of any lanes. "
        "Peel off their labels, wipe the photo-eyes, "
        "say how many slabs were taken off, then start.")
    SLAB_UNACCOUNTED = (302, _HOLD, "palletizer",
        "If the slab lies squarely on its pallet, answer 'placed'. "
        "Otherwise take it away and answer 'removed'. Then reset and start.")
    PICK_REFUSED = (303, _HOLD, "palletizer",
        "Put right what the robot reports, then start. The slab is tried again.")
    NO_SLABS = (304, _WARN, "belt",
        "If slabs were fed, one is jammed or the photo-eyes missed it. Then hold the line, "
        "take every slab off the belt and the floor, say how many, and start.")
    OUTLET_STOPPED = (305, _HOLD, "outlet",
        "Put right what the message says, then resume the outlet. "
        "While other outlets can take its slabs, this is only a warning.")
    WRONG_LANE = (306, _HOLD, "plc",
        "Take that slab out of its lane, and have the PLC's program checked. Then reset.")
    PALLET_NEEDED = (401, _HOLD, "pallets",
        "Swap the pallet for an empty one, say whether it is closed or set aside, then start.")
    PALLET_FILLING = (402, _WARN, "pallets",
        "Have an empty pallet ready. Hold the line to swap it, and confirm the swap.")
    BAYS_UNCHECKED = (403, _HOLD, "pallets",
        "Put an empty pallet in every bay, confirm it, then reset and start.")
    RECORD_FAILED = (501, _HOLD, "record",
        "Free some space on the disk that holds the production record, then start.")
    RECORD_FILLING = (502, _WARN, "record",
        "Free some space, move old pictures elsewhere, or change line.picture_budget.")
    # fmt: on

    def __init__(self, code: int, severity: Severity, place: str, remedy: str) -> None:
        self.code, self.severity, self.place, self.remedy = code, severity, place, remedy

    def alarm(self, text: str, place: str = "") -> Alarm:
        """Make an alarm of this type.

        `text` says what happened, and `place` overrides the usual one.
        """
        return Alarm(self.code, self.name, self.severity, place or self.place, text, self.remedy)
