"""The site as real processes, and a script's view of it. The benchmarks use this too."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import psutil
import requests

ROOT = Path(__file__).parents[1]
PASSWORD = "a long enough password"
DEPLOYMENT_SETTINGS = (
    "DATABASE_URL",
    "REDIS_URL",
    "CBIR_S3_BUCKET",
    "SECRET_KEY",
    "DJANGO_SETTINGS_MODULE",
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=90, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(pause)
    return value


class Script:
    def __init__(self, url, token):
        self.root, self.token, self.session = f"{url}/api/v1/", token, requests.Session()
        self.session.headers["Authorization"] = f"Token {token}"
        self.session.trust_env = False

    def send(self, method, path, **options):
        return self.session.request(method, urljoin(self.root, path), timeout=600, **options)

    def call(self, method, path, **options):
        reply = self.send(method, path, **options)
        assert reply.ok, (path, reply.status_code, reply.text[:500])
        return (
            reply.json()
            if reply.headers.get("Content-Type") == "application/json"
            else reply.content
        )

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **body):
        return self.call("POST", path, json=body)

    def upload(self, album, files):
        return self.call(
            "POST", f"albums/{album}/photos/", files=[("files", pair) for pair in files.items()]
        )

    def counts(self, album):
        return self.get(f"albums/{album}/")["counts"]

    def wait(self, album, seconds=90):
        return until(
            lambda: (c := self.counts(album))["ready"] + c["failed"] == c["total"] and c,
            seconds,
            0.1,
        )

    def album(self, files, name="Album"):
        """Its id, and its photos' ids by file name."""
        album = self.post("albums/", name=name)["id"]
        photos = {each["filename"]: each["photo"] for each in self.upload(album, files)}
        self.wait(album)
        return album, photos

    def results(self, reply):
        yield from reply["results"]
        while reply["next"]:
            yield from (reply := self.get(reply["next"]))["results"]


class Site:
    def __init__(self, data, command=(sys.executable, str(ROOT / "manage.py")), **environment):
        self.data, self.command, self.port, self.process = data, list(command), free_port(), None
        self.url, self.log = f"http://127.0.0.1:{self.port}", data.with_suffix(".log")
        inherited = {
            name: value for name, value in os.environ.items() if name not in DEPLOYMENT_SETTINGS
        }
        self.environment = (
            inherited
            | {"CBIR_DATA_DIR": str(data), "PORT": str(self.port), "CBIR_LEASE_SECONDS": "4"}
            | environment
        )

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.kill(*self.processes())
        if self.log.exists():
            print(self.log.read_text()[-3000:], file=sys.stderr if kind else sys.stdout, end="")

    def manage(self, *arguments, check=True):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.data.parent,
            capture_output=True,
            text=True,
            check=False,
        )
        assert not (check and done.returncode), done.stderr
        return done

    def launch(self, *arguments):
        with self.log.open("w") as log:
            command = [*self.command, "serve", *arguments]
            self.process = psutil.Popen(
                command,
                env=self.environment,
                cwd=self.data.parent,
                stdout=log,
                stderr=log,
                stdin=subprocess.DEVNULL,
            )
        return self

    def start(self, *arguments):
        """Returns the address that the server prints."""
        self.launch(*arguments)

        def printed():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"Open (\S+)\n", self.log.read_text())

        self.address = until(printed, 180)[1]
        assert requests.get(f"{self.url}/healthz", timeout=60).ok
        return self.address

    def claim(self):
        """Creates the first account, as its owner would, and returns a script with its token."""
        self.browser = browser = requests.Session()
        form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
        token = re.search(
            r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(self.address).text
        )[1]
        page = browser.post(self.address, form | {"csrfmiddlewaretoken": token}).text
        browser.headers["X-CSRFToken"] = re.search(r'name="csrf-token" content="(\w+)"', page)[1]
        return Script(
            self.url,
            browser.post(f"{self.url}/api/v1/tokens/", json={"name": "tests"}).json()["token"],
        )

    def processes(self, named=""):
        found = []
        with suppress(psutil.NoSuchProcess):
            for process in (
                [self.process, *self.process.children(recursive=True)] if self.process else []
            ):
                with suppress(psutil.NoSuchProcess):
                    found += [process] if named in " ".join(process.cmdline()) else []
        return found

    def kill(self, *processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(is_alive, processes)))
        if self.process:
            self.process.poll()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
