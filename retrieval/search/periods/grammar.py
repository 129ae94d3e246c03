"""The orders in which words make a date. They name roles, so they serve every language."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any

# The value of each role that a word can play, or that the words of a date did play.
Fields = dict[str, Any]
# For each token, the roles that words beginning there can play: role, value and the token after.
Words = list[list[tuple[str, Any, int]]]

# Capitals name another rule, "|" parts choices, and "?" makes a role optional.
RULES = {
    "YEAR": [
        "year year_mark?", "apostrophe yy", "which years", "years last_after",
        "count years ago", "ago_before count years",
    ],
    "DAY": ["day ordinal?", "day ordinal? to last_day ordinal?"],
    "DAY_AND_MONTH": ["DAY of? month", "month dot? article? DAY"],
    "NAME": ["month|season|holiday"],
    "DECADE": ["year|yy apostrophe? decade", "apostrophe yy decade", "decade_before year|yy"],
    "LONG": [
        "year year_mark?", "DECADE", "month|season", "month|season of? of? YEAR",
        "which month|season|years", "month|season|years last_after",
    ],
    "DATE": [
        "numeric", "days_back", "LONG", "part of? article? LONG",
        "DAY_AND_MONTH", "DAY_AND_MONTH of? of? YEAR", "holiday of? YEAR", "which holiday",
        "holiday last_after", "year year_mark? season|holiday", "which years in NAME",
        "which period", "period last_after", "which count unit", "count last_after unit",
        "count unit ago", "ago_before count unit ago?",
    ],
    "YEAR_FIRST": ["DATE", "YEAR of? of? NAME", "YEAR of? of? month dot? DAY"],
    "LEAD": ["in|from|between|bound? article?"],
    "LINK": ["to|and article?"],
    "NOTHING": [""],
    "POSTPOSITION": ["bound? in|from?"],
}  # fmt: skip
# Roles that differ only in where they may stand.
SAME_FIELD = {"last_after": "which", "decade_before": "decade", "period": "unit"}


@dataclass
class Node:
    following: dict[str, "Node"] = field(default_factory=dict)
    is_end: bool = False

    def matches(self, words: Words, at: int) -> Iterator[tuple[Fields, int]]:
        """Each way to read on from a token, and where it ends. Rules are finite, so this is too."""
        if self.is_end:
            yield {}, at
        for role, value, after in words[at]:
            if node := self.following.get(role):
                for fields, end in node.matches(words, after):
                    yield {SAME_FIELD.get(role, role): value} | fields, end


@cache
def rule(name: str) -> Node:
    root = Node()
    for roles in _spelt_out(name):
        node = root
        for role in roles:
            node = node.following.setdefault(role, Node())
        node.is_end = True
    return root


def _spelt_out(term: str) -> list[tuple[str, ...]]:
    if term.endswith("?"):
        return [(), *_spelt_out(term[:-1])]
    if term not in RULES:
        return [(role,) for role in term.split("|")]
    forms = (product(*map(_spelt_out, form.split())) for form in RULES[term])
    return [sum(choice, ()) for form in forms for choice in form]
