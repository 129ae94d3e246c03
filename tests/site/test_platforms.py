"""Other people's machines, databases and buckets."""

import http.server
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from packaging.requirements import Requirement

from retrieval.engine.index import scanner
from retrieval.engine.index.product_codes import CENTROIDS
from retrieval.engine.index.quantiser import GROUP_COUNT, WHOLE_BYTES
from tests import services
from tests.certificates import self_signed
from tests.conftest import require
from tests.pictures import jpeg, write_folder
from tools.servers import ROOT, Site, free_port, until


def in_a_site(tmp_path, code, *wrapper, **environment):
    site = Site(tmp_path / "data", [*wrapper, sys.executable, ROOT / "manage.py"], **environment)
    return site.manage("shell", "-v0", "-c", code, check=False)


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("sys.version_info = (3, 10, 0)", "Python 3.11"),
        ("os.name = 'nt'", "WSL"),
        ("sys.platform = 'darwin'; platform.mac_ver = lambda: ('13.6',)", "macOS 14"),
    ],
)
def test_a_system_that_cannot_work_is_refused_with_the_reason(setup, reason):
    code = f"import os, platform, sys; {setup}; import cbirsite"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert (done.returncode, reason in done.stderr) == (1, True)


def test_an_intel_mac_gets_the_last_releases_that_were_built_for_it():
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pins = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    chosen = {
        pin.name: str(pin.specifier) for pin in pins if not pin.marker or pin.marker.evaluate(mac)
    }
    assert [chosen[name][2:6] for name in ("faiss-cpu", "onnxruntime", "rawpy")] == [
        "1.13",
        "1.23",
        "0.25",
    ]


def test_sqlite_that_is_too_old_or_on_a_network_share_is_refused(transactional_db, monkeypatch):
    assert connection.vendor == "sqlite"
    with monkeypatch.context() as patch, pytest.raises(CommandError, match=r"3\.31 or later"):
        patch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 26, 0))
        call_command("serve")
    share = SimpleNamespace(mountpoint="/", fstype="nfs4")
    monkeypatch.setattr(psutil, "disk_partitions", lambda _: [share])
    with pytest.raises(CommandError, match="network share"):
        call_command("serve")


def test_a_containers_processor_limit_is_honoured(tmp_path):
    limit = 'mount -t tmpfs none /sys/fs/cgroup && echo "100000 100000" > /sys/fs/cgroup/cpu.max'
    wrapper = ["unshare", "--mount", "sh", "-c", f'{limit} && exec "$@"', "-"]
    may_mount = (
        shutil.which("unshare") and subprocess.run([*wrapper, "true"], check=False).returncode == 0
    )
    require(may_mount, "the right to mount a file system")
    code = "from django.conf import settings; print(settings.CORES)"
    assert in_a_site(tmp_path, code, *wrapper).stdout == "1\n"


def test_many_cores_open_no_more_database_connections(model, tmp_path):
    require(services.available(), "PostgreSQL, Redis and SeaweedFS on the PATH")
    with (
        services.Services() as backing,
        Site(tmp_path / "data", CBIR_CORES="64", **backing.environment) as site,
    ):
        site.start()
        script = site.claim()
        album = script.post("albums/", name="Many")["id"]
        script.upload(album, {f"{n}.jpg": jpeg("cat") + bytes([n]) for n in range(64)})
        with ThreadPoolExecutor(150) as pool:
            list(
                pool.map(
                    lambda _: type(script)(site.url, script.token).post("searches/"), range(150)
                )
            )
        script.wait(album)
        connections = [each for process in site.processes() for each in process.net_connections()]
        assert 0 < sum(each.raddr[1:] == (backing.postgres,) for each in connections) <= 30
        assert "too many clients" not in site.log.read_text()


def test_a_redis_certificate_is_verified(tmp_path):
    require(shutil.which("redis-server"), "Redis")
    (key, certificate), port = self_signed(tmp_path), free_port()
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no "
    options += f"--tls-key-file {key} --tls-cert-file {certificate}"

    def complaint(url):
        return in_a_site(
            tmp_path, "from retrieval.jobs.waking import wake; wake('tidy')", REDIS_URL=url
        ).stderr

    with subprocess.Popen(["redis-server", *options.split(), "--save", ""], cwd=tmp_path) as redis:
        try:
            until(lambda: services.is_listening(port))
            assert "verify failed" in complaint(f"rediss://localhost:{port}")
            assert "verify failed" in complaint(
                f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}"
            )
            assert complaint(f"rediss://localhost:{port}?ssl_ca_certs={certificate}") == ""
        finally:
            redis.kill()


@pytest.fixture
def strict_bucket():
    """Refuses listings and checksum headers, and so says "forbidden" of what is missing."""
    objects = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self, status, body=b""):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def do_GET(self):
            self.answer(*((200, objects[self.path]) if self.path in objects else (403,)))

        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if any("checksum" in name.lower() for name in self.headers):
                return self.answer(400)
            objects[self.path] = body
            return self.answer(200)

        def do_DELETE(self):
            objects.pop(self.path, None)
            self.answer(204)

        do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield objects, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_bucket_that_refuses_listing_and_checksums_serves(model, strict_bucket, tmp_path):
    objects, url = strict_bucket
    site = Site(tmp_path / "data", SECRET_KEY="x" * 50, **services.bucket_settings(url))
    site.manage("migrate")
    site.manage("shell", "-c", "User.objects.create_user('ada')")
    folder = write_folder(tmp_path / "Pets", {"cat.jpg": jpeg("cat")})
    assert "1 added" in site.manage("import_folder", folder, "--owner=ada").stdout
    assert "cat.jpg" in site.manage("search", "a kitten").stdout
    assert "0 renditions remade" in site.manage("check_library").stdout
    del objects[next(name for name in objects if "/originals/" in name)]
    assert "its original is missing" in site.manage("check_library", check=False).stderr


@pytest.mark.parametrize("share", [1, 0.3, 0.002])
def test_the_faiss_of_an_older_mac_finds_the_same_codes(monkeypatch, share):
    random = np.random.default_rng(0)
    codes = scanner.Scanner(random.integers(256, size=(5000, WHOLE_BYTES), dtype=np.uint8))
    table, allowed = random.normal(size=(GROUP_COUNT, CENTROIDS)), random.random(5000) < share
    best, expected = codes.best(table, allowed, 50)
    monkeypatch.setattr(scanner, "SELECTS", False)
    rows, scores = codes.best(table, allowed, 50)
    assert (allowed[rows].all(), scores.tolist()) == (True, expected.tolist())
    assert (len(rows), set(rows)) == (min(50, allowed.sum()), set(best))
