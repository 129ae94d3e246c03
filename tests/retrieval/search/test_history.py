import csv
import io
import zipfile
from datetime import timedelta

from django.utils import timezone

from retrieval.models import QueryImage, Search
from retrieval.search import history
from tests.pictures import jpeg
from tests.retrieval.search.asking import by_image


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
    history.expire()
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


def test_exploring_starts_with_one_of_each_subject(owner, shelf):
    first = [{"photo": photo["id"]} for photo in owner.get("explore/?seed=3")["results"][:4]]
    assert len(set(shelf.subjects({"results": first}))) == 4


def test_a_search_by_a_clause_that_was_removed_says_so_and_keeps_it(owner, shelf):
    path = f"searches/{owner.search(text='a cat')['id']}/"
    Search.objects.update(query={"text": "a cat", "smell": "fish"})
    reply = owner.call("PATCH", path, {"sort": "newest"})
    assert (reply["results"], reply["query"]["smell"]) == ([], "fish")
    assert "“smell”, which the site no longer offers" in reply["notices"][0]
    assert "a cat, smell" in owner.page("/searches/")
