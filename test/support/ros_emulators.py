"""Devices of the simulated world, as the nodes of other people's drivers would show them."""

import time
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from marble_line_ros.action import PlaceSlab
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionServer, CancelResponse
from rclpy.parameter import Parameter
from rclpy.task import Future
from scipy.interpolate import CubicHermiteSpline
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from support.stream_emulators import Mechanism
from trajectory_msgs.msg import JointTrajectory

from marble_line.devices.protocols import Placement, Progress, Spot
from marble_line.ros.images import to_message


class Publisher:
    """Any `mishap` but 'garbled' silences it."""

    def __init__(self, bench, node):
        self.bench, self.node, self.mishap = bench, node, ""
        self._publishers = {}
        node.create_timer(0.03, self._tick)

    def publish(self, topic, message):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, 1)
        self._publishers[topic].publish(message)

    def close(self):
        pass

    def _tick(self):
        if self.mishap in ("", "garbled"):
            with self.bench.lock:
                self.report(garbled=bool(self.mishap))


class IoNode(Publisher):
    def report(self, garbled):
        reading = self.bench.sim["sensors"].read()
        self.publish(
            "io/encoder", Float64(data=float("nan") if garbled else reading.position * 1e3)
        )
        self.publish("io/first_eye", Bool(data=reading.blocked[0]))
        self.publish("io/second_eye", Bool(data=reading.blocked[1]))
        self.publish("io/emergency_stop", Bool(data=reading.emergency_stop))


class GateNode(Publisher):
    def __init__(self, bench, node):
        super().__init__(bench, node)
        for gate, name in zip(bench.world.gates, ("left", "right"), strict=True):
            node.create_subscription(Bool, f"{name}/open", partial(self._switch, gate), 10)

    def report(self, garbled):
        for name, full in zip(("left", "right"), self.bench.sim["gates"].full(), strict=True):
            self.publish(f"{name}/full", Bool(data=full))

    def _switch(self, gate, message):
        with self.bench.lock:
            gate.switch(message.data, self.bench.world.now)


class CameraNode(Publisher):
    clock_error = 0.0
    info = None
    topic = "camera/image_raw"

    def report(self, garbled):
        seconds, fraction = divmod(time.time() + self.clock_error, 1)
        image = self.picture()
        if garbled:
            image.data = image.data[:10]
        image.header.stamp.sec, image.header.stamp.nanosec = int(seconds), int(fraction * 1e9)
        if self.info:
            self.publish("camera/camera_info", self.info)
        self.publish(self.topic, image)

    def picture(self):
        return to_message(self.bench.sim["camera"].capture().pixels)


class TrajectoryController(Publisher):
    """As ros2_control's source has it: cubics from the present state through each point."""

    state = "active"

    def __init__(self, bench, node):
        super().__init__(bench, node)
        self.arm = Mechanism(bench)
        self.splines = []
        self._began = 0.0
        bench.machines.append(self)
        topic = "gantry_controller/joint_trajectory"
        node.create_subscription(JointTrajectory, topic, self._follow, 10)
        node.create_subscription(Bool, "gripper/vacuum", self._switch, 10)
        node.create_service(GetParameters, "gantry_controller/get_parameters", self._parameters)
        self.parameters = {
            "joints": ["axis_x", "axis_y", "axis_z"],
            "state_interfaces": ["position", "velocity"],
            "interpolation_method": "splines",
        }

    def tick(self, seconds):
        self.arm.at = self.arm.target = tuple(self._motion(0).tolist())
        if self.arm.vacuum and not self.arm.holding:  # it seals as soon as it touches
            self.arm.switch(True)

    def report(self, garbled):
        x, y, z = self.arm.at
        positions = [z] if garbled else [z, 0.0, x, y]  # in an order of its own, among others
        names = ["axis_z", "turret", "axis_x", "axis_y"]
        self.publish("joint_states", JointState(name=names, position=positions))
        self.publish("gripper/holding", Bool(data=self.arm.holding))
        states = [KeyValue(key="gantry_controller.state", value=self.state)]
        status = DiagnosticStatus(name="controller_manager: Controllers Activity", values=states)
        self.publish("/diagnostics", DiagnosticArray(status=[status]))

    def _motion(self, derivative):
        if not self.splines:
            return np.multiply(self.arm.at, not derivative)
        spline = self.splines[-1]
        return spline(min(time.monotonic() - self._began, spline.x[-1]), derivative)

    def _parameters(self, request, response):
        for name in request.names:
            response.values.append(
                Parameter(name, value=self.parameters[name]).get_parameter_value()
            )
        return response

    def _follow(self, trajectory):
        order = [trajectory.joint_names.index(f"axis_{axis}") for axis in "xyz"]
        points = trajectory.points
        times = [each.time_from_start.sec + each.time_from_start.nanosec / 1e9 for each in points]
        with self.bench.lock:
            positions = [self._motion(0), *(np.take(each.positions, order) for each in points)]
            speeds = [self._motion(1), *(np.take(each.velocities, order) for each in points)]
            self.splines.append(CubicHermiteSpline([0, *times], positions, speeds))
            self._began = time.monotonic()

    def _switch(self, on):
        with self.bench.lock:
            self.arm.switch(on.data)


class GantryServer(Publisher):
    """The world's own gantry behind the action. `result` overrides its status and its code."""

    result = None

    def __init__(self, bench, node):
        super().__init__(bench, node)
        self.goal, self.ended = None, Future()
        self.requests = []
        self._server = ActionServer(
            *(node, PlaceSlab, "place_slab", self._place),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def close(self):
        self._server.destroy()

    def report(self, garbled):
        gantry = self.bench.sim["robot"]
        self.publish("gripper/holding", Bool(data=self.bench.world.gantry.holding is not None))
        if self.goal:
            if self.goal.is_cancel_requested:
                gantry.cancel()
            progress = gantry.poll().progress
            self.goal.publish_feedback(PlaceSlab.Feedback(carrying=progress == Progress.CARRYING))
            if progress.final:
                self.goal = None
                self.ended.set_result(progress)

    async def _place(self, goal):
        job = goal.request
        self.requests.append(job)
        pick, place = (
            Spot(at.x, at.y, at.z) for at in (job.pick.pose.position, job.place.pose.position)
        )
        with self.bench.lock:
            self.bench.sim["robot"].failure = ""
            self.bench.sim["robot"].start(Placement(job.slab_id, pick=pick, place=place))
        self.goal, self.ended = goal, Future(executor=self.node.executor)
        progress = await self.ended
        status = "succeed" if progress == Progress.PLACED else "abort"
        status, code = self.result or (status, progress.name.replace("FAILED", "FAULT"))
        getattr(goal, status)()
        return PlaceSlab.Result(code=getattr(PlaceSlab.Result, code))
