from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune

onnx = pytest.importorskip("onnx", reason="the onnx extra is not installed")
parse = pytest.importorskip("onnx.parser").parse_model

EMBEDDINGS = """
g (int64[batch, seq] ids, float[16, 8] places, int64 first) => (float[] out)
<float[100, 8] words = {}> {
    shape = Shape(ids)
    one = Constant <value = int64[1] {1}> ()
    zero = Constant <value = int64[1] {0}> ()
    length = Gather(shape, one)
    all = Constant <value = int64[1, 16] {0,0,2,3,4,5,6,7,8,9,10,11,12,13,14,15}> ()
    positions = Slice(all, zero, length, one)
    [word] a = Gather(words, ids)
    [place] b = Gather(places, positions)
    sum = Add(a, b)
    [pool] out = Gather <axis = -2> (sum, first)
}"""


def model(text, opset=17):
    header = f'<ir_version: 8, opset_import: ["" : {opset}, "my" : 1, "com.microsoft" : 1]>'
    return parse(header + text)


def read(text, space="gather", **dims):
    onnx.save(model(text), "model.onnx")
    return autotune.workload(space, "model.onnx", dims=dims)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_computed_shapes_are_followed_and_shape_look_ups_are_counted(cli):
    onnx.save(model(EMBEDDINGS), "model.onnx")
    printed = cli("workload gather model.onnx --dim batch=2 --dim seq=12")
    names = ("name", "data_shape", "indices_shape", "axis", "constant", "pattern")
    assert columns(printed.rows, *names) == [
        ("word", "100x8", "2x12", "0", "true", "random"),
        ("place", "16x8", "1x12", "0", "false", "sorted"),
        ("pool", "2x12x8", "scalar", "1", "false", "random"),
    ]
    assert "skipped 1 Gathers that only look up a shape" in printed.err


def test_a_size_that_the_model_cannot_take_names_the_node_that_refuses_it():
    with pytest.raises(autotune.InputError, match=r"Add .* the shapes 2x20x8 and 1x16x8. Check"):
        read(EMBEDDINGS, batch=2, seq=20)


def test_an_open_size_names_the_node_and_only_the_missing_flag(cli):
    onnx.save(model(EMBEDDINGS), "model.onnx")
    printed = cli("workload gather model.onnx --dim batch=2")
    assert printed.status == 2
    assert 'node "word"' in printed.err
    assert "Give --dim seq=N." in printed.err


def test_a_shape_computed_from_an_open_size_blames_that_size():
    with pytest.raises(autotune.InputError, match=r'node "place".*Give --dim seq=N\.'):
        read(EMBEDDINGS.replace("Gather(words, ids)", "Identity(words)"), batch=1)


def test_a_misspelt_dim_is_pointed_out(cli):
    onnx.save(model(EMBEDDINGS), "model.onnx")
    printed = cli("workload gather model.onnx --dim batch=2 --dim seq=3 --dim bacth=4")
    assert 'no open size "bacth". Did you mean "batch"?' in printed.err


def test_weights_in_an_absent_file_do_not_matter():
    made = model(EMBEDDINGS)
    made.graph.initializer[0].CopyFrom(
        onnx.numpy_helper.from_array(np.ones((100, 8), "f4"), "words")
    )
    onnx.save(made, "model.onnx", save_as_external_data=True, location="weights")
    Path("weights").unlink()
    rows = autotune.workload("gather", "model.onnx", dims={"batch": 1, "seq": 4})
    assert (rows[0]["data_shape"], rows[0]["constant"]) == ("100x8", True)


def test_subgraphs_see_outer_tensors_and_count_their_trips():
    rows = read("""
    g (float[50, 4] x, int64[3] i, int64[2] j, bool flag, int64[6, 5] many) => (float[] out) {
        five = Constant <value = int64 {5}> ()
        stacked = Loop(five, flag) <body = b (int64 n, bool go) => (bool on, float[] y) {
            on = Identity(go)
            [looped] y = Gather(x, i)
        }>
        [after] z = Gather(stacked, j)
        rows = Scan(many) <num_scan_inputs = 1, body = s (int64[] row) => (float[] y) {
            [scanned] y = Gather(x, row)
        }>
        out = If(flag) <
            then_branch = t () => (float[] y) { [yes] y = Gather(x, j) },
            else_branch = e () => (float[] y) { [no] y = Gather <axis = 1> (x, j) }>
    }""")
    assert columns(rows, "name", "data_shape", "indices_shape", "count") == [
        ("looped", "50x4", "3", 5),
        ("after", "5x3x4", "2", 1),
        ("scanned", "50x4", "5", 6),
        ("yes", "50x4", "2", 1),
        ("no", "50x4", "2", 1),
    ]


def test_functions_are_inlined_and_endless_ones_refused():
    text = """g (float[9, 4] x, int64[3] i) => (float[] a, float[] b) {
        a = my.pick(x, i)
        b = my.pick(x, i)
    }
    <domain: "my", opset_import: ["" : 17, "my" : 1]> pick (d, i) => (o) { o = CALL(d, i) }"""
    assert columns(read(text.replace("CALL", "Gather")), "data_shape", "count") == [("9x4", 2)]
    with pytest.raises(autotune.InputError, match="nest more than"):
        read(text.replace("CALL", "my.pick"))


@pytest.mark.parametrize(
    ("node", "flags"), [("NonZero(x)", {"i:1": 7}), ("my.secret(x)", {"i:0": 2, "i:1": 7})]
)
def test_a_shape_that_only_running_would_tell_can_be_given(node, flags):
    text = f"g (float[9, 4] x) => (float[] y) {{ i = {node} [pick] y = Gather(x, i) }}"
    with pytest.raises(autotune.InputError, match=r'node "pick".*--dim i:1=N'):
        read(text)
    assert read(text, **flags)[0]["indices_shape"] == "2x7"


def test_a_size_may_be_a_formula_of_others():
    text = 'g (float["past + 1", 4] x, int64[past] i) => (float[] y) { y = Gather(x, i) }'
    assert read(text, past=6)[0]["data_shape"] == "7x4"


def test_a_huge_constant_is_not_computed():
    (row,) = read("""g (float[9, 4] x) => (float[] y) {
        s = Constant <value = int64[2] {1000000, 1000000}> ()
        i = ConstantOfShape <value = int64[1] {0}> (s)
        y = Gather(x, i)
    }""")
    assert row["indices_shape"] == "1000000x1000000"


def test_products_and_convolutions_become_gemms(cli):
    text = """g (float16[2, 64, 32] x, float16[32, 48] w, float16[48, 32] v, float16[16, 32] a,
        float16[4, 8, 20, 20] image, float16[24, 4, 3, 3] f, float16[8, 1, 3, 3] d
    ) => (float16[] y) {
        y = MatMul(x, w)
        t = Transpose <perm = [0, 2, 1]> (x)
        scores = MatMul(x, t)
        dense = Gemm <transB = 1> (a, v)
        c = Conv <group = 2, strides = [2, 1]> (image, f)
        e = Conv <group = 8> (image, d)
    }"""
    assert columns(read(text, "mma"), "batch", "m", "n", "k", "dtype", "layout", "kind") == [
        (1, 128, 48, 32, "f16", "nn", "gemm"),
        (2, 64, 64, 32, "f16", "nt", "gemm"),
        (1, 16, 48, 32, "f16", "nt", "gemm"),
        (2, 4 * 9 * 18, 12, 36, "f16", "nt", "conv"),
    ]
    assert "skipped 1 depthwise" in cli("workload mma model.onnx").err


def test_every_product_is_listed_or_named(caplog):
    text = """g (float16[8, 64] x, float16[32, 64] w, uint8[48, 2, 16] q, float16[96] s,
        float16[48, 16] v, float16[1, 8, 4, 4] image, float16[8, 4, 2, 2] f
    ) => (float16[] y) {
        fused = com.microsoft.FusedMatMul <transB = 1> (x, w)
        y = MatMul(fused, w)
        narrow = com.microsoft.MatMulNBits <K = 64, N = 48, bits = 4> (x, q, s)
        after = MatMul(narrow, v)
        up = ConvTranspose(image, f)
        secret = my.secret(x)
    }"""
    assert columns(read(text, "mma"), "m", "n", "k", "layout") == [
        (8, 32, 64, "nt"),
        (8, 64, 32, "nn"),
        (8, 16, 48, "nn"),
    ]
    assert "1 MatMulNBits (f16 by 4-bit weights), 1 ConvTranspose, 1 secret" in caplog.text


@pytest.mark.parametrize(
    ("equation", "a", "b", "wanted"),
    [
        ("ik,kj->ij", "8, 64", "64, 32", (1, 8, 32, 64, "nn")),
        ("ki,jk", "64, 8", "32, 64", (1, 8, 32, 64, "tt")),
        ("bqhd,bkhd->bhqk", "2, 8, 3, 64", "2, 16, 3, 64", (6, 8, 16, 64, "nt")),
        ("...ik,...kj->...ij", "5, 2, 8, 64", "1, 2, 64, 32", (2, 40, 32, 64, "nn")),
        ("bshd,hdo->bso", "2, 8, 3, 64", "3, 64, 32", (1, 16, 32, 192, "nn")),
    ],
)
def test_an_einsum_is_the_product_that_its_indices_make(equation, a, b, wanted):
    node = f'y = Einsum <equation = "{equation}"> (a, b)'
    rows = read(f"g (float[{a}] a, float[{b}] b) => (float[] y) {{ {node} }}", "mma")
    assert columns(rows, "batch", "m", "n", "k", "layout") == [wanted]


def test_a_quantised_product_has_the_type_that_it_runs_in(caplog):
    text = """g (int8[8, 64] x, int8[32, 64] w, float[4, 64] wide, float s) => (float[] y) {
        a = DequantizeLinear(x, s)
        b = DequantizeLinear(w, s)
        t = Transpose(b)
        y = MatMul(a, t)
        z = MatMul(wide, t)
    }"""
    assert columns(read(text, "mma"), "m", "dtype") == [(8, "i8"), (4, "f32")]
    assert "an operand is dequantised from i8" in caplog.text


def test_every_gather_is_listed_as_migraphx_runs_it_or_counted(caplog):
    rows = read("""g (float[16, 8] x, int64[16, 2] i) => (float[] y) {
        y = GatherElements <axis = 1> (x, i)
        run = Constant <value = int64[3] {4, 5, 6}> ()
        jumps = Constant <value = int64[3] {4, 9, 6}> ()
        sliced = Gather(x, run)
        picked = Gather(x, jumps)
        folded = Gather(run, jumps)
        several = GatherND(x, i)
    }""")
    assert columns(rows, "data_shape", "indices_shape") == [("128", "16x2"), ("16x8", "3")]
    for note in ("1 Gathers of constants", "1 Gathers at constant indices", "1 GatherND"):
        assert note in caplog.text


def test_a_rarer_operator_of_open_shape_is_named_and_does_not_hold_up_the_rest(caplog):
    text = """g (float[9, 4] x, int64[rows, 4] i, int64[3] j) => (float[] y) {
        y = GatherElements(x, i)
        z = Gather(x, j)
    }"""
    assert columns(read(text), "indices_shape") == [("3",)]
    assert "GatherElements (its shape is not known; give --dim rows=N)" in caplog.text


def test_nodes_may_be_in_any_order_but_not_in_a_cycle():
    text = "g (float[32, 64] x, float[64, 48] w) => (float[] y) { y = MatMul(r, w) r = Relu(x) }"
    assert columns(read(text, "mma"), "m", "n", "k", "dtype") == [(32, 48, 64, "f32")]
    with pytest.raises(autotune.InputError, match="cycle"):
        read(text.replace("Relu(x)", "Relu(y)"), "mma")


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not an ONNX model"), (b"a,b\n", "not an ONNX"), (b"version https://git-lfs", "LFS")],
)
def test_another_kind_of_file_is_refused(content, message):
    Path("model.onnx").write_bytes(content)
    with pytest.raises(autotune.InputError, match=message):
        autotune.workload("gather", "model.onnx")


@given(st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_model_gives_problems_or_a_message(edits):
    content = bytearray(model(EMBEDDINGS).SerializeToString())
    for where, byte in edits:
        content[int(where * len(content))] = byte
    Path("model.onnx").write_bytes(content)
    with suppress(autotune.InputError, autotune.NoResultError):
        assert autotune.workload("gather", "model.onnx", dims={"batch": 1, "seq": 9})


@pytest.mark.parametrize(
    ("name", "dims", "expected"),
    [
        ("gather_test", {}, ("3x4x5x6", "2x3", 1, True)),
        ("gather_scalar_test", {}, ("3x4x5x6", "scalar", 1, True)),
        ("transpose_gather_test", {}, ("3x4x5x6", "2x3x4x5", 1, False)),
        ("gather_dyn_test", {"data:0": 2, "indices:0": 7}, ("2x4x5x6", "7x3x4x5", 1, True)),
    ],
)
def test_migraphx_s_own_test_models(reference, name, dims, expected):
    rows = autotune.workload("gather", reference(f"gather/onnx/{name}.onnx"), dims=dims)
    assert columns(rows, "data_shape", "indices_shape", "axis", "contiguous") == [expected]


def test_minilm_has_two_gathers_that_are_kernels(cli):
    hub = pytest.importorskip("huggingface_hub", reason="it finds the downloaded model")
    path = hub.try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    if not isinstance(path, str):
        pytest.skip("run `hf download Xenova/all-MiniLM-L6-v2 onnx/model.onnx` first")
    printed = cli("workload gather --dim batch_size=2 --dim sequence_length=128", Path(path))
    assert columns(printed.rows, "data_shape", "indices_shape") == [
        ("30522x384", "2x128"),
        ("2x384", "2x128"),
    ]
    assert "skipped 49" in printed.err
    assert "skipped 1 Gathers of constants" in printed.err
