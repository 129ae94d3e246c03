import numpy as np

from retrieval.engine import trips

OSLO, SUBURB, LISBON, PORTO, SYDNEY = (
    (59.9, 10.7),
    (59.7, 10.2),
    (38.7, -9.1),
    (41.1, -8.6),
    (-33.9, 151.2),
)


def found(*visits):
    return trips.find(np.array([day for day, _ in visits]), np.array([at for _, at in visits]))


def living_in(place, first, last):
    return [(day, place) for day in range(first, last, 20)]


def test_a_trip_spans_towns_and_quiet_days_and_ends_at_home():
    away = [(101, LISBON), (102, LISBON), (105, PORTO), (106, OSLO), (107, LISBON), (130, SUBURB)]
    assert found(*living_in(OSLO, 0, 400), *away) == [(101, 105), (107, 107)]


def test_home_moves_with_the_person():
    visits = [
        *living_in(OSLO, 0, 2000),
        *living_in(SYDNEY, 2000, 4000),
        (3501, OSLO),
        (501, SYDNEY),
    ]
    assert [trip for trip in found(*visits) if not 1500 < trip[0] < 2500] == [
        (501, 501),
        (3501, 3501),
    ]


def test_without_a_home_every_stay_is_a_trip():
    assert found((10, LISBON), (11, LISBON), (300, SYDNEY)) == [(10, 11), (300, 300)]
