"""Invented places, people, tags and captions for a large library, and sentences about them."""

import json
import random
from collections.abc import Sequence
from functools import cache

import numpy as np

from gallery.batches import insert
from gallery.models import Description, Tag
from gallery.places import gazetteer
from gallery.places.tables import tables

CITIES, PEOPLE, TAGS, CAPTION_WORDS = 500, 200, 2000, 20_000
SUBJECTS = ["a red bus", "horses", "sunset", "food on a table", "a boat", "flowers", "a dog"]


def describe(photo_ids: Sequence[int]) -> None:
    """Each has a place and a tag, every third a person, and every fifth a caption."""
    chance = random.Random(photo_ids[0])
    rows = [
        (
            pk,
            chance.choice(_places()),
            json.dumps([_word(chance, PEOPLE).title()] * (pk % 3 == 0)),
            " ".join(_word(chance, CAPTION_WORDS) for _ in range(8 * (pk % 5 == 0))),
            *("{}", "[]", "[]", "", "", "", ""),
        )
        for pk in photo_ids
    ]
    empty = ["statements", "hierarchies", "keywords", "creator", "rights", "taken", "date_source"]
    insert(Description, ["photo", "place", "people", "caption", *empty], rows)
    tags = [(pk, tag := f"{_word(chance, TAGS)}ing", tag, True) for pk in photo_ids]
    insert(Tag, ["photo", "name", "folded", "typed"], tags)


def sentence(chance: random.Random) -> str:
    """With a subject, a word of some captions, a country and a date."""
    subject, word = chance.choice(SUBJECTS), _word(chance, CAPTION_WORDS, least=PEOPLE)
    country = chance.choice(_places()).rpartition(", ")[2]
    return f"{subject} {word} in {country} before {chance.randrange(2015, 2023)}"


def _word(chance: random.Random, kinds: int, least: int = 0) -> str:
    spelling = random.Random(chance.randrange(least, kinds))
    return "".join(spelling.choice("bdfgklmnprstvz") + spelling.choice("aeiou") for _ in range(4))


@cache
def _places() -> list[str]:
    names = tables().name
    cities = (gazetteer.find(names[row]) for row in np.argsort(-tables().population)[:CITIES])
    return [f"{each.city}, {each.region}, {each.country}" for each in cities if each]
