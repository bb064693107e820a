"""What all of the page's routes share."""

import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from marble_line.bringup.settings import Settings
from marble_line.console.protocol import LineClient
from marble_line.console.top_view import Palette
from marble_line.console.training_manager import TrainingManager
from marble_line.console.worker_process import WorkerProcess
from marble_line.line.jobs import job_title
from marble_line.records import reviews
from marble_line.records.database import reading
from marble_line.records.views import document

MOST_WAITING = 100


class ConsoleContext:
    """The line, settings, templates and worker processes that the routes use."""

    def __init__(self, line: LineClient, settings: Settings) -> None:
        self.line = line
        self.settings = settings
        self.folder = Path(settings.line.record)
        self.trainer = TrainingManager(line, self.folder)
        self.worker = (
            WorkerProcess()
        )  # apart from the trainer's, so that reviews go on during training
        self.templates = document.templates(Path(__file__).with_name("templates"))
        self.templates.filters |= {"colour": Palette().colour, "sentence": _sentence}
        has_desk_printer = settings.devices.desk_printer.backend != "none"
        self.templates.globals |= {"job_title": job_title, "has_desk_printer": has_desk_printer}
        self._waiting: tuple[object, list[str]] = (None, [])

    def record(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open the production record for reading."""
        return reading(self.folder)

    def waiting(self, database: sqlite3.Connection) -> list[str]:
        """The IDs in the review queue.

        They are cached, as each open page asks several times a second.
        """
        if (mark := reviews.change_marker(database)) != self._waiting[0]:
            self._waiting = (mark, reviews.waiting(database, MOST_WAITING))
        return self._waiting[1]

    def page(self, name: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        """Render a whole page from the template of this name."""
        return HTMLResponse(self.templates.get_template(f"{name}.html").render(values), status)

    def parts(self, name: str) -> Any:
        """The macros of a template, each giving a piece of HTML."""
        return self.templates.get_template(f"{name}.html").module

    def close(self) -> None:
        """End the worker processes."""
        self.trainer.close()
        self.worker.close()


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".") + "." if text else ""


async def _context_of(request: Request) -> ConsoleContext:
    return request.app.state.context


Context = Annotated[ConsoleContext, Depends(_context_of)]
