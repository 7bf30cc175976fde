import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmdhgen.emit.equations import equations
from gmdhgen.emit.names import comment_text, distinct_words, model_name
from gmdhgen.ir.assembly import float_program
from gmdhgen.ir.builder import Builder
from tests.support import signature_of


def test_words_stay_recognisable():
    columns = ["RH %", "T (°C)", "Durée µs", "a b", "a_b", "a_b_2"]
    assert distinct_words(columns) == ["rh_pct", "t_degc", "duree_us", "a_b", "a_b_3", "a_b_2"]


@pytest.mark.parametrize(
    ("stem", "name"), [("gas-z v2", "gas_z_v2"), ("2024", "model_2024"), ("表", "model")]
)
def test_a_file_name_becomes_a_c_prefix(stem, name):
    assert model_name(stem) == name


@given(st.lists(st.text("aA_ 12%é", max_size=4), max_size=12))
def test_words_are_distinct_and_valid(columns):
    words = distinct_words(columns)
    assert len(set(words)) == len(columns)
    assert all(re.fullmatch("[a-z0-9]+(_[a-z0-9]+)*", word) for word in words)


@given(st.text("*/?\\\n a", max_size=10))
def test_no_text_escapes_a_comment(text):
    assert not re.search(r"\*/|/\*|\?\?|\n|\\\s*$", comment_text(text))


def test_equations_keep_their_own_names_apart_from_the_columns():
    builder, signature = Builder(), signature_of("n1", "RH %")
    shared = builder.add(builder.input(0), builder.input(1))
    lines = equations(
        float_program(builder.finish(builder.mul(shared, shared)), signature), signature
    )
    assert lines == ["n_1 = n1 + `RH %`", "y = n_1 * n_1"]
