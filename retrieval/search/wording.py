"""Which photos have some words in their names, descriptions or pictures, and what that is worth."""

import mimetypes
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThanOrEqual

from gallery import terms
from gallery.batches import inline
from gallery.models import Passage
from retrieval.analysis.stages.picture_text import PictureText
from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.ranking.words import Gain, Mention
from retrieval.search.draft import Draft, Hint, Mark, Reason
from retrieval.search.sentence import FUNCTION_WORDS
from retrieval.store import encoders, passages
from retrieval.store.passages import Column

Kind = Passage.Kind
# A person wrote these to say what the photo is. The other kinds hold words by the way.
DESCRIBING = (Kind.TITLE, Kind.CAPTION, Kind.TAG, Kind.PERSON)
NAMING = (Kind.NAME, Kind.FOLDER, Kind.TITLE, Kind.TAG, Kind.PERSON)
# As much as a photo that is mainly of the thing scores by its look.
DESCRIBED = 1.5
# A photo that shows the thing scores about 1, and must beat one that has its name on a sign.
BY_THE_WAY = 0.5
# What is left of that for a singular or plural of the word, and for a near spelling.
OTHER_FORM = 0.8
NEARLY = 0.5
# Near spellings are looked for in a text of up to this many words, for a word with few matches.
TERSE = 4
FEW = 50
MOST_WORDS = 30
PAGE_OF_PRINT = 200  # characters
# Shorter numbers are in too many file names to tell photos apart.
RARE_DIGITS = 3
EXTENSIONS = mimetypes.types_map.keys() | {".webp", ".jxl", ".dng"}
# Of an excerpt. A tile shows only its start.
WORDS_BEFORE = 1
WORDS_AFTER = 12


@dataclass(frozen=True)
class Word:
    """What stands between spaces. "IMG_0042.jpg" is one, of three terms."""

    terms: tuple[str, ...]
    is_rare: bool

    @property
    def wanted(self) -> passages.Wanted:
        return tuple(tuple(terms.forms(term)) for term in self.terms)


def words_in(text: str) -> list[Word]:
    every = list(dict.fromkeys(filter(None, (tuple(terms.asked(each)) for each in text.split()))))
    telling = [each for each in every if " ".join(each) not in FUNCTION_WORDS]
    return [Word(each, _is_rare(each)) for each in (telling or every)[:MOST_WORDS]]


def named(draft: Draft, text: str, kinds: Collection[int] = ()) -> Mask:
    """The photos with a name, folder, title, tag or person, or else a passage of `kinds`, that
    has all the words. A caption may have any common word in passing, so only rare ones count.
    """
    words = words_in(text)
    kinds = kinds or (*NAMING, *[Kind.CAPTION] * any(word.is_rare for word in words))
    rows = _rows(draft, tuple(group for word in words for group in word.wanted))
    return draft.snapshot.of(rows[np.isin(rows[:, Column.KIND], list(kinds)), Column.PHOTO])


class Mentions:
    """Of one text, among the photos in scope."""

    def __init__(self, draft: Draft, text: str, hints: Sequence[Hint]) -> None:
        self.draft = draft
        self.words = words_in(text)
        self.terms = {form for word in self.words for group in word.wanted for form in group}
        self.exact = [_rows(draft, word.wanted) for word in self.words]
        self.near = list(map(self._near, self.words, self.exact))
        self.gains = [Gain(np.flatnonzero(hint.members), self._share(hint.worth)) for hint in hints]
        self._asked: set[int] = set()
        self._pages: list[int] = []
        # The photos that account for every word, in one way or another.
        self.complete = draft.scope.members & bool(self.words)
        for word, exact, near in zip(self.words, self.exact, self.near, strict=True):
            self._weigh(word, exact, near)
            # Beside exact matches, "Mario" is no match for "Maria", unless it may be misread.
            trusted = _in_pictures(near) if len(exact) else near
            having = draft.snapshot.of(np.concatenate([exact, trusted])[:, Column.PHOTO])
            for hint in hints:
                if set(word.terms) <= hint.terms:
                    having |= hint.members
            self.complete &= having

    def leading(self) -> Mask:
        """Those with all the words in one passage, unless they are common and there by the way."""
        if not self.words:
            return self.draft.nothing()
        rows = self.exact[0]
        for others in self.exact[1:]:
            rows = rows[np.isin(rows[:, Column.PASSAGE], others[:, Column.PASSAGE])]
        if not any(word.is_rare for word in self.words):
            kinds = (*DESCRIBING, *NAMING) if len(self.words) > 1 else DESCRIBING
            rows = rows[np.isin(rows[:, Column.KIND], kinds)]
        return self.draft.snapshot.of(rows[:, Column.PHOTO])

    def written(self, photo_ids: Ints) -> Mask:
        """Those with one of the words in the picture itself. If there are any, also pages of
        print, where the model half reads the words into others.
        """
        showing = _in_pictures(_joined(self.exact))[:, Column.PHOTO]
        if len(showing) and (unasked := set(photo_ids.tolist()) - self._asked):
            texts = Passage.objects.filter(photo__in=inline(unasked), kind=Kind.PICTURE)
            pages = texts.filter(GreaterThanOrEqual(Length("text"), PAGE_OF_PRINT))
            self._pages += pages.values_list("photo", flat=True)
            self._asked |= unasked
        return np.isin(photo_ids, showing) | np.isin(photo_ids, self._pages)

    def marks(self, photo_ids: list[int]) -> dict[int, Mark]:
        rows = _joined(self.exact + self.near)
        if not len(ids := rows[np.isin(rows[:, Column.PHOTO], photo_ids), Column.PASSAGE]):
            return {}
        found = Passage.objects.filter(pk__in=inline(ids)).values_list("photo", "kind", "text")
        texts = sorted(found, key=lambda row: (row[1] not in DESCRIBING, row[1:]))
        lines = PictureText.load([photo for photo, kind, _ in texts if kind == Kind.PICTURE])
        marks: dict[int, Mark] = defaultdict(Mark)
        for photo, kind, text in texts:
            if kind != Kind.PICTURE:
                marks[photo] |= Mark(reasons=(Reason(Kind(kind).label, self._excerpt(text)),))
            elif lines.get(photo):
                line = max(lines[photo], key=lambda line: self._fit(line.text))
                marks[photo] |= Mark(where=line.box, reasons=(Reason(Kind(kind).label, line.text),))
        return marks

    def _weigh(self, word: Word, exact: Ints, near: Ints) -> None:
        """A rare word is worth as much in a long text as alone."""
        described = np.isin(exact[:, Column.KIND], DESCRIBING)
        worth = 1 if word.is_rare else self._share(1)
        by_the_way = worth if word.is_rare else worth * BY_THE_WAY
        as_typed = exact[~described]
        if len(as_typed):
            as_typed = _rows(self.draft, tuple((term,) for term in word.terms))
        counted = np.empty(0, int)
        for rows, gain, mention in (
            (exact[described], worth * DESCRIBED, Mention.DESCRIBING),
            (as_typed, by_the_way, Mention.BY_THE_WAY),
            (exact, by_the_way * OTHER_FORM, Mention.BY_THE_WAY),
            (near, by_the_way * NEARLY, Mention.BY_THE_WAY),
        ):
            if len(rows):
                photos = np.setdiff1d(rows[:, Column.PHOTO], counted)
                self.gains.append(Gain(photos, gain, Mention.RARE if word.is_rare else mention))
                counted = np.concatenate([counted, photos])

    def _share(self, worth: float) -> float:
        return worth / max(len(self.words), 1)

    def _near(self, word: Word, exact: Ints) -> Ints:
        if len(self.words) > TERSE or len(word.terms) > 1 or len(exact) >= FEW:
            return exact[:0]
        (term,) = word.terms
        spellings = list(passages.near(term))
        if not word.is_rare:  # "House" is no slip for "horse".
            spellings = [[*filter(_is_rare_term, each)] for each in spellings]
        self.terms.update(*spellings)
        within, slipped, misread = (_rows(self.draft, (tuple(each),)) for each in spellings)
        if not (word.is_rare and term.isalpha()):  # Then it was typed rightly, if not read so.
            slipped = _in_pictures(slipped)
        if not word.is_rare:
            within = within[~np.isin(within[:, Column.KIND], DESCRIBING)]
        near = np.concatenate([within, slipped])
        return near if len(near) or len(exact) or not term.isalpha() else _in_pictures(misread)

    def _fit(self, text: str) -> tuple[int, int]:
        held = terms.held(text)
        return sum(set(word.terms) <= held for word in self.words), len(held & self.terms)

    def _excerpt(self, text: str) -> str:
        words = text.split()
        at = next((n for n, word in enumerate(words) if terms.held(word) & self.terms), 0)
        start, end = max(at - WORDS_BEFORE, 0), at + WORDS_AFTER + 1
        return "…" * (start > 0) + " ".join(words[start:end]) + "…" * (end < len(words))


def _rows(draft: Draft, wanted: passages.Wanted) -> Ints:
    """Those that the user may know of."""
    rows: Ints = passages.matching(wanted, draft.snapshot.clock.revision)
    rows = rows[rows[:, Column.PHOTO] < draft.snapshot.size]
    rows = rows[draft.scope.members[rows[:, Column.PHOTO]]]
    if (is_folder := rows[:, Column.KIND] == Kind.FOLDER).any():
        rows = rows[~is_folder | draft.lexicon.with_folders()[rows[:, Column.PHOTO]]]
    return rows


def _joined(rows: list[Ints]) -> Ints:
    return np.concatenate([np.empty((0, len(Column)), int), *rows])


def _in_pictures(rows: Ints) -> Ints:
    return np.asarray(rows[rows[:, Column.KIND] == Kind.PICTURE])


def _is_rare(word: tuple[str, ...]) -> bool:
    """A file's whole name is, though it be made of common words."""
    is_file_name = len(word) > 1 and f".{word[-1]}" in EXTENSIONS
    return is_file_name or any(map(_is_rare_term, word))


def _is_rare_term(term: str) -> bool:
    if term.isdecimal():
        return len(term) >= RARE_DIGITS
    return not any(map(encoders.is_ordinary, terms.forms(term)[:2]))
