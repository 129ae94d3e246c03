"""The real models, on pictures that go the way a photo does."""

import io

import pytest
from PIL import Image

from gallery.imaging import renditions
from retrieval import sandboxed
from retrieval.engine.reading import turning
from retrieval.engine.reading.network import Network
from retrieval.engine.reading.reader import Reader
from tests import pictures
from tests.writing import SIGN, prose, written


@pytest.fixture(scope="module")
def reader():
    return Reader()


@pytest.fixture
def read(reader):
    def lines(picture):
        original = pictures.encoded(picture)
        thumbnail = Image.open(io.BytesIO(renditions.render(io.BytesIO(original)).thumbnail))
        return reader(
            thumbnail,
            picture.width * picture.height,
            lambda: sandboxed.picture_to_read(io.BytesIO(original)),
        )

    return lines


@pytest.fixture
def inputs(monkeypatch):
    """The pixels of each picture that a network is given."""
    sizes, usual = [], Network.__call__

    def noting(network, picture, *more):
        sizes.append(picture.shape[0] * picture.shape[1])
        return usual(network, picture, *more)

    monkeypatch.setattr(Network, "__call__", noting)
    return sizes


def texts(lines):
    return [line.text for line in lines]


@pytest.mark.parametrize("degrees", [0, 20, 90, 180, 270])
def test_text_is_read_in_order_whichever_way_up_it_is(read, degrees):
    assert texts(read(written(SIGN).rotate(degrees, Image.BICUBIC, expand=True))) == SIGN


def test_a_box_is_in_shares_of_the_photo(read):
    (line,) = read(written(["Platform 9"], (800, 400), at=(400, 300)))
    assert vars(line.box) == pytest.approx(
        {"x": 0.5, "y": 0.76, "width": 0.24, "height": 0.1}, abs=0.03
    )


def test_a_table_is_read_by_rows_and_prose_by_columns(read):
    table = written(["Tea", "Cake", "Soup", "Bread"], height=24)
    written(["2.50", "3.75", "4.20", "1.95"], height=24, at=(450, 60), on=table)
    assert " ".join(texts(read(table))) == "Tea 2.50 Cake 3.75 Soup 4.20 Bread 1.95"
    left, right = prose(4, 5), prose(4, 5, seed=1)
    page = written(["The Morning Paper, with all the news"], (900, 300), 36, (120, 20))
    written(left, height=20, at=(30, 100), on=page)
    written(right, height=20, at=(470, 100), on=page)
    assert texts(read(page))[1:] == left + right


def test_small_print_in_a_large_photo_is_read_in_small_pieces(read, inputs):
    """The letters are a 200th of its height, as 4-point print is of a sheet of paper."""
    lines = prose(5, 14)
    assert texts(read(written(lines, (3000, 4000), 20, (300, 1800)))) == lines
    assert max(inputs) < 500_000


@pytest.mark.parametrize(
    ("lines", "words", "height"), [(130, 45, 16), (30, 20, 14), (12, 20, 20), (5, 14, 28)]
)
def test_pages_of_small_print_get_past_the_glance(read, monkeypatch, lines, words, height):
    monkeypatch.setattr(Reader, "_whole", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read(written(prose(lines, words), (3000, 4000), height, (200, 200)))


def test_a_long_line_and_a_long_screenshot_are_read(read, inputs):
    (line,) = prose(1, 30)
    assert " ".join(texts(read(written([line], (2600, 60), 20, (10, 18))))) == line
    assert texts(read(written(SIGN, (300, 6000), 22, (20, 5500)))) == SIGN
    assert max(inputs) < 500_000


@pytest.mark.parametrize("size", [(1, 1), (2, 60_000), (40_000, 3)])
def test_a_sliver_has_no_text(read, inputs, size):
    assert read(Image.new("L", size, 200)) == []
    assert sum(inputs) < 1_000_000


def test_a_photo_with_no_hint_of_text_is_not_decoded_again(reader):
    assert reader(pictures.flat((255, 255, 255), (480, 360)), 12_000_000, pytest.fail) == []


def test_the_work_on_one_photo_is_bounded(read, monkeypatch):
    monkeypatch.setattr(turning, "MOST_LENGTH", 40)
    assert 0 < len(read(written(prose(7, 4), height=24))) < 7
