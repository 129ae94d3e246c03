import pytest

from tests import pictures
from tests.pictures import encoded, exif


@pytest.fixture
def dated(owner):
    files = {
        "cat-old": encoded(
            pictures.view("cat"), exif=exif("2001:05:06 23:59:59", Model="Acme One")
        ),
        "cat-new": encoded(
            pictures.view("cat", 1).rotate(90, expand=True),
            exif=exif("2020:01:01 00:00:00", Model="Other"),
        ),
        "cat-undated": encoded(pictures.view("cat", 2).resize((1200, 1200))),
        "rocket-mid": encoded(pictures.view("rocket"), exif=exif("2010:01:01 00:00:00")),
    }
    album = owner.album(files)
    owner.call("PATCH", f"photos/{album['cat-new']}/", {"tags": ["Pet", "home"]})
    return album
