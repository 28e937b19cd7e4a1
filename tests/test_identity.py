import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.identity import id_key


@pytest.mark.parametrize(
    "spellings",
    [
        ["2000", "2000.0", "2000,00", "2000.000", "\uff12\uff10\uff10\uff10", " 2000\u200b"],
        ["Zoë O'Neill", "ZOE\u0308\u00a0O’NEILL", "zoë  o'neill"],
    ],
)
def test_spellings_of_one_id_have_one_key(spellings):
    assert len(set(map(id_key, spellings))) == 1


def test_ids_that_may_be_different_people_stay_apart():
    ids = ["2", "2.000", "2,000", "02", "2.1", "2.10", "Zoe", "Zoë"]
    assert len(set(map(id_key, ids))) == len(ids)


@given(st.text() | st.text("1.0,İıßǅ\u0345\u0308\u200b’ŉ´ "))
def test_a_stored_key_is_its_own_key(name):
    assert id_key(id_key(name)) == id_key(name)
