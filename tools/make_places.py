"""Remake the gazetteer's file: python -m tools.make_places FOLDER

docs/licences.md says which packages to put in the folder.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from gallery.places import borders, sphere
from gallery.places.gazetteer import reach_km
from gallery.places.spelling import listed
from gallery.places.tables import FILE, Numbers, Text
from tools import place_sources
from tools.place_sources import Ring, Settlement

# A district has at most this share of its city's people. Brooklyn, among the largest, has 0.31.
DISTRICT_SHARE = 1 / 3
# Where the two are in different counties, only a speck deep inside the city is part of it. That
# is so where GeoNames counts a whole conurbation as one city, as it does Sydney.
SPECK_SHARE = 1 / 100
SPECK_REACH = 1 / 2
# Smaller places' other names are mostly transliterations, and would add megabytes.
OTHER_NAMES_POPULATION = 5000


def is_district(place: Settlement, city: Settlement, km: float) -> bool:
    if place.region != city.region:  # Which keeps every city inside its country.
        return False
    if place.county and city.county and place.county != city.county:
        small = 0 < place.population <= city.population * SPECK_SHARE
        return small and km <= reach_km(city.population) * SPECK_REACH
    # A town that straddles the city's edge is its neighbour.
    inside = km + reach_km(place.population) / 2 <= reach_km(city.population)
    return inside and place.population <= city.population * DISTRICT_SHARE


def cities_of(places: list[Settlement]) -> list[int]:
    """For each place, the largest that it is a district of, or itself.

    Districts stay in the file, since they mark how far their city extends.
    """
    points = sphere.Points(
        np.array([place.latitude for place in places]),
        np.array([place.longitude for place in places]),
    )
    cities: dict[int, int] = {}
    for row in sorted(range(len(places)), key=lambda row: -places[row].population):
        if cities.setdefault(row, row) == row:
            city = places[row]
            others, distances = points.within(
                reach_km(city.population), city.latitude, city.longitude
            )
            for other, km in zip(others.tolist(), distances.tolist(), strict=True):
                if is_district(places[other], city, km):
                    cities.setdefault(other, row)
    return [cities[row] for row in range(len(places))]


def country_map(
    pieces: Iterable[tuple[str, Ring]], places: list[Settlement], countries: dict[str, int]
) -> NDArray[np.uint8]:
    """Each piece of land goes to the country of most of its settlements, if it has any.

    The sources differ: Réunion is France to Natural Earth, and a country to GeoNames.
    """
    # The smallest come last, so that enclaves show.
    ordered = sorted(pieces, key=lambda piece: -np.ptp(piece[1], axis=0).prod())
    image = Image.new("I;16", (borders.COLUMNS, borders.ROWS))
    draw = ImageDraw.Draw(image)
    for number, (_, ring) in enumerate(ordered, 1):
        draw.polygon(map_cells(ring).ravel().tolist(), fill=number, outline=number)
    numbered = np.asarray(image)
    columns, rows = map_cells([(place.longitude, place.latitude) for place in places]).T
    homes = [countries[place.region[0]] for place in places]
    votes = np.zeros((len(ordered) + 1, len(countries) + 1))
    np.add.at(votes, (numbered[rows, columns], homes), 1)
    for number, (code, _) in enumerate(ordered, 1):
        votes[number, countries.get(code, borders.SEA)] += 0.5  # It only breaks a tie.
    owners = votes.argmax(axis=1).astype(np.uint8)
    owners[0] = borders.SEA
    cells: NDArray[np.uint8] = owners[numbered]
    # A settlement is always in its own country, however small its island.
    cells[rows, columns] = homes
    return cells.ravel()


def map_cells(positions: Ring) -> NDArray[np.int_]:
    return np.asarray(np.add(positions, [180, 90]) * borders.CELLS_PER_DEGREE, int)


def numbers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, np.int32)


def text(rows: Iterable[str]) -> Text:
    return np.frombuffer("".join(f"{row}\n" for row in rows).encode(), np.uint8)


def spellings_of(place: Settlement) -> str:
    large = place.population >= OTHER_NAMES_POPULATION
    # Three capitals are an airport's code, which would make "sun" and "cat" places.
    others = [name for name in place.other_names if not (len(name) <= 3 and name.isupper())]
    return listed([place.name, *(others if large else [])])


def main(folder: Path) -> None:
    places = place_sources.settlements(folder)
    places.sort(key=lambda place: int(sphere.cell(place.latitude, place.longitude)))
    country_names = place_sources.country_names(folder)
    region_names = place_sources.region_names(folder)
    countries = {code: row for row, code in enumerate(country_names, borders.SEA + 1)}
    regions = {key: row for row, key in enumerate(sorted({place.region for place in places}))}
    zones = {key: row for row, key in enumerate(sorted({place.timezone for place in places}))}
    cells = country_map(place_sources.outlines(folder), places, countries)
    run_start = numbers([0, *np.flatnonzero(cells[1:] != cells[:-1]) + 1])
    np.savez_compressed(
        FILE,
        geonames_id=numbers(place.geonames_id for place in places),
        latitude=numbers(round(place.latitude * sphere.STEPS_PER_DEGREE) for place in places),
        longitude=numbers(round(place.longitude * sphere.STEPS_PER_DEGREE) for place in places),
        population=numbers(place.population for place in places),
        city=numbers(cities_of(places)),
        region=numbers(regions[place.region] for place in places),
        timezone=numbers(zones[place.timezone] for place in places),
        name=text(place.name for place in places),
        spellings=text(map(spellings_of, places)),
        region_country=numbers(countries[country] for country, _ in regions),
        region_name=text(region_names.get(region, [""])[0] for region in regions),
        region_spellings=text(
            listed(region_names.get(region, []) + country_names[region[0]]) for region in regions
        ),
        country_name=text(["", *(names[0] for names in country_names.values())]),
        timezone_name=text(zones),
        run_start=run_start,
        run_country=numbers(cells[run_start]),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
