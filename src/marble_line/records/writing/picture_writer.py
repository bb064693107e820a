"""Encodes and saves slabs' pictures on a thread of its own, so that the belt never waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from marble_line.common.files import write_atomically
from marble_line.common.images import encode_image
from marble_line.line.controller.journal import MOST_PICTURES
from marble_line.line.messages import SlabImage
from marble_line.records.keypoint_index import Indexer


def image_path(slab_id: str) -> str:
    """Where a slab's picture lies within the record. A folder holds at most a thousand."""
    return f"images/{slab_id[:-3]}/{slab_id}.jpg"


class PictureWriter:
    """Saves each picture as a JPEG, and then adds it to the keypoint index."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._indexer = Indexer(folder)
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._unconfirmed: dict[str, tuple[SlabImage, Future[None]]] = {}

    def start(self, image: SlabImage) -> None:
        """Begin to save a picture, unless that has begun already, and return at once.

        While the disk is full, only `MOST_PICTURES` are kept for another try.
        """
        if image.slab_id not in self._unconfirmed and len(self._unconfirmed) < MOST_PICTURES:
            self._unconfirmed[image.slab_id] = image, self._thread.submit(self._save, image)

    def wait(self, slab_id: str) -> bool:
        """Wait until a slab's picture is on disk. Return False if none was started for it.

        Raises `OSError` if it could not be saved, and then starts on it again.
        """
        if slab_id not in self._unconfirmed:
            return False
        image, saving = self._unconfirmed[slab_id]
        try:
            saving.result()
        except OSError:
            self._unconfirmed[slab_id] = image, self._thread.submit(self._save, image)
            raise
        return True

    def forget(self, slab_id: str) -> None:
        """Index a picture and let go of it, once the database names its file.

        That is usually with its grade, so indexing takes no processor time from grading it.
        """
        if saved := self._unconfirmed.pop(slab_id, None):
            self._indexer.add(slab_id, saved[0].image)

    def close(self) -> None:
        """Finish the pictures that were started."""
        self._thread.shutdown()
        for slab_id in list(self._unconfirmed):
            self.forget(slab_id)
        self._indexer.close()

    def _save(self, image: SlabImage) -> None:
        jpeg = encode_image(image.image, ".jpg")
        write_atomically(self._folder / image_path(image.slab_id), jpeg)
