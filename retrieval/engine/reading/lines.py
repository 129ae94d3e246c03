"""What is read in a photo, and the bytes that it is kept as."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from retrieval.engine.parts import Box


@dataclass(frozen=True)
class Line:
    text: str
    box: Box


def pack(lines: Iterable[Line]) -> bytes:
    rows = [[line.text, *astuple(line.box)] for line in lines]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode()


def unpack(packed: bytes) -> list[Line]:
    return [Line(text, Box(*box)) for text, *box in json.loads(packed)]
