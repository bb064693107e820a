"""Modbus RTU and TCP. Nothing else touches pymodbus, whose interface changes between releases."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from pymodbus.client import ModbusSerialClient, ModbusTcpClient

from marble_line.devices.protocols import DeviceError
from marble_line.devices.settings import ModbusSettings

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # each failure becomes a DeviceError

_FUNCTIONS = {
    "read_coils": 1,
    "read_discrete_inputs": 2,
    "read_holding_registers": 3,
    "read_input_registers": 4,
    "write_coil": 5,
    "write_register": 6,
}
_ILLEGAL_ADDRESS = 2


class ExceptionResponse(DeviceError):
    """The device answers, with a Modbus exception."""


class NoSuchRegister(ExceptionResponse):
    """It has nothing at that address."""


class ModbusClient:
    """Reads and writes one Modbus unit, at addresses that count from zero.

    It connects when first used, and again after a failure. Every failure is a `DeviceError`.
    """

    def __init__(self, name: str, settings: ModbusSettings) -> None:
        self.name = f"the {name} at {settings.address}"
        self._settings = settings
        self._quiet_until = 0.0
        self._client: ModbusSerialClient | ModbusTcpClient
        if settings.is_serial:
            import serial  # noqa: F401  (so that its absence is reported like any other extra's)

            self._client = ModbusSerialClient(
                settings.address,
                baudrate=settings.baud,
                parity=settings.parity[0].upper(),
                timeout=settings.timeout,
                retries=0,
            )
        else:
            host, port = settings.host_and_port(502)
            self._client = ModbusTcpClient(host, port=port, timeout=settings.timeout, retries=0)

    def coil(self, address: int) -> bool:
        """Read one coil."""
        return self._bits("read_coils", address, 1)[0]

    def inputs_at(self, addresses: Sequence[int]) -> list[bool]:
        """Read some discrete inputs that lie near each other, in one request."""
        first = min(addresses)
        inputs = self._bits("read_discrete_inputs", first, max(addresses) - first + 1)
        return [inputs[address - first] for address in addresses]

    def register(self, address: int) -> int:
        """Read one holding register."""
        return self._words("read_holding_registers", address, 1)[0]

    def input_registers(self, address: int, count: int) -> list[int]:
        """Read `count` input registers."""
        return self._words("read_input_registers", address, count)

    def set_coil(self, address: int, on: bool = True) -> None:
        """Switch one coil, and check the echo."""
        echo = self._request("write_coil", address, value=on)
        if (echo.address, echo.bits[0]) != (address, on):
            raise self._failure()

    def write(self, address: int, value: int) -> None:
        """Write one holding register, and check the echo."""
        echo = self._request("write_register", address, value=value)
        if (echo.address, echo.registers) != (address, [value]):
            raise self._failure()

    def close(self) -> None:
        """Close the connection."""
        self._client.close()

    def _bits(self, function: str, address: int, count: int) -> list[bool]:
        bits = self._request(function, address, count=count).bits
        if not count <= len(bits) < count + 8:
            raise self._failure()
        return bits[:count]

    def _words(self, function: str, address: int, count: int) -> list[int]:
        words = self._request(function, address, count=count).registers
        if len(words) != count:
            raise self._failure()
        return words

    def _request(self, function: str, address: int, **arguments: Any) -> Any:
        time.sleep(max(0.0, self._quiet_until - time.monotonic()))
        request = getattr(self._client, function)
        try:
            reply = request(address, device_id=self._settings.unit, **arguments)
        except Exception as error:  # a garbled frame can raise anything from the decoder
            raise self._failure() from error
        if reply.isError():
            kind = NoSuchRegister if reply.exception_code == _ILLEGAL_ADDRESS else ExceptionResponse
            raise kind(
                f"{self.name} refuses address {address} (0x{address:04X}) with Modbus exception "
                f"{reply.exception_code}; check its back end and registers in the settings"
            )
        if reply.function_code != _FUNCTIONS[function]:
            raise self._failure()
        return reply

    def _failure(self) -> DeviceError:
        self.close()
        fix = "check its power, cable, address and unit"
        if self._settings.is_serial:
            # RTU replies are not numbered: a late one must pass before the next question.
            self._quiet_until = time.monotonic() + self._settings.timeout
            fix += ", its baud and parity, and that you may open the port"
        return DeviceError(f"no valid answer from {self.name}; {fix}")
