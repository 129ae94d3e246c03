import pytest

from gallery.places.countries import english_name
from gallery.places.gazetteer import english_names
from gallery.places.tables import tables


@pytest.mark.parametrize(
    ("country", "names"),
    [
        ("United States", ["USA", "US", "U.S.", "america", "États-Unis", "etats unis", "美国"]),
        ("United Kingdom", ["UK", "Britain", "Großbritannien"]),
        ("Netherlands", ["Holland", "Nederland"]),
        ("Czechia", ["Czech Republic", "Česko"]),
        ("Turkey", ["Türkiye"]),
        ("South Korea", ["south korea", "대한민국"]),
        ("South Africa", ["Südafrika"]),
        ("Japan", ["Japon", "日本"]),
        ("Finland", ["Suomi"]),
        ("", ["", "|", "Lisbon", "Europe", "world", "in", "my", "island", "chili", "suede"]),
    ],
)
def test_a_country_is_known_by_its_names_in_any_browser(country, names):
    for name in names:
        assert english_name(name) == english_name(name, "junk!") == country, name


def test_the_browsers_language_adds_its_own_names():
    assert (english_name("Saksa"), english_name("Saksa", "fi-FI")) == ("", "Germany")
    assert english_name("Island", "de-AT") == "Iceland"


def test_every_inhabited_country_is_spelt_as_the_gazetteer_does():
    known = tables()
    for country in {known.country_name[row] for row in known.region_country}:
        assert english_name(country) == country


@pytest.mark.parametrize(
    ("name", "likeliest"),
    [
        ("Lisboa", "Lisbon"),
        ("kapstadt", "Cape Town"),
        ("Nizza", "Nice"),
        ("京都", "Kyoto"),
        ("Bayern", "Bavaria"),
        ("Toscana", "Tuscany"),
    ],
)
def test_a_city_or_region_is_known_by_its_other_names(name, likeliest):
    assert english_names(name)[0] == likeliest


@pytest.mark.parametrize("name", ["", "|", "Lisbo", "Germany", "by", "x" * 1000])
def test_parts_of_names_countries_and_codes_are_no_city_or_region(name):
    assert english_names(name) == []
