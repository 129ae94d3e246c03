"""The form in which names are compared. The shipped file holds it, so remake that on a change."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Letters that Unicode does not take apart, and that people type plainly.
PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | {"þ": "th", "ə": "a"}
)
# Accents, Hebrew and Arabic vowel points, and apostrophes. Other scripts' marks are letters.
OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652'`\u2018\u2019\u02bb\u02bc]")
SHORT = {"saint": "st", "sankt": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
SEPARATOR = "|"


def plain(text: str) -> str:
    """Without case, accents or apostrophes."""
    return OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(PLAIN)


@lru_cache(maxsize=4096)  # Each clause asks about the same phrases.
def fold(name: str) -> str:
    """Without case, accents or punctuation: "Saint-Étienne" is "st etienne"."""
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain(name))
    words = unicodedata.normalize("NFC", spaced).split()
    return " ".join(SHORT.get(word, word) for word in words)


def listed(names: Iterable[str]) -> str:
    """Folded names, each between separators, so that a whole name is found as a substring."""
    folded = dict.fromkeys(filter(None, map(fold, names)))
    return SEPARATOR + "".join(name + SEPARATOR for name in folded)
