"""Photo-eyes, an encoder and the emergency stop, wired to a Modbus I/O module."""

import time
from dataclasses import dataclass

from marble_line.devices.modbus import ModbusClient
from marble_line.devices.protocols import DeviceError, EyeChange, Reading
from marble_line.devices.settings import SensorSettings

#: A count that changes faster than this was reset or misread. m/s, and m of slack.
IMPOSSIBLE_SPEED = 5.0
SLACK = 0.05


@dataclass(frozen=True)
class _Sample:
    began: float
    blocked: tuple[bool, ...]
    safe: bool
    count: int
    pulses: tuple[int, ...]


class ModbusSensors:
    """Polls an I/O module's inputs, its encoder counter and any counters of the eyes' pulses."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._module = ModbusClient("I/O module", settings)
        self._last: _Sample | None = None
        self._position = 0.0

    def check(self) -> None:
        self._sample()

    def read(self) -> Reading:
        # After a failure nothing is compared across the gap: the module may have restarted.
        last, self._last = self._last, None
        sample = self._sample()
        last = last or sample
        start, travel = self._position, self._travel(last, sample)
        self._last, self._position = sample, start + travel
        # Nobody knows where a hidden pulse was, so it is given the middle third of the travel.
        changes = tuple(
            EyeChange(eye, last.blocked[eye] ^ away, self._if_encoder(start + share * travel))
            for share, away in [(1 / 3, True), (2 / 3, False)]
            for eye in _eyes_with_hidden_pulses(last, sample)
        )
        return Reading(self._if_encoder(self._position), sample.blocked, not sample.safe, changes)

    def close(self) -> None:
        self._module.close()

    def _sample(self) -> _Sample:
        settings, began = self._settings, time.monotonic()
        *eyes, safe = self._module.inputs_at([*settings.eye_inputs, settings.safe_input])
        blocked = tuple(on == (settings.eyes_blocked_when == "on") for on in eyes)
        count = self._count() if settings.metres_per_count else 0
        pulses = tuple(self._module.input_registers(at, 1)[0] for at in settings.edge_counters)
        return _Sample(began, blocked, safe, count, pulses)

    def _count(self) -> int:
        words = self._module.input_registers(self._settings.encoder_register, 2)
        low, high = words if self._settings.first_word == "low" else words[::-1]
        return high << 16 | low

    def _travel(self, last: _Sample, sample: _Sample) -> float:
        counts = (sample.count - last.count + 2**31) % 2**32 - 2**31
        travel = counts * self._settings.metres_per_count
        if abs(travel) > SLACK + IMPOSSIBLE_SPEED * (time.monotonic() - last.began):
            raise DeviceError(
                f"the encoder jumped by {travel:.2f} m; check first_word and metres_per_count, "
                "and that nothing else resets its 32-bit counter"
            )
        return travel

    def _if_encoder(self, position: float) -> float | None:
        return position if self._settings.metres_per_count else None


def _eyes_with_hidden_pulses(last: _Sample, sample: _Sample) -> list[int]:
    """The eyes whose counter rose by more than their level explains."""
    return [
        eye
        for eye, (before, now) in enumerate(zip(last.pulses, sample.pulses, strict=True))
        if (now - before) % 2**16 > (last.blocked[eye] != sample.blocked[eye])
    ]


DRIVER = ModbusSensors
