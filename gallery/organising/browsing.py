"""An album as the tree of folders that its photos came in, read from one index of their paths."""

from typing import NamedTuple

from django.db import connection
from django.db.models import Count, Max, Q, QuerySet, Value
from django.db.models.functions import StrIndex, Substr

from gallery.models import Album, Photo
from gallery.text import fold


class Place(NamedTuple):
    name: str
    path: str
    photos: int = 0  # in it and below it
    cover: int = 0


def photos_in(album: Album, folder: str) -> QuerySet[Photo]:
    """Those in the folder or below it that came in through the album, and are still in it."""
    # Listing the few that have gone spares reading a row for each of the many that have not.
    trashed = Photo.objects.filter(owner=album.owner_id, trashed_at__isnull=False)
    photos = Photo.objects.filter(_below(folder), path_album=album)
    return photos.exclude(pk__in=trashed.values("pk")).exclude(
        pk__in=album.departures.values("photo")
    )


def subfolders(album: Album, folder: str) -> list[Place]:
    """Past a lone top folder, as when all paths start with the one that was uploaded."""
    places = children(album, folder)
    if not folder and len(places) == 1 and places[0].photos == album.total:
        return children(album, places[0].path)
    return places


def trail(folder: str) -> list[Place]:
    """From the top down to the folder itself."""
    names = folder.split("/") if folder else []
    return [Place(name, "/".join(names[: depth + 1])) for depth, name in enumerate(names)]


def children(album: Album, folder: str) -> list[Place]:
    """By name."""
    start = f"{folder}/" if folder else ""
    rest = Substr("path", len(start) + 1)
    # With its slash, so that a file which lies in the folder itself gives nothing.
    heads = photos_in(album, folder).values_list(Substr(rest, 1, StrIndex(rest, Value("/"))))
    places = [
        Place(name, start + name, count, cover)
        for head, count, cover in heads.annotate(count=Count("pk"), cover=Max("pk"))
        if (name := head[:-1])
    ]
    return sorted(places, key=lambda place: (fold(place.name), place.name))


def _below(folder: str) -> Q:
    if not folder:
        return Q()
    # SQLite's LIKE ignores case, and PostgreSQL's order of texts may ignore slashes.
    if connection.vendor == "sqlite":
        return Q(path__gt=f"{folder}/", path__lt=f"{folder}0")  # the character after the slash
    return Q(path__startswith=f"{folder}/")
