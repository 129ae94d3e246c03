"""Every URL and API route, as anonymous, stranger, viewer, editor and owner."""

import re
from copy import deepcopy

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from gallery.models import Photo
from retrieval.models import QueryImage
from tests import described, pictures
from tests.people import Person, ids, work
from tests.pictures import jpeg

ROLES = ["stranger", "viewer", "editor", "owner"]
SECRETS = (
    "Secret album",
    "Secret title",
    "secret-tag",
    "Secret search",
    "Secret token",
    "secret-file",
)
PUBLIC = {"login", "setup", "password_reset_confirm"}
ANYONE, CURATOR, ADMIN = "stranger", "curator", "admin"

# The least role that each route lets in. A route that is missing here fails the test.
NEEDS = {
    ANYONE: """
        home ask history duplicates albums photos trash account logout schema api-reference
        GET:api:album-list POST:api:album-list api:photo-list GET:api:import-list api:trash-list
        api:trash-albums api:trash-empty GET:api:category-list api:token-list api:user-me
        api:user-password GET:api:search-list api:search-clear api:explore-list api:duplicate-list
        api:vocabulary-list api:suggestion-list explore trips picks favourites compare browse-places
        browse-people browse-tags browse-folders api:timeline-list api:timeline-months
        api:group-list api:trip-list api:pick-list api:pick-remove api:pick-clear api:pick-arrange
        api:favourite-list api:favourite-remove api:pick-download""",
    "viewer": """
        album album-progress photo photo-seen photo-decoding photo-regions GET:api:album-detail
        GET:api:album-photos api:album-download GET:api:photo-detail api:photo-thumbnail
        api:photo-preview api:photo-original api:photo-sidecar
        api:photo-download POST:api:search-list
        api:analysis-signature GET:api:analysis-regions api:analysis-progressive
        api:analysis-psnr api:analysis-text photo-text api:album-subfolders photo-panel
        api:photo-sharp api:photo-full api:pick-add api:favourite-add""",
    "editor": """
        POST:api:album-photos api:album-add api:album-collect api:album-remove api:album-move
        api:album-label-folders PATCH:api:photo-detail api:photo-tag api:photo-describe
        POST:api:import-list api:album-arrange api:pick-collect""",
    "owner": """
        search search-results PATCH:api:album-detail DELETE:api:album-detail api:album-shares
        DELETE:api:photo-detail api:photo-discard api:trash-thumbnail api:trash-restore
        api:token-detail api:search-detail api:search-feedback api:search-worth-judging
        api:search-collect api:search-download api:query-image-detail import api:import-detail
        import-banner api:import-items api:import-offer api:import-retry api:album-copy-folder
        search-spread api:search-spread api:trip-collect""",
    CURATOR: """
        workbench categories classifiers classifier evaluations evaluation POST:api:category-list
        api:category-detail api:category-merge api:label-list api:label-review api:label-undo
        api:label-export api:label-import api:search-propose POST:api:analysis-regions
        api:category-consequences learning
        api:mask-import api:workbench-list api:classifier-list api:classifier-detail
        api:classifier-activate api:classifier-deactivate api:classifier-cancel api:evaluation-list
        api:evaluation-detail api:evaluation-cancel api:evaluation-csv""",
    ADMIN: """
        people status metrics api:user-list api:user-reset api:status-list api:status-retry
        folders api:folder-list api:folder-detail api:folder-scan""",
}
LEAST_ROLE = {name: role for role, names in NEEDS.items() for name in names.split()}


def routes(resolver=None, prefix="/", space=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            if entry.namespace != "admin":  # test_admin.py has the admin's own rules.
                yield from routes(
                    entry,
                    prefix + str(entry.pattern),
                    f"{entry.namespace}:" if entry.namespace else space,
                )
        elif entry.name and entry.name not in PUBLIC:
            for method in set(
                getattr(entry.callback, "actions", ["post" if entry.name == "logout" else "get"])
            ) - {"head"}:
                yield method.upper(), space + entry.name, prefix + str(entry.pattern)


@pytest.fixture
def world(owner):
    people = {"owner": owner} | {role: Person(role) for role in ROLES[:3]}
    album, second = owner.album(pictures.views(["cat"], 3), "Secret album"), owner.album()
    (trashed,) = owner.upload(album.id, {"secret-file.jpg": jpeg("coffee")})
    owner.call("DELETE", f"photos/{trashed['photo']}/")
    owner.call(
        "PATCH", f"photos/{album['cat-0']}/", {"title": "Secret title", "tags": ["secret-tag"]}
    )
    for role in ("viewer", "editor"):
        for each in (album, second):
            owner.post(f"albums/{each.id}/shares/", username=role, role=role)
    for person in people.values():
        person.post("picks/add/", photos=[person.album({"own": jpeg("rocket")})["own"]])
    away = {
        f"{n}.jpg": described.photo(
            n, exif=described.located(described.LISBON, "2019:07:14 12:00:00")
        )
        for n in range(5)
    }
    owner.upload(second.id, away)
    search = owner.call(
        "POST",
        "searches/",
        parts=[("image", "q.jpg", jpeg("cat", 9)), ("text", None, "Secret search")],
    )["id"]
    known = {
        "album": album.id,
        "mask": album.id,
        "photo": album["cat-0"],
        "analysis": album["cat-0"],
        "search": search,
        "import": trashed["report"],
        "trash": trashed["photo"],
        "query-image": QueryImage.objects.get().pk,
        "token": owner.post("tokens/", name="Secret token")["id"],
    }
    return people, known, second.id


def body_for(name, known, second):
    photos = {"photos": [known["photo"]]}
    return {
        "api:search-list": {"examples": [known["photo"]], "albums": [known["album"]]},
        "api:trip-collect": {"first": "2019-07-14"},
        "api:search-detail": {"name": "x"},
        "api:search-feedback": {"relevant": [known["photo"]]},
        "api:search-collect": {"name": "x", "which": "selected"} | photos,
        "api:search-download": {"which": "selected"} | photos,
        "api:trash-restore": {"photos": [known["trash"]]},
        "api:user-password": {
            "old_password": "a long enough password",
            "new_password": "another good password",
        },
    }.get(
        name,
        photos
        | {
            "name": "x",
            "title": "x",
            "tags": ["x"],
            "to": second,
            "album": known["album"],
            "files": [],
            "username": "stranger",
            "role": "viewer",
        },
    )


def test_every_route_lets_in_exactly_whom_it_should(world):
    people, known, second = world
    wrong = []
    assert {name for _, name, _ in routes()} == {
        re.sub(r"^[A-Z]+:", "", name) for name in LEAST_ROLE
    }
    # Erased files do not come back with a rollback, so that route goes last.
    for method, name, pattern in sorted(routes(), key=lambda route: route[1] == "api:trash-empty"):
        least = LEAST_ROLE.get(f"{method}:{name}") or LEAST_ROLE[name]
        subject = next((kind for kind in known if name.removeprefix("api:").startswith(kind)), None)
        path = pattern.replace("<int:pk>", str(known.get(subject, 1)))
        path += "?type=csv" * (name == "api:search-download")
        path += "?kind=tags" * (name == "api:group-list")
        path += f"?photos={known['photo']}" * (name == "compare")
        anonymous = Client().generic(method, path)
        if not (
            anonymous.status_code == 401
            or anonymous.headers.get("Location", "").startswith("/login/")
        ):
            wrong.append((method, name, "anonymous", anonymous.status_code))
        for role, person in people.items():
            with transaction.atomic():
                if name.startswith("api:"):
                    parts = (
                        [("files", "a.jpg", jpeg("cat"))]
                        if (method, name) == ("POST", "api:album-photos")
                        else None
                    )
                    reply = person.send(method, path, body_for(name, known, second), parts)
                else:
                    browser = Client()
                    browser.cookies = deepcopy(person.browser.cookies)
                    reply = browser.generic(method, path)
                content = reply.getvalue()
                transaction.set_rollback(True)
            if least in ROLES and ROLES.index(role) >= ROLES.index(least):
                fine = reply.status_code < 400
            else:
                # A stranger cannot even tell that it exists.
                fine = reply.status_code in (
                    {403} if least not in ROLES else {404} if role == "stranger" else {403, 404}
                )
            if not fine or (
                role == "stranger" and any(secret.encode() in content for secret in SECRETS)
            ):
                wrong.append((method, name, role, reply.status_code))
    assert wrong == []


def test_ids_inside_a_request_are_checked_too(owner, shelf, admin):
    photo, mine = shelf["cat-0"], admin.album({"rocket": jpeg("rocket")})
    image = owner.call("POST", "searches/", parts=[("image", "q.jpg", jpeg("cat"))])["query"][
        "images"
    ]
    search, category = (
        f"searches/{admin.search()['id']}/",
        admin.post("categories/", name="x")["id"],
    )
    requests = [
        ("searches/", {"examples": [photo]}),
        ("searches/", {"exclude_examples": [photo]}),
        ("searches/", {"albums": [shelf.id]}),
        ("searches/", {"images": image}),
        ("searches/", {"similar_region": {"photo": photo, "region": 1}}),
        ("searches/", {"box": {"photo": photo, "x": 0, "y": 0, "width": 1, "height": 1}}),
        (f"{search}feedback/", {"irrelevant": [photo]}),
        (f"{search}download/", {"which": "selected", "photos": [photo]}),
        (f"{search}collect/", {"album": shelf.id}),
        (f"albums/{mine.id}/add/", {"photos": [photo]}),
        (f"albums/{mine.id}/move/", {"photos": [mine["rocket"]], "to": shelf.id}),
        ("labels/", {"category": "x", "photos": [photo]}),
        ("labels/review/", {"verdicts": [{"photo": photo, "category": category, "belongs": True}]}),
        (f"photos/{photo}/regions/", {"region": 1, "keyword": "x"}),
        ("evaluations/", {"album": shelf.id}),
    ]
    assert [admin.send("POST", path, body).status_code for path, body in requests] == [404] * len(
        requests
    )
    admin.get(f"workbench/?album={shelf.id}", status=404)
    admin.get(f"labels/export/?album={shelf.id}", status=404)


def test_nobodys_scores_depend_on_photos_they_cannot_see(owner, shelf, other):
    def answers():
        replies = [owner.search(examples=[shelf["cat-0"]]), owner.search(text="a cup")]
        replies.append(
            owner.post(f"searches/{replies[0]['id']}/feedback/", relevant=[shelf["rocket-0"]])
        )
        return [(reply["results"], reply["weights"]) for reply in replies]

    before = answers()
    other.album(pictures.views(["cat", "brick"], 6))
    assert answers() == before


def test_revoking_access_clears_photos_out_of_searches_exports_and_reports(owner, shelf, curator):
    owner.post(f"albums/{shelf.id}/shares/", username="curator", role="viewer")
    own = curator.album({"cat": jpeg("cat", 9)})
    for subject in ("cat", "coffee"):
        curator.post("labels/", category=subject, photos=shelf.of(subject))
    box = {"photo": shelf["cat-1"], "x": 0, "y": 0, "width": 1, "height": 1}
    reply = curator.search(text="a cat", examples=[shelf["cat-0"]], box=box)
    path, image = f"searches/{reply['id']}/", reply["query"]["images"][0]
    assert set(ids(curator.post(f"{path}feedback/", relevant=[shelf["cat-2"]]))) & set(
        shelf.values()
    )
    evaluation = curator.post("evaluations/", album=shelf.id)["id"]
    work()
    owner.post(f"albums/{shelf.id}/shares/", username="curator", role="none")

    after = curator.get(path)
    assert (ids(after), after["relevant"], after["query"]) == ([own["cat"]], [], {"text": "a cat"})
    assert curator.get(f"{path}download/?type=csv").count(b"\n") == 2
    assert curator.get("labels/export/").count(b"\n") == 1
    curator.get(f"evaluations/{evaluation}/", status=404)
    curator.get(f"query-images/{image}/", status=404)
    pages = "".join(
        map(
            curator.page,
            [
                f"/search/{reply['id']}/",
                "/searches/",
                "/curate/?view=labelled",
                "/curate/?view=suggested",
                "/",
            ],
        )
    )
    assert set(map(int, re.findall(r"/photos/(\d+)/", pages))) == {own["cat"]}


def test_a_viewer_cannot_gain_rights_by_adding_a_photo_elsewhere(owner, shelf, other):
    editable = owner.album()
    owner.post(f"albums/{shelf.id}/shares/", username="other", role="viewer")
    owner.post(f"albums/{editable.id}/shares/", username="other", role="editor")
    other.post(f"albums/{editable.id}/add/", photos=[shelf["cat-0"]], status=403)
    other.post(f"albums/{other.album().id}/add/", photos=[shelf["cat-0"]])
    assert other.get(f"photos/{Photo.objects.get(owner=other.user).pk}/original/") == jpeg("cat")
