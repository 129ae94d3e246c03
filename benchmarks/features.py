"""Every other page, call and command, in milliseconds."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import requests
from django.conf import settings
from django.contrib.auth.models import User

from benchmarks.measuring import median_ms, seconds, session_of
from gallery.models import Album, Category
from tools.servers import Script, Site, until

CATEGORIES, LABELS_EACH = 10, 20


def measure(
    site: Site, script: Script, user: User, ids: list[int], scratch: Path
) -> dict[str, float]:
    browser = requests.Session()
    browser.cookies.set(settings.SESSION_COOKIE_NAME, session_of(user))
    album = Album.objects.filter(owner=user).order_by("-ready")[0]
    members = list(album.memberships.order_by("moment").values_list("photo", flat=True))
    photo = members[len(members) // 2]

    def load(path: str) -> None:
        browser.get(site.url + path).raise_for_status()

    figures = _curating(script, ids, album.pk)
    category = Category.objects.all()[0]
    search = script.post("searches/", examples=[photo])["id"]
    script.post("picks/add/", photos=ids[:30])
    pages = {
        "start": "/",
        "a jump in the timeline": "/?start=2015-06",
        "trips": "/trips/",
        "places": "/browse/places/",
        "tags": "/browse/tags/",
        "picks": "/picks/",
        "explore": "/explore/",
        "albums": "/albums/",
        "an album": f"/albums/{album.pk}/",
        "an album, far down": f"/albums/{album.pk}/?after={members[200]}",
        "all photos": "/photos/",
        "a photo": f"/photos/{photo}/?album={album.pk}",
        "how it is seen": f"/photos/{photo}/seen/",
        "progressive decoding": f"/photos/{photo}/decoding/",
        "a search": f"/search/{search}/",
        "a search, from result 800": f"/search/{search}/results/?offset=800",
        "a search's spread": f"/search/{search}/spread/",
        "worth judging": f"/search/{search}/results/?teach",
        "history": "/searches/",
        "near-duplicates": "/duplicates/",
        "trash": "/trash/",
        "status": "/status/",
        "workbench": "/curate/",
        "suggestions": f"/curate/?view=suggested&category={category.pk}",
        "all suggestions": "/curate/?view=suggested",
        "labelled": "/curate/?view=labelled",
        "categories": "/curate/categories/",
        **{f"admin, {name}s": f"/admin/gallery/{name}/" for name in ("album", "photo", "label")},
        "admin, an album's photos": f"/admin/gallery/photo/?album={album.pk}",
    }
    figures |= {f"Page: {name}": median_ms(partial(load, path), 5) for name, path in pages.items()}

    calls = {
        "album": f"albums/{album.pk}/",
        "photos": f"albums/{album.pk}/photos/",
        "thumbnail": f"photos/{photo}/thumbnail/",
        "vocabulary": "vocabulary/",
    }
    figures |= {
        f"API: {name}": median_ms(partial(script.get, path)) for name, path in calls.items()
    }
    example = {"examples": [photo]}
    queries: dict[str, dict[str, object]] = {
        "words": {"text": "a red bus"},
        "file name": {"text": f"IMG_{photo}.jpg"},
        "category": {"category": category.name},
        "regions": {"regions": ["sky at the top", "no water"]},
        "a region": {"similar_region": {"photo": photo, "region": 1}},
        "a box": {"box": {"photo": photo, "x": 0.2, "y": 0.2, "width": 0.5, "height": 0.5}},
        "colours": {"colours": ["#2455c3", "#f2d230"]},
        "sketch": {"sketch": ["#7db7e8"] * 24 + [None] * 40},
        "dates, newest first": {"taken_after": "2015-01-01", "sort": "newest"},
        "example, newest first": example | {"sort": "newest"},
        **{
            name: example | {"method": name}
            for name in ("feature5", "metric1", "metric2", "metric3", "metric4", "p1")
        },
    }
    figures |= {
        f"Search: {name}": median_ms(partial(script.post, "searches/", **query), 5)
        for name, query in queries.items()
    }

    figures["Zip of 1,000 photos"] = _once(
        lambda: script.post("photos/download/", photos=ids[:1000])
    )
    figures["Deleting the largest album"] = _once(
        lambda: script.call("DELETE", f"albums/{album.pk}/")
    )
    figures["Restoring it"] = _once(lambda: script.post("trash/restore/", albums=[album.pk]))
    figures["Command: search"] = _once(
        lambda: site.manage("search", "a red bus", "--owner", user.username)
    )
    figures["Command: backup"] = _once(lambda: site.manage("backup", scratch / "backup"))
    shutil.rmtree(scratch / "backup")
    for each in Category.objects.all():
        script.call("DELETE", f"categories/{each.pk}/")
    return figures


def _curating(script: Script, ids: list[int], album: int) -> dict[str, float]:
    for number in range(CATEGORIES):
        like = script.post("searches/", examples=[ids[number]], albums=[album], limit=LABELS_EACH)[
            "results"
        ]
        script.post("labels/", category=f"category {number}", photos=[hit["photo"] for hit in like])

    def finished(kind: str, **body: object) -> None:
        path = f"{kind}/{script.post(f'{kind}/', **body)['id']}/"
        assert (
            until(lambda: (status := script.get(path)["status"]) != "pending" and status, 600)
            == "ready"
        )

    table = script.get("labels/export/")
    return {
        "Training, and classifying every photo": _once(lambda: finished("classifiers")),
        "Evaluating, 20 queries": _once(lambda: finished("evaluations", album=album, queries=20)),
        "Exporting 200 labels": median_ms(partial(script.get, "labels/export/")),
        "Importing 200 labels": median_ms(
            lambda: script.call(
                "POST", "labels/import/", files={"file": table}, data={"apply": True}
            ),
            3,
        ),
    }


def _once(work: Callable[[], object]) -> float:
    return 1000 * seconds(work)
