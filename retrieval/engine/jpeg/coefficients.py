"""The quantised DCT coefficients that a JPEG's bit stream holds."""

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


@dataclass(frozen=True)
class Luminance:
    blocks: Ints  # (block rows, block columns, 8, 8), quantised
    steps: Ints  # (8, 8), the quantisation table


def read_luminance(jpeg: bytes) -> Luminance:
    """Entropy-decode only: no inverse DCT is run."""
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:  # jpeglib reads paths only
        file.write(jpeg)
        file.flush()
        with _JPEGLIB:
            stream = jpeglib.read_dct(file.name)
            return Luminance(stream.Y, stream.qt[stream.quant_tbl_no[0]])
