"""Simulated users, through the API, on folders with one subfolder per class."""

import json
import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import mean
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from benchmarks import curator, photos
from benchmarks.measuring import row, site_at, table
from gallery import accounts
from retrieval.engine.metrics import average_precision
from tools.servers import Script

DEPTH, PAGE = 200, 20


@dataclass(frozen=True)
class Labelled:
    script: Script
    name: str
    album: int
    classes: dict[str, set[int]]

    def search(self, **query: Any) -> Any:
        return self.script.post("searches/", **{"albums": [self.album], "limit": DEPTH} | query)

    def starts(self, kind: str, each: int) -> Iterator[tuple[dict[str, Any], set[int]]]:
        """Queries, each with the photos that it is after."""
        for name, members in self.classes.items():
            for photo in random.Random(name).sample(sorted(members), min(each, len(members))):
                if kind == "example":
                    yield {"examples": [photo]}, members - {photo}
                else:
                    yield {"text": name.replace("_", " ")}, members


def shown(reply: Any) -> list[int]:
    return [hit["photo"] for hit in reply["results"]]


def run(options: Namespace) -> None:
    call_command("migrate", verbosity=0)
    user = User.objects.get_or_create(username="quality", is_superuser=True)[0]
    with site_at(settings.DATA_DIR) as site:
        site.start()
        script = Script(site.url, accounts.create_token(user, "quality")[1])
        sets = [_upload(script, folder) for folder in options.photos]
        table(
            "Change in average precision on the photos with no thumb, in points",
            "Photos",
            "Start",
            "3 thumbs",
            "Only down",
            "20, one in ten wrong",
        )
        for each in sets:
            for kind in ("example", "words"):
                starts = list(each.starts(kind, max(1, 40 // len(each.classes))))
                row(
                    each.name,
                    kind,
                    *(_gain(each, starts, habit) for habit in ("few", "down", "wrong")),
                )
            row(each.name, "category", *_category_gains(each))
        table(
            "The divider, in percent",
            "Photos",
            "Query",
            "Precision",
            "Recall",
            "Says “nothing” when the class is absent",
        )
        for each in sets:
            for kind in ("example", "words"):
                row(each.name, kind, *_divider(each, kind))
        curator.report(sets)


def _upload(script: Script, folder: Path) -> Labelled:
    """A topics.json beside the folder, of groups of named lists of files, replaces subfolders."""
    files = photos.found_in([folder])
    album, ids = script.album({f"{number}.jpg": jpeg for number, jpeg in enumerate(files.values())})
    by_path = dict(zip((path.partition("/")[2] for path in files), ids.values(), strict=True))
    classes: dict[str, set[int]] = {}
    if (topics := folder.with_name("topics.json")).exists():
        named = {
            name: paths
            for group in json.loads(topics.read_text()).values()
            for name, paths in group.items()
            if isinstance(paths, list)
        }
        classes = {name: {by_path[path] for path in paths} for name, paths in named.items()}
    else:
        for path, photo in by_path.items():
            classes.setdefault(PurePosixPath(path).parent.name, set()).add(photo)
    return Labelled(script, folder.resolve().parent.name, album, classes)


def _gain(data: Labelled, starts: list[tuple[dict[str, Any], set[int]]], habit: str) -> float:
    chance, gains = random.Random(0), []
    for query, wanted in starts:
        before = shown(reply := data.search(**query))
        thumbed = {
            "few": chance.sample(before[:PAGE], min(3, len(before))),
            "down": [p for p in before[:PAGE] if p not in wanted][:5],
            "wrong": before[:PAGE],
        }[habit]
        if not thumbed or not (left := wanted - set(thumbed)):
            continue
        ups = [
            photo
            for photo in thumbed
            if (photo in wanted) != (habit == "wrong" and chance.random() < 0.1)
        ]
        after = shown(
            data.script.post(
                f"searches/{reply['id']}/feedback/",
                relevant=ups,
                irrelevant=list(set(thumbed) - set(ups)),
            )
        )
        rankings = (
            after[: DEPTH - len(thumbed)],
            [photo for photo in before if photo not in thumbed],
        )
        taught, untaught = (
            average_precision(np.isin(each, list(left)), min(len(left), DEPTH)) for each in rankings
        )
        gains.append(100 * (taught - untaught))
    return round(mean(gains or [0.0]), 1)


def _category_gains(data: Labelled) -> list[float]:
    """From categories trained on five labels each, which are then left out of the count."""
    with curator.five_labels_each(data) as labelled:
        starts = [
            ({"category": name, "exclude_examples": given}, rest)
            for name, (given, rest) in labelled.items()
        ]
        return [_gain(data, starts, habit) for habit in ("few", "down", "wrong")]


def _divider(data: Labelled, kind: str) -> list[float]:
    precisions, recalls, silences = [], [], []
    names = sorted(data.classes)
    absent = set().union(*(data.classes[name] for name in names[::2]))
    without = data.script.post("albums/", name="without")["id"]
    if rest := list(set().union(*data.classes.values()) - absent):
        data.script.post(f"albums/{without}/add/", photos=rest)
    for query, wanted in data.starts(kind, 1 if kind == "words" else max(1, 100 // len(names))):
        good = set(shown(data.search(cutoff=True, **query)))
        precisions += [len(good & wanted) / len(good)] if good else []
        recalls.append(len(good & wanted) / min(len(wanted), DEPTH))
        if wanted <= absent:
            silences.append(not shown(data.search(cutoff=True, albums=[without], **query)))
    return [100.0 * mean(values) for values in (precisions, recalls, silences)]
