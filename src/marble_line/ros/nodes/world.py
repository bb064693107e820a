"""The `world` node: the simulated rig, its operator and its referee."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from marble_line_ros.msg import SimAck, SimTick
from marble_line_ros.srv import Operate, SimCall
from rosgraph_msgs.msg import Clock

from marble_line.bringup.assembly import devices_of, stations_of
from marble_line.common.errors import UsageError
from marble_line.line.messages import RECORDER, LineState, Reply, Request, SlabGrade
from marble_line.ros import convert, topics
from marble_line.ros.backends import sim_proxy
from marble_line.ros.node import ExitQueue, LineNode
from marble_line.sim.planning.plan import step_for
from marble_line.sim.shift import Shift
from marble_line.sim.world.real_devices import RealDeviceMirror

#: Seconds on the wall: of listening for another line before the first tick, before repeating a
#: tick, and before a node that gives no sign of life is no longer waited for.
LISTEN_FIRST = 1.5
REPEAT = 0.5
DEAD = 5.0


class WorldNode(LineNode):
    """Serves the simulated devices. Its plan says what makes its time pass."""

    sections = ("belt", "layout", "slabs", "pallets", "robots", "gates", "devices.robot")

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        if self.plan is None:
            raise UsageError("the world needs a `plan` parameter; start it with sim.launch.py")
        self.shift = Shift(self.settings, self.plan)
        self.subscribe(SlabGrade, self.shift.receive)
        self._pace = (Lockstep if self.lockstep else WallClock)(self, self.shift)
        for device in devices_of(self.settings).keys() - {"plc"}:
            self.create_service(SimCall, topics.sim_call(self.plan.world, device), self._serve)

    def destroy_node(self) -> None:
        self._pace.close()
        super().destroy_node()

    def _serve(self, request: Any, reply: Any) -> Any:
        self._pace.catch_up()
        return sim_proxy.serve(self.shift.devices, request, reply)


class WallClock:
    """Beside real devices, the world keeps real time and mirrors what they do."""

    def __init__(self, node: LineNode, shift: Shift) -> None:
        self._shift, self._clock = shift, node.clock
        self._step = step_for(node.settings.belt.speed)
        shift.world.now = node.clock.now()
        node.subscribe(LineState, lambda line: shift.receive(replace(line, stamp=shift.world.now)))
        mirror = RealDeviceMirror(shift.world)
        for kind in mirror.subscribes:
            node.subscribe(kind, mirror.receive)
        node.call_every(self._step, self.catch_up)

    def catch_up(self) -> None:
        """Step the world up to the present time."""
        self._shift.world.now = self._shift.world.now or self._clock.now()
        while (behind := self._clock.now() - self._shift.world.now) > 0.001:
            self._shift.step(min(behind, self._step))

    def close(self) -> None:
        """Write no result, since the line is a real one."""


class Lockstep:
    """In a simulation the world owns the clock, and waits for every node at each step."""

    def __init__(self, node: LineNode, shift: Shift) -> None:
        self._node, self._shift = node, shift
        self._expected = {*stations_of(node.settings)}
        self._expected |= {RECORDER} if node.settings.recorder.bag else set()
        self._acks: dict[str, tuple[int, float]] = {}  # each node's last step, and when it said so
        self._tick = SimTick()
        self._sent = self._due = time.monotonic() + LISTEN_FIRST
        self._operate: Any = node.create_client(Operate, topics.SIM_OPERATE)
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._ticks = node.create_publisher(SimTick, topics.SIM_TICK, topics.EVENTS)
        self._over = False
        node.subscribe(LineState, self._on_line)
        node.create_subscription(SimAck, topics.SIM_ACK, self._on_ack, topics.EVENTS)
        node.call_every(0.02, self._advance)

    def catch_up(self) -> None:
        """Do nothing, since time stands still between ticks."""

    def close(self) -> None:
        """End the shift, and write its result."""
        self._shift.close()

    def _on_line(self, line: LineState) -> None:
        if not self._tick.step:  # our own conveyor says nothing until then
            raise UsageError(
                "another line is running in this namespace; "
                "give this one its own --namespace or ROS_DOMAIN_ID"
            )
        self._shift.receive(line)

    def _on_ack(self, ack: Any) -> None:
        self._acks[ack.node] = (ack.step, time.monotonic())
        self._advance()

    def _advance(self) -> None:
        now = time.monotonic()
        over = self._over or self._node.shutting_down.is_set()
        if over or now < self._due or not self._expected <= self._acks.keys():
            return
        alive = {name: step for name, (step, heard) in self._acks.items() if now - heard < DEAD}
        if any(step < self._tick.step for step in alive.values()):
            if now - self._sent > REPEAT:  # for a node that has only just joined
                self._send_tick(now)
        elif self._shift.failure or (self._shift.complete and self._shift.plan.attended):
            self._over = True
            self._node.exits.put(None)
        else:
            # While a node is dead, time passes as it does for whoever is restarting it.
            speed = self._shift.plan.speed if self._expected <= alive.keys() else 1.0
            step = self._shift.plan.step
            self._due = max(self._due + step / speed, now - step) if speed else now
            self._step(now)

    def _step(self, now: float) -> None:
        if request := self._shift.step(self._shift.plan.step):
            call = self._operate.call_async(convert.to_ros(request, Operate.Request()))
            call.add_done_callback(partial(self._replied, request))
        world = self._shift.world
        self._tick = SimTick(
            step=self._tick.step + 1,
            conditions=list(world.faults.active),
            clock_offset=float(world.faults.clock_offset),
        )
        self._tick.header.stamp = convert.to_time(world.now)
        self._clock.publish(Clock(clock=self._tick.header.stamp))
        self._send_tick(now)

    def _send_tick(self, now: float) -> None:
        self._sent = now
        self._ticks.publish(self._tick)

    def _replied(self, request: Request, call: Any) -> None:
        self._shift.operator.receive(request, convert.from_ros(Reply, call.result()))
