import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery import terms, text_index
from gallery.models import Passage
from tests import pictures


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("Zoë Brontë.jpg", "zoe bronte"),
        ("DSC04821.jpg", "04821"),
        ("IMG_0042.JPG", "img0042"),
        ("ZephyrineWedding.jpg", "Zephyrine"),
        ("ZephyrineWedding.jpg", "zephyrinewedding"),
        ("2019年王小明生日聚会.jpg", "王小明"),
        ("ｶﾞｲﾄﾞの猫", "猫"),
        ("ｶﾞｲﾄﾞの猫", "ガイド"),
        ("เที่ยวเชียงใหม่", "เชียงใหม่"),
        ("서울에서", "서울"),
        ("Straße in Tromsø", "STRASSE tromso"),
        ("l'été", "ete"),
        ("O’Brien's party", "obriens"),
        ("Anna", "Anna's"),
        ("two buses", "bus"),
        ("a child at a party", "children parties"),
        ("🎂 day", "🎂"),
    ],
)
def test_a_text_is_found_as_people_type_it(text, typed):
    held = terms.held(text)
    assert terms.asked(typed)
    assert all(held.intersection(terms.forms(term)) for term in terms.asked(typed))


def test_a_code_holds_no_words():
    assert terms.held("3bed4c2019a7.jpg") == {"3bed4c2019a7", "jpg"}


@pytest.fixture
def photo(owner):
    return owner.album({"cat": pictures.jpeg("cat")})["cat"]


def test_whatever_is_stored_is_found_and_nothing_is_syntax(photo):
    @given(
        st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)
        | st.text("\"'*:&|!()\\^-{} aNEAROT")
    )
    def check(text):
        row = Passage.objects.create(photo_id=photo, kind=3, text=text, terms=terms.stored(text))
        assert (row in text_index.naming(text)) == bool(terms.asked(text))
        for term in terms.asked(text):
            assert term in text_index.backend().starting_with(term[:3])
        row.delete()
        assert not text_index.naming(text).filter(kind=3).exists()

    check()
