"""The `plant` node, which passes the line's state and events on to the factory's other systems."""

import time
from typing import Any

from marble_line.line.messages import LineState
from marble_line.plant.services import PlantServices
from marble_line.ros.node import ExitQueue, LineNode

UPDATE_EVERY = 0.25  # s


class PlantNode(LineNode):
    """Runs the plant's services. It only listens to the line, which never waits for it."""

    sections = ("plant", "line.record", "line.silence")

    def __init__(self, name: str, exits: ExitQueue, **options: Any) -> None:
        super().__init__(name, exits, **options)
        self._heard: tuple[LineState | None, float] = (None, 0.0)
        self._logged = ""
        self._plant = PlantServices(self.settings, self._state)
        self.subscribe(LineState, self._on_state)
        self.call_every(UPDATE_EVERY, self._update)

    def destroy_node(self) -> None:
        self._plant.close()
        super().destroy_node()

    def health(self) -> tuple[str, str, dict[str, object]]:
        return "", self._plant.warning, {}

    def _on_state(self, line: LineState) -> None:
        self._heard = (line, time.monotonic())

    def _state(self) -> LineState | None:
        line, when = self._heard
        return line if time.monotonic() - when < self.settings.line.silence else None

    def _update(self) -> None:
        self._plant.update()
        if (warning := self._plant.warning) != self._logged:
            self._logged = warning
            if warning:
                self.get_logger().warning(warning)
            else:
                self.get_logger().info("The feed reaches the broker again")
