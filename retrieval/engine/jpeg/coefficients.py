"""The quantised DCT coefficients that a JPEG's bit stream holds."""

import re
import tempfile
import threading
from dataclasses import dataclass

import jpeglib
import numpy as np

from retrieval.engine.arrays import Ints

# Row-major position of each coefficient of a block, in the order JPEG writes them.
ZIGZAG = np.array(
    sorted(range(64), key=lambda p: (p // 8 + p % 8, p // 8 if (p // 8 + p % 8) % 2 else p % 8))
)

# jpeglib crashes when two threads are inside it.
_JPEGLIB = threading.Lock()

START, END = b"\xff\xd8", b"\xff\xd9"
# Any marker but a restart. In the data of a scan, 0xff is followed by 0.
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
# Frames, Huffman and arithmetic tables, scans, quantisation tables and the restart interval.
NEEDED_MARKERS = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDD}
SCAN = 0xDA


@dataclass(frozen=True)
class Luminance:
    blocks: Ints  # (block rows, block columns, 8, 8), quantised
    steps: Ints  # (8, 8), the quantisation table


def without_metadata(jpeg: bytes) -> bytes:
    """Only the segments that decoding needs. jpeglib overruns a buffer on some of the others."""
    parts, view, found = [memoryview(START)], memoryview(jpeg), MARKER.search(jpeg, len(START))
    while found and found[0] != END:
        start, kind = found.start(), found[0][1]
        end = found.end() + max(2, int.from_bytes(jpeg[found.end() : found.end() + 2]))
        found = MARKER.search(jpeg, end)
        if kind == SCAN:
            end = found.start() if found else len(jpeg)
        if kind in NEEDED_MARKERS:
            parts.append(view[start:end])
    return b"".join([*parts, END])


def read_luminance(jpeg: bytes) -> Luminance:
    """Entropy-decode only: no inverse DCT is run."""
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:  # jpeglib reads paths only
        file.write(without_metadata(jpeg))
        file.flush()
        with _JPEGLIB:
            stream = jpeglib.read_dct(file.name)
            return Luminance(stream.Y, stream.qt[stream.quant_tbl_no[0]])
