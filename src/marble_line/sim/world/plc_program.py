"""The simulated PLC's program: the function block of `config/plc/`, written again in Python.

It shares no code with our side of the handshake, and knows each word only by its number.
"""

from dataclasses import dataclass

BLOCK = 28  # words, each way
MOST_SLABS = 64


@dataclass
class Scan:
    """The block's inputs in one scan. A slab's number is 0 where there is none."""

    now: float
    words: tuple[int, ...]  # from the grader
    in_view: int = 0
    ask: int = 0
    left: int = 0
    left_lane: int = 0


@dataclass
class _Entry:
    sequence: int
    number: int
    stage: str  # triggered, exposed, answered, unanswered or gone
    lane: int = 0


class PlcProgram:
    """Keeps the slabs between the camera and their lanes, and says which lane each is to take."""

    def __init__(self, review_lane: int) -> None:
        self.words = [0] * BLOCK  # for the grader
        self.lane = self._review_lane = review_lane  # of the slab that was asked about
        self._entries: list[_Entry] = []
        self._counter, self._joined, self._in_view = 0, False, 0
        self._heard = (0, float("-inf"))  # the grader's last heartbeat, and when it came

    @property
    def waiting(self) -> int:
        """How many slabs are on the belt, or have an exit that is not on record yet."""
        return len(self._entries)

    def scan(self, given: Scan) -> None:
        """Run the program once."""
        theirs, ours = given.words, self.words
        ours[0] = int(given.now * 4) % 0xFFFF + 1
        if theirs[0] != self._heard[0]:
            self._heard = (theirs[0], given.now)
        alive = given.now - self._heard[1] < 2
        if alive and not self._joined:
            self._counter, self._joined = theirs[2] + 100, True
        self._follow_the_camera(given, alive)
        for entry in self._entries:
            answer = (theirs[4], theirs[5] << 16 | theirs[6])
            if entry.stage == "exposed" and (entry.sequence, entry.number) == answer:
                entry.stage, entry.lane = "answered", theirs[7]
            if entry.number == given.left:
                entry.stage, entry.lane = "gone", given.left_lane
        answers = (e.lane for e in self._entries if (e.number, e.stage) == (given.ask, "answered"))
        self.lane = next(answers, self._review_lane)
        acknowledged = ("gone", theirs[24] * alive)
        self._entries = [e for e in self._entries if (e.stage, e.sequence) != acknowledged]
        ours[4], ours[1], ours[5] = theirs[4], 0, 0
        ours[9] = self._entries[0].sequence if self._entries else 0
        for entry in reversed(self._entries):
            if entry.stage == "triggered":
                ours[1:4] = entry.sequence, *divmod(entry.number, 0x10000)
            elif entry.stage == "gone":
                ours[5:9] = entry.sequence, *divmod(entry.number, 0x10000), entry.lane

    def _follow_the_camera(self, given: Scan, alive: bool) -> None:
        for entry in self._entries[-1:]:
            if entry.stage == "triggered" and given.in_view != entry.number:
                entry.stage = "unanswered"
            elif entry.stage == "triggered" and given.words[3] == entry.sequence:
                entry.stage = "exposed"
        if given.in_view and not self._in_view:
            self._counter = self._counter % 0xFFFF + 1
            while self._counter in given.words[3:5]:
                self._counter = self._counter % 0xFFFF + 1
            entry = _Entry(self._counter, given.in_view, "triggered" if alive else "unanswered")
            self._entries = [*self._entries[1 - MOST_SLABS :], entry]
        self._in_view = given.in_view
