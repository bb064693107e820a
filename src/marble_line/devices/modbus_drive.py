"""What every belt drive on Modbus must do, whoever made it."""

from abc import ABC, abstractmethod
from contextlib import suppress

from marble_line.devices.modbus import ModbusClient
from marble_line.devices.protocols import DeviceError, DriveStatus
from marble_line.devices.settings import DriveSettings


class ModbusDrive(ABC):
    """Runs only a drive that would stop by itself, and never restarts one unasked.

    After any failure or trip the belt stays stopped, whatever speed is asked for, until the
    caller has asked for zero. A make supplies the four abstract methods.
    """

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings
        self.bus = ModbusClient("drive", settings)
        self._checked = False
        self._interruption = ""
        self._running = False

    @abstractmethod
    def check_parameters(self) -> None:
        """Raise `DeviceError` unless the device is set to stop the belt when the link is lost."""

    @abstractmethod
    def command(self, share: float) -> None:
        """Run at this share of the full reference; zero stops."""

    @abstractmethod
    def observe(self) -> tuple[float, str]:
        """The share of full speed reached, and the trip if there is one."""

    @abstractmethod
    def clear_trip(self) -> None:
        """Tell the drive to reset its trip."""

    def require_link_timeout(self, seconds: float, parameter: str) -> None:
        """Raise `DeviceError` unless the drive's link timeout is on and short enough.

        `parameter` is what the message tells the user to set.
        """
        if not 0 < seconds <= self.settings.link_timeout:
            raise DeviceError(
                f"{self.bus.name} would not stop the belt in time if this computer failed: its "
                f"link timeout is {f'{seconds:g} s' if seconds else 'off'}; "
                f"set {parameter} to {min(1.0, self.settings.link_timeout):g} s"
            )

    def check(self) -> None:
        try:
            self.check_parameters()
        except DeviceError as error:
            self._interrupt(error)
            raise
        self._checked = True

    def run(self, speed: float) -> DriveStatus:
        try:
            return self._run(speed)
        except DeviceError as error:
            self._interrupt(error)
            raise

    def reset(self) -> None:
        if self.run(0).trip:
            self.clear_trip()

    def close(self) -> None:
        if self._running:
            with suppress(DeviceError):  # the link timeout is there for this
                self.run(0)
        self.bus.close()

    def _run(self, speed: float) -> DriveStatus:
        full = self.settings.full_speed
        if not 0 <= speed <= full:
            raise DeviceError(f"{speed:g} m/s is not between 0 and drive.full_speed, {full:g} m/s")
        if speed and not (self._checked or self._interruption):
            self.check()
        if speed and not self._interruption:
            share, self._interruption = self.observe()
            self._running = True
            self.command(0 if self._interruption else speed / full)
        else:
            # The stop goes first: a drive whose answers are lost may still hear, and reading
            # from it would only keep its link timeout from expiring.
            self.command(0)
            share, trip = self.observe()
            self._running = False
            if trip or not speed:
                self._interruption = trip
        return DriveStatus(share * full, self._interruption)

    def _interrupt(self, error: DeviceError) -> None:
        self._checked, self._interruption = False, f"stopped after a failure: {error}"
