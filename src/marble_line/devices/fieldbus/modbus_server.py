"""A handshake's words as the holding registers of a Modbus TCP server."""

import asyncio
import logging
from ipaddress import ip_address, ip_network
from typing import Any

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from marble_line.common.errors import UsageError
from marble_line.devices.fieldbus.maps import OUTGOING_REGISTER
from marble_line.devices.fieldbus.server import WordServer
from marble_line.devices.fieldbus.words import Handshake
from marble_line.devices.server_settings import ServerSettings

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # what is refused is counted instead

#: Seconds after which a silent client is dropped, so that pulled cables leave no connections.
LONGEST_SILENCE = 60.0
_REGISTER_FUNCTIONS = (3, 4, 6, 16, 23)


class ModbusWordServer(WordServer):
    """Answers under any unit number, and only to the allowed peers."""

    usual_port = 5020  # Modbus's own, 502, needs the rights of root

    def __init__(self, settings: ServerSettings, handshake: Handshake) -> None:
        if not (settings.is_local or settings.peers):
            raise UsageError(
                f"Modbus has no passwords, so a server on {settings.address} needs `peers`: "
                "list the PLC's IP address"
            )
        super().__init__(settings, handshake)
        self._peers = [ip_network(peer) for peer in settings.peers]

    async def _start(self) -> None:
        blocks = [
            SimData(first, count=len(words), datatype=DataType.REGISTERS, readonly=bool(first))
            for first, words in ((0, self._incoming), (OUTGOING_REGISTER, self._outgoing))
        ]
        self._server = ModbusTcpServer(
            SimDevice(0, blocks, action=self._access),
            address=self.address,
            max_silence=LONGEST_SILENCE,
        )
        self._server.callback_new_connection = self._new_connection  # type: ignore[method-assign]
        await self._server.serve_forever(background=True)

    async def _stop(self) -> None:
        await self._server.shutdown()

    def _new_connection(self) -> ServerRequestHandler:
        connection = ServerRequestHandler(self._server, None, self._count_exceptions, None)
        accept = connection.connection_made

        def accept_if_allowed(transport: asyncio.BaseTransport) -> None:
            peer = ip_address(transport.get_extra_info("peername", ["0.0.0.0"])[0])
            if self._peers and not any(peer in network for network in self._peers):
                self.refused += 1
                transport.close()
            else:
                accept(transport)

        connection.connection_made = accept_if_allowed  # type: ignore[method-assign]
        return connection

    def _count_exceptions(self, sending: bool, pdu: Any) -> Any:
        self.refused += sending and pdu.isError()
        return pdu

    async def _access(
        self, function: int, _: int, address: int, count: int, registers: list[int], values: Any
    ) -> ExcCodes | None:
        """pymodbus calls this before each read, and before each write that is within the block."""
        if function not in _REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        outgoing, incoming = self._outgoing, self._incoming
        registers[OUTGOING_REGISTER : OUTGOING_REGISTER + len(outgoing)] = outgoing
        if values:
            self._receive((*incoming[:address], *values, *incoming[address + count :]))
        return None
