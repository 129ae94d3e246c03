"""A label file, or a legend, means one thing or is refused."""

import hashlib

import pytest
from PIL import Image

from gallery.models import Label
from retrieval.models import RegionKeyword, RegionLabel
from tests import pictures
from tests.gallery.labelling.test_labels import labels, send
from tests.people import ids, work
from tests.pictures import encoded, jpeg

ONE, TWO = (hashlib.sha256(jpeg(name)).hexdigest() for name in ("cat", "coffee"))


@pytest.fixture
def album(curator):
    album = curator.album()
    sent = {"one.jpg": jpeg("cat"), "two.jpg": jpeg("coffee"), "africa/2.jpg": jpeg("rocket")}
    album.update((each["filename"], each["photo"]) for each in curator.upload(album.id, sent))
    return album


def test_another_tools_ids_are_not_taken_for_photo_ids(curator, album):
    one, two = album["one.jpg"], album["two.jpg"]
    text = f"id,filepath,label\n{two},/set/one.jpg,cat\n{one},/set/two.jpg,cup"
    send(curator, text.encode())
    assert labels() == [("one.jpg", "cat", True), ("two.jpg", "cup", True)]


def test_a_column_that_asks_whether_it_belongs_is_read(curator, album):
    send(curator, b"file,category,Belongs to it?\none.jpg,cat,no")
    assert labels() == [("one.jpg", "cat", False)]


UNCLEAR = {
    "id,label\n{one},cat": "No header row",
    f"filename,sha256,label\none.jpg,{TWO},cat": "checksum is not called",
    f"filename,sha256,label\none.jpg,{'0' * 64},cat": "no photo has the checksum",
    "photo,filename,label\n{one},two.jpg,cat": "is not called",
    "file,label\nbuses/2.jpg,bus": "another folder",
    "file,label\ncats/one.jpg,cat\ndogs/one.jpg,dog": "only one photo",
    "file,label,Is it right?\none.jpg,cat,no\ntwo.jpg,cup,yes": "“Is it right?” holds yes and no",
    'file,label\none.jpg,"cat\ntwo.jpg,cup': "not closed",
    "file,label,ok\none.jpg,a,nein\ntwo.jpg,b,ja\n2.jpg,c,unsure": "“ok” holds yes and no",
    "file,label,belongs\none.jpg,cat,yes\ntwo.jpg,cup,": "Fill those in",
    "filename,folder,category\n2.jpg,buses,bus": "another folder",
    'file,label\none.jpg,"cat': "not closed",
    'file,label,note\none.jpg,cat,"nice\ntwo.jpg,cup,"fine"': "not closed",
    'file,label\none.jpg,"cat\ntwo.jpg,cup"': "several lines",
}


@pytest.mark.parametrize("text", UNCLEAR)
def test_a_row_that_could_mean_something_else_is_refused_with_the_cause(curator, album, text):
    problems = send(curator, text.format(one=album["one.jpg"]).encode(), status=400)["file"]
    assert UNCLEAR[text] in problems[0]
    assert not Label.objects.exists()


@pytest.mark.parametrize(
    "text",
    [
        "file,label\n/home/me/africa/2.jpg,x",
        "file,label\nC:\\Photos\\Africa\\2,x",
        'file,label,note\n2.jpg,x,"two\nlines"',
        ",file,label\n0,./africa/2.jpg,x",
        "photo,filename,label\n999999,2.jpg,x",
    ],
)
def test_a_row_that_is_clear_is_imported(curator, album, text):
    send(curator, text.encode())
    assert labels() == [("2.jpg", "x", True)]


def import_mask(person, album, legend, status=None):
    work()
    mask = encoded(Image.new("L", (9, 9), 28), "PNG")
    parts = [("files", "one.png", mask), ("legend", None, legend)]
    return person.call("POST", f"albums/{album.id}/masks/", parts=parts, status=status)


LEGENDS = [
    "28 sky 135 206 235",
    "28.0 sky",
    "Classes of 2019\nid,name,r,g,b\n28,sky,135,206,235",
    '28;"sky";#87ceeb',
    "28 135 206 235 Sky",
    '{\n"28": "sky",\n}',
    "28 - sky rgb(135, 206, 235)",
]


def test_a_legend_is_read_as_tools_write_it(curator, album):
    for legend in LEGENDS:
        import_mask(curator, album, legend)
        assert set(RegionLabel.objects.values_list("keyword", flat=True)) == {"sky"}, legend


def test_a_legend_line_that_could_be_misread_is_refused(curator, album):
    for line in (
        "28.5 sky",
        "-1 sky",
        "28 sky 7",
        "sky 28",
        "28",
        "28,sky,nature",
        "28 s" + " " * 50_000 + "k",
    ):
        assert "Line 2" in import_mask(curator, album, f"1 sea\n{line}", 400)["legend"][0]


def test_a_few_labels_do_not_replace_a_built_in_keyword(curator):
    album = curator.album(pictures.views(["rocket"], 6) | pictures.views(["cat"], 2))
    before = ids(curator.search(regions=["sky"]))
    for keyword, photos in (("sky", album.of("cat")), ("fur", before[:2])):
        for photo in photos:
            curator.post(f"photos/{photo}/regions/", region=1, keyword=keyword)
    version = f"classifiers/{curator.post('classifiers/', target='regions')['id']}/"
    work()
    assert ids(curator.search(regions=["sky"])) == before != []
    assert curator.get(version)["deferred"] == ["sky"]
    assert RegionKeyword.objects.filter(keyword="fur").exists()


def test_a_keyword_that_measures_better_does_replace_the_built_in_one(curator):
    album = curator.album(pictures.views(["cat", "coffee"], 8))
    for keyword, subject in (("water", "coffee"), ("fur", "cat")):
        for photo in album.of(subject):
            curator.post(f"photos/{photo}/regions/", region=1, keyword=keyword)
    curator.post("classifiers/", target="regions")
    work()
    assert set(ids(curator.search(regions=["water"]))) == set(album.of("coffee"))


def test_a_photos_folder_is_known_whichever_album_is_chosen(curator, album):
    curator.post(f"albums/{(second := curator.album()).id}/add/", photos=[album["africa/2.jpg"]])
    parts = [("file", "a.csv", b"file,label\nbuses/2.jpg,bus"), ("album", None, second.id)]
    assert curator.call("POST", "labels/import/", parts=parts)["problem_count"] == 1
