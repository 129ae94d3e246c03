"""The searcher's own favourites."""

from dataclasses import dataclass

from rest_framework import serializers

from gallery.models import Favourite
from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Terms


@dataclass(frozen=True)
class Favourites(Clause):
    favourites: bool = False

    api_fields = {"favourites": serializers.BooleanField(label="Only favourites", required=False)}

    def resolve(self, draft: Draft) -> Terms:
        # Not a kept mask, since a favourite makes no revision.
        ids = Favourite.objects.filter(user=draft.user).values_list("photo", flat=True)
        return Terms(mask=draft.snapshot.of(ids))
