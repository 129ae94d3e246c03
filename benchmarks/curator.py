"""A simulated curator, who knows each photo's class."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean
from typing import TYPE_CHECKING, Any

from benchmarks.measuring import row, table
from retrieval.curation import classifiers
from retrieval.engine.classifiers.kinds import KINDS
from tools.servers import Script, until

if TYPE_CHECKING:
    from benchmarks.quality import Labelled

TOP = 25


def report(sets: list["Labelled"]) -> None:
    exclusive = [
        each
        for each in sets
        if sum(map(len, each.classes.values())) < 1.01 * len(set().union(*each.classes.values()))
        and len(each.classes) < 100
    ]
    table("Five labels a class: right photos among the top 25 others, in percent", "Photos", *KINDS)
    for each in exclusive:
        with five_labels_each(each) as labelled:
            row(each.name, *(_top_precision(each, labelled, kind) for kind in KINDS))
    table("Labelling everything in the workbench", "Photos", "Clicks and keys", "Labelled right, %")
    for each in exclusive:
        if len(each.classes) <= 10:
            row(each.name, *_label_everything(each))


@contextmanager
def five_labels_each(data: "Labelled") -> Iterator[dict[str, tuple[list[int], set[int]]]]:
    """By a name that means nothing: the labelled photos, and the rest of their class."""
    labelled = {}
    for number, members in enumerate(data.classes.values()):
        given = random.Random(number).sample(sorted(members), min(5, len(members)))
        data.script.post("labels/", category=f"k{number}", photos=given)
        labelled[f"k{number}"] = given, members - set(given)
    _train(data.script)
    yield labelled
    _forget(data.script)


def _train(script: Script, **settings: Any) -> None:
    path = f"classifiers/{script.post('classifiers/', **settings)['id']}/"
    until(lambda: script.get(path)["status"] == "ready", 300)


def _forget(script: Script) -> None:
    for category in list(script.results(script.get("categories/"))):
        script.call("DELETE", f"categories/{category['id']}/")


def _top_precision(
    data: "Labelled", labelled: dict[str, tuple[list[int], set[int]]], kind: str
) -> float:
    _train(data.script, kind=kind)
    shares = []
    for name, (given, rest) in labelled.items():
        others = [
            hit["photo"]
            for hit in data.search(category=name)["results"]
            if hit["photo"] not in given
        ]
        shares.append(len(rest.intersection(others[:TOP])) / min(TOP, len(rest)))
    return 100 * mean(shares)


def _label_everything(data: "Labelled") -> tuple[int, float]:
    """Counts each click and key press of the workbench's, and one for typing a category's name.

    The names mean nothing. The curator labels two photos of each class by hand, then answers
    pages of suggestions, and labels by hand whatever is never suggested.
    """
    script, actions = data.script, 2 * len(data.classes)
    category_of: dict[int, int] = {}
    for number, members in enumerate(data.classes.values()):
        category_of |= dict.fromkeys(members, script.post("categories/", name=f"k{number}")["id"])

    def page(view: str, offset: int = 0) -> list[Any]:
        return list(
            script.get(f"workbench/?album={data.album}&view={view}&offset={offset}")["results"]
        )

    def review(verdicts: list[tuple[int, int, bool]]) -> None:
        script.post(
            "labels/review/",
            verdicts=[
                dict(zip(("photo", "category", "belongs"), each, strict=True)) for each in verdicts
            ],
        )

    def by_hand(photos: list[int]) -> int:
        review([(photo, category_of[photo], True) for photo in photos])
        return len(photos) + len({category_of[photo] for photo in photos})

    seen: Counter[int] = Counter()
    offset = 0
    while min(seen[category] for category in category_of.values()) < 2:
        items, picks = page("unlabelled", offset), []
        for item in items:
            if seen[category_of[item["photo"]]] < 2:
                seen[category_of[item["photo"]]] += 1
                picks.append(item["photo"])
        actions, offset = actions + by_hand(picks) + 1, offset + len(items) - len(picks)
    actions += 1  # to the suggestions
    while True:
        until(lambda: not classifiers.is_learning())
        if not (items := page("suggested")):
            break
        verdicts = [
            (item["photo"], item["category"], category_of[item["photo"]] == item["category"])
            for item in items
        ]
        wrong = sum(not right for *_, right in verdicts)
        review(verdicts)
        actions += min(wrong, len(items) - wrong) + 1  # the exceptions, then Accept or Reject
    actions += 1  # back to the unlabelled
    while items := page("unlabelled"):
        actions += by_hand([item["photo"] for item in items])
    names = {each["name"]: each["id"] for each in script.get("categories/")["results"]}
    labels = [
        each
        for each in script.results(script.get(f"labels/?album={data.album}"))
        if each["belongs"]
    ]
    right = sum(category_of[each["photo"]] == names[each["category"]] for each in labels)
    _forget(script)
    return actions, 100 * right / len(category_of)
