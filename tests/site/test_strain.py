"""The real server under slow clients, huge files and a full disk."""

import io
import os
import socket
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
import requests
from PIL import Image

from tests import pictures
from tests.conftest import require
from tests.gallery.imaging.test_imaging import with_segment
from tests.pictures import jpeg
from tests.site.test_processes import blobs, searchable
from tools.servers import PASSWORD, Script, Site, csrf_token, is_alive, until


def begin_request(site, line, *headers, token=True):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(30)
    connection.connect(("127.0.0.1", site.port))
    headers += (f"Authorization: Token {site.script.token}",) if token else ()
    connection.sendall(
        "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()
    )
    return connection


def test_hundreds_of_stalled_clients_stop_nobody_and_can_carry_on(running):
    script, large = (
        running.script,
        {f"{n}.jpg": jpeg("cat", n) + os.urandom(2**23) for n in range(3)},
    )
    album, photos = script.album(large)
    form = "Content-Type: multipart/form-data; boundary=x"
    kinds = [
        (f"POST /api/v1/albums/{album}/photos/", form, "Content-Length: 50000000"),
        ("POST /login/", form, "Content-Length: 900"),
        (f"GET /api/v1/photos/{photos['0.jpg']}/original/",),
        (f"GET /api/v1/albums/{album}/download/",),
    ]
    paused = script.send("GET", f"albums/{album}/download/", stream=True)
    with ExitStack() as stalled:
        for kind in kinds * 100:
            stalled.enter_context(begin_request(running, *kind)).sendall(
                b"--x\r\n" * ("POST" in kind[0])
            )
        assert requests.get(f"{running.url}/healthz", timeout=60).ok
        other = Script(running.url, script.token)
        assert len(searchable(other, other.album(blobs(0, 2))[0])) == 2
    archive = zipfile.ZipFile(io.BytesIO(paused.content))
    assert {name: archive.read(name) for name in archive.namelist()} == large
    assert "Traceback" not in running.log.read_text()


@pytest.mark.parametrize(("token", "length", "status"), [(False, 10**9, 401), (True, 10**10, 413)])
def test_a_large_body_that_would_be_refused_is_refused_unread(running, token, length, status):
    headers = ["Content-Type: multipart/form-data; boundary=x", f"Content-Length: {length}"]
    with begin_request(running, "POST /api/v1/albums/1/photos/", *headers, token=token) as asking:
        assert asking.recv(12) == f"HTTP/1.1 {status}".encode()


def test_an_empty_comment_in_a_jpeg_crashes_nothing(running):
    script, servers = running.script, running.processes("web_server") + running.processes("celery")
    exif = b"\xff\xe1\xfd\xe8Exif\0\0" + bytes(64_992)
    odd = with_segment(b"\xff\xfe", b"").replace(
        b"\xff\xfe\x00\x02", b"\xff\xfe\x00\x02" + exif * 3
    )
    album, photos = script.album({"odd.jpg": odd, "plain.jpg": with_segment(b"\xff\xfe", b"ok")})
    keys = [script.get(f"photos/{photo}/signature/")["stream_key"] for photo in photos.values()]
    assert keys[0] == keys[1]
    query = {"examples": [photos["plain.jpg"]], "method": "feature1_stream", "albums": [album]}
    until(lambda: not script.post("searches/", **query)["notices"])
    assert {process.is_running() and is_alive(process) for process in servers} == {True}


def test_the_largest_permitted_files_at_once_stay_under_three_gigabytes(running):
    def memory():
        total = 0
        for process in running.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    def png(side):
        return pictures.encoded(Image.new("RGBA", (side, side), "teal"), "PNG", compress_level=1)

    def own_script():
        return Script(running.url, running.script.token)

    largest, large, script = png(16_000), png(10_000), running.script
    album, _ = script.album({"cat.jpg": jpeg("cat")})
    script.call("POST", "searches/", files={"image": jpeg("cat")}, data={"text": "a cat"})
    before, peaks, done = memory(), [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks.append(memory())

    with ThreadPoolExecutor(10) as pool:
        pool.submit(watch)
        try:
            files = {"largest.png": largest} | {f"{n}.png": large + bytes([n]) for n in range(6)}
            calls = [
                pool.submit(own_script().get, f"photos/{each['photo']}/thumbnail/")
                for each in script.upload(album, files)[1:]
            ]
            calls.append(
                pool.submit(own_script().call, "POST", "searches/", files={"image": largest})
            )
            script.album({"rocket.jpg": jpeg("rocket")})
            overtaken = script.counts(album)["ready"] < 8
            assert all(call.result() for call in calls)
            assert script.wait(album, 240)["ready"] == 8
        finally:
            done.set()
    assert max(peaks) < 3 * 10**9
    assert overtaken, "A small photo waited for the large ones."
    until(lambda: memory() < before + 300 * 10**6, 30)


@contextmanager
def mounted(folder, *options):
    folder.mkdir(exist_ok=True)
    done = subprocess.run(["mount", *options, folder], capture_output=True, check=False)
    require(done.returncode == 0, "the right to mount a file system")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


@pytest.mark.parametrize("web_processes", ["1", "2"])
def test_on_a_full_disk_people_sign_in_search_and_empty_the_trash(model, tmp_path, web_processes):
    with (
        mounted(tmp_path / "disk", "-t", "tmpfs", "-o", "size=200m", "tmpfs") as disk,
        Site(disk / "data", WEB_CONCURRENCY=web_processes) as site,
    ):
        site.log = tmp_path / "log"
        site.start()
        script = site.claim()
        bulky = {f"cat-{n}.jpg": jpeg("cat", n) + bytes(10**7) for n in range(6)}
        album, photos = script.album(bulky | blobs(0, 3))
        for process in (worker := site.processes("celery")):
            process.suspend()
        waiting = [each["photo"] for each in script.upload(album, blobs(3, 20))]
        fill(disk)
        for process in worker:
            process.resume()

        refusal = script.send(
            "POST", f"albums/{album}/photos/", files={"files": ("a.jpg", bulky["cat-0.jpg"])}
        )
        assert (refusal.status_code, "disk is full" in refusal.text) == (507, True)
        if web_processes == "1":
            site.kill(*site.processes())
            fill(disk)
            site.start()
        browser = requests.Session()
        token = csrf_token(browser.get(f"{site.url}/login/").text)
        form = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": token}
        assert "Sign out admin" in browser.post(f"{site.url}/login/", form).text
        fill(disk)
        assert script.post("searches/", text="a cat")["results"]
        assert script.call("POST", "searches/", files={"image": jpeg("cat")})["results"]
        assert script.get(f"photos/{photos['0.jpg']}/preview/")
        fill(disk)
        script.post("photos/discard/", photos=[photos.pop(name) for name in bulky])
        script.post("trash/empty/")

        assert searchable(script, album) == sorted([*photos.values(), *waiting])
        assert script.upload(album, {"cat.jpg": jpeg("cat")})[0]["status"] == "accepted"
        assert "ended with code" not in site.log.read_text()


def test_a_backup_restores_from_a_read_only_disk_and_a_killed_ones_drafts_go(running, tmp_path):
    running.script.album({"cat.jpg": jpeg("cat")})
    running.manage("backup", backup := tmp_path / "backup")
    with mounted(tmp_path / "disc", "--bind", "-o", "ro", backup) as disc:
        assert "Restored" in Site(tmp_path / "restored").manage("restore", disc).stdout
    drafts = {"db.sqlite3.draft-wal": b"x", "db.sqlite3.draft-shm": b"x", "media/drafts/a": b"x"}
    pictures.write_folder(backup, drafts)
    running.manage("backup", backup, "--quick")
    assert [name for name in drafts if (backup / name).exists()] == []
