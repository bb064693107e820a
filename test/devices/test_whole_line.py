"""The real nodes and the real drivers, on the wall's clock, against the bench."""

import signal
from contextlib import closing

from support.bench import Bench
from support.example_robot import EXAMPLE, start_robot
from support.graphs import Processes, needs_ros
from support.rigs import wire_up

from marble_line.bringup.assembly import stations_of
from marble_line.line.controller.machine.packml import PRODUCING
from marble_line.line.messages import Command, CommandResult, LineState, Reply, SlabGrade
from marble_line.sim.world.real_devices import RealDeviceMirror
from marble_line.sim.world.supply import PLAIN_SCALE

pytestmark = needs_ros

LINE = {
    "camera": {"metres_per_pixel": PLAIN_SCALE / 0.98},
    "inspection": {"size": 0.015, "squareness": 0.05, "chip": 0.1},  # a pixel is a centimetre
    "pallets": {"turn": False},
}

#: Its first goal is rejected, its second hangs, its third aborts and its fourth hangs in mid-air.
TROUBLED = """
class Robot(Robot):
    goals = 0

    def consider(self, job):
        self.goals += 1
        return GoalResponse.REJECT if self.goals == 1 else super().consider(job)

    def move(self, goal, pose, above=0.0):
        if self.goals == 3:
            raise OSError("no air")
        self.move_time = 600 if self.goals == 2 or pose is goal.request.place else 0.1
        return super().move(goal, pose, above)
"""
RESTARTED = """
import signal

class Robot(Robot):
    def __init__(self):
        super().__init__()
        signal.signal(signal.SIGUSR1, lambda *_: self.grip(False))
"""


class Factory:
    """The conveyor has a process of its own, and the other stations share one."""

    def __init__(self, folder, observer, stack, slabs, backends, timeout=60, **sections):
        from marble_line_ros.srv import Operate

        from marble_line.ros.topics import OPERATE

        self.bench = bench = stack.enter_context(
            closing(Bench(folder, slabs, devices=sections, **LINE))
        )
        self.observer, self.ports = observer, {}
        for name in backends:
            self.ports[name], section = wire_up(bench, name)
            sections |= section
        settings = bench.settings.changed({"devices": sections, "pallets": {"timeout": timeout}})
        settings.require_workable("the test's line")
        plan = bench.plan.model_copy(update={"lockstep": False})
        plan.save(settings)
        self.processes = stack.enter_context(Processes(plan.parameters))
        self.processes.start("conveyor")
        others = [name for name in stations_of(settings) if name != "conveyor"]
        self.processes.start_together("stations", others)
        self._operate = observer.create_client(Operate, OPERATE)
        observer.create_timer(0.05, self._pass_on_requests)
        self.listen(bench.shift.receive, LineState, SlabGrade)

    def listen(self, hear, *kinds):
        from marble_line.ros import convert
        from marble_line.ros.topics import TOPICS

        for kind in kinds:

            def receive(message, kind=kind):
                with self.bench.lock:
                    hear(convert.from_ros(kind, message))

            topic = TOPICS[kind]
            self.observer.create_subscription(
                convert.ros_type(kind), topic.name, receive, topic.qos
            )

    def finish(self):
        shift = self.bench.shift
        self.observer.until(lambda: shift.complete or shift.failure)
        with self.bench.lock:
            shift.close()
        result = self.bench.plan.result()
        assert (result["misrouted"], result["problems"]) == (0, []), result
        return result

    def _pass_on_requests(self):
        from marble_line.ros import convert

        if self.bench.requests and self._operate.service_is_ready():
            request = self.bench.requests.popleft()
            call = self._operate.call_async(
                convert.to_ros(request, self._operate.srv_type.Request())
            )
            hear = self.bench.shift.operator.receive
            call.add_done_callback(lambda _: hear(request, convert.from_ros(Reply, call.result())))


def test_a_shift_through_every_driver_and_then_the_conveyor_is_killed(tmp_path, observer, stack):
    backends = ["modbus-tcp", "toshiba-rtu", "opencv", "zpl", "line-tcp", "gcode"]
    factory = Factory(tmp_path, observer, stack, 3, backends)
    drive = factory.ports["toshiba-rtu"].emulator
    drive.timed_out = factory.ports["gcode"].emulator.alarm = True  # as they are every morning
    result = factory.finish()
    assert (result["fed"], result["placed"]) == (3, 3), result

    world = factory.bench.world
    observer.until(lambda: world.speed > 0.2)
    factory.processes.kill("conveyor")
    observer.until(lambda: world.speed == 0)
    assert drive.timed_out
    assert drive.registers[0xFA00] == 0xC400  # nobody told it to stop


def test_a_shift_with_the_example_robot_and_its_troubles(tmp_path, observer, stack):
    sections = {"robot": {"backend": "action"}, "printer": {"backend": "none"}}
    factory = Factory(tmp_path, observer, stack, 4, ["modbus-rtu", "abb", "opencv"], 4, **sections)
    bench, processes, alarms = factory.bench, factory.processes, set()
    factory.listen(
        RealDeviceMirror(bench.world).receive, Command, CommandResult
    )  # the example only pretends
    factory.listen(lambda line: alarms.update(each.text for each in line.alarms), LineState)

    def alarmed(words):
        return any(words in text for text in alarms)

    for name, changes in {"troubled": TROUBLED, "restarted": RESTARTED}.items():
        main = 'if __name__ == "__main__":'
        (tmp_path / f"{name}.py").write_text(EXAMPLE.read_text().replace(main, changes + main))
    start_robot(processes, tmp_path / "troubled.py")
    observer.until(lambda: bench.world.gantry.holding)
    processes.kill("robot")
    start_robot(processes, tmp_path / "restarted.py", holding=True)
    observer.until(lambda: alarmed("the robot holds a slab"))
    assert bench.shift.line.state not in PRODUCING
    processes.running["robot"].send_signal(signal.SIGUSR1)  # the slab is taken out
    result = factory.finish()
    assert (result["fed"], result["placed"], result["removed"]) == (4, 1, 3), result
    assert all(map(alarmed, ["rejected the goal", "not finished after 4 s", "fault: no air"]))
