"""The period that a date's fields stand for. What is no date raises ValueError."""

import calendar
from dataclasses import replace
from datetime import date, timedelta

from gallery.metadata.values import FIRST_PHOTOGRAPH_YEAR
from retrieval.search.periods.grammar import Fields
from retrieval.search.periods.period import Period, Span

MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
]  # fmt: skip
# The month in which each begins, north of the equator.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
# The month and day on which each begins, and how many more days it lasts.
HOLIDAYS = {"Christmas": (12, 24, 2), "New Year's Eve": (12, 31, 1), "Halloween": (10, 31, 0)}
UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30.44, "year": 365.25}
# A yearly period is laid out in this one, which has a 29 February.
ANY_YEAR = 2000


def one(fields: Fields, today: date) -> Period:
    period = _whole(fields, today)
    if period.north.last.year < FIRST_PHOTOGRAPH_YEAR:
        raise ValueError(period.label)
    return _part(fields["part"], period) if "part" in fields else period


def between(first: Fields, last: Fields, today: date) -> Period:
    """An end without a year takes the nearest that fits: "November to February 2020"."""
    start, end = one(first, today), one(last, today)
    if start.is_yearly and not end.is_yearly:
        year = end.north.last.year
        start = one(first | {"year": year}, today)
        if start.north.first > end.north.last:
            start = one(first | {"year": year - 1}, today)
    elif end.is_yearly and not start.is_yearly:
        year = start.north.first.year
        end = one(last | {"year": year}, today)
        if start.north.first > end.north.last:
            end = one(last | {"year": year + 1}, today)
    return joined(start, end)


def joined(start: Period, end: Period) -> Period:
    if start.north.first > end.north.last and not start.is_yearly:
        raise ValueError(start.label)
    # Either may be a range itself, as a week is.
    first, last = start.label.split(" to ")[0], end.label.split(" to ")[-1]
    return Period(
        f"{first} to {last}",
        Span(start.north.first, end.north.last),
        Span(start.south.first, end.south.last),
        start.is_yearly,
    )


def open_ended(word: str, fields: Fields, today: date) -> Period:
    period = one(fields, today)
    if period.is_yearly and word == "since":
        period = one(fields | {"which": 0}, today)
    if period.is_yearly or has_not_begun(period, today):
        raise ValueError(word)
    if " to " in period.label:  # "since last week" needs only one of its ends.
        period = _day(period.north.first if word in {"before", "since"} else period.north.last)

    def opened(span: Span) -> Span:
        if word in {"before", "until"}:
            return Span(date.min, span.first - timedelta(1) if word == "before" else span.last)
        return Span(span.last + timedelta(1) if word == "after" else span.first, date.max)

    return Period(f"{word} {period.label}", opened(period.north), opened(period.south))


def has_not_begun(period: Period, today: date) -> bool:
    """By the end of this year. Later years are likelier to be mere numbers."""
    return not period.is_yearly and min(period.north.first, period.south.first).year > today.year


def _whole(fields: Fields, today: date) -> Period:
    back: int = fields["count"] if "count" in fields else fields.get("which", 0)
    if "numeric" in fields:
        year, month, day = fields["numeric"]
        return _in_year({"month": month} | ({"day": day} if day else {}), _in_full(year, today))
    if "days_back" in fields:
        return _day(today - timedelta(fields["days_back"]))
    if "unit" in fields:
        if "count" in fields and "which" in fields:  # "the last 3 months"
            days = round(back * UNIT_DAYS[fields["unit"]])
            return joined(one({"days_back": days}, today), _day(today))
        return _units_ago(back, fields["unit"], today)
    if "years" in fields:
        return _in_year(fields, today.year - back)
    if "year" in fields or "yy" in fields:
        return _in_year(fields, _in_full(fields["year" if "year" in fields else "yy"], today))
    if "which" in fields:  # The latest that has ended, or for "this", that has begun.
        earlier = (_in_year(fields, today.year - years) for years in range(-1, 3))
        return next(
            each
            for each in earlier
            if (each.north.last < today if back else each.north.first <= today)
        )
    period = _in_year(fields, ANY_YEAR)
    return replace(period, label=period.label.replace(f" {ANY_YEAR}", ""), is_yearly=True)


def _in_year(fields: Fields, year: int) -> Period:
    if name := fields.get("season"):  # One that spans New Year belongs to the year of its end.
        starts = (SEASONS[name], (SEASONS[name] + 5) % 12 + 1)
        north, south = (_months(year - (start == 12), start, 3) for start in starts)
        return Period(f"{name} {year}", north, south)
    if name := fields.get("holiday"):
        month, day, more = HOLIDAYS[name]
        first = date(year, month, day)
        return _same(f"{name} {year}", Span(first, first + timedelta(more)))
    if "day" in fields:
        period = _day(date(year, fields["month"], fields["day"]))
        if "last_day" in fields:
            return joined(period, _day(date(year, fields["month"], fields["last_day"])))
        return period
    if "month" in fields:
        span = _months(year, fields["month"], 1)
        return _same(f"{MONTHS[span.first.month - 1]} {year}", span)
    if "decade" in fields:
        if year % 10:
            raise ValueError(year)
        return _same(f"{year}s", _months(year, 1, 120))
    return _same(str(year), _months(year, 1, 12))


def _units_ago(count: int, unit: str, today: date) -> Period:
    """The whole week, month or year of the calendar, since nobody means it to the day."""
    if unit == "day":
        return _day(today - timedelta(count))
    if unit == "year":
        return _in_year({}, today.year - count)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 - count, 12)
        return _in_year({"month": month + 1}, year)
    sunday = today + timedelta(6 - today.weekday() - 7 * count)
    return joined(_day(sunday - timedelta(6 if unit == "week" else 1)), _day(sunday))


def _part(part: str, period: Period) -> Period:
    """About a third: of a month in days, of a decade in years, and otherwise in months."""
    third = ["early", "mid", "late"].index(part)

    def cut(span: Span) -> Span:
        first, months = span.first, round((span.last - span.first).days / UNIT_DAYS["month"])
        if months == 1:
            last = span.last if part == "late" else first + timedelta(10 * third + 9)
            return Span(first + timedelta(10 * third), last)
        edges = [0, 48, 84, 120] if months == 120 else range(0, months + 1, months // 3)
        year, month = divmod(12 * first.year + first.month - 1 + edges[third], 12)
        return _months(year, month + 1, edges[third + 1] - edges[third])

    return Period(f"{part} {period.label}", cut(period.north), cut(period.south), period.is_yearly)


def _in_full(year: int, today: date) -> int:
    """Two digits are the latest such year so far."""
    return year if year >= 100 else today.year - (today.year - year) % 100


def _months(year: int, month: int, count: int) -> Span:
    last_year, last_month = divmod(12 * year + month - 1 + count - 1, 12)
    days = calendar.monthrange(last_year, last_month + 1)[1]
    return Span(date(year, month, 1), date(last_year, last_month + 1, days))


def _day(day: date) -> Period:
    return _same(f"{day.day} {MONTHS[day.month - 1]} {day.year}", Span(day, day))


def _same(label: str, span: Span) -> Period:
    return Period(label, span, span)
