"""The model file: a zip of `model.json` and NumPy arrays. Nothing in it is ever executed."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from marble_line.common.errors import ModelError

FORMAT = "marble-line model"
#: Raised whenever the layout changes, or a feature changes its meaning.
VERSION = 1
MAX_BYTES = 2_000_000_000

_HEADER = "model.json"

#: Arrays by section and name; `grader/mean.npy` is `["grader"]["mean"]`.
Sections = dict[str, dict[str, np.ndarray]]


def pack(header: dict[str, Any], sections: Sections) -> bytes:
    """Make the bytes of a model file. The same model always gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        text = json.dumps({"format": FORMAT, "version": VERSION} | header, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for section, arrays in sections.items():
            for name, array in sorted(arrays.items()):
                with archive.open(zipfile.ZipInfo(f"{section}/{name}.npy"), "w") as member:
                    np.save(member, array, allow_pickle=False)
    return content.getvalue()


def unpack(content: bytes) -> tuple[dict[str, Any], Sections]:
    """Read the header and the arrays from the bytes of a model file.

    Raises `ModelError` for a newer model, and whatever zip, JSON or NumPy raise for damage.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        header = _header_of(archive)
        sections: Sections = {}
        for member in archive.namelist():
            if member != _HEADER:
                section, name = member.removesuffix(".npy").split("/")
                array = np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
                sections.setdefault(section, {})[name] = array
    return header, sections


def read_header(path: Path) -> dict[str, Any]:
    """Read only a model file's header, which is quick. Raises `ModelError` if it is no model."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _header_of(archive)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ModelError(f"{path}: damaged, or not a marble-line model") from error


def _header_of(archive: zipfile.ZipFile) -> dict[str, Any]:
    header = json.loads(archive.read(_HEADER))
    if header.pop("format") != FORMAT:
        raise ValueError("another format")
    if (version := header.pop("version")) > VERSION:
        raise ModelError(f"model format {version} is newer than {VERSION}; upgrade marble-line")
    return header


def check_size(size: int) -> None:
    """Raise `ModelError` if this many bytes are too many for a model."""
    if size > MAX_BYTES:
        raise ModelError(f"larger than the limit of {MAX_BYTES:,} bytes for a model")
