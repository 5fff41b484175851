"""ONNX models, as IREE's importer and compiler make them."""

from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune._builtin._iree import survey

onnx = pytest.importorskip("onnx", reason='the "onnx" extra is not installed')
node = onnx.helper.make_node


def save(nodes, inputs, outputs, weights, opset=21):
    def typed(shapes):
        return [onnx.helper.make_tensor_value_info(n, 10, shape) for n, shape in shapes.items()]

    rng = np.random.default_rng(0)
    stored = [
        onnx.numpy_helper.from_array(rng.standard_normal(shape).astype(np.float16), name)
        for name, shape in weights.items()
    ]
    graph = onnx.helper.make_graph(nodes, "main", typed(inputs), typed(outputs), stored)
    sets = [onnx.helper.make_opsetid("", opset)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=sets, ir_version=10), "model.onnx")
    return "workload = 'model.onnx'"


def five_products():
    """The graph reads the convolutions as channels-last and the last as `nt`. IREE does neither."""
    nodes = [
        node("Conv", ["image", "filter"], ["features"], pads=[1, 1, 1, 1]),
        node("Conv", ["image", "pointwise"], ["mixed"]),
        node("MatMul", ["x", "w"], ["y"]),
        node("Gemm", ["a", "g", "bias"], ["z"], transB=1),
        node("Transpose", ["k"], ["kt"], perm=[0, 1, 3, 2]),
        node("MatMul", ["q", "kt"], ["scores"]),
    ]
    heads = [2, 2, 32, 32]
    inputs = {"image": [1, 16, 32, 32], "x": [2, 16, 32], "a": [32, 64], "q": heads, "k": heads}
    outputs = {
        "features": [1, 16, 32, 32],
        "mixed": [1, 64, 32, 32],
        "y": [2, 16, 48],
        "z": [32, 16],
    }
    filters = {"filter": (16, 16, 3, 3), "pointwise": (64, 16, 1, 1)}
    weights = filters | {"w": (32, 48), "g": (16, 64), "bias": (16,)}
    return save(nodes, inputs, outputs | {"scores": heads}, weights)


def test_what_is_tuned_is_what_iree_dispatches(tune):
    report = tune(five_products())
    layouts = [result.problem["layout"] for result in report.results]
    assert layouts == ["tt", "tt", "nn", "nt", "nn"]
    found = autotune.verify(report.files[0], target="mi355x", workload="model.onnx", jobs=2)
    assert (found.ok, found.compiled_whole, found.coverage.reached) == (True, True, 5)
    sizes = [1024 * 16 * 144, 1024 * 64 * 16, 32 * 48 * 32, 32 * 16 * 64, 4 * 32**3]
    assert [op.flops for op in found.coverage.ops] == [2 * size for size in sizes]


def test_without_the_compiler_the_layouts_are_called_guesses(tune, monkeypatch, caplog):
    monkeypatch.setattr(survey, "can_import", lambda: False)
    report = tune(five_products())
    assert 'without the "iree" extra, its layouts are read from the graph' in caplog.text
    assert report.results[-1].problem["layout"] == "nt"
    assert "are guesses" in report.files[0].read_text()


def test_a_model_that_iree_cannot_compile_is_guessed_at_and_never_verified(tune, caplog):
    nodes = [node("MatMul", ["x", "w"], ["y"]), node("Unknown", ["y"], ["z"])]
    report = tune(save(nodes, {"x": [64, 64]}, {"z": [64, 64]}, {"w": (64, 64)}))
    assert "IREE cannot import it" in caplog.text
    with pytest.raises(autotune.InputError, match=r"model\.onnx: IREE cannot import it"):
        autotune.verify(report.files[0], target="mi355x", workload="model.onnx")


def test_open_sizes_get_one_schedule_and_an_honest_coverage(tune, cli):
    nodes = [
        node("MatMul", ["x", "w"], ["y"]),
        node("MatMul", ["weights", "y"], ["mixed"]),
        node("Unsqueeze", ["mixed"], ["z"], axes=[0]),  # IREE lowers this only once it is upgraded.
    ]
    inputs = {"x": ["batch", "length", 64], "weights": ["batch", "length", "length"]}
    workload = save(nodes, inputs, {"z": [1, "batch", "length", 96]}, {"w": (64, 96)}, opset=11)
    report = tune(workload, "dims = { batch = 4, length = [16, 80] }")
    linear, mixing = (sum(2 * 4 * n * 96 * k for n, k in each) for each in SIZES)
    (coverage,) = report.coverage
    assert (coverage.reached, coverage.products) == (1, 2)
    assert coverage.flops_share == pytest.approx(linear / (linear + mixing))
    assert "its K is dynamic" in coverage.ops[1].reason
    assert (coverage.time_before, coverage.ops[0].gains_matrix_instructions) == (None, True)
    short, long = report.results
    assert (short.config, short.speedup) == (long.config, None)

    printed = cli("verify study_mi355x.mlir --target mi355x --workload study.toml --json --jobs 2")
    assert [op["facts"]["matrix_ops"] > 0 for op in printed.json["ops"]] == [True, False]
    assert printed.json["coverage"]["flops_share"] == coverage.flops_share
    autotune.report(out="report.html", db="results.db")
    page = Path("report.html").read_text()
    assert coverage.summary()[0] in page
    assert "missed: its K is dynamic" in page
    assert "Speed-up over" not in page


SIZES = ([(16, 64), (80, 64)], [(16, 16), (80, 80)])
"""The rows and the K of each of that model's two products, at both its lengths."""
