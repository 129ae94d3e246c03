"""Looks for input on which a parser's time grows faster than its size."""

import io
import random
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import QueryDict
from PIL import Image

from benchmarks.measuring import row, seconds, table
from gallery import spreadsheets, text
from gallery.importing import junk
from gallery.metadata import embedded, file_names, sidecar_names, values
from gallery.metadata.xmp_export import NAMESPACES
from retrieval.curation import legends
from retrieval.engine.jpeg.coefficients import without_metadata
from retrieval.search import periods, region_conditions
from retrieval.search.clauses.unwanted_words import UnwantedWords
from retrieval.search.parsing import Parsing

PIECES = [
    *" \t\n,;\"'-+%/\\.#=1a“”(",
    "no ",
    " and ",
    "at the ",
    "sky",
    "rgb",
    "<dc:title>",
    "<a/>",
    "\xff",
]
TRIES, GROWTH = 300, 4
# Shorter times are mostly noise.
LEAST_SECONDS = 0.002


def _xmp(content: str) -> object:
    closing = "</dc:title>" * content.count("<dc:title>")
    packet = f'<x xmlns:dc="{NAMESPACES["dc"]}">{content}{closing}</x>'
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "WEBP", xmp=packet.encode())
    return embedded.read(file)


def _label_file(rows: str) -> object:
    return list(spreadsheets.read(f"file,label\n{rows}".encode(), list, [{"file"}]))


# Each with the longest input that it can be given, or else a long one.
PARSERS: dict[str, tuple[Callable[[str], object], int]] = {
    "XMP": (_xmp, 200_000),
    "EXIF text and dates": (values.date, 60_000),
    "Dates in sentences": (lambda typed: periods.find(typed, date.max), 2000),
    "Dates in names": (file_names.date_in, 255),
    "Sidecars' names": (
        lambda typed: (sidecar_names.stem_of(typed), sidecar_names.keys_of_photo(typed)),
        1000,
    ),
    "JPEG segments": (lambda typed: without_metadata(typed.encode("latin-1", "ignore")), 200_000),
    "File names": (lambda typed: (junk.by_name(typed), text.words(typed)), 4000),
    "Label file": (_label_file, 90_000),
    "Spreadsheet cells": (lambda typed: list(spreadsheets.write([[typed]])), 90_000),
    "Legend": (legends.read, 100_000),
    "Legend line": (lambda typed: legends.read(f"1 {typed}"), 990),
    "Search box: unwanted words": (
        lambda text: UnwantedWords.recognise(text, Parsing(User(), QueryDict(mutable=True))),
        2000,
    ),
    "Search box: regions": (lambda text: region_conditions.region_conditions(text, ["sky"]), 2000),
    "Tag field": (text.split_list, 8000),
}


def run(_options: Namespace) -> None:
    table(
        f"The worst of {TRIES} repeated patterns",
        "Parser",
        "ms",
        f"Times as slow at {GROWTH} times the size",
        "Pattern",
    )
    for name, (parse, longest) in PARSERS.items():
        chance, results = random.Random(0), []
        for _ in range(TRIES):
            start, unit, end = (
                "".join(chance.choices(PIECES, k=chance.randint(1, 2))) for _ in range(3)
            )
            small, large = (
                _seconds(parse, start + unit * (size // len(unit)) + end)
                for size in (longest // GROWTH, longest)
            )
            results.append((large, large / small, ascii((start, unit, end))))
        slowest = max(results)
        growth = max((each[1] for each in results if each[0] > LEAST_SECONDS), default=slowest[1])
        row(name, 1000 * slowest[0], growth, slowest[2])


def _seconds(parse: Callable[[str], object], typed: str) -> float:
    def attempt() -> None:
        with suppress(ValidationError):
            parse(typed)

    return min(seconds(attempt) for _ in range(3))
