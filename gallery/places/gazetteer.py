"""Names a position, or finds a name, as a person would. Safe on any thread; loads on first use."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from gallery.places.borders import SEA, countries_around
from gallery.places.name_index import NameIndex
from gallery.places.spelling import SEPARATOR, fold, listed
from gallery.places.sphere import KM_PER_DEGREE, STEPS_PER_DEGREE, Points
from gallery.places.tables import spellings, tables

# Further than this from every settlement, nobody would say that they were at one.
TOWN_KM = 20.0
# How far the map's borders and coasts may be from the real ones.
MAP_ERROR_KM = 2.0
# Within that of a border, the map is only a hint: a settlement across it counts as this far.
ABROAD_FACTOR = 2.0
# Twelve nautical miles: a country's own waters.
COAST_KM = 22.0
# Ever wider searches for a settlement whose region names empty country.
REGION_KM = (60.0, 250.0, 1000.0)
# A settlement's pull is this power of its population. At 0, a hamlet would take half the way to
# a city; at 0.5, as by area, a city would take the centres of the towns beside it.
PULL = 0.25
# GeoNames lists places from 500 people up, and gives 0 where it does not know.
LEAST_POPULATION = 500
# Other names include nicknames and former ones: "Venice" is also Dayton, which is larger.
OTHER_NAME_WEIGHT = 0.1
# "California" means the state, and not the town in Maryland, unless that is as large as this.
NAMESAKE_POPULATION = 100_000
# Some village is called "Home", and some district "Hillside". From this size, a name alone will do.
WELL_KNOWN = 100_000
# Smaller towns seldom have another name abroad, and would make the index several times as large.
INDEXED_POPULATION = 15_000
# A city reaches as far as a disc that holds its people at this density: 10 km for a million.
PEOPLE_PER_KM2 = 3000
# Longer than any city with its region and country. It bounds the work that `find` does.
LONGEST_TEXT = 200


@dataclass(frozen=True)
class Place:
    """A city, at its centre. In empty country there is no city, and the position is as given."""

    city: str
    region: str
    country: str
    latitude: float
    longitude: float
    timezone: str  # IANA name, or ""
    city_id: int  # GeoNames id, or 0


def locate(latitude: float, longitude: float) -> Place | None:
    """None in mid-ocean, off the globe, and at 0, 0, which cameras write when they have no fix."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or latitude == longitude == 0:
        return None
    known = tables()
    rows, km = _points().within(TOWN_KM, latitude, longitude)
    (country,) = countries_around(0, latitude, longitude)
    abroad = known.region_country[known.region[rows]] != country
    if country != SEA and abroad.any():
        if countries_around(MAP_ERROR_KM, latitude, longitude) == {country}:
            rows, km = rows[~abroad], km[~abroad]
        else:
            km = np.where(abroad, km * ABROAD_FACTOR, km)
    if len(rows):
        pull = np.maximum(known.population[rows], LEAST_POPULATION) ** PULL
        return _city_of(rows[np.argmin(km / pull)])
    return _empty_country(latitude, longitude)


def reach_km(population: int) -> float:
    return math.sqrt(population / PEOPLE_PER_KM2 / math.pi)


def bounds(city: Place) -> tuple[tuple[float, float], tuple[float, float]]:
    """The ranges of latitude and longitude that it reaches, over whatever towns lie there."""
    known = tables()
    people = known.population[known.geonames_id == city.city_id].max(initial=0)
    north = reach_km(int(people)) / KM_PER_DEGREE
    east = north / math.cos(math.radians(city.latitude))
    return (
        (city.latitude - north, city.latitude + north),
        (city.longitude - east, city.longitude + east),
    )


def find(text: str, least_population: int = 0) -> Place | None:
    """The most populous city of a name in any language, such as "Lisboa" or "Paris, Texas".

    A district's name gives its city, as its position would.
    """
    if len(text) > LONGEST_TEXT:
        return None
    name, *qualifiers = text.split(",")
    if not (folded := fold(name)):
        return None
    known, names = tables(), spellings()
    rows = names.rows_with(listed([name]))
    for qualifier in (listed([part]) for part in qualifiers if fold(part)):
        rows = [row for row in rows if qualifier in known.region_spellings[known.region[row]]]

    if not qualifiers and (namesakes := known.region_spellings.rows_with(listed([name]))):
        rows = [
            row
            for row in rows
            if known.region[row] in namesakes
            or (known.population[row] >= NAMESAKE_POPULATION and fold(known.name[row]) == folded)
        ]

    rows = [row for row in rows if known.population[row] >= least_population]
    return _city_of(max(rows, key=lambda row: _weight(row, folded))) if rows else None


def english_names(name: str) -> list[str]:
    """The gazetteer's names for the cities, likeliest first, and then the regions, that are called
    this in any language. Unlike `find`, it is quick enough to try on every word of a sentence.
    """
    if len(name) > LONGEST_TEXT:
        return []
    known, folded = tables(), fold(name)
    cities = sorted(_city_names().rows_called(folded), key=lambda row: -_weight(row, folded))
    names = [known.name[row] for row in cities]
    names += [known.region_name[row] for row in _region_names().rows_called(folded)]
    return list(dict.fromkeys(filter(None, names)))


def _weight(row: int, folded: str) -> float:
    known = tables()
    own = fold(known.name[row]) == folded
    return int(known.population[row]) * (1 if own else OTHER_NAME_WEIGHT)


@cache
def _city_names() -> NameIndex:
    names = spellings()
    rows = np.flatnonzero(tables().population >= INDEXED_POPULATION).tolist()
    return NameIndex((row, names[row]) for row in rows)


@cache
def _region_names() -> NameIndex:
    known = tables()

    def own_names(row: int) -> str:
        """Without its country's, which come last, or codes such as "BY" and "IN"."""
        country = listed([known.country_name[known.region_country[row]]])
        names = known.region_spellings[row].partition(country)[0].split(SEPARATOR)
        kept = (name for name in names if len(name) > 3 or not name.isascii())
        return SEPARATOR.join(["", *kept, ""])

    return NameIndex((row, own_names(row)) for row in range(len(known.region_country)))


@cache
def _points() -> Points:
    known = tables()
    return Points(known.latitude / STEPS_PER_DEGREE, known.longitude / STEPS_PER_DEGREE)


def _city_of(settlement: int) -> Place:
    known = tables()
    row = known.city[settlement]
    region = known.region[row]
    return Place(
        city=known.name[row],
        region=known.region_name[region],
        country=known.country_name[known.region_country[region]],
        latitude=int(known.latitude[row]) / STEPS_PER_DEGREE,
        longitude=int(known.longitude[row]) / STEPS_PER_DEGREE,
        timezone=known.timezone_name[known.timezone[row]],
        city_id=int(known.geonames_id[row]),
    )


def _empty_country(latitude: float, longitude: float) -> Place | None:
    """The country is the map's. The region and time zone are its nearest settlement's."""
    known = tables()
    countries = countries_around(0, latitude, longitude) - {SEA}
    countries = countries or countries_around(COAST_KM, latitude, longitude) - {SEA}
    if not countries:
        return None
    country, region, timezone = min(countries), "", ""
    for reach in REGION_KM:
        rows, km = _points().within(reach, latitude, longitude)
        at_home = np.isin(known.region_country[known.region[rows]], list(countries))
        if at_home.any():
            row = rows[at_home][np.argmin(km[at_home])]
            country = known.region_country[known.region[row]]
            region = known.region_name[known.region[row]]
            timezone = known.timezone_name[known.timezone[row]]
            break
    return Place("", region, known.country_name[country], latitude, longitude, timezone, 0)
