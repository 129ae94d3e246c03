"""Builds a large library in the real database, from the signatures of a few real photos."""

from datetime import UTC, datetime, timedelta
from operator import attrgetter

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Max

from benchmarks import memories
from benchmarks.measuring import site_at
from benchmarks.synthetic import mixed, mixed_parts
from gallery import accounts
from gallery.batches import insert
from gallery.models import Album, Change, Membership, Photo
from gallery.records import passages
from gallery.records.changes import changing_many, tick
from retrieval.models import Analysis, RegionKeyword, Signature
from retrieval.store import parts, signatures
from tools.servers import Script, until

SEEDS = "seeds"
FIRST_DAY = datetime(2010, 1, 1, tzinfo=UTC)
DAYS = 5000
CAMERAS = 100
# A photo's columns: those made up for each, those of its real photo, and the rest.
OWN = ["id", "filename", "camera", "taken_at", "added_at", "moment"]
COPIED = ["sha256", "key", "media_type", "size", "width", "height"]
PLAIN = {
    "status": "ready", "stored": True, "attempts": 0, "other_names": "[]", "path": "",
    "title": "", "error": "", "trashed_for": "",
    "erasing": False, "damaged": False, "refining": False,
}  # fmt: skip


def owner() -> User:
    call_command("migrate", verbosity=0)
    return User.objects.get_or_create(username="benchmark", is_superuser=True, is_staff=True)[0]


def grow(user: User, real: dict[str, bytes], size: int) -> None:
    """The real photos are another user's, so that this one has exactly `size`."""
    seeder, created = User.objects.get_or_create(username=SEEDS)
    if created:
        with site_at(settings.DATA_DIR) as site:
            site.start()
            script = Script(site.url, accounts.create_token(seeder, SEEDS)[1])
            album, _ = script.album(real)
            # Or every photo that is made from them would wait to be refined.
            until(lambda: not script.counts(album)["refining"], 60 + len(real), 1)
    seeds = list(Signature.objects.filter(photo__owner=seeder).values_list("pk", flat=True))
    if (
        missing := size - Photo.objects.filter(owner=user, camera__startswith="Camera").count()
    ) > 0:
        fill(user, seeds, missing)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


def fill(owner: User, real_ids: list[int], count: int) -> Album:
    """A new album. Each photo shares the files, regions and keywords of its main real photo."""
    album = Album.objects.create(owner=owner, name=f"{count} mixed photos")
    real, photos = signatures.vectors(real_ids), Photo.objects.in_bulk(real_ids)
    shared = ["region_vectors", "block_regions", "window_bits", "region_map"]
    extras = [[bytes(value) for value in row[1:]] for row in signatures.rows(real.ids, *shared)]
    real_parts = parts.of(real.ids)
    keywords: dict[int, list[RegionKeyword]] = {}
    for row in RegionKeyword.objects.filter(photo__lte=max(real_ids)):
        keywords.setdefault(row.photo_id, []).append(row)
    versions, fixed = Analysis.objects.get(pk=real.ids[0]).versions, PLAIN | {"owner": owner.pk}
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
            own = [
                (
                    pk,
                    f"IMG_{pk}.jpg",
                    f"Camera {pk % CAMERAS:02}",
                    *[moment] * 3,
                    *attrgetter(*COPIED)(source),
                    *fixed.values(),
                )
                for pk, source, moment in zip(ids, sources, moments, strict=True)
            ]
            insert(Photo, [*OWN, *COPIED, *fixed], own)
            members = [(album.pk, *row, False) for row in zip(ids, moments, strict=True)]
            insert(Membership, ["album", "photo", "moment", "sheltered"], members)
            insert(Change, ["photo", "revision"], [(pk, revision) for pk in ids])
            insert(Analysis, ["photo", "versions"], [(pk, versions) for pk in ids])
            memories.describe(ids)
            passages.refresh(ids)
            insert(
                Signature,
                ["photo", "revision", "recipe", "vectors", "parts", *shared],
                [
                    (pk, revision, real.recipe.text, vector.tobytes(), packed, *extras[main])
                    for pk, vector, packed, main in zip(
                        ids, vectors, mixed_parts(real_parts, mains, random), mains, strict=True
                    )
                ],
            )
            insert(
                RegionKeyword,
                ["photo", "keyword", "regions", "confidence", "area", "x", "y"],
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
