import pytest
from PIL import Image

from gallery.records import changes
from retrieval import tasks
from retrieval.analysis import steps
from retrieval.analysis.stages.picture_text import PictureText
from retrieval.store import caches
from tests import pictures
from tests.people import work
from tests.retrieval.analysis.progress import counts
from tests.writing import SIGN, sign, written


@pytest.fixture(autouse=True)
def reading(settings):
    settings.READ_TEXT = True


def text_of(person, photo):
    reply = person.get(f"photos/{photo}/text/")
    return reply["status"], reply["text"].splitlines()


def indexed(owner, files):
    """An album that is ready, and not yet refined."""
    album = owner.album()
    arrivals = owner.upload(album.id, list(files.items()))
    album.update(zip(files, (each["photo"] for each in arrivals), strict=True))
    tasks.index_photos()
    return album


def test_text_is_read_once_a_photo_is_ready(owner):
    album = indexed(owner, {"a.jpg": sign(), "b.jpg": pictures.jpeg("cat")})
    assert (counts(owner, album), text_of(owner, album["a.jpg"])) == ((2, 2, 0), ("waiting", []))
    work()
    assert counts(owner, album) == (2, 0, 0)
    assert [text_of(owner, pk) for pk in album.values()] == [("read", SIGN), ("read", [])]
    lines = PictureText.load(album.values())[album["a.jpg"]]
    assert owner.get(f"photos/{album['a.jpg']}/text/")["lines"] == [
        {"text": line.text, "box": vars(line.box)} for line in lines
    ]
    assert not caches.READER.clear()


def test_boxes_are_of_the_upright_photo(owner):
    stored = written(["Platform 9"], (800, 400), at=(400, 300)).transpose(Image.ROTATE_90)
    album = owner.album({"turned": pictures.encoded(stored, exif=pictures.exif(Orientation=6))})
    (line,) = PictureText.load(album.values())[album["turned"]]
    assert (line.box.x, line.box.y) == pytest.approx((0.5, 0.76), abs=0.03)


@pytest.mark.parametrize("listed_at_most", [900, 1])
def test_no_photo_waits_while_it_is_off(owner, settings, monkeypatch, listed_at_most):
    monkeypatch.setattr(changes, "SIZE", listed_at_most)
    read = owner.album({"read": pictures.encoded(written(["Platform 9"]))})
    album = indexed(owner, {"queued.jpg": sign()})
    settings.READ_TEXT = False
    steps.schedule()
    assert counts(owner, album) == (1, 0, 0)
    later = indexed(owner, {"later.jpg": pictures.encoded(written(SIGN, (500, 700), 30))})
    assert counts(owner, later) == (1, 0, 0)
    work()
    unread = [*album.values(), *later.values()]
    assert [text_of(owner, pk) for pk in unread] == [("off", [])] * 2
    assert text_of(owner, read["read"]) == ("read", ["Platform 9"])

    settings.READ_TEXT = True
    steps.schedule()
    assert [counts(owner, each)[1] for each in (read, album, later)] == [0, 1, 1]
    work()
    assert [text_of(owner, pk) for pk in unread] == [("read", SIGN)] * 2


def test_a_file_that_is_edited_while_it_is_off_is_read_again(owner, settings, tmp_path):
    folder = pictures.write_folder(tmp_path / "Signs", {"a.jpg": sign()})
    owner.scan(folder, "--in-place")
    work()
    (photo,) = owner.listed("photos/")
    settings.READ_TEXT = False
    (folder / "a.jpg").write_bytes(pictures.encoded(written(["Closed today"])))
    owner.scan(folder, "--in-place")
    work()
    assert text_of(owner, photo) == ("off", [])
    settings.READ_TEXT = True
    work()
    assert text_of(owner, photo) == ("read", ["Closed today"])


def test_a_failure_leaves_the_photo_ready(owner, monkeypatch):
    monkeypatch.setattr(PictureText, "compute", lambda *_: 1 / 0)
    album = owner.album({"sign": sign()})
    assert (counts(owner, album), text_of(owner, album["sign"])) == ((1, 0, 0), ("failed", []))
