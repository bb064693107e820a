"""Named values laid out in a block of 16-bit words, high word and high byte first."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

Words = tuple[int, ...]

#: The largest value of a word. Sequence numbers run from 1 to this, and then start again at 1.
LAST = 0xFFFF

_CODES = {"UINT": "H", "UDINT": "I", "DINT": "i"}


def following(sequence: int) -> int:
    """The sequence number after this one. Zero is skipped, since it stands for none."""
    return sequence % LAST + 1


class Field(NamedTuple):
    """One value of a block. Its `kind` is named as in IEC 61131-3; `TEXT` is UTF-8."""

    name: str
    meaning: str
    kind: Literal["UINT", "UDINT", "DINT", "TEXT"] = "UINT"
    length: int = 16  # of a text, in bytes; zeros fill what is left

    @property
    def code(self) -> str:
        """Its format for `struct`."""
        return _CODES.get(self.kind, f"{self.length}s")


class Block:
    """The layout of the words that one side writes."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self._values = struct.Struct(">" + "".join(field.code for field in fields))
        self.size = self._values.size // 2
        self._words = struct.Struct(f">{self.size}H")

    def pack(self, values: Mapping[str, Any]) -> Words:
        """The words for these values. Those left out are zero, and a long text is cut."""
        row = (
            values.get(each.name, "").encode() if each.kind == "TEXT" else values.get(each.name, 0)
            for each in self.fields
        )
        return self._words.unpack(self._values.pack(*row))

    def unpack(self, words: Sequence[int]) -> dict[str, Any]:
        """The values in these words. Bytes that are no text become U+FFFD."""
        row = self._values.unpack(self._words.pack(*words))
        return {
            each.name: value.partition(b"\0")[0].decode(errors="replace")
            if each.kind == "TEXT"
            else value
            for each, value in zip(self.fields, row, strict=True)
        }

    def places(self) -> Iterator[tuple[range, Field]]:
        """Each field with the numbers of its words, counted from 0."""
        first = 0
        for field in self.fields:
            count = struct.calcsize(f">{field.code}") // 2
            yield range(first, first + count), field
            first += count


class Handshake(NamedTuple):
    """The block that the PLC writes, and the one that it reads."""

    incoming: Block
    outgoing: Block


class Heartbeat:
    """Watches a word that the other side keeps changing."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._last, self._changed_at = 0, float("-inf")

    def is_alive(self, word: int, now: float) -> bool:
        """Take the word's value at a steady time, and say whether it has changed lately."""
        if word != self._last:
            self._last, self._changed_at = word, now
        return now - self._changed_at <= self._timeout
