"""What to offer someone who has not asked yet: values for filters, and varied photos."""

from collections import Counter

from django.contrib.auth.models import User

from gallery.batches import in_order
from gallery.models import Category, Photo
from retrieval.analysis import regions
from retrieval.engine.ranking.variety import varied
from retrieval.search.lexicon import Lexicon
from retrieval.search.scope import Scope
from retrieval.store.snapshots import Snapshot

MOST_LISTED = 5000
VARIETY = 40


def categories() -> list[str]:
    return list(Category.objects.values_list("name", flat=True))


def vocabulary(user: User) -> dict[str, list[str]]:
    lexicon = Lexicon(Snapshot(), user)

    def commonest(kind: str) -> list[str]:
        facet = lexicon.facet(kind)
        names = facet.names.spellings
        counts = facet.counts(list(range(len(names))), lexicon.known(kind))
        had = +Counter(dict(zip(names, counts, strict=True)))
        return sorted((name for name, _ in had.most_common(MOST_LISTED)), key=str.casefold)

    return {
        "categories": categories(),
        "regions": regions.searchable_keywords(),
        "people": commonest("person"),
        "tags": commonest("tag"),
        "cameras": commonest("camera"),
    }


def variety(user: User, seed: int) -> list[Photo]:
    """Photos as unlike each other as the library offers."""
    return list(in_order(Photo, varied(Scope(Snapshot(), user).sample, VARIETY, seed).tolist()))
