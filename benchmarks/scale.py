"""One library, grown step by step, and searched through the real server at each size."""

import random
import statistics
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from string import ascii_lowercase

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.http import QueryDict
from threadpoolctl import threadpool_limits

from benchmarks import features, library, memories, overlap, photos
from benchmarks.measuring import median_ms, megabytes, row, seconds, site_at, table
from gallery import accounts
from gallery.models import Photo
from retrieval.search.parsing import Parsing
from retrieval.search.query import read_form
from retrieval.store import index
from tools.servers import Script, Site

FEATURES_UP_TO = 100_000
ONE_PERCENT = {"camera": "Camera 07"}
SKEWED = {"weights": {"colour": 0.5, "texture": 0.4}}


def run(options: Namespace) -> None:
    small = photos.found_in(options.photos) or photos.generated(1000, (384, 256))
    user, columns, timings = library.owner(), {}, {}
    token = accounts.create_token(user, "benchmark")[1]
    for size in options.sizes:
        library.grow(user, small, size)
        column = {"Index sync after growing, s": seconds(index.backend().sync)}
        ids = list(Photo.objects.filter(owner=user).values_list("pk", flat=True))
        with site_at(settings.DATA_DIR) as site:
            script = Script(site.url, token)
            column["Restart to first result, s"] = seconds(site.start) + seconds(
                partial(script.post, "searches/", examples=ids[:1])
            )
            column |= _searches(script, user, ids, size)
            if size >= 10_000:
                column |= overlap.measure(
                    user,
                    ids,
                    {"": {}, ", 1% filter": ONE_PERCENT, ", skewed weights": SKEWED},
                    options.queries,
                )
            column |= _under_load(site, script, ids, small)
            if size <= FEATURES_UP_TO:
                timings[size] = features.measure(site, script, user, ids, options.scratch)
        columns[size] = column
        _print("Search", {size: column})
    _print("Search, at each size", columns)
    _print("Every feature, ms", timings)


def _searches(script: Script, user: User, ids: list[int], size: int) -> dict[str, float]:
    chance = random.Random(0)

    def by_example(**more: object) -> object:
        return script.post("searches/", examples=[chance.choice(ids)], limit=20, **more)

    search = script.post("searches/", examples=[ids[0]], limit=200)
    shown = [hit["photo"] for hit in search["results"]]
    path = f"searches/{script.post('searches/', examples=[ids[0]], limit=20)['id']}/feedback/"
    script.post(path, relevant=shown[:100:2], irrelevant=shown[1:100:2])
    before = _bare_scan_ms(size)
    figures = {
        "By example, ms": median_ms(by_example, 31),
        "By example, 1% filter, ms": median_ms(partial(by_example, **ONE_PERCENT), 31),
        "By example, skewed weights, ms": median_ms(partial(by_example, **SKEWED), 31),
        "Feedback round, 100 thumbs, ms": median_ms(
            lambda: script.post(
                path, **{chance.choice(["relevant", "irrelevant"]): chance.sample(shown[:100], 4)}
            ),
            15,
        ),
        "By new words, ms": median_ms(
            lambda: script.post(
                "searches/", text=f"{chance.choice(overlap.TEXTS)} {chance.random()}", limit=20
            )
        ),
        "By a new sentence, ms": median_ms(
            lambda: script.post("searches/", q=memories.sentence(chance), limit=20), 31
        ),
        "Reading that sentence, ms": median_ms(
            lambda: read_form(memories.sentence(chance), Parsing(user, QueryDict(mutable=True))), 31
        ),
        "Suggestions, ms": median_ms(
            lambda: script.get(f"suggestions/?q=a bus in {chance.choice(ascii_lowercase)}"), 31
        ),
    }
    return {"Bare fp32 scan, ms": (before + _bare_scan_ms(size)) / 2, **figures}


def _bare_scan_ms(size: int) -> float:
    """The peer: the top 20 of one matrix product, on all cores, with no request around it."""
    vectors = np.resize(
        np.random.default_rng(0).standard_normal((20_000, 768), np.float32), (size, 768)
    )
    with threadpool_limits(settings.CORES):
        return median_ms(lambda: np.argpartition(vectors @ vectors[0], -20)[-20:])


def _under_load(
    site: Site, script: Script, ids: list[int], small: dict[str, bytes]
) -> dict[str, float]:
    """While the same user imports, so that every batch changes the scope being searched."""
    chance, album = random.Random(1), script.post("albums/", name="load")["id"]

    def search(_: object = None) -> float:
        return 1000 * seconds(
            lambda: Script(site.url, script.token).post(
                "searches/", examples=[chance.choice(ids)], limit=20
            )
        )

    def upload(count: int) -> None:
        script.upload(album, photos.distinct(small, count, str(random.random())))

    upload(2)
    script.wait(album)
    idle = statistics.median(search() for _ in range(21))
    rate = 100 / seconds(lambda: (upload(100), script.wait(album)))  # type: ignore[func-returns-value]
    upload(150)
    busy = statistics.median(search() for _ in range(41))
    with ThreadPoolExecutor(21) as pool:
        importing = pool.submit(upload, 30)
        crowd = statistics.median(pool.map(search, range(100)))
        importing.result()
    script.wait(album)
    memory = megabytes(site.processes())
    script.call("DELETE", f"albums/{album}/")
    script.post("trash/empty/")
    return {
        "Indexing, photos/s": rate,
        "Search while indexing, times idle": busy / idle,
        "20 users at once during an import, ms": crowd,
        "Memory of all processes, MB": memory,
    }


def _print(title: str, columns: dict[int, dict[str, float]]) -> None:
    table(title, "", *(f"{size:,}" for size in columns))
    for name in dict.fromkeys(name for column in reversed(columns.values()) for name in column):
        row(name, *(column.get(name, "") for column in columns.values()))
