import random
from urllib.parse import urlencode

import pytest

from tests import pictures
from tests.described import KYOTO, LISBON, located
from tests.people import ids
from tests.retrieval.search.asking import good

NICE, CAPE_TOWN = (43.6961, 7.2718), (-33.9249, 18.4241)


@pytest.fixture
def travels(owner):
    shots = {
        "cat-lisbon": (LISBON, "2019:07:14"),
        "cat-nice": (NICE, "2016:05:01"),
        "cat-cape": (CAPE_TOWN, "2019:01:10"),
        "coffee-lisbon": (LISBON, "2016:07:02"),
        "coffee-kyoto": (KYOTO, "2019:07:20"),
    }
    return owner.album(
        {
            name: pictures.encoded(
                pictures.view(name.partition("-")[0], number),
                exif=located(where, f"{day} 12:00:00"),
            )
            for number, (name, (where, day)) in enumerate(shots.items())
        }
    )


def test_a_sentence_finds_by_look_place_and_date_together(owner, travels):
    for sentence, understood, expected in [
        ("a cat in lisbon", ["Lisbon"], {"cat-lisbon"}),
        ("photos from our trip to Lisboa", ["Lisbon"], {"cat-lisbon", "coffee-lisbon"}),
        ("south africa cat", ["South Africa"], {"cat-cape"}),
        ("coffee in Lisbon, Portugal", ["Lisbon, Portugal"], {"coffee-lisbon"}),
        ("coffee July 2019", ["July 2019"], {"coffee-kyoto"}),
        ("cat in Portugal in 2019", ["Portugal", "2019"], {"cat-lisbon"}),
        ("cat summer 2019", ["summer 2019"], {"cat-lisbon", "cat-cape"}),
        ("cat in lisboa", ["Lisbon"], {"cat-lisbon"}),
        ("portugal cat", ["Portugal"], {"cat-lisbon"}),
        ("cat kapstadt", ["Cape Town"], {"cat-cape"}),
        ("coffee in lisbon or kyoto", ["Lisbon, Kyoto"], {"coffee-lisbon", "coffee-kyoto"}),
        ("in may", ["May"], {"cat-nice"}),
        ("Kyoto", ["Kyoto"], {"coffee-kyoto"}),
    ]:
        reply = owner.search(q=sentence)
        assert [each["label"] for each in reply["understood"]] == understood, sentence
        assert set(travels.names(good(reply))) == expected, sentence


def test_a_doubtful_place_ranks_and_hides_nothing(owner, travels):
    for name, place in {
        "coffee-kyoto": "Bath, England",
        "coffee-lisbon": "Park City, Utah",
    }.items():
        owner.call("PATCH", f"photos/{travels[name]}/", {"place": place})
    for sentence in ("cat in nice weather", "cat in the bath", "cat in the park"):
        assert "place" not in owner.search(q=sentence)["query"], sentence
    assert owner.search(q="cat in bath")["query"]["place"] == "Bath"
    reply = owner.search(q="nice cat")
    assert travels.names(reply)[0] == "cat-nice"
    assert travels.subjects(good(reply)) == ["cat"] * 3


def test_what_the_photos_lack_and_what_is_quoted_stays_words(owner, travels):
    for sentence in ("a cat in Oslo", "a cat may sleep", "cat 1999", '"a cat in Lisbon 2019"'):
        reply = owner.search(q=sentence)
        assert (reply["understood"], reply["query"]) == ([], {"text": sentence.strip('"')})


def test_a_place_follows_an_edit(owner, travels):
    assert len(ids(owner.search(q="in Kyoto"))) == 1
    owner.post("photos/describe/", photos=[travels["cat-nice"]], place="Kyoto")
    assert set(travels.names(owner.search(q="in Kyoto"))) == {"coffee-kyoto", "cat-nice"}


def test_hidden_places_are_neither_read_nor_searched(owner, other, travels):
    owner.share(travels, other, "viewer")
    assert other.search(q="a cat in Lisbon")["understood"] == []
    assert ids(other.search(place="Lisbon")) == []
    hinted = other.search(text="lisbon", hints=["place:Lisbon"])["results"]
    assert not any(hit["components"].get("text") or "reasons" in hit for hit in hinted)
    assert other.get("suggestions/?q=lis")["results"] == []
    assert travels["cat-cape"] not in ids(other.search(when="summer 2019"))
    owner.post(f"albums/{travels.id}/shares/", username="other", role="viewer", shows_places=True)
    assert travels.names(good(other.search(q="a cat in Lisbon"))) == ["cat-lisbon"]


def test_a_photo_that_is_only_named_after_the_place_or_year_is_found_too(owner, travels):
    owner.add(travels, {"scan": pictures.jpeg("rocket")})
    owner.call("PATCH", f"photos/{travels['scan']}/", {"title": "Kyoto, Christmas 2016"})
    for sentence in ("Kyoto", "2016", "Christmas 2016 in Kyoto"):
        assert "scan" in travels.names(good(owner.search(q=sentence))), sentence


def read(person, sentence):
    return person.search(q=sentence)["query"]


@pytest.fixture
def family(owner, travels):
    for name, said in {
        "cat-lisbon": {"people": ["Zephyrine Okafor", "Rose"], "rating": 5},
        "cat-nice": {"people": ["Anna Smith"], "rating": 3, "tags": ["Road trip"]},
        "coffee-kyoto": {"people": ["Anna Jones", "Zephyrine Okafor"]},
        "coffee-lisbon": {"caption": "Zephyrine's favourite"},
    }.items():
        owner.call("PATCH", f"photos/{travels[name]}/", said)
    return travels


def test_people_are_found_by_any_part_of_their_names(owner, family):
    for sentence, expected in {
        "Aunt Zephyrine": {"cat-lisbon", "coffee-kyoto", "coffee-lisbon"},
        "zephyrine's cat": {"cat-lisbon"},
        "photos of anna": {"cat-nice", "coffee-kyoto"},
        "anna smith": {"cat-nice"},
        "Anna and Zephyrine": {"coffee-kyoto"},
        "anna smith or Rose": {"cat-nice", "cat-lisbon"},
        "a cat with Rose in 2019": {"cat-lisbon"},
    }.items():
        assert set(family.names(good(owner.search(q=sentence)))) == expected, sentence
    for sentence in ("rose garden", "a vase with a rose"):
        assert read(owner, sentence) == {"text": sentence, "hints": ["person:Rose"]}


def test_what_a_sentence_denies_is_left_out(owner, family):
    cats = {"cat-lisbon", "cat-nice", "cat-cape"}
    for sentence, expected in {
        "a cat not in Lisbon": cats - {"cat-lisbon"},
        "a cat outside Portugal": cats - {"cat-lisbon"},
        "a cat, but not in Lisbon or Nice": {"cat-cape"},
        "a cat except in 2019": {"cat-nice"},
        "Anna without Zephyrine": {"cat-nice"},
        "a cat -Lisbon": cats - {"cat-lisbon"},
        "not in Lisbon": {"cat-nice", "cat-cape", "coffee-kyoto"},
    }.items():
        assert set(family.names(good(owner.search(q=sentence)))) == expected, sentence
    assert read(owner, "a beach without people") == {"text": "a beach", "exclude_text": "people"}
    assert read(owner, "cat outside in Nice") == {"text": "cat outside", "place": "Nice"}
    assert read(owner, "without a hat") == {"exclude_text": "hat"}
    assert read(owner, "neither Anna nor Rose") == {"exclude_text": "Anna, Rose"}
    assert read(owner, '"clock" Anna') == {"text": "clock", "people": ["Anna"]}
    assert read(owner, "under 3 stars") == {"text": "under 3 stars"}


def test_listed_dates_are_each_meant_and_not_the_time_between(owner, travels):
    for sentence, label, expected in [
        ("cat in 2015 and 2019", "2015 or 2019", {"cat-lisbon", "cat-cape"}),
        ("cat May 2016 or July 2019", "May 2016 or July 2019", {"cat-nice", "cat-lisbon"}),
        ("cat between 2015 and 2018", "2015 to 2018", {"cat-nice"}),
    ]:
        reply = owner.search(q=sentence)
        assert (reply["query"]["when"], set(travels.names(good(reply)))) == (label, expected)


def test_chatter_beside_a_name_is_no_look(owner, family):
    for sentence in ("me and Zephyrine together", "Fotos von Zephyrine", "Zephyrine pics please"):
        assert read(owner, sentence) == {"people": ["Zephyrine Okafor"]}, sentence
    assert read(owner, "when we were in Lisbon") == {"place": "Lisbon"}
    assert read(owner, "Anna & Rose") == {"people": ["Anna", "Rose"]}


def test_a_country_is_found_however_it_was_written(owner, travels):
    for name, place in {"cat-nice": "Reno, USA", "cat-cape": "Reno, United States"}.items():
        owner.call("PATCH", f"photos/{travels[name]}/", {"place": place})
    assert set(travels.names(owner.search(q="in the USA"))) == {"cat-nice", "cat-cape"}


def test_an_albums_name_speaks_for_photos_with_no_place_or_date(owner, travels):
    album = owner.album({"scan": pictures.jpeg("rocket")}, name="Grandpa's Kyoto 2019")
    assert set(ids(owner.search(q="Kyoto 2019"))) == {album["scan"], travels["coffee-kyoto"]}
    assert read(owner, "in the album grandpa's kyoto 2019") == {"albums": [album.id]}


def test_tags_albums_ratings_and_cameras_filter_only_where_the_sentence_is_sure(
    curator, owner, family
):
    phone = pictures.encoded(pictures.view("rocket"), exif=pictures.exif(Model="Apple iPhone 12"))
    album = owner.album({"rocket": phone}, name="Launch day")
    for sentence, expected in {
        "cat tagged road trip": {"text": "cat", "tags": ["Road trip"]},
        "road trips": {"text": "road trips", "hints": ["tag:Road trip"]},
        "rocket in the album launch day": {"text": "rocket", "albums": [album.id]},
        "launch day smoke": {"text": "launch day smoke", "hints": [f"album:{album.id}"]},
        "cats, 4+ stars": {"text": "cats", "min_rating": 4},
        "five-star photos": {"min_rating": 5},
        "a 5 star hotel": {"text": "a 5 star hotel"},
        "rocket shot on my iphone": {"text": "rocket", "camera": "iPhone"},
        "iphone 12 rocket": {"text": "rocket", "camera": "iPhone 12"},
        "apple 12 rocket": {"text": "rocket", "camera": "apple 12"},
        'cat -Lisbon -"Anna Smith"': {"text": "cat", "exclude_text": "Lisbon, Anna Smith"},
        "sky + water in Lisbon": {"regions": ["sky", "water"], "place": "Lisbon"},
        "an apple": {"text": "an apple"},
        "2019 cat": {"text": "2019 cat", "hints": ["date:2019"]},
    }.items():
        assert read(owner, sentence) == expected, sentence
    assert set(family.names(owner.search(q="3 stars"))) == {"cat-lisbon", "cat-nice"}
    owner.call("PATCH", f"photos/{family['cat-nice']}/", {"rating": 1})
    assert family.names(owner.search(q="3 stars")) == ["cat-lisbon"]
    assert ids(owner.search(q="taken with an iPhone")) == [album["rocket"]]


def test_a_category_is_read_once_a_photo_has_it(curator):
    album = curator.album(pictures.views(["cat", "rocket"], 2))
    curator.post("categories/", name="Keeper")
    assert curator.search(q="keepers")["understood"] == []
    curator.post("labels/", category="Keeper", photos=[album["rocket-1"]])
    reply = curator.search(q="keepers")
    assert reply["understood"] == [{"kind": "category", "label": "Keeper"}]
    assert album.names(good(reply)) == ["rocket-1"]
    assert read(curator, "cat in category keeper") == {"text": "cat", "category": "Keeper"}


@pytest.mark.parametrize(
    "sentence",
    [
        "show me photos of a cat in Lisbon",
        "pictures we took of a cat from our trip to Lisbon",
        "a cat on our holiday in Lisbon",
        "a cat photos, Lisbon",
    ],
)
def test_filler_changes_nothing(owner, travels, sentence):
    assert read(owner, sentence) == {"text": "a cat", "place": "Lisbon"}


def test_the_browsers_language_is_read_too(owner, travels):
    owner.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de-AT,de;q=0.9,en;q=0.5"
    expected = {"text": "Katze", "place": "South Africa", "when": "January 2019"}
    assert read(owner, "Katze in Südafrika im Januar 2019") == expected
    assert read(owner, "京都の猫") == {"text": "猫", "place": "Kyoto"}


def test_suggestions_complete_the_last_words_with_counts(owner, family):
    def offered(typed):
        return owner.get(f"suggestions/?q={typed}")["results"]

    (lisbon,) = offered("a cat in LIS")
    assert lisbon == {
        "kind": "place",
        "label": "Lisbon",
        "count": 2,
        "query": {"q": "a cat", "place": "Lisbon"},
    }
    assert family.names(good(owner.search(**lisbon["query"]))) == ["cat-lisbon"]
    assert [(each["label"], each["count"]) for each in offered("okaf")] == [("Zephyrine Okafor", 2)]
    assert [each["kind"] for each in offered("road t") + offered("albu")][::2] == ["tag", "album"]
    assert offered("in Lisbon or ky")[0]["query"] == {"q": "in Lisbon or Kyoto"}
    owner.call("DELETE", f"photos/{family['cat-nice']}/")
    assert [each["label"] for each in offered("anna")] == ["Anna Jones"]
    assert offered("") == offered("-lis") == []


def test_an_empty_search_names_the_parts_that_empty_it(owner, travels):
    def obstacles(sentence):
        return {each["label"]: each["without"] for each in owner.search(q=sentence)["emptied_by"]}

    assert obstacles("in Kyoto in 2016") == {"Kyoto": ["place"], "2016": ["when"]}
    assert obstacles("a cat in Kyoto") == {"Kyoto": ["place"], "a cat": ["text"]}
    assert obstacles("a giraffe in Kyoto") == {"a giraffe": ["text"]}
    assert obstacles("coffee in Kyoto") == obstacles("a giraffe") == {}


def test_a_hint_goes_when_its_words_do(owner, travels):
    assert owner.search(q="coffee", hints=["place:Nice"])["query"] == {"text": "coffee"}


def test_any_sentence_is_read(owner, family):
    pieces = [
        "Anna", "or", "and", "with", "in", "the", "Lisbon", "nice", ",", '"', "-", "#", "album",
        "tagged", "5", "stars", "2019", "May", "Rose", "'s", "category", "shot", "on", "の",
        "photos", "of", "*", ":", "(", "\\", "road", "trip",
    ]  # fmt: skip
    chance = random.Random(1)
    for _ in range(40):
        typed = chance.choice(["", " ", " "]).join(chance.choices(pieces, k=chance.randrange(9)))
        assert set(ids(owner.search(q=typed))) <= set(family.values())
        assert len(owner.get(f"suggestions/?{urlencode({'q': typed})}")["results"]) <= 8


def test_a_city_includes_the_town_across_its_river(owner):
    shots = {"porto": (41.1496, -8.611), "gaia": (41.125, -8.61), "braga": (41.55, -8.42)}
    shots |= {"boston": (42.3584, -71.0598), "cambridge": (42.3751, -71.1056)}
    album = owner.album(
        {
            name: pictures.encoded(
                pictures.view("cat", number), exif=located(where, "2019:01:01 12:00:00")
            )
            for number, (name, where) in enumerate(shots.items())
        }
    )
    assert owner.photo(album["cambridge"])["place"].startswith("Cambridge")
    assert set(album.names(owner.search(q="in Boston"))) == {"boston", "cambridge"}
    assert set(album.names(owner.search(q="in Porto"))) == {"porto", "gaia"}
