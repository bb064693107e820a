"""A bag's slabs, each picture joined to its grade by slab ID, in a fixed amount of memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from marble_line.bags.line_bag import LineBag
from marble_line.bags.storage import BagError
from marble_line.line.messages import ModelFile, SlabGrade, SlabImage

#: A picture waits for its grade while this many later ones go by.
WINDOW = 16
_MODELS_KEPT = 2  # a grade can be recorded just after the next model


@dataclass(frozen=True)
class RecordedSlab:
    """A slab's picture from a bag, with its grade and model if the bag has them."""

    image: SlabImage
    grade: SlabGrade | None
    model: ModelFile | None  # that gave the grade; the newest, if there is no grade


def slabs_in(source: LineBag) -> Iterator[RecordedSlab]:
    """Yield each slab in a bag. Raises `BagError` if not one picture can be read."""
    found = False
    for slab in _joined(source):
        found = True
        yield slab
    if not found:
        problems = source.bag.problems
        raise BagError(problems[0] if problems else f"{source.bag.path}: holds no images")


def _joined(source: LineBag) -> Iterator[RecordedSlab]:
    waiting: dict[int, SlabImage] = {}  # by their number in the bag
    grades: dict[str, SlabGrade] = {}
    models: dict[str, ModelFile] = {}
    count = 0

    def joined(number: int) -> RecordedSlab:
        image = waiting.pop(number)
        grade = grades.pop(image.slab_id, None)
        model = models.get(grade.model_digest if grade else next(reversed(models), ""))
        return RecordedSlab(image, grade, model)

    def complete(number: int) -> bool:
        grade = grades.get(waiting[number].slab_id)
        overdue = source.foreign or number <= count - WINDOW
        return overdue or bool(grade and (grade.model_digest in models or not models))

    for _, message in source.read(SlabImage, SlabGrade, ModelFile):
        match message:
            case SlabImage():
                count += 1
                waiting[count] = message
            case SlabGrade():
                _keep(grades, message.slab_id, message, 4 * WINDOW)
            case ModelFile():
                _keep(models, message.digest, message, _MODELS_KEPT)
        yield from map(joined, list(filter(complete, waiting)))
    yield from map(joined, list(waiting))


def _keep(recent: dict[str, Any], key: str, value: Any, most: int) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
