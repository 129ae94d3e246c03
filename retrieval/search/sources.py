"""The photos that an example was made from, or that were made from it, which go first."""

from django.conf import settings

from gallery.batches import in_order
from gallery.models import Photo
from retrieval.engine.copies import are_copies
from retrieval.engine.ranking.plan import Band
from retrieval.engine.space import Points
from retrieval.search.draft import Draft, Mark, Reason, Terms
from retrieval.store import fits

CAUSE = "same_picture"
# Each costs about 12 ms of one core.
CHECKED = 24
# From this agreement on, a photo is the same picture or a shot from the very same spot.
LEAST_AGREEMENT = 0.25
# More than scores differ by, and less than a name or a curator's word.
BONUS = 5
NO_COPIES = "No edited copies were found. These photos only look like it."
SAME = Mark(reasons=(Reason("Copy", "The same picture, perhaps edited"),))


def find(draft: Draft, example: Points, thumbnail: bytes, is_asked: bool) -> Terms:
    near = draft.scope.most_alike(example, draft.allowed, CHECKED)
    found = fits.of(thumbnail, list(in_order(Photo, near.ids.tolist())), settings.CORES)
    same = [photo for photo, fit in found.items() if fit.is_same_picture]
    likely = [photo for photo, fit in found.items() if fit.agreement >= LEAST_AGREEMENT]
    first = same.copy() or sorted(likely, key=lambda photo: found[photo].agreement)[-1:]
    if first:  # A tiny copy has too little detail to be laid on anything, and must not lose.
        first += near.ids[are_copies(example.vectors, near.vectors)[0]].tolist()
    return Terms(
        bands=[Band(CAUSE, draft.snapshot.of(first), BONUS)] if first else [],
        marks=lambda ids: {photo: SAME for photo in ids if photo in same},
        notices=[NO_COPIES] * (is_asked and not same),
    )
