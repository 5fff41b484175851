import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runners.iree import compiler, parsing
from runners.iree.flags import target_flags
from runners.iree.models import read_model
from runners.mma.iree.kind import PRODUCTS
from runners.mma.iree.products import canonical, loops_of
from search_spaces.errors import InputError

pytestmark = pytest.mark.usefixtures("iree")

COLUMNS = ("m", "n", "k", "dtype", "batch", "layout", "kind", "count")
IN_MODEL = [
    "256 512 512 f16 1 nt gemm 3",
    "128 192 64 bf16 8 nn gemm 1",
    "200 384 256 i8 1 nt gemm 1",
    "128 256 256 f16 1 nt gemm 1",
    "2048 128 576 f16 1 nn conv 1",
]


def listed(printed):
    return [" ".join(row[column] for column in COLUMNS) for row in printed.rows]


def test_a_model_gives_its_products_as_they_are_dispatched(cli, data):
    printed = cli("workload mma", data / "iree/model.mlir")
    assert listed(printed) == IN_MODEL
    assert printed.rows[0]["name"] == "linear:10"
    assert [printed.rows[-1][name] for name in ("out_h", "out_w", "taps")] == ["32", "32", "9"]
    assert "depthwise convolution" in printed.err
    assert "?x512 times 512x512 has a dynamic m. To list it: --dim m=N" in printed.err


def test_a_dynamic_size_is_set_by_its_role(cli, data):
    printed = cli("workload mma", data / "iree/model.mlir", "--dim m=77")
    assert listed(printed) == [*IN_MODEL, "77 512 512 f16 1 nt gemm 1"]
    by_input = cli("workload mma", data / "iree/model.mlir", "--dim arg0_0=77")
    assert listed(by_input) == listed(printed)
    refused = cli("workload mma", data / "iree/model.mlir", "--dim tokens=77")
    assert refused.status == 2
    assert "batch, m, n, k" in refused.err


def test_dumped_dispatches_give_the_same_problems(cli, data, space):
    flags = [
        *target_flags(space.target("mi300x")),
        "--compile-to=executable-configurations",
        "--iree-hal-dump-executable-sources-to=dump",
        "--emit-mlir-bytecode",
    ]
    model = data / "iree/model.mlir"
    subprocess.run([compiler.executable(), model, *flags, "-o", "all.mlirbc"], check=True)
    assert listed(cli("workload mma all.mlirbc")) == IN_MODEL
    assert listed(cli("workload mma dump/module_scores_dispatch_0.mlir")) == IN_MODEL[1:2]


def test_loops_repeats_and_odd_ops_are_counted_or_named(cli, data):
    printed = cli("workload mma", data / "iree/oddities.mlir")
    assert listed(printed) == [
        "256 256 256 f32 1 nn gemm 7",
        "128 768 512 f32 1 nn gemm 2",
        "1568 128 576 f16 1 tt conv 1",
        "300 1 512 f16 1 nn gemm 1",
        "128 96 512 f16 1 nn gemm 1",
    ]
    for words in ("attention", "a repeat", "f16 times i8", "accumulates in f16"):
        assert words in printed.err
    assert "pool" not in printed.err


def test_the_compiler_sees_each_plain_product_as_we_describe_it(space):
    conv = {"kind": "conv", "out_h": 14, "out_w": 14, "taps": 9, "k": 288}
    changes = [
        *({"layout": layout} for layout in ("nn", "nt", "tn", "tt")),
        {"batch": 3, "dtype": "i8"},
        {"dtype": "f8"},
        {"kind": "scaled", "dtype": "f4", "layout": "nt"},
        {"dynamic": "mn", "batch": 3},
        {"dynamic": "m", "m_multiple": 8, "layout": "nt"},
        conv | {"m": 196},
        conv | {"layout": "nt", "batch": 2},
    ]
    problems = [space.problem({"m": 392, "n": 96, "k": 128, "dtype": "f16"} | c) for c in changes]
    products = [canonical(problem, "gfx950") for problem in problems]
    texts = (PRODUCTS.function_text(f"p{i}", p, "gfx950") for i, p in enumerate(problems))
    Path("plain.mlir").write_text("".join(texts))
    model = read_model(Path("plain.mlir"), space.target("mi355x"), [PRODUCTS], defaults=False)
    seen = [site.form for site in model.sites]
    assert seen == products
    assert list(map(PRODUCTS.problem, seen, map(loops_of, problems))) == problems


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"func.func @f() {\n  %0 = linalg.matmul oops\n}", "bad.mlir: line 2, column"),
        (b"[" * 10**6, "nest 256 deep at most"),
        (b"\x7fELF\0\0\1\2\xff\xfe\0\0", "not a text file"),
    ],
    ids=["syntax", "deep", "binary"],
)
def test_a_bad_file_gets_one_message(cli, content, message):
    Path("bad.mlir").write_bytes(content)
    printed = cli("workload mma bad.mlir")
    assert printed.status == 2
    assert message in printed.err
    assert printed.err.count("\n") == 1


@pytest.mark.parametrize("name", ["old_dispatch", "old_named_op"])
def test_an_older_irees_syntax_is_named_with_the_way_out(cli, data, name):
    printed = cli("workload mma", data / f"iree/{name}.mlir")
    assert printed.status == 2
    assert "This is an older IREE's syntax" in printed.err
    assert "--iree-hal-dump-executable-sources-to" in printed.err


def test_a_parser_that_crashes_is_reported(cli):
    Path("deep.mlir").write_text("func.func private @f() -> " + "tuple<" * 10**5)
    printed = cli("workload mma deep.mlir")
    assert printed.status == 2
    assert "deep.mlir: IREE's parser gave up" in printed.err


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_editors_encoding_reaches_the_parser_as_utf8(tmp_path_factory, encoding, newline):
    folder, lines = tmp_path_factory.mktemp("text"), ["// é", "module {}", ""]
    (path := folder / "model.mlir").write_bytes(newline.join(lines).encode(encoding))
    (copies := folder / "copies").mkdir()
    assert (
        parsing.parsable(path, copies).read_bytes().decode().replace("\r\n", "\n").split("\n")
        == lines
    )


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with Path("huge.mlir").open("wb") as file:
        file.truncate(parsing.LARGEST_FILE_BYTES + 1)
    with pytest.raises(InputError, match="2 GiB at most"):
        parsing.parsable(Path("huge.mlir"), tmp_path)
