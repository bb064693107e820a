"""Gates on the coils of a Modbus I/O module, and their lanes' full sensors on its inputs."""

from contextlib import suppress

from marble_line.devices.modbus import ModbusClient
from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import GateDeviceSettings


class ModbusGates:
    """Writes only the coils that change, and all of them after any failure."""

    def __init__(self, settings: GateDeviceSettings) -> None:
        self._settings = settings
        self._module = ModbusClient("gates' I/O module", settings)
        self._written: dict[int, bool] = {}

    def check(self) -> None:
        written, self._written = self._written, {}
        for coil in self._settings.outputs:
            if self._module.coil(coil) != written.get(coil) and coil in written:
                raise DeviceError(
                    f"coil {coil} of {self._module.name} is not as it was set; "
                    "check its watchdog, and that nothing else writes to it"
                )
        self._written = written
        self.full()

    def switch(self, opened: tuple[bool, ...]) -> None:
        wanted = dict(zip(self._settings.outputs, opened, strict=True))
        written, self._written = self._written, {}
        for coil, on in wanted.items():
            if written.get(coil) != on:
                self._module.set_coil(coil, on)
        self._written = wanted

    def full(self) -> tuple[bool, ...]:
        settings = self._settings
        if not settings.full_inputs:
            return (False,) * len(settings.outputs)
        inputs = self._module.inputs_at(settings.full_inputs)
        return tuple(on == (settings.full_when == "on") for on in inputs)

    def close(self) -> None:
        if any(self._written.values()):
            with suppress(DeviceError):
                self.switch((False,) * len(self._settings.outputs))
        self._module.close()


DRIVER = ModbusGates
