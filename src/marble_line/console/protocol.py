"""All that the page needs of a line."""

from typing import Protocol

from marble_line.line.messages import LineState, ModelFile, Reply, Request


class LineClient(Protocol):
    """The page's connection to a running line. It is called from several threads at once."""

    def state(self) -> LineState | None:
        """The latest report; None while the conveyor is not heard from."""

    def model(self) -> ModelFile | None:
        """What the classifier last said that it grades with."""

    def operate(self, request: Request) -> Reply:
        """Send an operator's request to the conveyor, and wait for its reply."""
