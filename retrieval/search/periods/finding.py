"""Picks out the phrases that are dates, and judges how surely each is meant as one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto

from gallery import languages
from retrieval.search.periods import meaning, tokens
from retrieval.search.periods.grammar import Fields, rule
from retrieval.search.periods.lexicon import DateWords, lexicon
from retrieval.search.periods.period import Period

# After a number, these make it a height and no year, in most languages.
MEASURE = re.compile(r"k?m|м|ft|feet|met(?:er|re|ro|ri)[sn]?|метр\w*")
HAS_YEAR = {"year", "yy", "numeric"}


@dataclass(frozen=True)
class Found:
    period: Period
    start: int
    end: int
    # False for such as a bare year or month, which may be a number or a name.
    is_plain: bool


class Sureness(Enum):
    UNLIKELY = auto()
    DOUBTFUL = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class Expression:
    reading: "InLanguage"
    start: int  # in tokens
    end: int
    lead: Fields  # with any postposition
    first: Fields
    link: Fields
    last: Fields  # empty unless it is a range


def find(sentence: str, today: date, language: str = languages.ENGLISH) -> list[Found]:
    """In the order of the sentence. `language` is a browser's tag, and English is always read."""
    found = []
    cut = tokens.split(sentence)
    for phrase in _phrases(sentence, cut, language):
        with suppress(ValueError, OverflowError):
            period = _period(phrase, today)
            if (sureness := _sureness(phrase, period)) != Sureness.UNLIKELY:
                start, end = cut[phrase.start].start, cut[phrase.end - 1].end
                found.append(Found(period, start, end, sureness == Sureness.PLAIN))
    return found


def read(text: str, today: date, language: str = languages.ENGLISH) -> Period | None:
    """If all of the text is one. It is known to be a date, so "summer" and "May" will do."""
    cut = tokens.split(text)
    phrase = next(_phrases(text, cut, language), None)
    if phrase and (phrase.start, phrase.end) == (0, len(cut)):
        with suppress(ValueError, OverflowError):
            return _period(phrase, today)
    return None


class InLanguage:
    """A sentence as one language reads it. Languages stay apart: "ago" is August in Spanish."""

    def __init__(
        self, sentence: str, cut: list[tokens.Token], known: DateWords, order: str
    ) -> None:
        self.sentence, self.tokens = sentence, cut
        self.words = known.words(cut, order)
        self.date = rule("YEAR_FIRST" if known.is_year_first else "DATE")
        self.tail = rule("POSTPOSITION" if known.is_postpositional else "NOTHING")

    def phrases_at(self, start: int) -> Iterator[Expression]:
        if not (self.words[start] and tokens.opens(self.sentence, self.tokens[start])):
            return
        for lead, after_lead in rule("LEAD").matches(self.words, start):
            for first, after_first in self.date.matches(self.words, after_lead):
                for link, last, after_last in self._range_ends(after_first):
                    if "and" in link and "between" not in lead and first.keys() & HAS_YEAR:
                        continue  # "2016 and 2022" are two.
                    for tail, end in self.tail.matches(self.words, after_last):
                        if tokens.closes(self.sentence, self.tokens[end - 1]):
                            yield Expression(self, start, end, lead | tail, first, link, last)

    def roles(self, start: int, end: int) -> set[str]:
        return {role for word in self.words[start:end] for role, value, _ in word if value}

    def _range_ends(self, at: int) -> Iterator[tuple[Fields, Fields, int]]:
        yield {}, {}, at
        for link, after_link in rule("LINK").matches(self.words, at):
            for last, end in self.date.matches(self.words, after_link):
                yield link, last, end


def _phrases(sentence: str, cut: list[tokens.Token], language: str) -> Iterator[Expression]:
    """The longest at each place, even if it is no date: "31 June 2019" is not June 2019."""
    name = languages.locale_name(language)
    own = lexicon(name)
    is_english = name.partition("_")[0] == languages.ENGLISH
    lexicons = [lexicon(languages.ENGLISH), *([] if is_english else [own])]
    readings = [InLanguage(sentence, cut, each, own.order) for each in lexicons]
    at = 0
    while at < len(cut):
        # English wins a tie, so that a label means the same to everyone.
        phrases = (phrase for reading in readings for phrase in reading.phrases_at(at))
        if longest := max(phrases, key=lambda phrase: phrase.end, default=None):
            yield longest
        at = longest.end if longest else at + 1


def _period(phrase: Expression, today: date) -> Period:
    if phrase.last:
        period = meaning.between(phrase.first, phrase.last, today)
    elif "bound" in phrase.lead:
        return meaning.open_ended(phrase.lead["bound"], phrase.first, today)
    else:
        period = meaning.one(phrase.first, today)
    # This week may end next year, and this decade in nine.
    is_far = phrase.last.get("year", 0) > today.year + 1
    if is_far or meaning.has_not_begun(period, today):
        raise ValueError(period.label)
    return period


def _sureness(phrase: Expression, period: Period) -> Sureness:
    lead, fields = phrase.lead, phrase.first
    is_led = bool(lead.keys() - {"article"})
    roles = phrase.reading.roles(phrase.start, phrase.end)
    if period.is_yearly:
        return _yearly_sureness(phrase, roles)
    if fields.keys() == {"yy", "decade"} and "article" not in lead:  # "in her 60s"
        return Sureness.UNLIKELY
    if fields.keys() == {"year"} and MEASURE.fullmatch(_next_key(phrase)):
        return Sureness.UNLIKELY
    is_named = fields.keys() in ({"which", "month"}, {"which", "season"})
    if is_named and not (fields["which"] or is_led or _ends_clause(phrase)):
        return Sureness.UNLIKELY if "ambiguous" in roles else Sureness.PLAIN  # "this may be"
    is_number = fields.keys() == {"year"} or ("numeric" in fields and "is_short" in roles)
    return Sureness.DOUBTFUL if is_number and not (is_led or phrase.last) else Sureness.PLAIN


def _yearly_sureness(phrase: Expression, roles: set[str]) -> Sureness:
    """With no year to vouch for them, these words are often something else."""
    lead, fields = phrase.lead, phrase.first
    is_ambiguous, is_short = "ambiguous" in roles, "is_short" in roles
    is_led = bool(lead.keys() - {"article"})
    if "season" in fields:
        # Only English puts a season before a noun: "in fall colours".
        english = lexicon(languages.ENGLISH).phrases
        keys = [token.key for token in phrase.reading.tokens[phrase.start : phrase.end]]
        if all(key in english for key in keys) and not _ends_clause(phrase):
            return Sureness.UNLIKELY
    if phrase.last:  # "April and June" may be two people.
        is_list = "and" in phrase.link and not is_led
        return Sureness.UNLIKELY if is_list else Sureness.PLAIN
    if "day" in fields:  # "these 2 may jump"
        is_sure = not is_ambiguous or is_led or "ordinal" in fields or _ends_clause(phrase)
        return Sureness.PLAIN if is_sure else Sureness.UNLIKELY
    if "season" in fields:  # "in summer", and not "ropa de verano"
        if not ("in" in lead or "adverb" in roles):
            return Sureness.UNLIKELY
        return Sureness.DOUBTFUL if is_ambiguous and "article" in lead else Sureness.PLAIN
    if is_short:  # "in Jan", and not "from Jan" or "en mar abierto"
        return Sureness.PLAIN if "in" in lead and not is_ambiguous else Sureness.UNLIKELY
    if "part" in fields or "count" in roles or (is_led and "article" not in lead):  # "7月" too
        return Sureness.PLAIN
    return Sureness.UNLIKELY if is_ambiguous else Sureness.DOUBTFUL


def _next_key(phrase: Expression) -> str:
    return "".join(token.key for token in phrase.reading.tokens[phrase.end : phrase.end + 1])


def _ends_clause(phrase: Expression) -> bool:
    if not _next_key(phrase).isalnum():
        return True
    return bool(phrase.reading.roles(phrase.end, phrase.end + 1) & {"in", "from", "preposition"})
