"""ABB ACS355 and ACS550 drives on the ABB Drives profile, in scalar (frequency) control."""

from marble_line.devices.modbus_drive import ModbusDrive
from marble_line.devices.protocols import DeviceError

CONTROL, REFERENCE, STATUS = 0, 1, 3
OUTPUT_FREQUENCY, LAST_FAULT, REFERENCE_MAX = 103, 401, 1105
COMM_FAULT_FUNCTION, COMM_FAULT_TIME, MOTOR_CONTROL_MODE = 3018, 3019, 9904

FULL_REFERENCE = 20_000
FAULT, SCALAR = 1, 3

STOP = 0x047E  # OFF1: ramp down, then be ready to switch on
RUN = 0x047F
RESET = STOP | 1 << 7
READY, TRIPPED, INHIBITED, REMOTE = 1 << 0, 1 << 3, 1 << 6, 1 << 9


class AbbDrive(ModbusDrive):
    """Runs an ABB drive through its control word and its frequency reference."""

    _status = 0
    _full_frequency = 0  # in 0.1 Hz, as the drive counts

    def check_parameters(self) -> None:
        stops = self._parameter(COMM_FAULT_FUNCTION) == FAULT
        timeout = self._parameter(COMM_FAULT_TIME) / 10 if stops else 0
        self.require_link_timeout(timeout, "parameter 3018 to FAULT and 3019")
        if self._parameter(MOTOR_CONTROL_MODE) != SCALAR:
            raise DeviceError(f"{self.bus.name} is in vector control; set 9904 to SCALAR:FREQ")
        if not self.bus.register(STATUS) & REMOTE:
            raise DeviceError(f"{self.bus.name} is in local control; press LOC/REM on its panel")
        self._full_frequency = self._parameter(REFERENCE_MAX)

    def command(self, share: float) -> None:
        if share:
            self.bus.write(REFERENCE, round(share * FULL_REFERENCE))
        # After power-up or a fault, the drive must see a stop before it accepts a start.
        may_start = self._status & (READY | INHIBITED) == READY
        self.bus.write(CONTROL, RUN if share and may_start else STOP)

    def observe(self) -> tuple[float, str]:
        self._status = self.bus.register(STATUS)
        if self._status & TRIPPED:
            return 0.0, f"ABB fault {self._parameter(LAST_FAULT)}"
        frequency = (self._parameter(OUTPUT_FREQUENCY) + 2**15) % 2**16 - 2**15
        return abs(frequency) / self._full_frequency if self._full_frequency else 0.0, ""

    def clear_trip(self) -> None:
        self.bus.write(CONTROL, RESET)

    def _parameter(self, number: int) -> int:
        return self.bus.register(number - 1)  # parameter 3018 is register 43018


DRIVER = AbbDrive
