"""The `world` node on the wall clock, with frames that were drawn beforehand.

python wall_clock_world.py PLAN FRAMES
"""

import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from marble_line_ros.srv import Operate

from marble_line.line.messages import Reply, SlabGrade
from marble_line.ros import convert, runtime, topics
from marble_line.ros.nodes import world as world_node
from marble_line.ros.timing import wall_clock_offset
from marble_line.sim.planning.plan import Plan
from marble_line.sim.world import devices, world
from marble_line.sim.world.slab import RealFrame, SimSlab

PLAN, FRAMES = Plan.load(Path(sys.argv[1])), np.load(sys.argv[2])
SCALE = 0.98 * 0.48 / FRAMES.shape[2]  # metres a pixel at the height of the face


def supply(_, jobs):
    def slab(number):
        frame = RealFrame(lambda: FRAMES[number % len(FRAMES)], 0.0, 0.0)
        return SimSlab(number, "", "", 0.3, 0.3, frame.pixels, SCALE, frame, jobs[0])

    return slab


class AttendedWallClock(world_node.WallClock):
    """Passes on the simulated operator's requests, and ends with the shift."""

    def __init__(self, node, shift):
        self._node, self._step_shift, shift.step = node, shift.step, self._step_and_ask
        self._operate = node.create_client(Operate, topics.OPERATE)
        receive = shift.referee.receive
        shift.referee.receive = lambda said: receive(
            replace(said, stamp=said.stamp - wall_clock_offset())
            if isinstance(said, SlabGrade)
            else said
        )
        super().__init__(node, shift)

    def _step_and_ask(self, seconds):
        if request := self._step_shift(seconds):
            call = self._operate.call_async(convert.to_ros(request, Operate.Request()))
            tell = partial(self._shift.operator.receive, request)
            call.add_done_callback(lambda _: tell(convert.from_ros(Reply, call.result())))
        if self._shift.complete:
            self._node.exits.put(None)

    def close(self):
        referee = self._shift.referee
        referee.close()
        result = {"pace": referee.slabs_per_minute, "mishaps": self._shift.world.mishaps}
        PLAN.result_file.write_text(json.dumps(result | referee.counts))


world.slab_supply, world_node.WallClock = supply, AttendedWallClock
devices.add_noise = lambda frame, *_: frame
runtime.run(["world"], PLAN.parameters)
