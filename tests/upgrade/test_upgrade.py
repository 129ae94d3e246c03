"""What users stored with a released format opens whole, from its folder and from its backup."""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from django.db.migrations.loader import MigrationLoader

from gallery.migrating import OWN_APPS, SafeMigration
from tests import described, pictures, releases, services, writing
from tests.conftest import require
from tests.pictures import jpeg
from tools.servers import Script, Site, until

# Each has a script here that builds a library with that commit's code.
FORMATS = {"format_1": "bf3ba1b"}


@pytest.fixture(scope="module", params=FORMATS)
def release(request, tmp_path_factory):
    code = releases.released(FORMATS[request.param], tmp_path_factory.mktemp("old"))
    for helper in (described, writing):
        shutil.copy(helper.__file__, code / "tests")
    return request.param, code


@pytest.fixture(scope="module")
def next_release(tmp_path_factory):
    """Today's code with every stage's version raised, and one more migration."""
    code = releases.copy_of_today(tmp_path_factory.mktemp("next"))
    for stage in (code / "retrieval/analysis/stages").glob("[a-z]*.py"):
        releases.edit(stage, r"(\n    label = .*)(\n    version = \d+)?", r"\1\n    version = 999")
    last = max((code / "gallery/migrations").glob("0*.py"))
    last.with_name("9999_next.py").write_text(
        "from gallery.migrating import SafeMigration\n"
        f"class Migration(SafeMigration): dependencies = [('gallery', '{last.stem}')]"
    )
    return code


def run_script(site, name):
    run = f"import runpy; runpy.run_path({str(Path(__file__).with_name(f'{name}.py'))!r})"
    return json.loads(site.manage("shell", "-v0", "-c", run).stdout)


def assert_holds(now, then, path):
    """Replies may have gained fields."""
    if isinstance(then, dict):
        for name in then:
            assert_holds(now[name], then[name], f"{path} {name}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{path} {number}")
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then), path


def comparable(reply):
    """A search's reply, less the changes to its ranking that the changelog lists."""
    if "weights" not in reply:
        return reply
    kept = {name: value for name, value in reply.items() if name != "weights"}
    if reply["query"].keys() & {"text", "exclude_text", "images", "similar_region"}:
        kept["results"] = sorted(hit["photo"] for hit in reply["results"])
    return kept


def assert_shows(script, seen, paths, form=lambda reply: reply):
    for path in paths:
        assert_holds(form(script.get(path)), form(seen[path]), path)


def refining(script):
    return sum(album["counts"]["refining"] for album in script.get("albums/")["results"])


def opened(site, facts):
    site.start()
    script = Script(site.url, facts["token"])
    # What is computed again is refining, and every photo stays ready.
    counts = [album["counts"] for album in script.get("albums/")["results"]]
    assert all(each["ready"] + each["failed"] == each["total"] for each in counts)
    assert_shows(script, facts["seen"], facts["seen"], comparable)
    assert script.get(f"photos/{facts['photos']['cat-0']}/original/") == jpeg("cat")
    (new,) = script.upload(facts["albums"]["main"], {"new.jpg": jpeg("page")})
    assert new["photo"] > facts["photos"]["erased"]
    check_metadata_is_gained(script, facts["photos"])
    cats = script.post("searches/", text="a cat", albums=[facts["albums"]["main"]], cutoff=True)
    assert cats["results"]
    assert all(hit["where"] for hit in cats["results"])  # They have gained parts.
    return script


def check_metadata_is_gained(script, photos):
    def shown(name, *fields):
        return [script.get(f"photos/{photos[name]}/")[field] for field in fields]

    # Not for the folder in place, which is offline to a backup from before its files were edited.
    for album in (*shown("untouched", "albums")[0], *shown("cat-0", "albums")[0]):
        until(lambda album=album: not script.get(f"albums/{album}/")["counts"]["refining"])
    fields = ("title", "caption", "tags", "place", "typed")
    assert shown("untouched", *fields) == [
        "Summer",
        "Aunt Zoë",
        ["boat", "sea"],
        "Lisbon, Portugal",
        [],
    ]
    assert shown("edited", *fields) == ["", "Aunt Zoë", ["sea", "mine"], "", ["title"]]
    assert shown("garbled", "tags") == [["Österreich"]]
    assert shown("cat-0", "title", "tags") == ["Mog", ["Paris, France", "pet"]]


def check_what_format_1_did_not_record(site, script, facts, drive):
    photos, albums = facts["photos"], facts["albums"]
    assert script.post("albums/", name="New")["id"] > albums["erased"]
    script.post("trash/restore/", albums=[albums["gone"]])
    assert [each["id"] for each in script.get("trash/")["results"]] == [photos["coffee-3"]]
    moved, edited, _ = facts["in_place"]
    os.utime(drive / "0.jpg", (0, 0))
    (drive / "1.jpg").write_bytes(pictures.keyworded(pictures.blobs(1), "new"))
    site.manage("import_folder", drive, "--owner=ada", "--in-place")
    assert albums["mirror"] not in script.get(f"photos/{moved}/")["albums"]
    assert script.get(f"photos/{edited}/")["tags"] == ["new"]
    script.post("photos/discard/", photos=[photos["cat-1"]])
    script.post("trash/empty/")
    versions = f"classifiers/{facts['seen']['classifiers/']['results'][-1]['id']}/"
    until(lambda: script.get(versions)["examples"] == 5)


def settled(script, paths):
    """The replies, once the work that asking for them starts has been done."""
    for path in paths:
        script.get(path)
    until(lambda: not any(script.get("status/")["queues"].values()))
    return {path: script.get(path) for path in paths}


def check_search_through_backfills(site, token, searches):
    """The worker starts last, so that searches surely meet photos that all wait."""
    site.manage("migrate")
    site.start("--only", "web")
    script = Script(site.url, token)
    assert refining(script) == sum(
        each["counts"]["ready"] for each in script.get("albums/")["results"]
    )
    assert_shows(script, searches, searches)
    with Site(site.data, site.command, **site.environment) as worker:
        worker.log = site.log.with_name("worker.log")
        worker.launch("--only", "indexing")
        until(lambda: assert_shows(script, searches, searches) or not refining(script), pause=0.5)
    assert_shows(script, searches, searches)
    assert not any(stage["failed"] for stage in script.get("status/")["stages"])


def assert_refused(site, *command):
    done = site.manage(*command, check=False)
    assert (done.returncode, "from a newer release" in done.stderr) == (1, True), done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_released_library_opens_whole(model, release, next_release, tmp_path, database):
    with ExitStack() as stack:
        environment = {"DRIVE": str(drive := tmp_path / "Drive")}
        if database == "PostgreSQL":
            require(services.available(), "PostgreSQL, Redis and SeaweedFS on the PATH")
            environment |= stack.enter_context(services.Services()).environment
        builder, code = release
        old = Site(tmp_path / "data", releases.command(code), **environment)
        old.manage("migrate")
        facts = run_script(old, builder)
        old.manage("backup", tmp_path / "backup")

        with Site(tmp_path / "data", **environment) as site:
            del site.environment["CBIR_READ_TEXT"], site.environment["CBIR_STACKS"]
            assert run_script(site, "killed") > 1
            script = opened(site, facts)
            read = script.get(f"photos/{facts['photos']['sign']}/text/")
            assert read["text"].splitlines() == writing.SIGN
            twins = [
                script.get(f"photos/{facts['photos'][n]}/")["stack"] for n in ("copy", "cat-0")
            ]
            assert twins[0] == twins[1] is not None
            check_what_format_1_did_not_record(site, script, facts, drive)
            searches = settled(script, facts["searches"])

        with Site(site.data, releases.command(next_release), **environment) as later:
            check_search_through_backfills(later, facts["token"], searches)
        assert_refused(site, "serve")
        assert_refused(site, "migrate")

    with ExitStack() as stack:
        fresh = (
            stack.enter_context(services.Services()).environment if database == "PostgreSQL" else {}
        )
        restored = stack.enter_context(Site(tmp_path / "restored", **fresh))
        restored.manage("restore", tmp_path / "backup")
        opened(restored, facts)


def test_no_command_opens_a_newer_library_or_its_backup(next_release, tmp_path):
    newer = Site(tmp_path / "newer", releases.command(next_release))
    newer.manage("migrate")
    before = (newer.data / "db.sqlite3").read_bytes()
    assert_refused(Site(newer.data), "serve", "--only", "indexing")
    assert_refused(Site(newer.data), "check_library")
    assert_refused(Site(tmp_path / "empty"), "restore", newer.data)
    assert (newer.data / "db.sqlite3").read_bytes() == before


def test_every_migration_is_safe_to_kill():
    own = [
        each for (app, _), each in MigrationLoader(None).disk_migrations.items() if app in OWN_APPS
    ]
    assert own
    assert all(isinstance(migration, SafeMigration) for migration in own)
