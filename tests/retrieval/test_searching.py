import csv
import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from retrieval.engine.components import COMPONENTS
from retrieval.engine.ranking.methods import METHODS
from retrieval.models import QueryImage, Search
from retrieval.search import phrases, searches
from tests import pictures
from tests.people import ids, work
from tests.pictures import encoded, exif, flat, halves, jpeg


def by_image(person, content, status=None, **fields):
    return person.call(
        "POST",
        "searches/",
        parts=[
            ("image", "query.jpg", content),
            *((name, None, value) for name, value in fields.items()),
        ],
        status=status,
    )


def good(reply):
    return {"results": [hit for hit in reply["results"] if hit["good"]]}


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


def test_unwanted_words_alone_leave_their_photos_out_of_a_list_by_date(owner, shelf):
    listed = set(shelf.subjects(owner.search(exclude_text="a cup of coffee", sort="newest")))
    assert "cat" in listed
    assert "coffee" not in listed


def test_only_the_pages_box_reads_a_minus_sign(owner, shelf):
    assert owner.search(text="cat -coffee")["query"] == {"text": "cat -coffee"}
    owner.page('/search/?q=t-shirt -5 -people -"red car"')
    assert Search.objects.last().query == {"text": "t-shirt -5", "exclude_text": "people, red car"}


@given(st.lists(st.sampled_from(["sea", "red car", "t-shirt", "猫"]), max_size=3))
def test_the_box_shows_a_query_so_that_it_reads_back_the_same(unwanted):
    assert phrases.split_negatives(phrases.join_negatives("a beach", ", ".join(unwanted))) == (
        "a beach",
        ", ".join(unwanted),
    )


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


def test_flat_and_identical_pictures_get_finite_scores(owner):
    album = owner.album(
        {
            name: encoded(flat(name.strip()), "PNG", compress_level=len(name))
            for name in ("black", "black ", "white")
        }
        | {"dot": encoded(flat("red", (1, 1)))}
    )
    reply = owner.search(examples=[album["black"]])
    assert album.names(reply)[0] == "black " or album["black"] == album["black "]
    assert (
        len(owner.post(f"searches/{reply['id']}/feedback/", irrelevant=[album["white"]])["results"])
        >= 1
    )


@pytest.fixture
def dated(owner):
    files = {
        "cat-old": encoded(
            pictures.view("cat"), exif=exif("2001:05:06 23:59:59", Model="Acme One")
        ),
        "cat-new": encoded(
            pictures.view("cat", 1).rotate(90, expand=True),
            exif=exif("2020:01:01 00:00:00", Model="Other"),
        ),
        "cat-undated": encoded(pictures.view("cat", 2).resize((1200, 1200))),
        "rocket-mid": encoded(pictures.view("rocket"), exif=exif("2010:01:01 00:00:00")),
    }
    album = owner.album(files)
    owner.call("PATCH", f"photos/{album['cat-new']}/", {"tags": ["Pet", "home"]})
    return album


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


@pytest.mark.parametrize("most_sorted", [5000, 1])
def test_sorting_by_date_lists_the_matches_with_undated_ones_last(
    owner, dated, monkeypatch, most_sorted
):
    monkeypatch.setattr("retrieval.search.results.MOST_SORTED", most_sorted)
    assert dated.names(owner.search(text="a cat", sort="newest")) == [
        "cat-new",
        "cat-old",
        "cat-undated",
    ]
    assert dated.names({"results": owner.everything(owner.search(sort="oldest", limit=1))}) == [
        "cat-old",
        "rocket-mid",
        "cat-new",
        "cat-undated",
    ]


def test_results_page_to_the_end_or_to_the_cutoff(owner, shelf):
    assert (
        owner.everything(owner.search(text="a cat", limit=3))
        == owner.search(text="a cat")["results"]
    )
    assert (
        shelf.subjects(
            {"results": owner.everything(owner.search(text="a cat", limit=3, cutoff=True))}
        )
        == ["cat"] * 4
    )


def test_a_query_with_no_match_says_so(owner, shelf):
    assert owner.search(text="a giraffe in the snow", cutoff=True)["results"] == []
    reply = by_image(owner, jpeg("page"))
    assert not good(reply)["results"]
    assert "Nothing here looks like that" in owner.page(f"/search/{reply['id']}/")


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


def test_thumbs_add_up_move_the_weights_and_can_be_undone(owner, shelf):
    first = owner.search(text="a picture", limit=2)
    path = f"searches/{first['id']}/feedback/"
    owner.post(path, relevant=[shelf["rocket-0"]], irrelevant=[shelf["cat-0"], shelf["rocket-1"]])
    taught = owner.post(path, relevant=[shelf["rocket-1"]])
    assert (taught["relevant"], taught["irrelevant"]) == (shelf.of("rocket")[:2], [shelf["cat-0"]])
    assert set(shelf.names(taught)) == {"rocket-2", "rocket-3"}
    assert abs(taught["weights"]["semantic"] - first["weights"]["semantic"]) > 0.05
    assert owner.get(f"searches/{first['id']}/") == taught
    assert not set(ids(owner.get(f"searches/{first['id']}/worth-judging/"))) & set(
        taught["relevant"]
    )
    assert owner.post(path, forget=[*taught["relevant"], *taught["irrelevant"]]) == first


def test_a_preset_pins_weights_until_they_are_freed(owner, shelf):
    reply = owner.search(examples=[shelf["cat-0"]], preset="colours")
    assert {name: share for name, share in reply["weights"].items() if share} == pytest.approx(
        {"colour": 0.7, "layout": 0.3}
    )
    assert owner.call("PATCH", f"searches/{reply['id']}/", {"weights": {}})["weights"][
        "semantic"
    ] == pytest.approx(0.6)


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


def test_an_unreadable_query_image_gets_its_reason(owner):
    assert "not a photo" in by_image(owner, b"nonsense", status=400)["image"][0]


def test_a_saved_search_keeps_its_thumbs_and_picks_up_new_photos(owner, shelf):
    path = f"searches/{owner.search(text='a cat', cutoff=True)['id']}/"
    owner.post(f"{path}feedback/", relevant=[shelf["cat-0"]])
    owner.call("PATCH", path, {"name": "Cats"})
    owner.search(text="passing thought")
    owner.post("searches/clear/")
    owner.add(shelf, {"cat-9": jpeg("cat", 9)})
    assert [each["name"] for each in owner.get("searches/")["results"]] == ["Cats"]
    assert (owner.get(path)["relevant"], set(shelf.names(owner.get(path)))) == (
        [shelf["cat-0"]],
        {"cat-1", "cat-2", "cat-3", "cat-9"},
    )


def test_query_images_expire_unless_their_search_is_saved(owner, shelf):
    kept, dropped = (by_image(owner, jpeg("cat", number))["id"] for number in (8, 9))
    owner.call("PATCH", f"searches/{kept}/", {"name": "Keep"})
    for model in (QueryImage, Search):
        model.objects.update(created_at=timezone.now() - timedelta(days=2))
    searches.expire()
    assert shelf.subjects(owner.get(f"searches/{kept}/"))[0] == "cat"
    owner.get(f"searches/{dropped}/", status=404)
    assert QueryImage.objects.count() == 1


def test_matches_go_to_an_album_a_zip_or_a_csv(owner, shelf):
    path = f"searches/{owner.search(text='a cat')['id']}/"
    owner.post(f"{path}feedback/", relevant=[shelf["cat-1"]])
    owner.call("PATCH", f"photos/{shelf['cat-1']}/", {"title": "=cmd()"})
    assert owner.post(f"{path}collect/", name="Cats")["counts"]["total"] == 4
    archive = zipfile.ZipFile(io.BytesIO(owner.get(f"{path}download/?which=relevant")))
    assert [archive.read(name) for name in archive.namelist()] == [jpeg("cat", 1)]
    rows = list(
        csv.DictReader(io.StringIO(owner.get(f"{path}download/?type=csv").decode("utf-8-sig")))
    )
    assert ({int(row["photo"]) for row in rows}, rows[0]["title"]) == (
        set(shelf.of("cat")),
        "'=cmd()",
    )


def test_near_duplicates_are_grouped_for_their_owner_only(owner, other, shelf):
    cat = pictures.view("cat")
    other.album({"theirs": encoded(cat, quality=50)})
    owner.add(
        shelf,
        {
            "small": encoded(cat.reduce(2), quality=50),
            "png": encoded(cat.resize((900, 600)), "PNG"),
            "grey": encoded(cat.convert("L")),
        },
    )
    assert [
        [photo["id"] for photo in group["photos"]] for group in owner.get("duplicates/")["results"]
    ] == [[shelf["png"], shelf["cat-0"], shelf["small"]]]
    assert other.get("duplicates/")["results"] == []
    owner.post("photos/discard/", photos=[shelf["png"], shelf["small"]])
    assert owner.get("duplicates/")["results"] == []


def test_exploring_starts_with_one_of_each_subject(owner, shelf):
    first = [{"photo": photo["id"]} for photo in owner.get("explore/?seed=3")["results"][:4]]
    assert len(set(shelf.subjects({"results": first}))) == 4
