from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def read(text, space="gather", **dims):
    Path("program.txt").write_text(text)
    return autotune.workload(space, "program.txt", dims=dims)


def test_gathers_take_their_operands_shapes_constancy_and_strides(data):
    rows = autotune.workload("gather", data / "gather" / "program.txt")
    names = ("data_shape", "indices_shape", "axis", "dtype", "constant", "contiguous", "pattern")
    assert columns(rows, *names) == [
        ("30522x384", "2x8", 0, "f16", True, True, "random"),
        ("30522x384", "1x8", 0, "f16", True, True, "sequential"),
        ("2x384x8", "scalar", 2, "f16", False, False, "random"),
    ]


def test_dots_and_convolutions_become_gemms(data):
    rows = autotune.workload("mma", data / "gather" / "program.txt")
    assert columns(rows, "batch", "m", "n", "k", "layout", "kind") == [
        (2, 8, 8, 384, "nt", "gemm"),
        (1, 16, 96, 384, "nn", "gemm"),
        (1, 2 * 16 * 16, 16, 27, "nt", "conv"),
    ]


def test_a_dynamic_size_names_its_flag_and_takes_it():
    text = (
        "x = @param:x -> float_type, {[ 1, 4, {} ], [ 5, 5, {} ]}\n"
        "i = @param:i -> int32_type, {3}, {1}\n"
        "@2 = gather[axis=1](x,i) -> float_type, {[ 1, 4, {} ], [ 3, 3, {} ]}\n"
    )
    with pytest.raises(autotune.InputError, match=r'node "@2".*--dim x:0=N'):
        read(text)
    assert read(text, **{"x:0": 4})[0]["data_shape"] == "4x5"


def test_a_long_literal_is_read_for_its_shape_alone():
    (row,) = read(
        f"@0 = @literal{{{', '.join(map(str, range(20000)))}}} -> int32_type, {{20000}}, {{1}}\n"
        "@1 = gather[axis=0](@0,@0) -> int32_type, {20000}, {1}\n"
    )
    assert (row["indices_shape"], row["pattern"]) == ("20000", "random")


def test_a_compiled_gather_gets_its_axis_from_its_shapes():
    (row,) = read(
        "@1 = hip::hip_copy_literal[id=main:@literal:0] -> float_type, {7, 50}, {50, 1}\n"
        "i = @param:i -> int64_type, {9}, {1}\n"
        "out = @param:out -> float_type, {7, 9}, {9, 1}\n"
        "@4 = gpu::code_object[code_object=5000,symbol_name=gather_kernel,global=63,local=1024,]"
        "(@1,i,out) -> float_type, {7, 9}, {9, 1}\n"
    )
    assert (row["axis"], row["constant"]) == (1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data_shape,indices_shape\n4,4\n", "not what `migraphx-driver read` prints"),
        ("@1 = gather[axis=0](@8,@9) -> float_type, {4}, {1}", 'line 1: @1 uses "@8"'),
        ("\n@1 = gather[axis=0](@8,@9) -> float_type, {4, ", "line 2: .* cut short"),
        pytest.param(
            "x = @param:x -> float_type, {" + "[1, 4], " * 33 + "}", "32 dimensions", id="rank"
        ),
    ],
)
def test_a_broken_program_is_refused_with_its_line(text, message):
    with pytest.raises(autotune.InputError, match=message):
        read(text)


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), st.text("{}[](),=@-0 9\n", max_size=4))),
    st.sampled_from(["gather", "mma"]),
)
def test_a_damaged_program_gives_problems_or_a_message(data, edits, space):
    text = (data / "gather" / "program.txt").read_text()
    for where, removed, added in edits:
        start = int(where * len(text))
        text = text[:start] + added + text[start + removed :]
    with suppress(autotune.InputError, autotune.NoResultError):
        assert all(row["count"] >= 1 for row in read(text, space))
