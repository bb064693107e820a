"""Any drive with a voltage input, behind an ICP DAS tM or M-7000 analogue output module."""

from marble_line.devices.modbus import ExceptionResponse
from marble_line.devices.modbus_drive import ModbusDrive
from marble_line.devices.protocols import DeviceError

SAFE_VALUE, POWER_ON_VALUE, WATCHDOG_TIME = 96, 192, 488  # holding registers
CHANNELS = 32  # each block of registers has room for so many outputs
WATCHDOG_ON, WATCHDOG_EXPIRED = 260, 269  # coils


class AnalogueDrive(ModbusDrive):
    """The module knows only its own output, so the speed reported is the speed commanded."""

    def check_parameters(self) -> None:
        timeout = self.bus.register(WATCHDOG_TIME) / 10 if self.bus.coil(WATCHDOG_ON) else 0
        self.require_link_timeout(timeout, "its host watchdog (coil 00261, register 40489)")
        channel = self.settings.output_register % CHANNELS
        safe, power_on = SAFE_VALUE + channel, POWER_ON_VALUE + channel
        if self.bus.register(safe) or self.bus.register(power_on):
            raise DeviceError(
                f"{self.bus.name} would run the belt by itself; set its safe value "
                f"({40001 + safe}) and its power-on value ({40001 + power_on}) to 0"
            )

    def command(self, share: float) -> None:
        try:
            self.bus.write(self.settings.output_register, round(share * self.settings.full_output))
        except ExceptionResponse:
            if not self.bus.coil(WATCHDOG_EXPIRED):  # it then holds its safe value
                raise

    def observe(self) -> tuple[float, str]:
        if self.bus.coil(WATCHDOG_EXPIRED):
            return 0.0, "the output module's host watchdog has expired"
        return self.bus.register(self.settings.output_register) / self.settings.full_output, ""

    def clear_trip(self) -> None:
        self.bus.set_coil(WATCHDOG_EXPIRED)


DRIVER = AnalogueDrive
