"""What Unicode's CLDR knows of a browser's language, through Babel."""

import re
from functools import lru_cache

from babel import Locale, UnknownLocaleError, localedata

ENGLISH = "en"
# A language, a script and a region. What follows them changes no name.
TAG = re.compile(
    r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?![a-z\d])", re.I | re.A
)
MOST_LOADED = 32


def locale_name(tag: str) -> str:
    """That of the nearest locale there is: "de_AT" for "de-AT", and English's for junk."""
    match = TAG.match(tag.strip())
    return _nearest(*filter(None, match.groups())) if match else ENGLISH


def locale(name: str) -> Locale:
    """For a `locale_name`."""
    # Babel keeps all that it loads, and a visitor can ask for a thousand locales.
    if len(localedata._cache) > MOST_LOADED:
        localedata._cache.clear()
    return Locale.parse(name)


@lru_cache(maxsize=256)
def _nearest(*parts: str) -> str:
    try:
        return str(Locale.parse("_".join(parts)))
    except (ValueError, UnknownLocaleError):
        return _nearest(*parts[:-1]) if len(parts) > 1 else ENGLISH
