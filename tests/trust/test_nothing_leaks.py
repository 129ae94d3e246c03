"""What a person can learn depends only on what they may see, and erasing leaves nothing."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.test import Client

from gallery.media import files
from gallery.models import Photo
from retrieval.models import Classifier, Signature
from tests import pictures
from tests.conftest import start_again
from tests.gallery.test_accounts import NEW, set_password, sign_in
from tests.people import PASSWORD, Person, ids, work
from tests.pictures import jpeg

PRIVATE = {name: jpeg("coffee", n) for n, name in enumerate(["kept", "trashed", "erased", "moved"])}
TIMES = re.compile(
    rb"\d{4}-\d\d-\d\dT[\d:.+Z]+|\d+ \w+ \d{4}, \d\d:\d\d|(\w+\W+seconds?|a\W+minute) ago|\bnow\b"
)
# These differ from run to run, or come from the shared classifier.
NONCES = re.compile(rb'(content|value)="\w{64}"|seed=\d+|<dt>Predicted.*')


SECRETS = {
    "title": "Secret cat",
    "tags": ["secret"],
    "caption": "A reunion",
    "people": ["Zephyrine"],
    "place": "Kyoto",
    "rating": 5,
    "taken_at": "2019-07-14",
}


def skip_ids_to(start):
    """So that both libraries number what follows alike."""
    with connection.cursor() as cursor:
        for model in (
            *apps.get_app_config("gallery").get_models(),
            *apps.get_app_config("retrieval").get_models(),
        ):
            if (table := model._meta.db_table) and model._meta.pk.name == "id":
                if connection.vendor == "sqlite":
                    cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                    cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, start])
                else:
                    cursor.execute(
                        "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, start]
                    )


def hide_photos(owner, shared):
    private = owner.album(name="Secret album")
    arrivals = owner.upload(
        shared.id, {f"secret/{name}.jpg": PRIVATE[name] for name in PRIVATE}, modified=1
    )
    kept, trashed, erased, moved = photos = [each["photo"] for each in arrivals]
    owner.upload(shared.id, {"secret/broken.jpg": b"no"})
    owner.upload(private.id, {"copy.jpg": pictures.encoded(pictures.view("cat"), quality=60)})
    work()
    for photo in photos:
        owner.call("PATCH", f"photos/{photo}/", SECRETS)
    owner.post("labels/", category="cups", photos=photos)
    owner.post(f"photos/{kept}/regions/", region=1, keyword="secret thing")
    owner.post(f"albums/{shared.id}/move/", photos=[kept, moved], to=private.id)
    owner.erase(erased)
    owner.call("DELETE", f"photos/{trashed}/")


def what_an_editor_learns(with_secrets):
    skip_ids_to(1)
    owner, editor = Person("owner", curator=True), Person("editor", curator=True)
    shared = owner.album(name="Shared")
    for name in ("cups", "cats", "rockets"):
        owner.post("categories/", name=name)
    if with_secrets:
        hide_photos(owner, shared)
    skip_ids_to(1000)
    files = pictures.views(["cat", "rocket"], 3)
    photos = [each["photo"] for each in owner.upload(shared.id, files)]
    owner.share(shared, editor, "editor")
    heard = []

    def ask(method, path, body=None, parts=None):
        reply = (
            editor.send(method, path, body, parts) if path[0] != "/" else editor.browser.get(path)
        )
        heard.append(
            (
                path,
                reply.status_code,
                *NONCES.sub(b"", TIMES.sub(b"", reply.getvalue())).splitlines(),
            )
        )

    album, report = f"albums/{shared.id}/", editor.post("imports/", album=shared.id)["id"]
    offers = [
        {"path": f"secret/{n}.jpg", "size": len(PRIVATE[n]), "modified": "1"} for n in PRIVATE
    ]
    ask("POST", f"imports/{report}/offer/", {"files": offers})
    ask("POST", f"{album}label-folders/")
    ask("POST", f"{album}photos/", parts=[("files", "mine.jpg", each) for each in PRIVATE.values()])
    ask("POST", f"albums/{editor.album().id}/add/", {"photos": photos[:2]})
    for category, chosen in (("cats", photos[:2]), ("rockets", photos[3:5])):
        ask("POST", "labels/", {"category": category, "photos": chosen})
    ask("POST", "labels/import/", parts=[("file", "a.csv", b"file,label\nkept.jpg,x\ncopy.jpg,x")])
    work()
    for query in ({"text": "secret cat"}, {"tags": ["secret"]}, {"examples": photos[:1]}, {}):
        ask("POST", "searches/", query)
    for sentence in (
        "#secret cat",
        "Zephyrine in Kyoto 2019",
        "5 stars",
        "reunoin",
        "secret album",
    ):
        ask("POST", "searches/", {"q": sentence})
    for letter in "szk":
        ask("GET", f"suggestions/?q={letter}")
    for pk in (*range(1, 8), *range(1001, 1013)):
        for path in (
            "photos/{}/",
            "/photos/{}/",
            "/photos/{}/regions/",
            "imports/{}/",
            "imports/{}/items/",
        ):
            ask("GET", path.format(pk))
        ask("PATCH", f"photos/{pk}/", {"title": ""})
    lists = "albums/ photos/ imports/ trash/ labels/ labels/export/ vocabulary/ "
    lists += "duplicates/ explore/ workbench/ timeline/ timeline/months/ trips/ picks/ favourites/ "
    lists += " ".join(f"groups/?kind={kind}" for kind in ("place", "people", "tags", "folders"))
    for path in (
        *lists.split(),
        album,
        f"{album}photos/",
        f"/{album}",
        "/albums/",
        "/curate/categories/",
    ):
        ask("GET", path)
    # The classifier is shared, but its counts are of what the editor sees.
    version = editor.get("classifiers/")["results"][0]
    counts = dict(zip(version["classes"], map(sum, version["confusion"]), strict=True))
    return [*heard, (version["examples"], {name: n for name, n in counts.items() if n})]


def test_two_libraries_that_differ_in_private_photos_tell_an_editor_the_same(
    library, settings, tmp_path
):
    without = what_an_editor_learns(False)
    start_again(settings, tmp_path / "second")
    for secret, plain in zip(what_an_editor_learns(True), without, strict=True):
        assert secret == plain


@pytest.mark.parametrize("where", ["private", "trash", "only viewable"])
def test_an_editors_upload_of_bytes_beyond_their_reach_touches_nothing(owner, other, where):
    private, shared = owner.album({"cat": jpeg("cat")}), owner.album()
    owner.call("PATCH", f"photos/{private['cat']}/", {"title": "Secret"})
    owner.share(shared, other, "editor")
    if where == "trash":
        owner.call("DELETE", f"photos/{private['cat']}/")
    elif where == "only viewable":
        owner.share(private, other, "viewer")
    (arrival,), (again,) = (other.upload(shared.id, {"mine.jpg": jpeg("cat")}) for _ in range(2))
    assert (arrival["status"], other.photo(arrival["photo"])["title"]) == ("accepted", "")
    assert (again["status"], again["photo"]) == ("duplicate", arrival["photo"])
    assert owner.listed(f"albums/{shared.id}/photos/") == {arrival["photo"]} != {private["cat"]}
    owner.erase(arrival["photo"]) if where != "trash" else owner.post("trash/empty/")
    survivor = private["cat"] if where != "trash" else arrival["photo"]
    assert owner.get(f"photos/{survivor}/original/") == jpeg("cat")


def test_an_editor_sees_only_their_own_reports_and_only_while_the_photos_are_in_sight(owner, other):
    album = owner.album()
    (early,) = owner.upload(album.id, {"secret.jpg": jpeg("cat")})
    owner.share(album, other, "editor")
    (own,) = other.upload(album.id, {"mine.jpg": jpeg("rocket")})
    owner.post(
        f"albums/{album.id}/move/", photos=[early["photo"], own["photo"]], to=owner.album().id
    )
    other.get(f"imports/{early['report']}/items/", status=404)
    assert f"/imports/{early['report']}/" not in other.page(f"/albums/{album.id}/")
    assert other.get(f"imports/{own['report']}/items/")["results"] == []
    assert len(owner.listed("imports/")) == 2


def originals():
    try:
        folders = default_storage.listdir("originals")[0]
    except FileNotFoundError:
        return set()
    return {name for each in folders for name in default_storage.listdir(f"originals/{each}")[1]}


def test_an_upload_that_fails_leaves_no_original(owner, monkeypatch):
    before, save = originals(), default_storage.save

    def fill_up(name, content):
        if originals() != before:
            raise OSError(28, "No space left on device")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", fill_up)
    parts = [("files", f"{n}.jpg", jpeg("cat", n)) for n in range(2)]
    owner.call("POST", f"albums/{owner.album().id}/photos/", parts=parts, status=507)
    assert originals() == before


def test_check_library_names_an_original_that_no_photo_has_and_keeps_it(owner, capsys):
    default_storage.save(name := files.name("originals", "ab" * 32 + "-1"), ContentFile(b"photo"))
    call_command("check_library", "--remove-unclaimed")
    assert f"No photo has the original {name}" in capsys.readouterr().out
    assert default_storage.exists(name)  # It is not a day old.


def test_erasing_leaves_nothing_but_digests(admin, tmp_path):
    files = {f"{n}.jpg": jpeg(("cat", "rocket")[n % 2], n) for n in range(6)}
    root = pictures.write_folder(tmp_path / "Drive", files | {"Quokka.jpg": jpeg("cat", 7)})
    (sidecar := root / "Quokka.jpg.xmp").write_text("<x/>")
    admin.scan(root, "--in-place")
    *others, doomed = Photo.objects.order_by("pk").values_list("pk", flat=True)
    admin.browser.post(
        f"/admin/gallery/photo/{doomed}/change/", {"title": "Wombat", "initial-title": ""}
    )
    admin.post("photos/tag/", photos=[doomed], tags=["Numbat"])
    admin.post("labels/", category="cats", photos=[*others[::2], doomed])
    admin.post("labels/", category="rockets", photos=others[1::2])
    work()
    first = admin.get("classifiers/")["results"][0]["id"]
    admin.post("classifiers/", kind="svm_rbf")
    evaluation = admin.post("evaluations/", album=admin.photo(doomed)["albums"][0], strategies=[])
    work()
    vector = bytes(Signature.objects.get(pk=doomed).vectors)[:64]
    admin.erase(doomed)
    sidecar.unlink()
    admin.scan(root, "--in-place")

    traces = [b"quokka", b"wombat", b"numbat", vector.lower()]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        stored = b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))
        assert [trace for trace in traces if trace in stored.lower()] == []
    rows = {model: str(list(model._base_manager.values())) for model in apps.get_models()}
    assert [
        model for model, text in rows.items() if re.search("(?i)quokka|[wn][ou]mbat", text)
    ] == []
    assert f"[{doomed}, " not in rows[apps.get_model("gallery.LabelAction")]
    assert f"'photo': {doomed}," not in rows[apps.get_model("retrieval.Evaluation")]
    assert admin.get(f"evaluations/{evaluation['id']}/")["report"]["photos"] == 7

    work()
    admin.post(f"classifiers/{first}/activate/")
    work()
    models = Classifier.objects.exclude(arrays=b"").values_list("arrays", flat=True)
    assert max(len(np.load(io.BytesIO(arrays))["support"]) for arrays in models) <= 6
    assert set(ids(admin.search(category="cats"))) == set(others[::2])
    assert (root / "Quokka.jpg").read_bytes() == jpeg("cat", 7)


def test_a_classifier_is_turned_off_when_too_little_is_left_of_its_examples(admin):
    album = admin.album(pictures.views(["cat", "rocket"], 3))
    for subject in ("cat", "rocket"):
        admin.post("labels/", category=subject, photos=album.of(subject)[:2])
    work()
    admin.erase(album["cat-0"])
    admin.add(album, {"cat-9": jpeg("cat", 9)})
    assert admin.photo(album["cat-9"])["status"] == "ready"
    assert list(Classifier.objects.values_list("active", flat=True)) == [False]


@pytest.mark.parametrize("how", ["unshared", "password changed"])
def test_a_zip_stops_giving_photos_when_access_ends(owner, other, how):
    album = owner.album(pictures.views(["cat"], 3))
    owner.share(album, other, "viewer")
    chunks = iter(other.send("GET", f"albums/{album.id}/download/").streaming_content)
    start = next(chunks)
    if how == "unshared":
        owner.share(album, other, "none")
    else:
        other.post("users/password/", old_password=PASSWORD, new_password=NEW)
    archive = zipfile.ZipFile(io.BytesIO(start + b"".join(chunks)))
    assert len(archive.namelist()) == 2
    assert b"2 more" in archive.read("offline-photos.txt")


@pytest.mark.parametrize("how", ["own", "link", "admin page"])
def test_a_changed_password_ends_tokens_and_sessions(owner, admin, how):
    if how == "own":
        owner.post("users/password/", old_password=PASSWORD, new_password=NEW)
    elif how == "link":
        set_password(admin.post(f"users/{owner.user.pk}/reset/")["link"])
    else:
        form = {"password1": NEW, "password2": NEW, "usable_password": "true"}
        admin.browser.post(f"/admin/auth/user/{owner.user.pk}/password/", form)
    owner.get("albums/", status=401)
    assert (owner.browser.get("/albums/").status_code, sign_in("owner", NEW)) == (302, 302)
    admin.get("albums/")


def test_a_stronger_hash_of_the_same_password_ends_nothing(owner):
    User.objects.update(password=(weak := make_password(PASSWORD, "salt")))
    assert sign_in("owner", PASSWORD) == 302
    assert User.objects.get().password != weak
    owner.get("albums/")


def test_a_newer_password_link_ends_the_older(owner, admin):
    older, newer = (admin.post(f"users/{owner.user.pk}/reset/")["link"] for _ in range(2))
    assert (set_password(older), set_password(newer)) == (None, 302)


@pytest.mark.parametrize("name", ["ｖera", "VERA", "ÉMILE"])  # noqa: RUF001
def test_a_name_is_taken_however_it_is_written(admin, name):
    for taken in ("vera", "émile"):
        admin.post("users/", username=taken)
    assert "taken" in admin.post("users/", username=name, status=400)["username"][0]


def test_behind_a_proxy_wrong_passwords_lock_out_only_whoever_sent_them(owner, settings):
    def sign_in_from(forwarded, password):
        client = Client(headers={"X-Forwarded-For": forwarded})
        return client.post("/login/", {"username": "owner", "password": password}).status_code

    settings.PROXIES = 1
    guesses = [sign_in_from(f"192.0.2.{n}, 198.51.100.7:{4000 + n}", "wrong") for n in range(5)]
    assert (guesses[-1], sign_in_from("192.0.2.1", PASSWORD)) == (429, 302)
    settings.PROXIES = 0
    assert [sign_in_from(f"192.0.2.{n}", "wrong") for n in range(5)][-1] == 429
