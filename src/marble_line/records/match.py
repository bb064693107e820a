"""Finds the slab that a piece is from, and the slabs that look most like it.

It searches the record, or a folder of photos.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from marble_line.common.errors import ImageError, MarbleLineError
from marble_line.common.images import (
    NO_OPTIONS,
    ReadOptions,
    decode_image,
    read_image,
    reporting_memory_errors,
)
from marble_line.records import pictures, stock, trace
from marble_line.records.keypoint_index import KeypointIndex, keypoint_index
from marble_line.vision.findings import Pixels
from marble_line.vision.inspection import similarity
from marble_line.vision.inspection.keypoints import KeypointQuery, keypoint_query, keypoints_of
from marble_line.vision.segmentation.finder import Cutout, find_slab
from marble_line.vision.segmentation.silhouette import NoSlab

MOST = 20
CHECKED = 60  # slabs whose keypoints are compared with a piece's one by one
INDEXED_IN_A_SEARCH = 500  # pictures that the index lacks
_ROWS_AT_ONCE = 10_000

Signature = NDArray[np.float32]


@dataclass(frozen=True)
class Query:
    """What is looked for: a signature of shade and texture, and keypoints if it comes
    from a photo.
    """

    signature: Signature
    piece: KeypointQuery | None = None  # of a photo
    notice: str = ""


@dataclass(frozen=True)
class Candidate:
    """One slab or photo that was found, and how unlike the query it is."""

    file: Path
    distance: float
    slab: trace.Entry | None = None
    keypoints: int = 0  # that show it to be the same stone

    @property
    def close(self) -> bool:
        """Whether it looks enough like the query to lie beside it."""
        return self.distance <= similarity.CLOSE


@dataclass(frozen=True)
class Matches:
    """The result of a search, with any notices about what it could not do."""

    candidates: list[Candidate]  # the same stone first, and then the nearest
    notices: list[str]


def query_of_photo(rgb: Pixels) -> Query:
    """Describe the slab or piece in a photo, for a search."""
    try:
        slab, notice = find_slab(rgb), ""
    except NoSlab as error:
        slab, notice = Cutout(rgb), f"In the photo, {error}, so all of it was compared."
    piece = keypoint_query(slab.pixels, is_cut_out=slab.face is not None)
    return Query(similarity.signature(slab.stone), piece, notice)


def query_and_thumbnail(photo: bytes) -> tuple[Query, bytes]:
    """Describe an uploaded photo for a search, and make a JPEG thumbnail of it."""
    rgb = decode_image(photo)
    return query_of_photo(rgb), pictures.thumbnail_jpeg(rgb, pictures.SMALL)


def query_of_slab(database: sqlite3.Connection, slab_id: str) -> Query:
    """Describe a slab that is on record, for a search."""
    query = "SELECT signature FROM signatures WHERE slab = ?"
    if not (row := database.execute(query, (slab_id,)).fetchone()):
        raise MarbleLineError(f"{slab_id} was not inspected, or is still on the line; use a photo")
    return Query(np.frombuffer(row[0], "<f4"))


def among_slabs(
    database: sqlite3.Connection, folder: Path, wanted: Query, but: str = "", in_stock: bool = False
) -> Matches:
    """Search the record, or only the slabs `in_stock`.

    The slab `but` is left out, as are any that were taken off the line or scrapped.
    """
    ids, apart = _distances(database, wanted.signature, in_stock)
    nearest, notices = np.argsort(apart, kind="stable"), [wanted.notice]
    same: dict[str, int] = {}
    if wanted.piece:
        try:
            with keypoint_index(folder) as index:
                known = index.slabs()
                lacking = [ids[at] for at in nearest.tolist() if ids[at] not in known]
                _add(index, database, folder, lacking[:INDEXED_IN_A_SEARCH])
                for slab_id in index.best_candidates(wanted.piece, CHECKED):
                    same[slab_id] = wanted.piece.count_inliers(index.get(slab_id))
            if (left := len(lacking) - INDEXED_IN_A_SEARCH) > 0:
                notices.append(
                    f"{left:,} slabs were compared only by shade and texture, which may miss the "
                    "slab that a piece is from. Run `marble-line index` once."
                )
        except MarbleLineError as error:
            notices.append(f"Slabs were compared only by shade and texture: {error}")

    def ranked() -> Iterator[tuple[str, float]]:
        for slab_id in filter(same.get, same):
            yield slab_id, float(apart[ids.index(slab_id)]) if slab_id in ids else similarity.CLOSE
        yield from ((ids[at], float(apart[at])) for at in nearest if not same.get(ids[at]))

    def at_hand() -> Iterator[Candidate]:
        for slab_id, distance in ranked():
            with suppress(trace.NotOnRecord):  # its picture may be indexed before it is recorded
                slab = trace.slab(database, slab_id)
                gone = slab["place"] in ("removed", "void") or slab["scrapped"]
                if (
                    slab["id"] != but
                    and slab["image"]
                    and not gone
                    and slab["in_stock"] >= in_stock
                ):
                    yield Candidate(folder / slab["image"], distance, slab, same.get(slab_id, 0))

    enough = MOST + sum(map(bool, same.values()))
    return Matches(_in_order(list(islice(at_hand(), enough))), list(filter(None, notices)))


def _in_order(candidates: list[Candidate]) -> list[Candidate]:
    """The same stone comes first: however a piece of it looks, no other slab is nearer."""
    nearest = min([similarity.CLOSE, *(each.distance for each in candidates if not each.keypoints)])
    candidates = [
        replace(each, distance=min(each.distance, nearest)) if each.keypoints else each
        for each in candidates
    ]
    return sorted(candidates, key=lambda each: (each.distance, -each.keypoints))[:MOST]


def _distances(
    database: sqlite3.Connection, wanted: Signature, in_stock: bool
) -> tuple[list[str], NDArray]:
    query = "SELECT slab, signature FROM signatures WHERE length(signature) = ?"
    if in_stock:
        pallets = f"SELECT id FROM pallets WHERE {stock.IN_STOCK}"
        query += f" AND slab IN (SELECT id FROM slabs WHERE pallet IN ({pallets}))"
    rows = database.execute(query, (wanted.nbytes,))
    ids: list[str] = []
    distances = [np.empty(0, np.float32)]
    while batch := rows.fetchmany(_ROWS_AT_ONCE):
        ids += [row[0] for row in batch]
        signatures = np.frombuffer(b"".join([row[1] for row in batch]), "<f4")
        distances.append(similarity.distances(wanted, signatures))
    return ids, np.concatenate(distances)


def complete_index(
    database: sqlite3.Connection, folder: Path, progress: Callable[[list[str]], Iterable[str]]
) -> int:
    """Index every slab that is not indexed yet, and return how many there were."""
    with keypoint_index(folder) as index:
        known = index.slabs()
        rows = database.execute("SELECT slab FROM signatures").fetchall()
        lacking = [slab for (slab,) in rows if slab not in known]
        _add(index, database, folder, progress(lacking))
    return len(lacking)


def _add(
    index: KeypointIndex, database: sqlite3.Connection, folder: Path, ids: Iterable[str]
) -> None:
    """A picture that has been cleared out counts as one without keypoints."""
    for slab_id in ids:
        (image,) = database.execute("SELECT image FROM slabs WHERE id = ?", (slab_id,)).fetchone()
        try:
            picture = read_image(folder / (image or ""))
        except ImageError:
            picture = np.zeros((1, 1, 3), np.uint8)
        index.add(slab_id, picture)


def among_photos(
    photos: Iterable[Path], wanted: Query, read_options: ReadOptions = NO_OPTIONS
) -> tuple[Matches, list[ImageError]]:
    """Search these photos. Return the matches, and the errors of those that could not be read."""
    found, unreadable, notices = [], [], [wanted.notice]
    for path in photos:
        try:
            with reporting_memory_errors(path):
                slab = find_slab(read_image(path, read_options))
        except ImageError as error:
            unreadable.append(ImageError(str(error)))  # without the traceback and its pixels
        except NoSlab as error:
            notices.append(f"{path} was passed over: {error}.")
        else:
            same = wanted.piece.count_inliers(keypoints_of(slab.pixels)) if wanted.piece else 0
            apart = similarity.distances(wanted.signature, similarity.signature(slab.stone))[0]
            found.append(Candidate(path, float(apart), None, same))
    return Matches(_in_order(found), list(filter(None, notices))), unreadable
