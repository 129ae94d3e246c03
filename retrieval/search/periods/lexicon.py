"""The roles that a language's words play in dates: from Babel, and from `words.toml`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from babel import Locale

from gallery import languages
from retrieval.search.periods import tokens
from retrieval.search.periods.grammar import Fields, Words
from retrieval.search.periods.meaning import HOLIDAYS, SEASONS
from retrieval.search.periods.tokens import Token

Expression = tuple[str, ...]

# The table's other headings are roles themselves.
ROLES: dict[str, Fields] = {
    **{name: {"bound": name} for name in ("before", "after", "since", "until")},
    **{name: {"part": name} for name in ("early", "mid", "late")},
    **{name: {"season": name} for name in SEASONS},
    **{name: {"holiday": name} for name in HOLIDAYS},
    **{name: {"unit": name, "period": name} for name in ("week", "weekend", "month")},
    "day": {"unit": "day"},
    "year": {"unit": "year", "years": 1},
    "this": {"which": 0},
    "last": {"which": 1},
    "today": {"days_back": 0},
    "yesterday": {"days_back": 1},
}
SIGNS = {".": ["dot", "of", "ordinal"], ",": ["of"], "-": ["to", "of"], "'": ["apostrophe"]}
POSTPOSITIONAL = {"ja", "ko", "zh"}


@dataclass(frozen=True)
class DateWords:
    # By their first token, and the longest first.
    phrases: dict[str, list[tuple[Expression, Fields]]]
    order: str  # of a date in digits: "dmy", "mdy" or "ymd"
    is_year_first: bool  # in words
    is_postpositional: bool

    def words(self, sentence: list[Token], order: str) -> Words:
        keys = tuple(token.key for token in sentence)
        words: Words = []
        for at, token in enumerate(sentence):
            words.append([(role, value, at + 1) for role, value in _number(token, order).items()])
            for phrase, roles in self.phrases.get(token.key, ()):
                if keys[at : at + len(phrase)] == phrase:
                    words[-1] += [(role, value, at + len(phrase)) for role, value in roles.items()]
                    break
        return [*words, []]


@lru_cache(maxsize=languages.MOST_LOADED)
def lexicon(locale_name: str) -> DateWords:
    locale = languages.locale(locale_name)
    meanings: dict[Expression, Fields] = defaultdict(dict)
    for text, roles in (*_from_babel(locale), *_from_table(locale.language)):
        meanings[tuple(token.key for token in tokens.split(text))] |= roles
    phrases = defaultdict(list)
    for phrase in sorted(filter(None, meanings), key=len, reverse=True):
        phrases[phrase[0]].append((phrase, meanings[phrase]))
    short, long = (_order(locale.date_formats[length].pattern) for length in ("short", "long"))
    return DateWords(dict(phrases), short, long[0] == "y", locale.language in POSTPOSITIONAL)


def _from_babel(locale: Locale) -> Iterator[tuple[str, Fields]]:
    pattern = locale.date_formats["long"].pattern
    for joining in re.findall(r"'([^'.]+)", re.sub(r"('[^']*)'", r"\1.", pattern)):
        yield joining, {"of": 1}
    prefix = "".join(re.findall(r"(?<= )[^\W\dA-Za-z](?=MMMM)", pattern))  # Hebrew's "in"
    for width in ("abbreviated", "wide"):  # A name that is both is no abbreviation.
        for context in ("format", "stand-alone"):
            for number, name in locale.months[context][width].items():
                if any(map(str.isalpha, name)):
                    roles = {"month": number, "is_short": width != "wide"}
                    yield name.rstrip("."), roles
                    yield prefix + name.rstrip("."), roles


def _from_table(language: str) -> Iterator[tuple[str, Fields]]:
    for sign, names in SIGNS.items():
        yield sign, dict.fromkeys(names, 1)
    for heading, listed in _table().get(language, {}).items():
        for number, entry in enumerate(listed.split(","), 1):
            numbered = {"counts": {"count": number}, "months": {"month": number}}
            for text in entry.split("/"):
                yield text, numbered.get(heading) or ROLES.get(heading, {heading: 1})


@cache
def _table() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


def _order(pattern: str) -> str:
    letters = re.findall("[dmy]", re.sub("'[^']*'", "", pattern).lower())
    return "".join(dict.fromkeys(letters))


def _number(token: Token, order: str) -> dict[str, Any]:
    key = token.key
    if token.is_date:
        return {"numeric": _year_month_day(key, order), "is_short": not re.search(r"\d{4}", key)}
    if not key.isdecimal() or len(key) > 4:
        return {}
    number = int(key)
    if len(key) > 2:
        return {"year": number} if 1800 <= number < 2100 else {}
    roles = ["yy"] * (len(key) == 2) + ["count"] * (number > 0)
    return dict.fromkeys(roles + ["day", "last_day"] * (0 < number <= 31), number)


def _year_month_day(text: str, order: str) -> tuple[int, int, int]:
    """The day is 0 if there is none."""
    parts = re.findall(r"\d+", text)
    numbers = [int(part) for part in parts]
    if len(parts) == 2:
        return max(numbers), min(numbers), 0
    if len(parts[0]) == 4 or (order == "ymd" and len(parts[2]) == 2):
        return numbers[0], numbers[1], numbers[2] or -1
    day, month, year = numbers
    # Those who put the month first do not write dots.
    if month > 12 or (order != "dmy" and day <= 12 and "." not in text):
        day, month = month, day
    return year, month, day or -1
