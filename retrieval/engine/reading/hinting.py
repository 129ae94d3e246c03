"""Where a glance suggests print that is too small for it to outline.

On a picture without large text, the detector often takes a broad patch for one character.
"""

import cv2
import numpy as np

from retrieval.engine.arrays import Floats, Pixels

# Far below the odds that make a line, since small print only just shows at a glance.
LEAST_ODDS = 0.04
# In pixels of a glance: the side of a broad patch, of a fine mark, and of a group of marks.
BROAD, FINE, GROUP = 41, 5, 15
# The mean depth of a group's marks, in levels of grey. Blank paper and sky have less.
FAINTEST = 2


def outside_patches(odds: Floats) -> Floats:
    """For a small photo, whose legible print the detector would have told from a patch."""
    hinted, broad = (odds >= LEAST_ODDS).astype(np.uint8), np.ones((BROAD, BROAD), np.uint8)
    patches = cv2.dilate(cv2.erode(hinted, broad), broad, iterations=2)
    return np.asarray(odds * hinted * (patches == 0))


def among_marks(odds: Floats, glimpse: Pixels) -> Floats:
    """For a large photo, in which a patch may cover a paragraph. Fine marks give that away."""
    grey, fine = cv2.cvtColor(glimpse, cv2.COLOR_RGB2GRAY), np.ones((FINE, FINE), np.uint8)
    marks = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, fine)
    depth = np.asarray(cv2.blur(marks.astype(np.float32), (GROUP, GROUP)))
    hints = odds * (odds >= LEAST_ODDS) * (depth >= FAINTEST) * depth
    return np.asarray(np.maximum(hints, FAINTEST * outside_patches(odds) * (depth > 0)))
