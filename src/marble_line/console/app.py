"""Builds the web application: its routes, access control and error pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from marble_line.bringup.settings import Settings
from marble_line.common.errors import MarbleLineError
from marble_line.console import (
    job_routes,
    line_routes,
    record_routes,
    stock_routes,
    teaching_routes,
)
from marble_line.console.access_control import OWN_HEADER, AccessControl
from marble_line.console.context import ConsoleContext
from marble_line.console.protocol import LineClient
from marble_line.records.trace import NotOnRecord


def make_app(line: LineClient, settings: Settings, password: str = "") -> FastAPI:
    """Build the operator's page for a line. An empty `password` asks for none."""
    context = ConsoleContext(line, settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        context.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.state.context = context
    app.add_middleware(AccessControl, names=settings.console.names, password=password)
    for kind in (MarbleLineError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    for routes in (line_routes, job_routes, teaching_routes, record_routes, stock_routes):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def _explain(request: Request, error: Any) -> Response:
    """To the page's script a sentence, and to a person who followed a link a page."""
    problem = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        problem = f"{first['loc'][-1]}: {first['msg']}"
    status = 404 if isinstance(error, NotOnRecord) else 400
    if OWN_HEADER in request.headers:
        return PlainTextResponse(problem, status)
    return request.app.state.context.page("problem", status, problem=problem)
