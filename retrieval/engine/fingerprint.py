"""A perceptual hash, cut into keys so that a database index can find a picture's copies."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.fft import dctn

from retrieval.engine.jpeg.coefficients import ZIGZAG

KEYS, KEY_BITS = 3, 21
# Resizing flips only the bits whose coefficients are nearly zero, so these are tried both ways.
UNSURE_BITS = 3
# Of 256, between copies.
MOST_DIFFERENT_BITS = 20


@dataclass(frozen=True)
class Fingerprint:
    bits: bytes  # the signs of the 16 x 16 lowest frequencies
    keys: list[int]  # the lowest of them again, KEY_BITS at a time
    similar_keys: list[list[int]]  # per key, what a copy's may be


def fingerprint(working_jpeg: bytes) -> Fingerprint:
    image = Image.open(io.BytesIO(working_jpeg), formats=["JPEG"])
    image.draft("L", (48, 48))
    grey = np.asarray(image.convert("F").resize((48, 48), Image.Resampling.BILINEAR))
    spectrum = dctn(grey, norm="ortho")[:16, :16] - 0.25  # A flat picture's noise counts as zero.
    lowest = spectrum[:8, :8].ravel()[ZIGZAG[1:]].reshape(KEY_BITS, KEYS).T
    keys = (lowest > 0) @ (1 << np.arange(KEY_BITS))
    choices = np.arange(2**UNSURE_BITS)[:, None] >> np.arange(UNSURE_BITS) & 1
    flips = (1 << np.argsort(np.abs(lowest), axis=1)[:, :UNSURE_BITS]) @ choices.T
    return Fingerprint(
        np.packbits(spectrum > 0).tobytes(), keys.tolist(), (keys[:, None] ^ flips).tolist()
    )


def distance(first: bytes, second: bytes) -> int:
    return (int.from_bytes(first) ^ int.from_bytes(second)).bit_count()


def alike(first: bytes, second: bytes) -> bool:
    return distance(first, second) <= MOST_DIFFERENT_BITS
