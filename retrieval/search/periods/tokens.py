"""Cuts a sentence into numbers, words and signs."""

import re
from dataclasses import dataclass

from gallery.places.spelling import fold

# Thai, Chinese, Japanese and Korean, where words are joined. Each character is a token.
JOINED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af\uff0c"
# Accents and vowel signs, which are no letters to `re`.
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff"
NUMERIC_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/]\d\d|\d\d?/\d{4}|\d\d\.\d{4}"
    r"|\d\d?(?P<sign>[-/.])\d\d?(?P=sign)(?:\d{4}|\d\d))(?!\d)"
)
TOKEN = re.compile(rf"(?P<date>{NUMERIC_DATE})|\d+|(?:[^\W\d_{JOINED}]|[{MARKS}])+|\S")
SIGNS = {
    "\u060c": ",",
    "’": "'",
    "\u2018": "'",
    "–": "-",
    "—": "-",
    "~": "-",
    "\u301c": "-",
    "\uff5e": "-",
}
_OPENS = re.compile(rf"(?<![^\s{JOINED}])|(?<=\w)[{JOINED}]")
_CLOSES = re.compile(rf"[,.;?!]?(?:\s|\Z)|[{JOINED}]|(?<=[{JOINED}])\w")


@dataclass(slots=True)
class Token:
    key: str  # without case or accents
    start: int
    end: int
    is_date: bool  # in digits alone


def split(text: str) -> list[Token]:
    return [
        Token(_key(match[0]), match.start(), match.end(), bool(match["date"]))
        for match in TOKEN.finditer(text)
    ]


def opens(text: str, token: Token) -> bool:
    """Whether a phrase can begin with it, as none does inside "IMG_2019"."""
    return bool(_OPENS.match(text, token.start))


def closes(text: str, token: Token) -> bool:
    """Whether a phrase can end with it, as none does inside "2019.jpg"."""
    return bool(_CLOSES.match(text, token.end))


def _key(text: str) -> str:
    if text.isascii() or text[0].isdecimal():
        return SIGNS.get(text, text.lower())
    return SIGNS.get(text) or fold(text) or text
