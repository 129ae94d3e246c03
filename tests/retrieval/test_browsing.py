"""The timeline, groups, trips, and a search's spread."""

import re

import pytest

from gallery.api import common
from retrieval.views import timeline
from tests import pictures
from tests.described import KYOTO, LISBON, located
from tests.people import Shelf, ids

OSLO = (59.91, 10.75)


def shots(person, taken, name="Album"):
    """From (position, time) by name. They are only uploaded, which is all that browsing needs."""
    files = {}
    for number, (path, (where, when)) in enumerate(taken.items()):
        tags = located(where, when) if where else pictures.exif(when)
        files[f"{path}.jpg"] = pictures.encoded(pictures.blobs(f"{name}{number}"), exif=tags)
    album = Shelf(person.post("albums/", name=name)["id"])
    album.update(
        zip(taken, (each["photo"] for each in person.upload(album.id, files)), strict=True)
    )
    return album


@pytest.fixture
def life(owner):
    taken = {f"home/{month}": (OSLO, f"2019:{month:02}:20 12:00:00") for month in (3, 5, 7, 9)}
    taken |= {f"lisbon/{n}": (LISBON, f"2019:07:{10 + n // 2} 12:00:00") for n in range(5)}
    taken |= {"lisbon/inside": (None, "2019:07:11 20:00:00")}
    taken |= {f"kyoto/{n}": (KYOTO, f"2020:01:01 0{n}:00:00") for n in range(5)}
    return shots(owner, taken | {f"scans/{n}": (None, None) for n in "abc"})


def days_from(person, start=""):
    return person.everything(person.get(f"timeline/?start={start}"))


def in_order(person, album):
    known = [person.photo(photo) for photo in album.values()]
    return [each["id"] for each in sorted(known, key=lambda p: (p["taken_at"] or "", p["id"]))][
        ::-1
    ]


@pytest.mark.parametrize("page", [2, 100])
def test_the_timeline_has_every_photo_once_by_day_with_the_undated_last(
    owner, life, monkeypatch, page
):
    monkeypatch.setattr(common, "PAGE", page)
    days = days_from(owner)
    assert [photo["id"] for day in days for photo in day["photos"]] == in_order(owner, life)
    assert [(days[n]["date"], days[n]["places"]) for n in (0, -1)] == [
        ("2020-01-01", ["Kyoto"]),
        ("", []),
    ]
    for start, first in {
        "2019": "2019-09-20",
        "2019-08": "2019-07-20",
        "2019-07-11": "2019-07-11",
        "1990": "",
        "undated": "",
    }.items():
        assert days_from(owner, start)[0]["date"] == first
    for start in ("2019-13", "yesterday", "2019-07-11T12:00_x", "0000"):
        owner.get(f"timeline/?start={start}", 400)
    months = {each["month"]: each["count"] for each in owner.get("timeline/months/")["results"]}
    assert list(months.items())[::2] == [("2020-01", 5), ("2019-07", 7), ("2019-03", 1)]
    assert months["undated"] == 3


def test_the_pages_stretches_join_up_in_both_directions(owner, life, monkeypatch):
    monkeypatch.setattr(timeline, "STRETCH", 4)

    def walk(query, link, more):
        while query:
            html = owner.browser.get(f"/?{query}", headers={"HX-Request": "true"}).text
            yield (
                [*map(int, re.findall(r'data-photo="(\d+)"', html))],
                re.findall("<h2>(.*)<", html),
            )
            query = (start := re.search(f'data-{link}="(.*?)"', html)[1]) and f"start={start}{more}"

    later = [*walk("start=2019-07-11", "following", "")]
    earlier = [*walk("start=2019-07-11&earlier", "earlier", "&earlier")][::-1]
    assert [photo for photos, _ in earlier + later for photo in photos] == in_order(owner, life)
    months = [month for _, headings in earlier + later for month in headings]
    assert months == [
        "January 2020",
        "September 2019",
        "July 2019",
        "May 2019",
        "March 2019",
        "Undated",
    ]


def groups(person, kind):
    return {each["name"]: each["count"] for each in person.get(f"groups/?kind={kind}")["results"]}


def test_groups_have_counts_and_covers_and_obey_access(owner, other, life):
    owner.call("PATCH", f"photos/{life['scans/a']}/", {"people": ["Ada"], "tags": ["Old"]})
    owner.call("PATCH", f"photos/{life['scans/b']}/", {"tags": ["old"]})
    assert list(groups(owner, "tags").values()) == [2]
    assert groups(owner, "folders") == {"lisbon": 6, "kyoto": 5, "home": 4, "scans": 3}
    assert groups(owner, "place") == {"Lisbon, Portugal": 5, "Kyoto, Japan": 5, "Oslo, Norway": 4}
    (ada,) = owner.get("groups/?kind=people")["results"]
    assert (ada["cover"], ada["query"]) == (life["scans/a"], {"people": ["Ada"]})
    assert (groups(other, "people"), groups(other, "folders"), days_from(other)) == ({}, {}, [])
    owner.share(life, other, "viewer")
    assert (groups(other, "people"), groups(other, "place")) == ({"Ada": 1}, {})
    assert not any(day["places"] for day in days_from(other))
    assert other.get("trips/")["results"] == []
    assert "Kyoto" not in other.page("/") + other.page(f"/photos/{life['kyoto/0']}/panel/")


def test_days_away_from_home_are_trips_and_one_call_makes_an_album(owner, life):
    kyoto, lisbon = owner.get("trips/")["results"]
    assert (kyoto["name"], kyoto["count"]) == ("Kyoto, 1 January 2020", 5)
    assert (lisbon["name"], lisbon["count"], lisbon["album"]) == (
        "Lisbon, 10 to 12 July 2019",
        6,
        None,
    )
    album, again = (owner.post("trips/collect/", first="2019-07-10") for _ in range(2))
    assert album["id"] == again["id"] == owner.get("trips/")["results"][1]["album"]
    assert owner.listed(f"albums/{album['id']}/photos/") == {life[n] for n in life if "lisbon" in n}
    owner.post("trips/collect/", 404, first="2019-07-11")


def test_a_searchs_spread_counts_its_good_matches_and_each_group_narrows_to_them(owner, shelf):
    for number, (place, taken) in enumerate(
        [("Lisbon", "2019-07-01"), ("Lisbon", "2016-07-31"), ("Kyoto", "2016-12-31")]
    ):
        for subject in ("cat", "rocket"):
            said = {"place": place, "taken_at": taken, "people": ["Ada"] * (number > 0)}
            owner.call("PATCH", f"photos/{shelf[f'{subject}-{number}']}/", said)
    for query, count, years in [
        ({"text": "a cat"}, 4, {"2019": 1, "2016": 2}),
        ({"when": "July"}, 4, {"2019": 2, "2016": 2}),
    ]:
        spread = owner.get(f"searches/{owner.search(**query)['id']}/spread/")
        assert (spread["count"], spread["is_complete"]) == (count, True)
        assert {each["name"]: each["count"] for each in spread["groups"]["when"]} == years
        assert all(spread["groups"].values())
        for group in (group for kind in spread["groups"].values() for group in kind):
            assert (
                len(ids(owner.search(**query | group["query"], cutoff=True))) == group["count"]
            ), group


def test_a_search_says_what_its_thumbs_have_taught(owner, shelf):
    reply = owner.search(examples=[shelf["cat-0"]], weights={"colour": 0.8, "layout": 0.2})
    assert reply["lesson"] == ""
    reply = owner.post(f"searches/{reply['id']}/feedback/", relevant=[shelf["cat-1"]])
    assert reply["lesson"] == "mostly colour, a little layout"
