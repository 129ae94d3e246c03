"""A user of the site in this process, through its API and pages."""

import io
import json
import uuid
from datetime import timedelta

from django.core.management import call_command
from django.test import Client

from gallery import accounts
from retrieval import tasks
from retrieval.curation import classifiers

PASSWORD = "a long enough password"


def multipart(parts):
    """From (field, file name or None, content). Django's test client would drop a name's
    folders.
    """
    boundary, body = uuid.uuid4().hex, b""
    for field, name, content in parts:
        disposition = f'form-data; name="{field}"'.encode()
        if name is not None:
            disposition += b'; filename="%s"' % (
                name if isinstance(name, bytes) else name.replace('"', "%22").encode()
            )
        value = content if isinstance(content, bytes) else str(content).encode()
        body += b"--%s\r\nContent-Disposition: %s\r\n\r\n%s\r\n" % (
            boundary.encode(),
            disposition,
            value,
        )
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def work():
    """What a worker would do, here and now."""
    tasks.index_photos()
    tasks.refine_photos()
    classifiers.retrain_if_stale(quiet=timedelta(0))
    tasks.run_jobs()


class Person:
    def __init__(self, name, admin=False, curator=False):
        self.user = accounts.invite(name, curator)
        self.user.is_superuser = self.user.is_staff = admin
        self.user.set_password(PASSWORD)
        self.user.save()
        self.client = Client(
            headers={"Authorization": f"Token {accounts.create_token(self.user, 'tests')[1]}"}
        )
        self.browser = Client()
        self.browser.force_login(self.user, "django.contrib.auth.backends.ModelBackend")

    def send(self, method, path, body=None, parts=None):
        data, kind = multipart(parts) if parts else (json.dumps(body or {}), "application/json")
        return self.client.generic(
            method,
            path if "/api/" in path else f"/api/v1/{path}",
            "" if method == "GET" else data,
            kind,
        )

    def call(self, method, path, body=None, parts=None, status=None):
        reply = self.send(method, path, body, parts)
        assert reply.status_code in ([status] if status else [200, 201, 204]), (
            path,
            reply.getvalue()[:500],
        )
        return reply.json() if reply.get("Content-Type") == "application/json" else reply.getvalue()

    def get(self, path, status=None):
        return self.call("GET", path, status=status)

    def post(self, path, status=None, **body):
        return self.call("POST", path, body, status=status)

    def page(self, path):
        reply = self.browser.get(path, follow=True)
        assert reply.status_code == 200, path
        return reply.text

    def upload(self, album, files, **fields):
        pairs = files.items() if isinstance(files, dict) else files
        parts = [("files", name, content) for name, content in pairs] + [
            (name, None, value) for name, value in fields.items()
        ]
        return self.call("POST", f"albums/{album}/photos/", parts=parts)

    def album(self, files=None, name="Album"):
        """An indexed album. The files go up under names that say nothing."""
        album = Shelf(self.post("albums/", name=name)["id"])
        self.add(album, files or {})
        return album

    def add(self, album, files):
        if files:
            arrivals = self.upload(
                album.id, [(f"{uuid.uuid4().hex}.jpg", content) for content in files.values()]
            )
            album.update(zip(files, (arrival["photo"] for arrival in arrivals), strict=True))
            work()

    def photo(self, photo):
        return self.get(f"photos/{photo}/")

    def listed(self, path):
        """The ids in a list, such as an album's photos or the trash."""
        return {each["id"] for each in self.everything(self.get(path))}

    def share(self, album, person, role):
        self.post(f"albums/{album.id}/shares/", username=person.user.username, role=role)

    def erase(self, *photos):
        self.post("photos/discard/", photos=list(photos))
        self.post("trash/empty/")

    def scan(self, folder, *options):
        """What `import_folder` prints."""
        printed, owner = io.StringIO(), f"--owner={self.user.username}"
        call_command("import_folder", folder, owner, *options, stdout=printed)
        return printed.getvalue()

    def search(self, status=None, **query):
        return self.post("searches/", status, **query)

    def everything(self, reply):
        results = list(reply["results"])
        while reply["next"]:
            reply = self.get(reply["next"].removeprefix("http://testserver"))
            results += reply["results"]
        return results


class Shelf(dict):
    """An album's photo ids, by the test's names for them."""

    def __init__(self, album_id):
        self.id = album_id

    def names(self, reply):
        by_id = {photo: name for name, photo in self.items()}
        return [by_id[hit["photo"]] for hit in reply["results"]]

    def subjects(self, reply):
        return [name.partition("-")[0] for name in self.names(reply)]

    def of(self, subject):
        return [photo for name, photo in self.items() if str(name).startswith(f"{subject}-")]


def ids(reply):
    return [hit["photo"] for hit in reply["results"]]
