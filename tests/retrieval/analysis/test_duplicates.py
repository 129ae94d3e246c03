"""Near-duplicates holds only true copies, and keeps the original."""

import io
from concurrent.futures import wait

import pytest
from PIL import Image, ImageDraw, ImageFont

from retrieval.analysis import indexing
from tests import pictures
from tests.pictures import encoded, exif

CAT = pictures.view("cat")


def groups(person, album):
    """Each as its names, with a star on the spare ones."""
    names = {photo: name for name, photo in album.items()}
    reply = person.get("duplicates/")
    assert not reply.get("waiting")
    return [
        [
            names[photo["id"]] + "*" * (photo["id"] in group.get("spare", []))
            for photo in group["photos"]
        ]
        for group in reply["results"]
    ]


def receipt(total, size=(900, 1600)):
    page, font = pictures.flat("white", size), ImageFont.load_default(16)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, size[0], 200), "navy")
    draw.circle((size[0] // 2, 400), 120, "green")
    for line in range(10):
        draw.text((80, 600 + 50 * line), f"Item {line} ........ 4.50", "black", font)
    draw.text((80, 1200), f"Total {total}", "black", font)
    return page


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_receipts_that_differ_in_one_digit_are_not_copies_but_each_finds_its_own(owner, kind):
    files = {total: encoded(receipt(total), kind) for total in ("13.50", "18.50", "16.50")}
    files["sent on"] = encoded(receipt("18.50").resize((600, 1067)), quality=75)
    assert groups(owner, owner.album(files)) == [["18.50", "sent on*"]]


def test_a_small_copy_does_not_join_two_different_pictures(owner):
    album = owner.album({"tiny": encoded(receipt("13.50").resize((135, 240)))})
    for total in ("13.50", "18.50"):
        groups(owner, album)
        owner.add(album, {total: encoded(receipt(total))})
    assert [len(group) for group in groups(owner, album)] == [2]


def test_two_shots_a_second_apart_are_not_copies(owner):
    blinking = CAT.copy()
    ImageDraw.Draw(blinking).ellipse((165, 105, 180, 120), "tan")
    still = {
        n: encoded(pictures.view("rocket"), exif=exif(f"2019:07:14 12:20:5{n}")) for n in (0, 1)
    }
    assert groups(owner, owner.album({"a": encoded(CAT), "b": encoded(blinking)} | still)) == []


@pytest.mark.parametrize("metadata", [{}, {"exif": exif("2019:07:14 12:20:50", Model="One")}])
def test_the_cameras_jpeg_is_kept_and_not_its_png_export(owner, metadata):
    shot = encoded(CAT, **metadata)
    album = owner.album({"png": encoded(Image.open(io.BytesIO(shot)), "PNG"), "shot": shot})
    assert groups(owner, album) == [["shot", "png*"]]


def test_a_screenshot_is_kept_and_not_the_jpeg_made_from_it(owner):
    album = owner.album({"jpeg": encoded(CAT, quality=95), "png": encoded(CAT, "PNG")})
    assert groups(owner, album) == [["png", "jpeg*"]]


def test_a_copy_with_more_pixels_or_the_only_date_is_never_spare(owner):
    dated = encoded(CAT.resize((300, 200)), exif=exif("2019:07:14 12:20:50"))
    assert groups(owner, owner.album({"dated": dated, "large": encoded(CAT)})) == [
        ["large", "dated"]
    ]


def test_copies_stay_together_when_the_largest_is_erased(owner):
    album = owner.album({str(w): encoded(CAT.resize((w, w * 2 // 3))) for w in (300, 450, 240)})
    assert groups(owner, album) == [["450", "300*", "240*"]]
    owner.erase(album["450"])
    assert groups(owner, album) == [["300", "240*"]]


def test_owners_whose_photos_are_stored_together_keep_their_own_groups(owner, other, monkeypatch):
    def only_three_at_once(futures, _seconds):
        return wait(futures if len(futures) == 3 else [])

    monkeypatch.setattr(indexing, "wait", only_three_at_once)
    owner.upload(owner.album().id, {"a.jpg": encoded(CAT)})
    assert groups(other, other.album({"a": encoded(CAT), "b": encoded(CAT, quality=70)})) == [
        ["a", "b*"]
    ]


@pytest.mark.parametrize("quality", [60, 98, 100])
def test_the_cameras_jpeg_is_kept_and_not_one_saved_again(owner, quality):
    tags = exif("2019:07:14 12:20:50", Model="One")
    shot = encoded(CAT, exif=tags, quality=88)
    again = encoded(Image.open(io.BytesIO(shot)), exif=tags, quality=quality)
    assert groups(owner, owner.album({"again": again, "shot": shot})) == [["shot", "again*"]]


def test_a_copy_that_alone_has_a_title_or_viewers_is_not_spare(owner, other):
    album = owner.album(
        {str(w): encoded(CAT.resize((w, w * 2 // 3))) for w in (450, 360, 300, 240)}
    )
    owner.call("PATCH", f"photos/{album['360']}/", {"title": "Grandma"})
    owner.share(shared := owner.album(), other, "viewer")
    owner.post(f"albums/{shared.id}/add/", photos=[album["300"]])
    assert groups(owner, album) == [["450", "360", "300", "240*"]]


def test_a_photo_whose_file_is_gone_is_not_the_one_kept(owner, tmp_path):
    owner.scan(pictures.write_folder(tmp_path / "Drive", {"a.jpg": encoded(CAT)}), "--in-place")
    (in_place,) = owner.listed("photos/")
    album = owner.album({"small": encoded(CAT.resize((300, 200)))}) | {"large": in_place}
    assert groups(owner, album) == [["large", "small*"]]
    (tmp_path / "Drive/a.jpg").unlink()
    assert groups(owner, album) == [["small", "large"]]


def test_near_duplicates_are_grouped_for_their_owner_only(owner, other, shelf):
    cat = pictures.view("cat")
    other.album({"theirs": encoded(cat, quality=50)})
    owner.add(
        shelf,
        {
            "small": encoded(cat.reduce(2), quality=50),
            "png": encoded(cat.resize((900, 600)), "PNG"),
            "grey": encoded(cat.convert("L")),
        },
    )
    assert [
        [photo["id"] for photo in group["photos"]] for group in owner.get("duplicates/")["results"]
    ] == [[shelf["png"], shelf["cat-0"], shelf["small"]]]
    assert other.get("duplicates/")["results"] == []
    owner.post("photos/discard/", photos=[shelf["png"], shelf["small"]])
    assert owner.get("duplicates/")["results"] == []
