"""Reading text, against rapidocr's defaults. Both run on one thread, and decode for themselves."""

import io
import json
import random
import re
import time
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from statistics import mean

from PIL import Image
from rapidocr import RapidOCR

from benchmarks import photos
from benchmarks.measuring import row, table
from gallery.imaging import renditions
from retrieval import sandboxed
from retrieval.engine.reading.reader import Reader

Texts = dict[str, str]

ONE_QUIET_THREAD = {"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}


def run(options: Namespace) -> None:
    folders = [*options.photos, *filter(None, [options.camera])]
    found = photos.found_in(folders) or photos.generated(20, (640, 480))
    names = random.Random(0).sample(sorted(found), min(options.sample, len(found)))
    if names:
        _compare_photos({name: found[name] for name in names})
    if options.documents:
        images = (options.documents / "images").iterdir()
        queries = json.loads((options.documents / "queries.json").read_text())["words"]
        _compare_documents({path.name: path.read_bytes() for path in images}, queries)


def _compare_photos(files: Mapping[str, bytes]) -> None:
    (theirs, their_seconds), (ours, our_seconds) = _read_both_ways(files)
    wanted = {name: words for name, text in theirs.items() if (words := _real_words(text))}
    table(f"Reading {len(files)} photos", "", "rapidocr's defaults", "cbirsite")
    row("Processor ms a photo", 1000 * their_seconds, 1000 * our_seconds)
    row("Times as fast", 1, their_seconds / our_seconds)
    row("Photos with a word", len(wanted), sum(bool(_real_words(text)) for text in ours.values()))
    row("Of the defaults'", len(wanted), sum(bool(_real_words(ours[name])) for name in wanted))
    same = sum(bool(words & _real_words(ours[name])) for name, words in wanted.items())
    row("With one of the same words", len(wanted), same)


def _compare_documents(files: Mapping[str, bytes], queries: Mapping[str, list[str]]) -> None:
    title = f"Finding {len(queries)} words in {len(files)} documents"
    table(title, "", "Processor ms each", "mAP by whole words", "With near matches next")
    names = ("rapidocr's defaults", "cbirsite")
    for name, (texts, seconds) in zip(names, _read_both_ways(files), strict=True):
        row(name, 1000 * seconds, *(precision(texts, queries, near) for near in (False, True)))


def _read_both_ways(files: Mapping[str, bytes]) -> list[tuple[Texts, float]]:
    """By the defaults and by the site, with mean seconds. They take turns, as the load varies."""
    reader, defaults = Reader(), RapidOCR(params=ONE_QUIET_THREAD)
    theirs, ours, their_seconds, our_seconds = {}, {}, 0.0, 0.0
    for name, content in files.items():
        made = renditions.render(io.BytesIO(content))  # Indexing has done this.
        pixels = made.facts.width * made.facts.height
        start = time.process_time()
        theirs[name] = " ".join(getattr(defaults(content), "txts", None) or []).lower()
        between = time.process_time()
        enlarge = partial(sandboxed.picture_to_read, io.BytesIO(content))
        lines = reader(Image.open(io.BytesIO(made.thumbnail)), pixels, enlarge)
        ours[name] = " ".join(line.text for line in lines).lower()
        their_seconds += between - start
        our_seconds += time.process_time() - between
    return [(theirs, their_seconds / len(files)), (ours, our_seconds / len(files))]


def _real_words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text))


def precision(texts: Texts, queries: Mapping[str, list[str]], near: bool) -> float:
    """Whole words rank first. If `near`, substrings follow, and then words one edit away."""
    words = {name: set(re.findall(r"[^\W_]+", text)) for name, text in sorted(texts.items())}
    scores = []
    for query, right in queries.items():
        tests: list[Callable[[str], object]] = [query.__eq__]
        if near:
            tests += [re.compile(re.escape(query)).search, _one_edit_from(query).fullmatch]
        hits = (name for test in tests for name in words if any(map(test, words[name])))
        places = [place for place, name in enumerate(dict.fromkeys(hits), 1) if name in right]
        scores.append(sum(count / place for count, place in enumerate(places, 1)) / len(right))
    return 100 * mean(scores)


def _one_edit_from(word: str) -> re.Pattern[str]:
    edits = (
        f"{re.escape(word[:at])}.?{re.escape(word[at + dropped :])}"
        for at in range(len(word) + 1)
        for dropped in (0, 1)
    )
    return re.compile("|".join(edits))
