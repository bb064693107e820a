"""The `console` node, which serves the operator's page and connects it to the line."""

import time
from collections import deque
from typing import Any

from marble_line_ros.srv import Operate

from marble_line.console.server import Server
from marble_line.line.messages import LineState, ModelFile, Reply, Request
from marble_line.ros import convert
from marble_line.ros.node import ExitQueue, LineNode
from marble_line.ros.services import call_service
from marble_line.ros.topics import OPERATE, SIM_OPERATE

TIMEOUT = 5.0


class ConsoleNode(LineNode):
    """The page's `LineClient`, over ROS."""

    sections = ("console", "line.record", "line.silence")

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self._operate: Any = self.create_client(Operate, SIM_OPERATE if self.lockstep else OPERATE)
        self._heard: tuple[LineState | None, float] = (None, 0.0)
        self._models: deque[ModelFile] = deque(maxlen=4)
        self.subscribe(LineState, self._on_state)
        self.subscribe(ModelFile, self._on_model)

    def on_start(self) -> None:
        self._server = Server(self, self.settings)
        self.get_logger().info(f"The operator's page is at {self._server.url}")

    def on_shutdown(self) -> None:
        self._server.close()

    def state(self) -> LineState | None:
        line, when = self._heard
        return line if time.monotonic() - when < self.settings.line.silence else None

    def model(self) -> ModelFile | None:
        """The one that the line says it uses, since a bag that is played may bring others."""
        line, models = self.state(), list(self._models)
        return next((each for each in models if line and each.digest == line.model_digest), None)

    def operate(self, request: Request) -> Reply:
        if not self._operate.service_is_ready():
            return Reply(False, "nothing is heard from the conveyor")
        call = convert.to_ros(request, Operate.Request())
        reply = call_service(self._operate, call, TIMEOUT, self.shutting_down)
        if reply is None:
            return Reply(False, "the conveyor did not answer; look at the line before trying again")
        return convert.from_ros(Reply, reply)

    def _on_state(self, line: LineState) -> None:
        self._heard = (line, time.monotonic())

    def _on_model(self, model: ModelFile) -> None:
        self._models.append(model)
