"""Builds a large library in the real database, from the signatures of a few real photos."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Max, Model

from benchmarks.synthetic import mixed
from gallery.models import Album, Change, Membership, Photo, Word
from gallery.records.changes import changing_many, tick
from retrieval.engine.signature import FULL_LAYOUT
from retrieval.models import RegionKeyword, Signature
from retrieval.store import signatures

FIRST_DAY = datetime(2010, 1, 1, tzinfo=UTC)
DAYS = 5000
CAMERAS = 100


def fill(owner: User, real_ids: list[int], count: int) -> Album:
    """A new album. Each photo shares the files, regions and keywords of its main real photo."""
    album = Album.objects.create(owner=owner, name=f"{count} mixed photos")
    real, photos = signatures.vectors(real_ids), Photo.objects.in_bulk(real_ids)
    shared = ["region_vectors", "block_regions", "window_bits", "region_map"]
    extras = [[bytes(value) for value in row[1:]] for row in signatures.rows(real.ids, *shared)]
    keywords: dict[int, list[RegionKeyword]] = {}
    for row in RegionKeyword.objects.filter(photo__lte=max(real_ids)):
        keywords.setdefault(row.photo_id, []).append(row)
    first = (Change.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
    random, adapt = np.random.default_rng(first), connection.ops.adapt_datetimefield_value

    for mains, vectors in mixed(real, count, seed=first):
        ids, first = range(first, first + len(mains)), first + len(mains)
        sources = [photos[photo] for photo in real.ids[mains].tolist()]
        moments = [
            adapt(FIRST_DAY + timedelta(days=DAYS * share)) for share in random.random(len(ids))
        ]
        with changing_many(Album.objects.none()):
            revision = tick()
            _insert(
                Photo,
                "id owner_id sha256 key stored filename other_names title "
                "media_type size width height camera taken_at added_at moment "
                "erasing status error attempts damaged title_typed file_keywords trashed_for",
                [
                    (
                        pk,
                        owner.pk,
                        source.sha256,
                        source.key,
                        True,
                        f"IMG_{pk}.jpg",
                        "[]",
                        "",
                        source.media_type,
                        source.size,
                        source.width,
                        source.height,
                        f"Camera {pk % CAMERAS:02}",
                        moment,
                        moment,
                        moment,
                        False,
                        "ready",
                        "",
                        0,
                        False,
                        False,
                        "[]",
                        "",
                    )
                    for pk, source, moment in zip(ids, sources, moments, strict=True)
                ],
            )
            _insert(
                Membership,
                "album_id photo_id moment sheltered",
                [(album.pk, *row, False) for row in zip(ids, moments, strict=True)],
            )
            _insert(Change, "photo revision", [(pk, revision) for pk in ids])
            _insert(
                Word,
                "photo_id word phrase",
                [(pk, word, f" img {pk} jpg ") for pk in ids for word in ("img", str(pk), "jpg")],
            )
            _insert(
                Signature,
                f"photo_id revision layout vectors {' '.join(shared)}",
                [
                    (pk, revision, FULL_LAYOUT, vector.tobytes(), *extras[main])
                    for pk, vector, main in zip(ids, vectors, mains, strict=True)
                ],
            )
            _insert(
                RegionKeyword,
                "photo_id keyword regions confidence area x y",
                [
                    (pk, row.keyword, str(row.regions), row.confidence, row.area, row.x, row.y)
                    for pk, source in zip(ids, sources, strict=True)
                    for row in keywords.get(source.pk, [])
                ],
            )
    Album.objects.filter(pk=album.pk).update(ready=count)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Photo]):
            cursor.execute(statement)
    return album


def _insert(model: type[Model], columns: str, rows: list[tuple[Any, ...]]) -> None:
    """Plain SQL: through the ORM a million photos would take ten times as long."""
    names = [connection.ops.quote_name(name) for name in columns.split()]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES "
            f"({', '.join(['%s'] * len(names))})",
            rows,
        )
