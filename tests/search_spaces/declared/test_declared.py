import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autotune._study.spaces import plugin_for
from search_spaces.configs import Configs
from search_spaces.declared.declaration import Space
from search_spaces.declared.t1 import value_list
from search_spaces.errors import InputError

RULES = [
    "a * b <= 24",
    "n % a == 0",
    "c != 0 and b % c == 0",
    "mode == 'fast' or a > 2",
    "a + b + c in [4, 6, 8, 10, 12]",
    "n > 4",
    "a / b >= 0.5",
]


def listed(declared, problem=None):
    space = plugin_for(declared, [problem or {}]).space
    return space, space.candidates(problem or {}, space.target("t"), {})


@given(st.lists(st.sampled_from(RULES), unique=True), st.sampled_from([4, 12]))
def test_candidates_and_reasons_agree_with_brute_force(rules, n):
    parameters = {"a": [1, 2, 3, 4, 6], "b": [8, 4, 1], "c": [0, 1, 2], "mode": ["fast", "safe"]}
    every = [
        dict(zip(parameters, row, strict=True)) for row in itertools.product(*parameters.values())
    ]
    legal = [config for config in every if all(eval(rule, config | {"n": n}) for rule in rules)]
    for declared in (Space("s", parameters, rules), Space.from_configs("s", every, rules)):
        space, found = listed(declared, {"n": n})
        assert sorted(map(repr, found.configs.rows())) == sorted(map(repr, legal))
        reasons = space.reasons({"n": n}, space.target("t"), {}, Configs.from_rows(every))
        assert [c for c, reason in zip(every, reasons, strict=True) if not reason] == legal


def test_an_empty_space_names_the_constraint_that_emptied_it():
    _, found = listed(Space("s", {"a": [1, 2], "b": [1, 2]}, ["a < 9", "a * b > 4", "b < 9"]))
    assert '"a * b > 4" removed the last one' in found.notes[0]


def test_a_vast_space_is_sampled_in_bounded_memory():
    tracemalloc.start()
    _, found = listed(Space("s", {f"p{i}": range(100) for i in range(12)}, ["p0 + p5 + p11 == 30"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rows = found.configs.take(slice(None, None, 97)).rows()
    assert found.sampled
    assert all(row["p0"] + row["p5"] + row["p11"] == 30 for row in rows)
    assert len({row["p7"] for row in rows}) == 100
    assert peak < 300e6


def test_few_legal_configs_in_a_large_product_are_all_found():
    _, found = listed(Space("s", dict.fromkeys("abc", range(1, 257)), ["a * b * c == 256"]))
    assert (len(found.configs), found.sampled) == (45, False)


@pytest.mark.parametrize(
    ("name", "count"), [("gemm", 116_928), ("hotspot", 82_984), ("convolution", 4362)]
)
def test_t1_spaces_have_the_counts_that_kernel_tuner_finds(reference, name, count):
    assert (
        len(listed(Space.from_t1(reference(f"formats/t1_input_{name}.json")))[1].configs) == count
    )


@pytest.mark.parametrize(
    "text",
    [
        "[1, 2] + list(range(32, 128 + 1, 32))",
        "[2**i for i in range(0, 6)]",
        "[i * j for i in (1, 3) for j in range(1, 4) if j != 2]",
        "['a', 0.5, True]",
    ],
)
def test_a_t1_value_list_means_what_python_makes_of_it(text):
    assert value_list(text) == eval(text)


@pytest.mark.parametrize(
    "text",
    [
        "list(range(10**18))",
        "[0 for i in range(9999) for j in range(9999)]",
        "[9**9**9]",
        "[__import__('os').getpid()]",
        "[x]",
        "range(1, 5, 0)",
        "[1] * 10**9",
    ],
)
def test_a_harmful_value_list_is_refused(text):
    with pytest.raises(InputError):
        value_list(text)


@pytest.mark.parametrize(
    ("parameters", "constraints", "message"),
    [
        ({"x": []}, [], "from 1 to"),
        ({"x": 4}, [], "must be a list"),
        ({"x": range(10**12)}, [], "65,536 values"),
        ({"x": [float("nan")]}, [], "finite"),
        ({"x": [1]}, [lambda c: True], "must be text"),
        ({"x": [1]}, ["x = 1"], "not an expression"),
    ],
)
def test_a_bad_declaration_is_explained(parameters, constraints, message):
    with pytest.raises(InputError, match=message):
        Space("s", parameters, constraints)
