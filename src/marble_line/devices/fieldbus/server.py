"""What the Modbus and OPC UA servers share: a thread, and the two blocks of words."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

from marble_line.devices.fieldbus.words import Handshake, Words
from marble_line.devices.protocols import DeviceError
from marble_line.devices.server_settings import ListenSettings

LONGEST_START = 60.0  # s


class BackgroundServer(ABC):
    """A server on an event loop of its own. It listens from the first `check` until `close`."""

    usual_port: ClassVar[int]

    def __init__(self, settings: ListenSettings) -> None:
        self.address = (settings.address, settings.port or self.usual_port)
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None

    @abstractmethod
    async def _start(self) -> None:
        """Begin to listen."""

    @abstractmethod
    async def _stop(self) -> None:
        """Hang up on every client, and stop listening."""

    def check(self) -> None:
        """Begin to listen unless it does already. Raises `DeviceError` if it cannot."""
        if self._running:
            return
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever, name=type(self).__name__, daemon=True)
        self._running = (loop, thread)
        thread.start()
        try:
            self._submit(self._start()).result(LONGEST_START)
        except (OSError, RuntimeError, ValueError) as error:
            self.close()
            host, port = self.address
            raise DeviceError(f"cannot listen on {host}, port {port}: {error}") from error

    def close(self) -> None:
        """Stop listening, and end the thread."""
        if self._running:
            self._submit(self._stop()).exception(LONGEST_START)
            self._submit(_cancel_other_tasks()).result(LONGEST_START)
            (loop, thread), self._running = self._running, None
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def _submit(self, work: Coroutine[Any, Any, None]) -> Any:
        assert self._running
        return asyncio.run_coroutine_threadsafe(work, self._running[0])


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


class WordServer(BackgroundServer):
    """Keeps the block that a PLC wrote last, and serves ours. Each is always whole."""

    def __init__(self, settings: ListenSettings, handshake: Handshake) -> None:
        super().__init__(settings)
        self.on_change: Callable[[], None] = lambda: None
        self.refused = 0
        self._empty = (handshake.incoming.pack({}), handshake.outgoing.pack({}))
        self._incoming, self._outgoing = self._empty

    def read(self) -> Words:
        """The words that the PLC wrote last."""
        return self._incoming

    def write(self, words: Words) -> None:
        """Set the words that the PLC reads."""
        self._outgoing = words

    def close(self) -> None:
        super().close()
        self._incoming, self._outgoing = self._empty

    def _receive(self, words: Words) -> None:
        if words != self._incoming:
            self._incoming = words
            self.on_change()
