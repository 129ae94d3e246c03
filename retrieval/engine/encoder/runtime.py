"""Runs the converted towers. One encoder serves any number of threads."""

import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image
from sentencepiece import SentencePieceProcessor

from retrieval.engine.arrays import Floats, unit
from retrieval.engine.encoder import files
from retrieval.engine.encoder_profiles.profile import Sizes

CPU = "CPUExecutionProvider"
GPUS = {"CUDAExecutionProvider", "MIGraphXExecutionProvider"}
LEAST_AGREEMENT = 0.995

# A word is a name if it ranks this many times further down without its capital than with it.
NAME_RANKS = 2.5


@dataclass(frozen=True)
class Encoding:
    pooled: Floats  # (width,), of length 1
    patches: Floats  # (grid_side, grid_side, width); merged patches share a token
    parts: Floats  # (parts, width), row by row, each of length 1


def open_session(
    model: Path | bytes, threads: int, providers: Sequence[str] = ()
) -> onnxruntime.InferenceSession:
    """`threads` per call; 0 means one per core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on cores that the other processes need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=[*providers, CPU])


def is_better(
    other: onnxruntime.InferenceSession, usual: onnxruntime.InferenceSession, rows: Floats
) -> bool:
    """Faster, with vectors that can share a library with the usual ones."""
    calls = [partial(session.run, None, {"input": rows}) for session in (other, usual)]
    ours, theirs = (unit(call()[0][0]) for call in calls)
    other_seconds, usual_seconds = (min(timeit.repeat(call, number=1, repeat=3)) for call in calls)
    return bool(ours @ theirs >= LEAST_AGREEMENT and other_seconds < usual_seconds)


def patch_rows(image: Image.Image, sizes: Sizes) -> Floats:
    """An RGB image squashed to a square, as one row of values in [-1, 1] per patch."""
    square = image.resize((sizes.image_side, sizes.image_side), Image.Resampling.BILINEAR)
    grid = np.asarray(square).reshape(sizes.grid_side, sizes.patch_side, -1, sizes.patch_side, 3)
    rows = grid.transpose(0, 2, 4, 1, 3).reshape(sizes.patches, -1)
    return rows.astype(np.float32) / np.float32(127.5) - 1


class ImageEncoder:
    def __init__(self, folder: Path, sizes: Sizes, threads: int = 1) -> None:
        self.sizes = sizes
        self.session = open_session(folder / files.IMAGE_FILE, threads)
        if gpus := [name for name in onnxruntime.get_available_providers() if name in GPUS]:
            on_gpu = open_session(folder / files.IMAGE_FILE, threads, gpus)
            trial = Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 50).convert("RGB")
            if is_better(on_gpu, self.session, patch_rows(trial, sizes)):
                self.session = on_gpu

    def __call__(self, image: Image.Image) -> Encoding:
        pooled, patches, parts = self.session.run(None, {"input": patch_rows(image, self.sizes)})
        side = self.sizes.grid_side
        return Encoding(unit(pooled[0]), patches.reshape(side, side, -1), unit(parts))


class TextEncoder:
    def __init__(self, folder: Path, sizes: Sizes, threads: int = 1) -> None:
        self.sizes = sizes
        self.session = open_session(folder / files.TEXT_FILE, threads)
        self.tokenizer = SentencePieceProcessor(model_file=str(folder / files.TOKENIZER_FILE))
        self.table = np.load(folder / files.TOKEN_TABLE_FILE, mmap_mode="r")

    def token_rows(self, text: str) -> Floats:
        """As in training: lower case, cut to fit, ended, and padded with no attention mask."""
        ids = [
            *self.tokenizer.encode(text.lower())[: self.sizes.text_length - 1],
            self.tokenizer.eos_id(),
        ]
        padding = [self.tokenizer.pad_id()] * (self.sizes.text_length - len(ids))
        return np.asarray(self.table[ids + padding], dtype=np.float32)

    def is_ordinary(self, word: str) -> bool:
        """Whether it is often written without a capital, as "turkey" is and "portugal" is not.

        The tokenizer lists its pieces from the most frequent down.
        """
        small, capital = (self.tokenizer.piece_to_id(f"▁{w}") for w in (word.lower(), word.title()))
        unknown = self.tokenizer.unk_id()
        is_rare = capital != unknown and small > NAME_RANKS * capital
        return bool(small not in {unknown, capital} and not is_rare)

    def __call__(self, text: str) -> Floats:
        (pooled,) = self.session.run(None, {"input": self.token_rows(text)})
        return unit(pooled[0])
