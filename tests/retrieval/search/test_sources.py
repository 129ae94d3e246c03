"""An edited copy finds its source first."""

from tests import pictures

SAME = [{"label": "Copy", "text": "The same picture, perhaps edited"}]


def uploaded(person, image):
    return person.call("POST", "searches/", parts=[("image", "q.jpg", pictures.encoded(image))])


def test_an_uploaded_edit_finds_its_source_and_says_so(owner, other):
    album = owner.album(pictures.views(pictures.FILES, 1))
    for how, edited in pictures.edits(pictures.sample("astronaut")).items():
        first, *others = uploaded(owner, edited)["results"]
        assert (first["photo"], first["reasons"]) == (album["astronaut-0"], SAME), how
        assert not any("reasons" in hit for hit in others)
    assert uploaded(other, edited)["results"] == []


def test_a_photos_edits_are_looked_for_only_when_asked(owner):
    edits = pictures.edits(pictures.sample("coffee"))
    files = {f"edit-{how}": pictures.encoded(image) for how, image in edits.items()}
    album = owner.album(pictures.views(pictures.FILES, 1) | files)
    asked = {"examples": [album["coffee-0"]], "limit": len(edits)}
    assert not any("reasons" in hit for hit in owner.search(**asked)["results"])
    reply = owner.search(**asked, same_picture=True)
    assert album.subjects(reply) == ["edit"] * len(edits)
    assert all(hit["reasons"] == SAME for hit in reply["results"])
    assert owner.search(**asked, same_picture=True, camera="None")["results"] == []
    (notice,) = owner.search(examples=[album["cat-0"]], same_picture=True)["notices"]
    assert notice.startswith("No edited copies")
