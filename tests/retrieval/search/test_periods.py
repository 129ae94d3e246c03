import random
import time
from datetime import date, timedelta

import numpy as np
import pytest
from babel import localedata
from babel.dates import format_date

from gallery import languages
from retrieval.search import periods

TODAY = date(2021, 7, 14)  # a Wednesday
LATER = date(2030, 1, 1)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("in 2019", "2019-01-01", "2019-12-31"),
        ("feb 2020", "2020-02-01", "2020-02-29"),
        ("on the 4th of July, 2019", "2019-07-04", "2019-07-04"),
        ("July 4, 2019", "2019-07-04", "2019-07-04"),
        ("4.7.2019", "2019-07-04", "2019-07-04"),
        ("2019-07", "2019-07-01", "2019-07-31"),
        ("in the 1990s", "1990-01-01", "1999-12-31"),
        ("2010-2014", "2010-01-01", "2014-12-31"),
        ("between June and August 2019", "2019-06-01", "2019-08-31"),
        ("before 2015", "0001-01-01", "2014-12-31"),
        ("since May 2020", "2020-05-01", "9999-12-31"),
        ("winter 2019", "2018-12-01", "2019-02-28"),
        ("last summer", "2020-06-01", "2020-08-31"),
        ("this summer", "2021-06-01", "2021-08-31"),
        ("last March", "2021-03-01", "2021-03-31"),
        ("last month", "2021-06-01", "2021-06-30"),
        ("last week", "2021-07-05", "2021-07-11"),
        ("yesterday", "2021-07-13", "2021-07-13"),
    ],
)
def test_a_period_is_read_and_its_label_means_the_same_years_later(text, first, last):
    period = periods.read(text, TODAY)
    assert (str(period.north.first), str(period.north.last)) == (first, last)
    assert periods.read(period.label, date(2030, 1, 1)) == period


@pytest.mark.parametrize(
    "text", ["IMG_2019", "2019.jpg", "31 June 2019", "2077", "winter", "Jan", "-2019"]
)
def test_other_words_and_numbers_are_no_period(text):
    assert periods.find(text, TODAY) == []


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    rows("""
    3 years ago | 2018-01-01 | 2018-12-31
    two weeks ago | 2021-06-28 | 2021-07-04
    a month ago | 2021-06-01 | 2021-06-30
    in the last 30 days | 2021-06-14 | 2021-07-14
    last weekend | 2021-07-10 | 2021-07-11
    the 90s | 1990-01-01 | 1999-12-31
    the late '90s | 1997-01-01 | 1999-12-31
    early 2019 | 2019-01-01 | 2019-04-30
    mid-2019 | 2019-05-01 | 2019-08-31
    late February 2020 | 2020-02-21 | 2020-02-29
    July ’19 | 2019-07-01 | 2019-07-31
    July last year | 2020-07-01 | 2020-07-31
    last Christmas | 2020-12-24 | 2020-12-26
    New Year's Eve 2019 | 2019-12-31 | 2020-01-01
    14-16 July 2019 | 2019-07-14 | 2019-07-16
    November to February 2020 | 2019-11-01 | 2020-02-29
    2019 to last week | 2019-01-01 | 2021-07-11
    since March | 2021-03-01 | 9999-12-31
    before last week | 0001-01-01 | 2021-07-04
    """),
)
def test_english_as_people_write_it(text, first, last):
    (found,) = periods.find(f"cat {text} asleep", TODAY)
    assert (found.start, found.end, found.is_plain) == (4, 4 + len(text), True)
    assert (str(found.period.north.first), str(found.period.north.last)) == (first, last)
    assert periods.read(found.period.label, LATER) == found.period


@pytest.mark.parametrize(
    ("language", "sentence", "label"),
    rows("""
    en | cake [14 July] | 14 July
    en | [July 4th] fireworks | 4 July
    en | horses [in summer] in Lisbon | summer
    en | [June to August] | June to August
    en | [June 2019 to August] | June 2019 to August 2019
    en | [14/07/2019] | 14 July 2019
    en-GB | [7/14/2019] | 14 July 2019
    en-US | [4/7/2019] | 7 April 2019
    en-GB | [4/7/2019] | 4 July 2019
    fr | [4/7/2019] | 4 July 2019
    en | [07/2019] | July 2019
    de-AT | Strand [im Juli 2019] | July 2019
    de | [am 14. Juli 2019] | 14 July 2019
    de | beach [in July 2019] | July 2019
    de | [letzten Sommer] | summer 2020
    de | [vor 2015] | before 2015
    de | [vor drei Jahren] | 2018
    de | [in den 90er Jahren] | 1990s
    de | [im Winter] Ski fahren | winter
    de | [zwischen MARZ und Mai 2019] | March 2019 to May 2019
    de | [letztes Jahr im Juli] | July 2020
    fr | plage [en juillet 2019] | July 2019
    fr | [l’été dernier] | summer 2020
    fr | [le 1er aout 2019] | 1 August 2019
    fr | [il y a 3 ans] | 2018
    fr | [du 14 au 16 juil. 2019] | 14 July 2019 to 16 July 2019
    es | [14 de julio de 2019] | 14 July 2019
    es-419 | playa [el verano pasado] | summer 2020
    es | [a finales de 2019] | late 2019
    pt | praia [no ano passado] | 2020
    it | [l'estate scorsa] | summer 2020
    it | [dal 2015 al 2019] | 2015 to 2019
    nl | [twee weken geleden] | 28 June 2021 to 4 July 2021
    sv | [för två år sedan] | 2019
    pl | [w lipcu 2019 roku] | July 2019
    ru | море [в июле 2019 года] | July 2019
    ru | море [летом] | summer
    ja | [2019年7月の]海 | July 2019
    ja | [去年の夏] | summer 2020
    ja | [2015年から2019年まで] | 2015 to 2019
    ja | [2019年]秋葉原 | 2019
    zh-Hans-CN | [2019年7月14日的]海滩 | 14 July 2019
    zh-TW | [2015年之前] | before 2015
    ko | [작년 여름] 바다 | summer 2020
    ko | [2019년 7월에] | July 2019
    tr | deniz [TEMMUZ 2019] | July 2019
    hi | [जुलाई 2019] | July 2019
    """),
)
def test_a_plain_date_is_cut_from_its_sentence(language, sentence, label):
    (found,) = periods.find(sentence.replace("[", "").replace("]", ""), TODAY, language)
    assert (found.start, found.end) == (sentence.index("["), sentence.index("]") - 1)
    assert (found.period.label, found.is_plain) == (label, True)
    assert periods.read(label, LATER) == found.period


@pytest.mark.parametrize("language", ["ar", "ca", "cs", "el", "fi", "he", "hu", "th", "uk", "vi"])
def test_any_language_has_its_months(language):
    for month in range(1, 13):
        written = format_date(date(2019, month, 14), "d MMMM y", language)
        assert periods.read(written, TODAY, language).north.first == date(2019, month, 14)


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "it", "nl", "pt", "sv"])
def test_ordinary_sentences_have_no_date(language):
    for sentence in (
        "a dog may jump", "a boy in a spring", "people on a march", "leaves in fall colours",
        "room 2019b", "mar azul", "en mar abierto", "ropa de verano", "a woman in her 60s",
        "these 2 may jump", "this may be a cat", "a child in winter clothes", "photo from Jan",
        "soldiers on the march", "April and June", "years ago", "the last day of school",
        "a hut at 2000 m", "rifugio a 2000 metri",
    ):  # fmt: skip
        assert periods.find(sentence, TODAY, language) == [], sentence


@pytest.mark.parametrize("sentence", ["room 2019", "June smiling", "in the spring", "1.2.10"])
def test_what_may_be_something_else_is_doubtful(sentence):
    assert [found.is_plain for found in periods.find(sentence, TODAY)] == [False]


@pytest.mark.parametrize("tag", ["", "*", "xx-YY", "../../de", "\0", "root", "x" * 5000])
def test_a_junk_language_is_english(tag):
    assert periods.read("4/7/2019", TODAY, tag).label == "7 April 2019"


@pytest.mark.parametrize(
    ("text", "north", "south"),
    [
        ("29 February", [1], [1]),
        ("winter", [0, 1], [2, 3]),
        ("December to July", [0, 1, 2, 3], [0, 1, 2, 3]),
        ("summer 2019", [2], []),
        ("before 2019", [0], [0]),
    ],
)
def test_a_period_covers_days_by_hemisphere(text, north, south):
    days = np.array(["1899-12-31", "2020-02-29", "2019-07-04", "2020-07-31", "NaT"], "M8[D]")
    for is_southern, expected in ((False, north), (True, south)):
        covered = periods.read(text, TODAY).covers(days, np.full(len(days), is_southern))
        assert np.flatnonzero(covered).tolist() == expected


def test_whatever_is_found_has_a_label_that_reads_the_same():
    chance = random.Random(0)
    pieces = """in the to and - , . ' s before since until last this early late ago 3 14 29 90 0
        2019 2000 1826 2021 2022 July Feb winter summer Christmas NYE year month week weekend days
        today 14/7/19 2019-07 im vor Juli letzten de pasado 年 7月 の 去 ٢٠١٩ ²""".split()  # noqa: SIM905
    for _ in range(5000):
        words = chance.choices(pieces, k=chance.randint(1, 7))
        sentence = "".join(word + chance.choice([" ", " ", " ", ""]) for word in words)
        today = date(2021, 1, 1) + timedelta(chance.randrange(365))
        language, other = chance.choices(["en", "de", "es", "ja"], k=2)
        end = 0
        for found in periods.find(sentence, today, language):
            assert end <= found.start < found.end <= len(sentence)
            end = found.end
            for day in (today, LATER):
                assert periods.read(found.period.label, day, other) == found.period, sentence
        periods.find(sentence, date.max, language)


@pytest.mark.parametrize("unit", ["1 ", "1-", "9", "in the ", "14 July ", "2019 to ", "年"])
def test_a_long_sentence_takes_time_in_proportion(unit):
    started = time.process_time()
    periods.find(unit * (20_000 // len(unit)), TODAY, "ja")
    assert time.process_time() - started < 2


def test_languages_do_not_pile_up():
    for name in sorted(localedata.locale_identifiers())[: 2 * languages.MOST_LOADED]:
        periods.find("July 2019", TODAY, name)
    assert len(localedata._cache) < languages.MOST_LOADED + 5
