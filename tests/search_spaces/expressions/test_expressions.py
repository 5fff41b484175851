from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_spaces.errors import InputError
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import evaluate, names, substitute, to_python

NUMBERS = st.recursive(
    st.sampled_from(["x", "y", "1", "2", "7", "-3", "4294967296"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("({} if {} < {} else {})".format, inner, inner, inner, inner),
    ),
    max_leaves=8,
)
VALUES = st.integers(-(2**40), 2**40)


@settings(max_examples=300)
@given(NUMBERS, VALUES, VALUES)
def test_numbers_and_columns_agree_with_python(text, x, y):
    try:
        expected = eval(text, {"x": x, "y": y})
    except ZeroDivisionError:
        expected = None
    tree = parse(text)
    assert parse(to_python(tree)) == tree
    if expected is not None and "if" not in text:
        assert evaluate(tree, {"x": np.array([x]), "y": np.array([y])}) == expected
    if expected is not None:
        assert evaluate(substitute(tree, {"x": x}), {"y": y}) == expected


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "x.real",
        "x[0]",
        "(lambda: 1)()",
        "[i for i in x]",
        "9**9**9",
        "'a' * 10**9",
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 5000 + "x",
        "x + " * 30_000 + "1",
    ],
    ids=lambda text: text[:20],
)
def test_what_could_do_harm_is_refused(text):
    with pytest.raises(InputError):
        evaluate(parse(text), {"x": 2})


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*"xy10.()[],'-+*/%<= ", "**", " in ", " not ", " and ", "max", "log2"]),
        max_size=10,
    )
)
def test_any_text_is_evaluated_or_refused(pieces):
    with suppress(InputError):
        tree = parse("".join(pieces))
        known = dict.fromkeys(names(tree), np.array([0, 3]))
        assert np.size(evaluate(tree, known)) in (1, 2)
