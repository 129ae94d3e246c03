"""The people, tags, places and so on that one user knows: those of the photos that they can see."""

from collections.abc import Iterable
from functools import partial
from itertools import compress

import numpy as np
from django.contrib.auth.models import User

from gallery import access, terms
from gallery.batches import inline
from gallery.models import Category, Description, Photo
from gallery.places import gazetteer
from gallery.places.spelling import fold
from retrieval.analysis import predicting
from retrieval.engine.arrays import Mask
from retrieval.engine.once import once
from retrieval.search.periods import Period
from retrieval.store import facets, masks
from retrieval.store.facets import Facet
from retrieval.store.snapshots import Snapshot

# The photos of a place that are looked at, to tell whether it is a city.
LOCATED = 5


class Lexicon:
    """A `kind` is one of `facets.SOURCES`."""

    def __init__(self, snapshot: Snapshot, user: User) -> None:
        self.snapshot = snapshot
        self.user = user
        self._facets: dict[str, Facet] = {}

    def facet(self, kind: str) -> Facet:
        if kind not in self._facets:
            self._facets[kind] = facets.read(self.snapshot, kind)
        return self._facets[kind]

    def known(self, kind: str) -> Mask:
        """The photos of which the user may know that."""
        return self._placed if kind in {"place", "area"} else self._visible

    def spellings(self, kind: str, codes: Iterable[int]) -> list[str]:
        """Of those that some photo has."""
        if not (codes := list(codes)):
            return []
        facet = self.facet(kind)
        had = compress(codes, facet.counts(codes, self.known(kind)))
        return [facet.names.spellings[code] for code in had]

    def photos_with(self, kind: str, codes: Iterable[int]) -> Mask:
        return self.facet(kind).photos_with(codes, self.known(kind))

    def lacking(self, kind: str) -> Mask:
        """The photos that have none, as far as the user may know."""
        return ~self.photos_with(kind, range(len(self.facet(kind).names.spellings)))

    def in_albums_called(self, text: str) -> Mask:
        """Those with all these words in their names."""
        asked = set(terms.asked(text))
        called = [pk for pk, (name, _) in self.albums.items() if asked <= terms.held(name)]
        return self.snapshot.in_albums(called) if asked and called else self.snapshot.of([])

    def taken_at(self, place: str) -> Mask:
        """A city includes the towns that it runs into, which few visitors can tell from it."""
        named = self.photos_with("place", self.facet("place").names.exactly(fold(place)))
        located = Description.objects.exclude(latitude=None).values_list("latitude", "longitude")
        some = located.filter(pk__in=inline(np.flatnonzero(named)[-LOCATED:])).order_by("pk")
        cities = (gazetteer.locate(north or 0, east or 0) for north, east in some)
        if not (city := next((c for c in cities if c and fold(c.city) == fold(place)), None)):
            return named
        north, east = gazetteer.bounds(city)
        rows = partial(Description.objects.filter, latitude__range=north, longitude__range=east)
        return named | (self.known("place") & self.snapshot.mask(("around", city.city_id), rows))

    def taken_in(self, period: Period) -> Mask:
        days = self.facet("day").names.days
        north, south = (period.covers(days, np.full(len(days), each)) for each in (False, True))
        mask = self.photos_with("day", np.flatnonzero(north).tolist())
        if (north == south).all():
            return mask
        in_south = self.photos_with("day", np.flatnonzero(south).tolist())
        return np.where(self._southern(), in_south, mask)

    def _southern(self) -> Mask:
        rows = partial(Description.objects.filter, latitude__lt=0)
        return self.known("place") & self.snapshot.mask("southern", rows)

    def with_folders(self) -> Mask:
        """The photos whose path the user may know."""
        shared = tuple(sorted(self._shares))
        rows = partial(Photo.objects.filter, path_album__in=shared)
        theirs = self.snapshot.mask(("came through", shared), rows, "pk") if shared else False
        return self.snapshot.owned_or_in(self.user, []) | theirs

    def in_category(self, category: Category) -> Mask:
        members = masks.labelled(self.snapshot, category, belongs=True)
        if classifier := predicting.classifier_for(category):
            members = members | masks.predicted(self.snapshot, category, classifier)
        denied = masks.labelled(self.snapshot, category, belongs=False)
        return np.asarray(members & ~denied & self.known("category"))

    @once
    def albums(self) -> dict[int, tuple[str, int]]:
        """By id, each one's name and how many of its photos can be found."""
        rows = access.albums(self.user).values_list("pk", "name", "ready")
        return {pk: (name, count) for pk, name, count in rows}

    @once
    def _visible(self) -> Mask:
        return self.snapshot.owned_or_in(self.user, list(self._shares))

    @once
    def _placed(self) -> Mask:
        return self.snapshot.owned_or_in(self.user, [*filter(self._shares.get, self._shares)])

    @once
    def _shares(self) -> dict[int, bool]:
        """By album, whether it shows places."""
        return dict(access.shared_album_ids(self.user).values_list("album_id", "shows_places"))
