"""The real server and worker, stopped and killed at bad moments."""

import http.server
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from django.conf import settings

from retrieval.engine.encoder import convert
from retrieval.engine.encoder.files import IMAGE_FILE, TEXT_FILE
from retrieval.engine.encoder_profiles.base import PROFILE
from tests import pictures
from tests.pictures import jpeg
from tools.servers import Script, Site, is_alive, until


def blobs(start, stop):
    return {f"{seed}.jpg": pictures.encoded(pictures.blobs(seed)) for seed in range(start, stop)}


def searchable(script, album):
    script.wait(album, 60)
    return sorted(
        hit["photo"]
        for hit in script.results(script.post("searches/", text="dots", albums=[album], limit=200))
    )


def test_serve_is_private_supervises_and_leaves_nothing_behind(site):
    assert site.start().startswith(f"{site.url}/setup/?key=")
    script, processes = site.claim(), site.processes()
    listeners = {
        each.laddr.ip
        for process in processes
        for each in process.net_connections()
        if each.status == "LISTEN"
    }
    assert (listeners, site.data.stat().st_mode & 0o77) == ({"127.0.0.1"}, 0)
    assert "Traceback" not in requests.get(f"{site.url}/nowhere").text
    assert requests.get(f"{site.url}/metrics").status_code == 401
    assert "Set PORT" in site.manage("serve", check=False).stderr

    script.album({"cat.jpg": jpeg("cat")})
    script.post("searches/", text="cat")
    metrics = script.get("/metrics").decode()
    assert all(
        line in metrics
        for line in (
            "photos_indexed_total 1.0",
            'queue_depth{queue="indexing"} 0.0',
            'search_seconds_count{route="api:search-list"} 1.0',
        )
    )
    assert script.get("status/")["workers"][0]["has_model"]

    site.process.send_signal(signal.SIGINT)
    assert site.process.wait(30) == 0
    assert not any(map(is_alive, processes))

    assert site.start() == f"{site.url}/"
    processes = site.processes()
    site.kill(site.process)
    until(lambda: not any(map(is_alive, processes)), 30)


def test_every_acknowledged_upload_is_searchable_once_whatever_is_killed(site):
    site.start()
    script = site.claim()
    album = script.post("albums/", name="Dots")["id"]
    acknowledged = {each["photo"] for each in script.upload(album, blobs(0, 80))}
    until(lambda: script.counts(album)["ready"])
    site.kill(*site.processes("celery"))
    assert script.counts(album)["ready"] < 80
    assert searchable(script, album) == sorted(acknowledged)

    def upload_until_cut_off():
        with suppress(requests.RequestException):
            for start in range(100, 1000, 5):
                acknowledged.update(
                    each["photo"]
                    for each in Script(site.url, script.token).upload(
                        album, blobs(start, start + 5)
                    )
                )

    (sender := threading.Thread(target=upload_until_cut_off)).start()
    until(lambda: len(acknowledged) > 110, pause=0.01)
    site.kill(*site.processes())
    sender.join()
    site.start()
    found = searchable(script, album)
    assert acknowledged <= set(found)
    assert len(found) == len(set(found)) == script.counts(album)["total"]

    for number in range(4):
        script.post("labels/", category=f"k{number}", photos=found[number::4])
    job = script.post("classifiers/", kind="multilevel", inputs=["semantic", "scene"])
    version = f"classifiers/{job['id']}/"
    until(lambda: script.get(version)["progress"] > 0, pause=0.01)
    site.kill(*site.processes("celery"))
    assert script.get(version)["status"] == "pending"
    until(lambda: script.get(version)["status"] == "ready", 60)
    checked = site.manage("check_library", "--checksums").stdout
    assert "0 album counts corrected" in checked
    assert "No photo has" not in checked


def test_a_killed_upload_leaves_no_original(site):
    site.start()
    script = site.claim()
    album, large = script.post("albums/", name="Cut off")["id"], jpeg("cat") + bytes(3 * 10**6)

    def upload():
        with suppress(requests.RequestException):
            script.upload(album, {f"{n}.jpg": large + bytes([n]) for n in range(49)})

    (sender := threading.Thread(target=upload)).start()
    until(lambda: any(site.data.glob("media/originals/*/*")), pause=0.001)
    site.kill(*site.processes("web_server"))
    site.kill(*site.processes())
    sender.join()
    site.start()
    assert script.counts(album)["total"] == 0
    assert [
        path for path in (site.data / "media").rglob("*") if path.is_file() and path.stat().st_size
    ] == []


def test_races_a_backup_and_twenty_users_at_once(site, tmp_path):
    site.start()
    script = site.claim()
    album, photos = script.album(pictures.views(["cat", "rocket"], 3))
    script.post("labels/", category="cats", photos=[photos["cat-0"]])

    def own_script():
        return Script(site.url, script.token)

    with ThreadPoolExecutor(24) as pool:
        twins = [
            each[0]
            for each in pool.map(
                lambda _: own_script().upload(album, {"same.jpg": jpeg("coffee")}), range(8)
            )
        ]
        assert sorted(each["status"] for each in twins) == ["accepted"] + ["duplicate"] * 7
        assert len({(each["photo"], each["reason"]) for each in twins}) == 1
        assert (
            len([path for path in (site.data / "media/originals").rglob("*") if path.is_file()])
            == 7
        )

        def search(number):
            reply = (mine := own_script()).post("searches/", text=f"thing {number}")
            return mine.post(f"searches/{reply['id']}/feedback/", relevant=[photos["cat-1"]])[
                "relevant"
            ]

        dots = [each["photo"] for each in script.upload(album, blobs(0, 60))]
        backup = pool.submit(site.manage, "backup", tmp_path / "backup")
        script.post("photos/discard/", photos=dots[-20:])
        script.post("trash/empty/")
        assert list(pool.map(search, range(60))) == [[photos["cat-1"]]] * 60
        backup.result()
    expected = searchable(script, album)
    assert "Traceback" not in site.log.read_text()

    assert "not empty" in site.manage("restore", tmp_path / "backup", check=False).stderr
    assert "other than a backup" in site.manage("backup", site.data, check=False).stderr
    with Site(tmp_path / "restored") as restored:
        restored.manage("restore", tmp_path / "backup")
        restored.start()
        again = Script(restored.url, script.token)
        assert searchable(again, album) == expected
        assert again.get(f"photos/{photos['cat-0']}/original/") == jpeg("cat")
        assert again.get(f"photos/{photos['cat-0']}/")["categories"] == ["cats"]


def test_a_second_site_on_one_data_folder_is_refused_and_the_first_goes_on(site):
    site.start()
    script = site.claim()
    with Site(site.data) as second:
        second.log = site.log.with_name("second.log")
        second.launch()
        assert second.process.wait(30) == 1
        assert "already running" in second.log.read_text()
    assert script.counts(script.album(blobs(0, 2))[0])["ready"] == 2


def test_a_damaged_model_mends_itself_and_the_status_says_so_meanwhile(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "cache" / model.name)
    with (copy / TEXT_FILE).open("r+b") as file:  # As a disk would: the same size and time.
        file.seek(10**7)
        file.write(bytes(1000))
    shutil.copystat(model / TEXT_FILE, copy / TEXT_FILE)
    with Site(tmp_path / "data", CBIR_CACHE_DIR=str(tmp_path / "cache")) as site:
        site.start()
        script = site.claim()

        def until_mended():
            assert not script.get("status/")["model_ready"]
            assert "not ready" in script.post("searches/", text="a cat")["notices"][0]
            until(lambda: script.get("status/")["model_ready"], 180)

        until_mended()
        (copy / IMAGE_FILE).write_bytes(b"cut short")
        assert script.get("status/")["model_state"] == "damaged"
        until_mended()
        _, photos = script.album({"a.jpg": jpeg("cat"), "b.jpg": jpeg("rocket")})
        assert script.post("searches/", text="a cat")["results"][0]["photo"] == photos["a.jpg"]
        assert "Traceback" not in site.log.read_text()
    shutil.rmtree(tmp_path / "cache")


@pytest.fixture
def hub():
    """Serves the real checkpoint as Hugging Face does, and can stall or refuse."""
    checkpoint = settings.MODEL_DIR or convert.download(PROFILE.checkpoint)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = checkpoint / self.path.rpartition("/")[2]
            if server.mood == "refusing" or not path.is_file():
                return self.send_error(403)
            start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
            self.send_response(206 if start else 200)
            for name, value in {
                "X-Repo-Commit": PROFILE.checkpoint.revision,
                "ETag": path.stem,
                "Content-Length": path.stat().st_size - start,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                with path.open("rb") as file, suppress(OSError):
                    stalls = server.mood == "stalling" and path.name == convert.WEIGHTS_FILE
                    self.connection.sendfile(file, start, 50_000_000 if stalls else None)
                    if stalls:
                        server.stalled.set()
                        self.rfile.read()
            return None

        do_GET = do_HEAD  # noqa: N815

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mood, server.stalled = "stalling", threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_killed_download_and_a_start_without_the_model_both_recover(hub, tmp_path):
    places = {
        "CBIR_CACHE_DIR": str(tmp_path / "cache"),
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "CBIR_MODEL_DIR": "",
    }
    with Site(
        tmp_path / "data",
        HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
        HF_HUB_DISABLE_XET="1",
        **places,
    ) as site:
        site.launch()
        assert hub.stalled.wait(90)
        site.kill(*site.processes())

        hub.mood = "refusing"
        site.start()
        assert "only classical search works" in site.log.read_text()
        script = site.claim()
        album = script.post("albums/", name="Early")["id"]
        cat, _ = script.upload(album, {"a.jpg": jpeg("cat"), "b.jpg": jpeg("rocket")})
        until(lambda: script.post("searches/", examples=[cat["photo"]])["results"])
        assert script.counts(album)["ready"] == 0

        hub.mood = "serving"
        script.wait(album, 180)
        assert script.post("searches/", text="a cat")["results"][0]["photo"] == cat["photo"]
    shutil.rmtree(tmp_path)  # It holds three gigabytes.
