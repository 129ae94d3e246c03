"""A country by any of its names. Safe on any thread; loads on first use."""

from functools import cache, lru_cache
from pathlib import Path

from gallery import languages
from gallery.places.spelling import SEPARATOR, fold

# A line a country: its code, the gazetteer's name, and its folded names in English and in others.
FILE = Path(__file__).with_name("countries.tsv")


def english_name(name: str, language: str = languages.ENGLISH) -> str:
    """As the gazetteer spells it, or "" if it is no country's. `language` is a browser's tag."""
    folded = fold(name)
    _, english, foreign = _shipped()
    return (
        english.get(folded)
        or _names_in(languages.locale_name(language)).get(folded)
        or foreign.get(folded, "")
    )


@cache
def _shipped() -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """Countries by code, by English name and by foreign name."""
    by_code: dict[str, str] = {}
    by_english: dict[str, str] = {}
    by_foreign: dict[str, str] = {}
    for line in FILE.read_text("utf-8").splitlines():
        code, country, english, foreign = line.split("\t")
        by_code[code] = country
        by_english |= dict.fromkeys(english.split(SEPARATOR), country)
        by_foreign |= dict.fromkeys(filter(None, foreign.split(SEPARATOR)), country)
    return by_code, by_english, by_foreign


@lru_cache(maxsize=languages.MOST_LOADED)
def _names_in(locale_name: str) -> dict[str, str]:
    by_code, _, _ = _shipped()
    names = languages.locale(locale_name).territories
    return {fold(name): by_code[code] for code, name in names.items() if code in by_code}
