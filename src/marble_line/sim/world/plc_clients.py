"""The simulated PLC's connection to our server, over real Modbus TCP or OPC UA on loopback."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from marble_line.devices.server_settings import OPCUA_PASSWORD
from marble_line.sim.world.plc_program import BLOCK

TIMEOUT = 10.0  # s


class ModbusPlcClient:
    """Connects when first used. Any failure raises an exception, after which it must be closed."""

    def __init__(self, port: int) -> None:
        from pymodbus.client import ModbusTcpClient

        self._client = ModbusTcpClient("127.0.0.1", port=port, timeout=TIMEOUT, retries=0)

    def read(self) -> tuple[int, ...]:
        """The grader's words."""
        return tuple(self._client.read_holding_registers(100, count=BLOCK).registers)

    def write(self, words: Sequence[int]) -> None:
        """Send the PLC's words."""
        self._client.write_registers(0, list(words))

    def close(self) -> None:
        """Hang up."""
        self._client.close()


class OpcUaPlcClient:
    """The same over OPC UA."""

    def __init__(self, port: int) -> None:
        from asyncua import sync, ua

        logging.getLogger("asyncua").setLevel(logging.CRITICAL)
        self._ua: Any = ua
        self._client: Any = sync.Client(f"opc.tcp://127.0.0.1:{port}", timeout=TIMEOUT)
        if password := os.environ.get(OPCUA_PASSWORD):
            self._client.set_user("plc")
            self._client.set_password(password)
        self._nodes: list[Any] = []

    def _node(self, number: int) -> Any:
        if not self._nodes:
            self._client.connect()
            ids = (self._ua.NodeId(name, 2) for name in ("FromPlc", "ToPlc"))
            self._nodes = list(map(self._client.get_node, ids))
        return self._nodes[number]

    def read(self) -> tuple[int, ...]:
        """The grader's words."""
        return tuple(self._node(1).read_value())

    def write(self, words: Sequence[int]) -> None:
        """Send the PLC's words."""
        self._node(0).write_value(list(words), self._ua.VariantType.UInt16)

    def close(self) -> None:
        """Hang up."""
        self._client.disconnect()


CLIENTS: dict[str, Any] = {"modbus": ModbusPlcClient, "opcua": OpcUaPlcClient}
