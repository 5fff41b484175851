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
    text = (data / "gather" / "program.txt").read_text()
    text = text.replace("@literal{3}", "@param:3").replace("(main:@0,main:@1)", "(image,@1)")
    rows = read(text.replace("0, 1, 2, 3, 4, 5, 6, 7", "0, 0, 0, 0, 1, 1, 1, 1"))
    names = ("data_shape", "indices_shape", "axis", "dtype", "constant", "contiguous", "pattern")
    assert columns(rows, *names) == [
        ("30522x384", "2x8", 0, "f16", True, True, "random"),
        ("2x3x32x32", "1x8", 0, "f16", False, True, "sorted"),
        ("2x384x8", "scalar", 2, "f16", False, False, "random"),
    ]


def test_what_migraphx_folds_away_or_is_no_plain_gather_is_counted(cli, data):
    printed = cli("workload gather", data / "gather" / "program.txt")
    assert columns(printed.rows, "indices_shape") == [("2x8",)]
    for note in ("1 Gathers of constants", "1 Gathers at constant indices", "1 gathernd"):
        assert note in printed.err


def test_dots_and_convolutions_become_gemms(data):
    rows = autotune.workload("mma", data / "gather" / "program.txt")
    assert columns(rows, "batch", "m", "n", "k", "layout", "kind") == [
        (2, 8, 8, 384, "nt", "gemm"),
        (1, 16, 96, 384, "nn", "gemm"),
        (1, 2 * 16 * 16, 16, 27, "nt", "conv"),
    ]


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        ("dynamic, float_type, {[ 1, 4, {} ], [ SIZE, SIZE, {} ]}", "x:0"),
        ("dynamic, float_type, {[1..4], SIZE}", "x:0"),
        ("float_type, {n[1..4], SIZE}, {SIZE, 1}", "n"),
    ],
)
def test_a_dynamic_size_names_its_flag_and_follows_through_the_program(shape, name):
    text = (
        f"x = @param:x -> {shape.replace('SIZE', '5')}\n"
        "i = @param:i -> int32_type, {3}, {1}\n"
        f"@2 = relu(x) -> {shape.replace('SIZE', '5')}\n"
        f"@3 = gather[axis=1](@2,i) -> {shape.replace('SIZE', '3')}\n"
    )
    with pytest.raises(autotune.InputError, match=rf'node "@3".*--dim {name}=N'):
        read(text)
    with pytest.raises(autotune.InputError, match="may be from 1 to 4"):
        read(text, **{name: 5})
    assert read(text, **{name: 4})[0]["data_shape"] == "4x5"


def test_a_trace_of_two_runs_is_one_program(caplog):
    run = (
        "Run instruction: t = @param:t -> half_type, {500, 64}, {64, 1}\nTime: 0.1ms, 0.1ms\n"
        "Run instruction: i = @param:i -> int64_type, {20}, {1}\n"
        "Run instruction: @2 = gather[axis=0](t,i) -> half_type, {20, 64}, {64, 1}\n"
    )
    assert columns(read(run * 2), "data_shape", "indices_shape", "count") == [("500x64", "20", 1)]
    assert "2 programs or runs" in caplog.text


def test_compiled_products_are_told_from_their_other_operands(caplog):
    def kernel(symbol, operands, result):
        return f"gpu::code_object[code_object=1,symbol_name={symbol},]({operands},out) -> {result}"

    lines = [
        "hip::hip_copy_literal[id=main:@literal:0] -> half_type, {512, 768}, {768, 1}",
        "hip::hip_copy_literal[id=main:@literal:1] -> half_type, {96, 768}, {0, 1}",
        "load[offset=0,end=9](out) -> half_type, {96, 512}, {512, 1}",
        "gpu::gemm[alpha=1,beta=0](@2,@0,out) -> half_type, {96, 768}, {768, 1}: 0.01ms, 3%",
        kernel("mlir_dot_add", "@1,@2,@0", "half_type, {96, 768}, {768, 1}"),
        "load[offset=0,end=9](out) -> half_type, {2, 8, 8, 8}, {512, 64, 8, 1}",
        kernel("mlir_reshape_dot", "@5,@0", "half_type, {2, 768}, {768, 1}"),
        "hip::hip_copy_literal[id=main:@literal:2] -> half_type, {16, 4, 3, 3}, {36, 9, 3, 1}",
        kernel("mlir_convolution_relu", "@5,@7", "half_type, {2, 16, 6, 6}, {576, 36, 6, 1}"),
        kernel("mlir_dot_softmax_dot", "@2,@0,@0", "half_type, {96, 512}, {512, 1}"),
    ]
    text = "out = @param:out -> half_type, {9}, {1}\n"
    text += "".join(f"@{number} = {line}\n" for number, line in enumerate(lines))
    assert columns(read(text, "mma"), "batch", "m", "n", "k", "dtype", "count") == [
        (1, 96, 768, 512, "f16", 2),
        (1, 2, 768, 512, "f16", 1),
        (2, 72, 8, 36, "f16", 1),
    ]
    assert "1 mlir_dot_softmax_dot" in caplog.text


def test_a_long_literal_is_read_for_its_shape_alone():
    (row,) = read(
        f"@0 = @literal{{{', '.join(map(str, range(20000)))}}} -> int32_type, {{20000}}, {{1}}\n"
        "x = @param:x -> int32_type, {20000}, {1}\n"
        "@1 = gather[axis=0](x,@0) -> int32_type, {20000}, {1}\n"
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
