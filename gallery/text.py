"""Names as people type them."""

import unicodedata
from collections.abc import Sequence

import chardet


def fold(text: str) -> str:
    """The same for spellings that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(text: str) -> list[str]:
    """Runs of letters, digits and their marks, folded. An emoji is a word of its own."""

    def spaced(character: str) -> str:
        kind = unicodedata.category(character)
        return character if kind[0] in "LNM" else f" {character} " if kind == "So" else " "

    return "".join(map(spaced, fold(text).replace("\N{VARIATION SELECTOR-16}", ""))).split()


def decoded(data: bytes, encodings: Sequence[str]) -> str:
    """In the likeliest of `encodings`; the first, if nothing tells them apart."""
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=encodings, no_match_encoding=encodings[0]
    )
    return data.decode(found["encoding"] or encodings[0], "replace")


def storable(name: str) -> str:
    """A file name with control characters and undecodable bytes replaced."""
    return "".join(
        "\N{REPLACEMENT CHARACTER}"
        if unicodedata.category(character) in {"Cc", "Cs"}
        else character
        for character in name
    )
