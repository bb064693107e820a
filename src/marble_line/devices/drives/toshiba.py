"""Toshiba VF-S11, VF-S15 and VF-nC3 drives. The VF-S11 reads only one register a request."""

from contextlib import suppress

from marble_line.devices.modbus import NoSuchRegister
from marble_line.devices.modbus_drive import ModbusDrive
from marble_line.devices.protocols import DeviceError

# Only these two are ever written. They live in RAM; the parameters' EEPROM would wear out.
COMMAND, FREQUENCY = 0xFA00, 0xFA01
OUTPUT, STATUS, TRIP_CODE = 0xFD00, 0xFD01, 0xFC90
F803, F804, F808 = 0x0803, 0x0804, 0x0808

STOP = 0xC000  # commands and frequency come from the link
RUN = STOP | 1 << 10
RESET = STOP | 1 << 13
TRIPPED, EMERGENCY_STOP = 1 << 1, 1 << 12


class ToshibaDrive(ModbusDrive):
    """Runs a Toshiba drive through its command and frequency registers."""

    def check_parameters(self) -> None:
        timeout = self.bus.register(F803)
        try:
            action = self.bus.register(F804)
        except NoSuchRegister:  # a VF-S11, which counts whole seconds and always trips
            self.require_link_timeout(timeout, "F803")
            return
        self.require_link_timeout(timeout / 10, "F803")
        if action not in (1, 2) or self.bus.register(F808) != 0:
            raise DeviceError(
                f"{self.bus.name} might run on after a link timeout; set F804 to 2 and F808 to 0"
            )

    def command(self, share: float) -> None:
        if share:
            self.bus.write(FREQUENCY, round(share * self.settings.full_frequency * 100))
        self.bus.write(COMMAND, RUN if share else STOP)

    def observe(self) -> tuple[float, str]:
        if self.bus.register(STATUS) & (TRIPPED | EMERGENCY_STOP):
            return 0.0, f"Toshiba trip code 0x{self.bus.register(TRIP_CODE):02X}"
        return self.bus.register(OUTPUT) / 100 / self.settings.full_frequency, ""

    def clear_trip(self) -> None:
        with suppress(DeviceError):  # the drive may restart instead of answering
            self.bus.write(COMMAND, RESET)


DRIVER = ToshibaDrive
