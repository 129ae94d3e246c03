"""Names as people type them."""

import unicodedata


def fold(text: str) -> str:
    """The same for spellings that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(text: str) -> list[str]:
    """Runs of letters, digits and their marks, folded. An emoji is a word of its own."""

    def spaced(character: str) -> str:
        kind = unicodedata.category(character)
        return character if kind[0] in "LNM" else f" {character} " if kind == "So" else " "

    return "".join(map(spaced, fold(text).replace("\N{VARIATION SELECTOR-16}", ""))).split()


def storable(name: str) -> str:
    """A file name with control characters and undecodable bytes replaced."""
    return "".join(
        "\N{REPLACEMENT CHARACTER}"
        if unicodedata.category(character) in {"Cc", "Cs"}
        else character
        for character in name
    )
