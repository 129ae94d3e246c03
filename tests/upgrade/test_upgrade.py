"""What users stored with a released format opens whole, from its folder and from its backup."""

import io
import json
import os
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import pictures, services
from tests.conftest import require
from tests.pictures import jpeg
from tools.servers import ROOT, Script, Site, until

FORMAT_1 = "bf3ba1b"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    done = subprocess.run(["git", "archive", FORMAT_1], cwd=ROOT, capture_output=True, check=False)
    require(done.returncode == 0, "the project's git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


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


def opened(site, facts):
    site.start()
    script = Script(site.url, facts["token"])
    for path, then in facts["seen"].items():
        assert_holds(script.get(path), then, path)
    assert script.get(f"photos/{facts['photos']['cat-0']}/original/") == jpeg("cat")
    (new,) = script.upload(facts["albums"]["main"], {"new.jpg": jpeg("page")})
    assert new["photo"] > facts["photos"]["erased"]
    return script


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_library_of_format_1_opens_whole(model, release, tmp_path, database):
    with ExitStack() as stack:
        environment = {"DRIVE": str(drive := tmp_path / "Drive")}
        if database == "PostgreSQL":
            require(services.available(), "PostgreSQL, Redis and SeaweedFS on the PATH")
            environment |= stack.enter_context(services.Services()).environment
        old = Site(tmp_path / "data", [sys.executable, release / "manage.py"], **environment)
        old.manage("migrate")
        builder = Path(__file__).with_name("format_1.py")
        run = f"import runpy; runpy.run_path({str(builder)!r})"
        facts = json.loads(old.manage("shell", "-v0", "-c", run).stdout)
        old.manage("backup", tmp_path / "backup")

        with Site(tmp_path / "restored") as restored:
            restored.manage("restore", tmp_path / "backup")
            opened(restored, facts)
        site = stack.enter_context(Site(tmp_path / "data", **environment))
        script, photos, albums = opened(site, facts), facts["photos"], facts["albums"]

        assert script.post("albums/", name="New")["id"] > albums["erased"]

        # What format 1 did not record has been worked out.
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
