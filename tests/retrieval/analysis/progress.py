from collections import Counter

from gallery.models import Album
from gallery.records import changes
from retrieval.models import (
    Finding,
)


def counts(person, album):
    shown = person.get(f"albums/{album.id}/")["counts"]
    assert not changes.recount(Album.objects.all())
    return shown["ready"], shown["refining"], shown["failed"]


def makers():
    """How many photos have the result of each version."""
    return Counter(
        int(bytes(value).split()[-1]) for value in Finding.objects.values_list("value", flat=True)
    )
