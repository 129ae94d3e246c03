"""Smoothed int8 weights (Xiao et al., SmoothQuant, 2023).

A few channels of the activations are hundreds of times larger than the rest, so plain int8 rounds
the rest to zero. Smoothing divides each input channel by a factor and multiplies its weights by
the same, which changes nothing in fp32.
"""

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight would overflow.
WEIGHT_LIMIT = 63


def smoothing_factors(input_peaks: Floats, weights: Floats) -> Floats:
    """Per input channel, the factor that leaves inputs and `weights` (in, out) equally spread."""
    weight_peaks = np.abs(weights).max(axis=1)
    peaks = input_peaks.astype(np.float32)
    return np.asarray(np.sqrt(np.maximum(peaks, 1e-3) / np.maximum(weight_peaks, 1e-5)))


def to_int8(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integer `weights` (in, out), and one scale per output that restores them."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / WEIGHT_LIMIT
    return np.rint(weights / scales).astype(np.int8), scales
