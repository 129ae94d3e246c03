"""The Procfile's processes on PostgreSQL, Redis and S3, with no disk in common."""

import json
from contextlib import ExitStack

import pytest

from tests import services
from tests.conftest import require
from tests.site.stocking import stock
from tests.site.test_processes import blobs, searchable
from tools.servers import ROOT, Script, Site, until

PROCFILE = {
    name: command.split()[2:]
    for name, command in (line.split(": ") for line in (ROOT / "Procfile").read_text().splitlines())
}


@pytest.fixture
def backing():
    require(services.available(), "PostgreSQL, Redis and SeaweedFS on the PATH")
    with services.Services() as started:
        yield started


def test_a_library_moves_to_a_cluster_that_survives_a_worker_and_redis_dying(
    site, backing, tmp_path
):
    script, _, photos = stock(site, labelled=2)
    until(
        lambda: [
            each for each in script.get("classifiers/")["results"] if each["status"] == "ready"
        ]
    )
    search = f"searches/{script.post('searches/', category='cat')['id']}/"
    script.post(f"{search}feedback/", relevant=[photos["cat-0"]])
    paths = [
        search,
        "albums/",
        "labels/",
        "classifiers/",
        "photos/",
        f"photos/{photos['cat-0']}/original/",
    ]
    before = [script.get(path) for path in paths]
    site.kill(*site.processes())

    with ExitStack() as stack:
        first, second, doomed, survivor, trainer = (
            stack.enter_context(
                Site(
                    tmp_path / f"machine-{number}",
                    CBIR_LOG_FORMAT="json",
                    CBIR_LOG_LEVEL="info",
                    **backing.environment,
                )
            )
            for number in range(5)
        )
        first.manage(*PROCFILE["release"])
        first.manage("restore", site.data)
        for machine, kind in ((doomed, "worker"), (survivor, "worker"), (trainer, "trainer")):
            machine.launch(*PROCFILE[kind][1:])
        for machine in (first, second):
            machine.start(*PROCFILE["web"][1:])
        one, two = Script(first.url, script.token), Script(second.url, script.token)
        assert [one.get(path) for path in paths] == before
        until(lambda: len(one.get("status/")["workers"]) == 3)

        album = one.post("albums/", name="Dots")["id"]
        sent = one.upload(album, blobs(0, 120))
        until(lambda: two.counts(album)["ready"] >= 16)
        doomed.kill(*doomed.processes())
        backing.stop("redis-server")
        sent += two.upload(album, blobs(120, 140))
        assert one.counts(album)["ready"] < 140
        backing.start_redis()
        assert (
            searchable(one, album)
            == searchable(two, album)
            == sorted(each["photo"] for each in sent)
        )
        assert one.get("status/")["indexed"] == 146
        assert (
            one.post("searches/", examples=[sent[0]["photo"]])["results"]
            == two.post("searches/", examples=[sent[0]["photo"]])["results"]
        )
        version = f"classifiers/{two.post('classifiers/')['id']}/"
        until(lambda: one.get(version)["status"] == "ready")
        assert not any((machine.data / "media").exists() for machine in (first, second, survivor))
        lines = [
            json.loads(line) for line in second.log.read_text().splitlines() if line.startswith("{")
        ]
        assert any(
            line.get("route") == "api:search-list" and line["status"] == 201 for line in lines
        )

        first.manage("backup", tmp_path / "backup")
        with Site(tmp_path / "home-again") as home:
            assert home.manage("restore", tmp_path / "backup").stdout == "Restored 146 photos.\n"
            assert "0 renditions remade" in home.manage("check_library", "--checksums").stdout


def test_a_web_machine_builds_an_index_of_its_own(model, backing, tmp_path):
    with Site(tmp_path / "first", **backing.environment) as first:
        first.start()
        script = first.claim()
        _, photos = script.album(blobs(0, 8))
        filling = "from benchmarks.library import fill; from django.contrib.auth.models import User"
        first.manage(
            "shell", "-c", f"{filling}; fill(User.objects.get(), {[*photos.values()]}, 2600)"
        )
    with Site(tmp_path / "second", **backing.environment) as second:
        second.start("--only", "web")
        until((second.data / "index/manifest.json").exists)
        assert len(Script(second.url, script.token).post("searches/", text="dots")["results"]) == 50


def test_behind_a_tls_proxy_the_deployment_check_is_clean(tmp_path):
    site = Site(tmp_path / "data", CBIR_PUBLIC_URL="https://photos.example.org")
    assert "no issues" in site.manage("check", "--deploy", "--fail-level", "WARNING").stdout
