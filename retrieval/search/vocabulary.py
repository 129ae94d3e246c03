"""Values to suggest for a search's filters."""

from django.contrib.auth.models import User

from gallery import access
from gallery.models import Category, Tag
from retrieval.analysis import regions

# Suggestions come from this many of the latest photos and tags, so a large library is no slower.
LOOKED_AT = 5000


def categories() -> list[str]:
    return list(Category.objects.values_list("name", flat=True))


def of(user: User) -> dict[str, list[str]]:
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
