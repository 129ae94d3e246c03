import pytest
from django.contrib.auth.models import User
from django.http import QueryDict
from django.utils.html import escape
from hypothesis import given
from hypothesis import strategies as st

from gallery.models import Category
from retrieval.engine.components import COMPONENTS
from retrieval.engine.ranking.methods import METHODS
from retrieval.models import QueryImage, Search
from retrieval.search.clauses import CLAUSES
from retrieval.search.clauses.hints import Hints
from retrieval.search.parsing import Parsing
from retrieval.search.query import Query, read_form
from tests import pictures
from tests.people import work
from tests.pictures import encoded, flat, halves, jpeg
from tests.retrieval.search.asking import by_image, good


def test_an_example_finds_its_subject_and_says_why(owner, shelf):
    reply = owner.search(examples=[shelf["cat-0"]])
    assert shelf.subjects(good(reply)) == ["cat"] * 3
    assert len(reply["results"]) == 15
    assert list(reply["weights"]) == list(COMPONENTS)
    assert all(
        sum(hit["components"].values()) == pytest.approx(hit["score"], abs=1e-5)
        for hit in reply["results"]
    )


@pytest.mark.parametrize("scale", [1, 0.5, 0.2])
def test_an_exact_or_resized_copy_ranks_first(owner, shelf, scale):
    image = pictures.view("cat", 2)
    copy = encoded(image.resize((int(image.width * scale), int(image.height * scale))), quality=60)
    assert shelf.names(by_image(owner, jpeg("cat", 2) if scale == 1 else copy))[0] == "cat-2"


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("a cup of coffee", "coffee"),
        ("Katze", "cat"),
        ("una motocicleta roja", "motorcycle"),
        ("ракета", "rocket"),
        ("猫", "cat"),
    ],
)
def test_words_in_any_language_find_their_subject(owner, shelf, text, subject):
    assert shelf.subjects(owner.search(text=text, limit=4)) == [subject] * 4


def test_exact_matches_lead_but_need_every_word_whole_in_one_place(owner, shelf):
    owner.call("PATCH", f"photos/{shelf['rocket-1']}/", {"title": "The black CAT_launch"})
    owner.call(
        "PATCH",
        f"photos/{shelf['coffee-1']}/",
        {"title": "concatenate", "tags": ["black", "launch"]},
    )
    assert shelf.subjects(owner.search(text="cat"))[:5] == ["rocket", *["cat"] * 4]
    assert [
        hit["photo"]
        for hit in owner.search(text="launch, black!")["results"]
        if "name" in hit["components"]
    ] == [shelf["rocket-1"]]
    assert "name" not in owner.search(text="%")["results"][0]["components"]


def test_unwanted_words_and_examples_rank_lower(owner, shelf):
    both = [shelf["cat-0"], shelf["coffee-0"]]
    assert set(shelf.subjects(owner.search(examples=both, limit=6))) == {"cat", "coffee"}
    assert (
        shelf.subjects(owner.search(examples=both, exclude_text="a cat", limit=3)) == ["coffee"] * 3
    )
    assert (
        shelf.subjects(owner.search(examples=both, exclude_examples=[shelf["coffee-1"]], limit=3))
        == ["cat"] * 3
    )
    owner.call("PATCH", f"photos/{shelf['cat-1']}/", {"tags": ["blurred"]})
    assert shelf.names(owner.search(text="cat", exclude_text="blurred"))[-1] == "cat-1"


def test_only_the_pages_box_reads_a_minus_sign(owner, shelf):
    assert owner.search(text="cat -coffee")["query"] == {"text": "cat -coffee"}
    owner.page('/search/?q=t-shirt -5 -people -"red car"')
    assert Search.objects.last().query == {"text": "t-shirt -5", "exclude_text": "people, red car"}


@pytest.mark.django_db
@given(st.lists(st.sampled_from(["sea", "red car", "t-shirt", "猫"]), max_size=3))
def test_the_box_shows_a_query_so_that_it_reads_back_the_same(unwanted):
    query, form = Query(text="a beach", exclude_text=", ".join(unwanted)), QueryDict(mutable=True)
    read_form(query.as_typed(), Parsing(User(pk=0), form))
    assert form.dict() == query.as_json()


def test_a_box_searches_for_just_that_part(owner, shelf):
    collage = flat("white", (800, 300))
    for name, left in (("cat", 0), ("rocket", 400)):
        collage.paste(pictures.sample(name).resize((400, 300)), (left, 0))
    photo = owner.album({"both": encoded(collage)})["both"]
    for name, x in (("cat", 0), ("rocket", 0.5)):
        reply = owner.search(
            box={"photo": photo, "x": x, "y": 0, "width": 0.5, "height": 1},
            albums=[shelf.id],
            limit=4,
        )
        assert shelf.subjects(reply) == [name] * 4


def test_colours_and_a_sketch(owner):
    blue, green = (110, 170, 230), (50, 130, 50)
    album = owner.album(
        {
            name: encoded(image)
            for name, image in {
                "red": flat("red"),
                "blue": flat(blue),
                "meadow": halves(blue, green),
                "upside down": halves(green, blue),
            }.items()
        }
    )
    assert album.names(owner.search(colours=["#d62828"]))[0] == "red"
    assert set(album.names(good(owner.search(colours=["#7db7e8", "#2f7d32"])))) == {
        "meadow",
        "upside down",
    }
    assert album.names(
        good(owner.search(sketch=["#7db7e8"] * 16 + [None] * 32 + ["#2f7d32"] * 16))
    ) == ["meadow"]


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ({"taken_before": "2001-05-06"}, {"cat-old"}),
        ({"taken_after": "2001-05-07", "taken_before": "2020-01-01"}, {"cat-new", "rocket-mid"}),
        ({"camera": "acme"}, {"cat-old"}),
        ({"orientation": "portrait"}, {"cat-new"}),
        ({"orientation": "square", "min_megapixels": 1}, {"cat-undated"}),
        ({"max_megapixels": 0.01}, set()),
        ({"tags": ["pet", "HOME"]}, {"cat-new"}),
        ({"tags": ["pet", "work"]}, set()),
    ],
)
def test_filters(owner, dated, wanted, names):
    assert set(dated.names(owner.search(text="anything", **wanted))) == names


def test_every_way_of_asking_combines_with_thumbs(owner, shelf):
    reply = by_image(
        owner,
        jpeg("cat", 9),
        text="a pet",
        exclude_text="rocket",
        examples=shelf["cat-0"],
        exclude_examples=shelf["coffee-0"],
        colours="#74492a",
        albums=f"[{shelf.id}]",
        regions="no sky",
        weights='{"shape": 0.1}',
        orientation="landscape",
        limit=2,
    )
    reply = owner.post(f"searches/{reply['id']}/feedback/", relevant=[shelf["cat-1"]])
    assert shelf.subjects(reply) == ["cat"] * 2
    assert reply["weights"]["shape"] == pytest.approx(0.1)
    assert "Not like this" in owner.page(f"/search/{reply['id']}/")


def test_each_of_the_thesiss_methods_and_distances_ranks_a_copy_first(owner, shelf):
    owner.search(examples=[shelf["cat-0"]], method="feature1_stream")
    work()
    for name, method in METHODS.items():
        for distance in method.distances:
            reply = by_image(owner, jpeg("coffee", 2), method=name, distance=distance)
            assert (shelf.names(reply)[0], reply["notices"]) == ("coffee-2", []), (name, distance)
            assert reply["results"][0]["score"] > reply["results"][1]["score"]
            assert owner.post(f"searches/{reply['id']}/feedback/", relevant=[shelf["coffee-1"]])[
                "results"
            ]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"limit": 201}, "limit"),
        ({"text": "x" * 1001}, "text"),
        ({"examples": list(range(1, 60))}, "examples"),
        ({"examples": "1"}, "examples"),
        ({"exampels": [1]}, "exampels"),
        ({"weights": {"smell": 1}}, "weights"),
        ({"weights": {"colour": "NaN"}}, "weights"),
        ({"weights": {"colour": -1}}, "weights"),
        ({"category": "none such"}, "category"),
        ({"regions": ["lava"]}, "regions"),
        ({"method": "p1"}, "method"),
        ({"colours": ["red"]}, "colours"),
        ({"examples": [1], "method": "feature1", "distance": "emd"}, "distance"),
        ({"taken_after": "1/2/2024"}, "taken_after"),
        ({"box": {"photo": 1, "x": 0.9, "y": 0, "width": 0.5, "height": 1}}, "box"),
        ({"image": "x"}, "image"),
    ],
)
def test_bad_input_names_its_field(owner, body, field):
    assert list(owner.search(status=400, **body)) == [field]


def test_a_refusal_names_every_bad_field_and_keeps_no_upload(owner):
    bad = {"category": "none such", "regions": "lava", "exclude_text": "a," * 11}
    assert set(by_image(owner, jpeg("cat"), status=400, **bad)) == set(bad)
    by_image(owner, jpeg("cat"), status=404, albums=999)
    assert not QueryImage.objects.exists()


def test_an_unreadable_query_image_gets_its_reason(owner):
    assert "not a photo" in by_image(owner, b"nonsense", status=400)["image"][0]


EVERY_WAY = {
    "text": "a cat",
    "exclude_text": "rocket",
    "colours": ["#74492a"],
    "sketch": ["#7db7e8"] + [None] * 63,
    "taken_after": "2001-05-06",
    "taken_before": "2020-01-01",
    "camera": "acme",
    "tags": ["Paris, France"],
    "min_megapixels": 0,
    "max_megapixels": 20,
    "orientation": "portrait",
    "category": "Pets",
    "regions": ["no sky"],
    "place": "Kyoto",
    "when": "July 2019",
    "people": ["Zephyrine"],
    "min_rating": 4,
    "favourites": True,
    "hints": ["tag:cat"],
}


def test_every_clause_comes_back_as_it_was_asked_and_shows_in_the_page_and_history(
    curator, owner, shelf
):
    curator.post("categories/", name="Pets")
    pictured = {
        "examples": [shelf["cat-0"]],
        "exclude_examples": [shelf["cat-1"]],
        "similar_region": {"photo": shelf["cat-2"], "region": 1},
        "albums": [shelf.id],
    }
    reply = owner.search(**EVERY_WAY, **pictured)
    assert reply["query"] == EVERY_WAY | pictured
    query, page = Query(**Search.objects.get().query), owner.page(f"/search/{reply['id']}/")
    assert [*map(type, query.clauses)] == CLAUSES
    for clause in query.clauses:
        shown = [chip.text for chip in clause.chips(owner.user)] or [clause.as_typed()]
        assert all(text and escape(text) in page for text in shown), clause
        assert any(clause.summary()) or isinstance(clause, Hints), clause
    assert owner.get("searches/")["results"][0]["summary"] == str(query)


def test_a_search_follows_its_category_through_a_new_name_and_a_merge(curator):
    album = curator.album(pictures.views(["cat", "rocket"], 2))
    curator.post("labels/", category="k1", photos=album.of("cat"))
    path = f"searches/{curator.search(category='K1', cutoff=True)['id']}/"
    category = f"categories/{Category.objects.get().pk}/"

    def shown():
        reply = curator.get(path)
        return reply["query"].get("category"), album.subjects(reply)

    curator.call("PATCH", category, {"name": "k2"})
    curator.post("categories/", name="k1")
    assert shown() == ("k2", ["cat"] * 2)
    target = curator.post("categories/", name="k3")["id"]
    curator.post(f"{category}merge/", into=target)
    assert shown() == ("k3", ["cat"] * 2)
    curator.call("DELETE", f"categories/{target}/")
    assert shown() == ("k3", [])
    assert "no longer exists" in curator.get(path)["notices"][0]
