"""Failures that a user can fix. The command line prints their message and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class MarbleLineError(Exception):
    """A run that failed, or a file that cannot be read."""

    exit_code = 1


class UsageError(MarbleLineError):
    """A wrong argument, path or setting."""

    exit_code = 2


class RecordError(MarbleLineError):
    """The production record cannot be read or written."""


class ImageError(MarbleLineError):
    """An image that cannot be read whole."""


class ModelError(MarbleLineError):
    """A model file that cannot be used."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn a failure that the user can fix into one line and an exit code."""
    try:
        yield
    except MarbleLineError as error:
        print(f"marble-line: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        about = f"{error.filename}: " if error.filename else ""
        sys.exit(f"marble-line: {about}{error.strerror or error}")
