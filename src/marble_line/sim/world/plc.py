"""A simulated PLC that owns the belt: it announces each slab, and switches it into a lane."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from marble_line.line.settings import REVIEW
from marble_line.sim.world.plc_clients import CLIENTS
from marble_line.sim.world.plc_program import BLOCK, PlcProgram, Scan
from marble_line.sim.world.slab import SimSlab
from marble_line.sim.world.world import World

#: A slab counts as in view while its centre is between these distances past the camera, in metres.
IN_VIEW = (-0.06, 0.24)
#: How far before the belt's end a slab's lane is decided, and it leaves, in metres.
DECIDED, LEAVES = 0.4, 0.2
#: The PLC's numbers for its slabs begin here, so that they fill both of their words.
FIRST_NUMBER = 65_530
RECONNECT_EVERY = 0.5  # s


class SimPlc:
    """Runs the belt whether or not the grader is ready, as a plant with a review lane would."""

    def __init__(self, world: World, on_exit: Callable[[SimSlab, int, int], None]) -> None:
        """`on_exit` is given each slab that leaves, its lane, and the PLC's number for it or 0."""
        self.new_program: Callable[[int], Any] = PlcProgram
        self.unreported: set[int] = set()  # numbers whose exits a restart may have kept off record
        self._world, self._on_exit = world, on_exit
        self._program: Any = None
        self._client: Any = None
        self._next_try = world.now
        self._theirs = self._sent = (0,) * BLOCK
        self._held_up: tuple[int, ...] = ()  # words that a slow network has yet to deliver
        self._numbers: dict[SimSlab, int] = {}  # forgotten in a restart
        self._lanes: dict[SimSlab, int] = {}
        self._recent: list[int] = []
        self._started = False

    @property
    def is_busy(self) -> bool:
        """Whether it is restarting, or has exits that are not on record yet."""
        return self._program is None or bool(self._program.waiting)

    def step(self) -> None:
        """Scan the program once, and exchange words with the grader."""
        world, faults = self._world, self._world.faults.active
        while world.floor:  # the belt ends in the review lane
            self._on_exit(world.floor.pop(), world.settings.plc.lane_of(REVIEW), 0)
        if "plc_restart" in faults:
            self._lose_memory()
            return
        if self._program is None:
            self._program = self.new_program(world.settings.plc.lane_of(REVIEW))
        if "lost_link" in faults:
            self.close()
        elif "slow_link" not in faults:
            self._theirs = self._use_link(lambda client: client.read()) or self._theirs
        self._started |= self._theirs[1] == 1
        world.drive(world.settings.belt.speed * self._started)
        self._scan()
        words = tuple(self._program.words)
        if "slow_link" in faults:
            if not self._held_up[1:2] or not self._held_up[1]:  # it keeps a trigger, if any comes
                self._held_up = words
        elif "lost_link" not in faults and words != self._sent:
            self._sent, self._held_up = self._held_up or words, ()
            self._use_link(lambda client: client.write(self._sent))

    def _scan(self) -> None:
        world, settings = self._world, self._world.settings
        given, end = Scan(world.now, self._theirs), settings.belt.length
        asked = None
        for slab in list(world.slabs):
            if IN_VIEW[0] <= slab.centre - settings.layout.camera <= IN_VIEW[1]:
                fresh = slab.centre < settings.layout.camera  # and not one that a restart found
                if fresh or slab in self._numbers:
                    given.in_view = self._numbers.setdefault(slab, FIRST_NUMBER + slab.number)
            elif slab.centre > end - DECIDED and slab not in self._lanes:
                asked, given.ask = slab, self._numbers.get(slab, 0)
            elif slab.centre > end - LEAVES:
                given.left, given.left_lane = self._numbers.pop(slab, 0), self._lanes.pop(slab)
                world.leave_belt(slab)
                self._recent = [*self._recent[-70:], given.left]
                self._on_exit(slab, given.left_lane, given.left)
        self._program.scan(given)
        if asked:
            self._lanes[asked] = self._program.lane if given.ask else settings.plc.lane_of(REVIEW)

    def _lose_memory(self) -> None:
        if self._program:
            gone = self._program.waiting - len(self._numbers)
            self.unreported.update(self._recent[len(self._recent) - max(gone, 0) :])
        self.close()
        self._program, self._theirs, self._held_up = None, (0,) * BLOCK, ()
        self._numbers.clear()
        self._lanes.clear()

    def _use_link(self, request: Callable[[Any], Any]) -> Any:
        settings, now = self._world.settings.devices.plc, self._world.now
        if self._client is None and now < self._next_try:
            return None
        self._client = self._client or CLIENTS[settings.backend](settings.server.port)
        try:
            return request(self._client)
        except Exception:  # each library has many, and all mean that the link is down
            self.close()
            self._next_try = now + RECONNECT_EVERY
            return None

    def close(self) -> None:
        """Hang up."""
        client, self._client, self._sent = self._client, None, ()
        if client:
            with suppress(Exception):
                client.close()
