"""Heavy work is done in a process of the lowest priority, since the line may share this one."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from marble_line.common.errors import MarbleLineError

T = TypeVar("T")


class WorkerProcess:
    """A child process that runs one function at a time.

    It is started by the first call, and again if it has died.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: BaseProcess | None = None

    def call(
        self, work: Callable[..., T], *arguments: Any, tell: Callable[[str], None] | None = None
    ) -> T:
        """Run `work(*arguments)` in the worker, and return its result.

        With `tell`, `work` gets a function of that name through which it reports its progress.
        """
        with self._turn:
            if not (self._process and self._process.is_alive()):
                self._start()
            try:
                self._pipe.send((work, arguments, bool(tell)))
                kind, content = self._pipe.recv()
                while tell and kind == "progress":
                    tell(content)
                    kind, content = self._pipe.recv()
            except (EOFError, OSError) as error:
                self.close()
                raise MarbleLineError("the work broke off; see the console's log") from error
        if kind == "failed":
            raise MarbleLineError(content)
        return content

    def close(self) -> None:
        """Kill the worker."""
        if self._process:
            self._process.kill()
            self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self._process = process


def _serve(pipe: Connection) -> None:
    os.nice(19)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            work, arguments, tells = pipe.recv()
            if tells:
                work = partial(work, tell=lambda text: pipe.send(("progress", text)))
            try:
                pipe.send(("done", work(*arguments)))
            except (MarbleLineError, OSError) as error:
                pipe.send(("failed", str(error)))
