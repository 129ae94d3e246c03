"""What to offer someone who has not asked yet: values for filters, and varied photos."""

from django.contrib.auth.models import User

from gallery import access
from gallery.batches import in_order
from gallery.models import Category, Photo, Tag
from retrieval.analysis import regions
from retrieval.engine.ranking.variety import varied
from retrieval.search.scope import Scope
from retrieval.store.snapshots import Snapshot

# Suggestions come from this many of the latest photos and tags, so a large library is no slower.
LOOKED_AT = 5000
VARIETY = 40


def categories() -> list[str]:
    return list(Category.objects.values_list("name", flat=True))


def vocabulary(user: User) -> dict[str, list[str]]:
    tags = (
        Tag.objects.filter(access.photo_filter(user, through="photo__"))
        .order_by("-pk")
        .values_list("name", flat=True)
    )
    cameras = access.photos(user).order_by("-pk").values_list("camera", flat=True)
    return {
        "categories": categories(),
        "regions": regions.searchable_keywords(),
        "tags": sorted(set(tags[:LOOKED_AT]), key=str.casefold),
        "cameras": sorted(set(cameras[:LOOKED_AT]) - {""}),
    }


def variety(user: User, seed: int) -> list[Photo]:
    """Photos as unlike each other as the library offers."""
    return list(in_order(Photo, varied(Scope(Snapshot(), user).sample, VARIETY, seed).tolist()))
