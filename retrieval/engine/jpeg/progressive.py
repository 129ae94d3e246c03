"""Progressive decoding by a Taylor expansion of the inverse DCT (Baharudin 2005, section 3.3).

The matrices are derived from equations 3 to 5, since the printed ones have wrong signs. As in
the thesis, only luminance is decoded.
"""

import numpy as np

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.jpeg.coefficients import ZIGZAG, Luminance

LEVELS = 6

_angles = np.outer(2 * np.arange(8) + 1, np.arange(8))  # in sixteenths of pi
_cosines = np.cos(_angles * np.pi / 16)
GAMMA = np.minimum(_angles % 16, 16 - _angles % 16)
SIGNS = np.sign(_cosines)
EXACT = _cosines / 2 * np.where(np.arange(8) == 0, np.sqrt(0.5), 1)


def _steps() -> Floats:
    """J1 to J6: equation 18's matrices of 0 and ±1, each with its factor."""
    offset = np.where(GAMMA == 0, 0, 4 - GAMMA)  # DC is exact from the start.
    odd, large, largest = offset % 2, abs(offset) >= 2, abs(offset) == 3
    first, second = np.sign(offset) * np.pi / 16, -(np.pi**2) / 512
    terms = [
        1,
        first * odd,
        first * 2 * large,
        second * odd,
        second * 4 * large,
        second * 4 * largest,
    ]
    return np.array([np.sqrt(2) / 4 * SIGNS * term for term in terms])


STEPS = _steps()


def basis(level: int | None) -> Floats:
    """The 8 x 8 inverse transform after steps J1 to J`level`; None is the exact one."""
    return np.asarray(EXACT if level is None else STEPS[:level].sum(axis=0))


def reconstruct(luminance: Luminance, level: int | None = None, coefficients: int = 64) -> Pixels:
    """The picture, padded to whole blocks, from the first `coefficients` in zig-zag order."""
    received = np.isin(np.arange(64), ZIGZAG[:coefficients])
    values = luminance.blocks.reshape(-1, 64) * (luminance.steps.ravel() * received).astype(
        np.float32
    )
    rows, columns = luminance.blocks.shape[:2]
    blocks = _to_pixels(values @ _patterns(level)).reshape(rows, columns, 8, 8)
    return blocks.swapaxes(1, 2).reshape(rows * 8, columns * 8).astype(np.uint8)


def psnr(first: Floats | Pixels, second: Floats | Pixels) -> float:
    """In decibels; infinite for equal pictures."""
    error = float(np.mean(np.subtract(first, second, dtype=np.float32) ** 2))
    return float(10 * np.log10(255**2 / error)) if error else np.inf


def psnr_curve(luminance: Luminance, level: int | None) -> list[float]:
    """One line of Figure 3.4: PSNR against the exact decoding, for 1 to 64 coefficients."""
    values = luminance.blocks.reshape(-1, 64) * luminance.steps.ravel().astype(np.float32)
    exact, patterns = _to_pixels(values @ _patterns(None)), _patterns(level)
    return [
        psnr(_to_pixels(values[:, ZIGZAG[:count]] @ patterns[ZIGZAG[:count]]), exact)
        for count in range(1, 65)
    ]


def _patterns(level: int | None) -> Floats:
    """(64 coefficients, 64 pixels): the transform along columns and rows at once."""
    return np.kron(basis(level), basis(level)).T.astype(np.float32)


def _to_pixels(centred: Floats) -> Floats:
    return np.asarray(np.rint(centred + 128).clip(0, 255))
