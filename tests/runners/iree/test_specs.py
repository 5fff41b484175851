"""From a workload to a spec and back through the real compiler."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import autotune
from runners.iree import compiler
from runners.iree.flags import target_flags
from runners.mma.iree.kind import PRODUCTS

pytestmark = pytest.mark.usefixtures("iree")

SMALL = "{{ m = {}, n = 256, k = 256, dtype = 'f16', layout = 'nt' }}"


def check(cli, spec, workload, target="mi355x"):
    printed = cli("verify", spec, "--target", target, "--workload", Path(workload), "--json")
    return printed.status, json.loads(printed.out)


def write_shapes(*rows):
    Path("shapes.csv").write_text("\n".join(["m,n,k,dtype,layout", *rows]))
    return "shapes.csv"


@pytest.fixture(scope="module")
def small(tune, tmp_path_factory):
    """A verified spec for two sizes of one product."""
    problems = f"problems = [{SMALL.format(256)}, {SMALL.format(512)}]"
    return tune(problems, verify=True, folder=tmp_path_factory.mktemp("small")).files[0]


def test_every_entry_for_a_model_applies(cli, data, tune):
    model = data / "iree/model.mlir"
    report = tune(f"workload = '{model}'")
    status, found = check(cli, report.files[0], model)
    assert (status, found["ok"], found["unmatched"]) == (0, True, [])
    ruled = [op for op in found["ops"] if op["rule"]]
    assert [(op["problem"], op["config"]) for op in ruled] == [
        (result.problem, result.config) for result in report.results
    ]
    # The dynamic op has the types and indexing of a range rule, which must not take it.
    assert [op["name"].partition("_")[0] for op in found["ops"] if not op["rule"]] == [
        "depthwise",
        "dynamic",
    ]


def test_iree_compile_itself_takes_the_spec(small, space):
    Path("one.mlir").write_text(
        """func.func @f(%a: tensor<256x256xf16>, %c: tensor<256x256xf32>) -> tensor<256x256xf32> {
          %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
              affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
            ins(%a, %a : tensor<256x256xf16>, tensor<256x256xf16>)
            outs(%c : tensor<256x256xf32>) -> tensor<256x256xf32>
          return %r : tensor<256x256xf32>
        }"""
    )
    flags = [f"--iree-codegen-tuning-spec-path={small}", "--iree-hal-dump-executable-files-to=dump"]
    target = target_flags(space.target("mi355x"))
    subprocess.run([compiler.executable(), "one.mlir", *target, *flags, "-o", "f.vmfb"], check=True)
    assert "__tuning_spec_applied__" in next(Path("dump").glob("configured*")).read_text()
    recorded = re.search(r"lds_bytes = (\d+)", small.read_text())[1]
    assert f"segment_fixed_size: {recorded}\n" in next(Path("dump").glob("*.rocmasm")).read_text()


def test_range_rules_take_near_shapes_and_leave_the_rest(cli, small):
    shapes = write_shapes("300,256,256,f16,nt", "9000,256,256,f16,nt", "256,256,256,i8,nt")
    status, found = check(cli, small, shapes)
    assert [(op["rule"] or "")[:5] for op in found["ops"]] == ["range", "", ""]
    assert {op["status"] for op in found["ops"]} == {"ok"}
    assert status == 1
    assert {"gemm_256x256x256_f16_nt", "gemm_512x256x256_f16_nt"} <= set(found["unmatched"])


def test_a_result_that_differs_from_the_record_is_a_change(cli, small):
    text = re.sub(r"lds_bytes = \d+", "lds_bytes = 1", small.read_text(), count=1)
    head, _, tail = text.partition("@gemm_512")
    tail = re.sub(r"prefetch_num_stages = \d", "prefetch_num_stages = 1", tail, count=1)
    Path("edited.mlir").write_text(f"{head}@gemm_512{tail}")
    shapes = write_shapes("256,256,256,f16,nt", "512,256,256,f16,nt")
    printed = cli(f"verify edited.mlir --target mi355x --workload {shapes}")
    assert printed.status == 1
    assert printed.out.split()[:5] == ["op", "rule", "config", "lds_bytes", "vgprs"]
    assert "changed: lds_bytes was 1 and is" in printed.out
    assert "changed: the rule was written for" in printed.out
    assert "changed results: 2" in printed.err


def test_a_spec_by_another_hand_is_checked_and_its_errors_shown(cli, data):
    spec, shapes = data / "iree/range_spec.mlir", write_shapes("2048,4096,4096,f16,nn")
    status, found = check(cli, spec, shapes, "mi300x")
    assert status == 1
    assert [(op["rule"], op["status"]) for op in found["ops"]] == [("rule0", "error")]


def test_a_winner_that_fails_gives_way_to_the_next(stand_in_compiler, tune, tmp_path):
    problems = f"problems = [{SMALL.format(256)}]"
    first = tune(problems).results[0].config
    stand_in_compiler(
        f'[ "$1" = --version ] || [ -e {tmp_path}/crashed ] && exec "$REAL" "$@"\n'
        f"touch {tmp_path}/crashed; kill -SEGV $$"
    )
    report = tune(problems, verify=True)
    assert report.verified == 2
    assert report.results[0].config != first
    assert tune(problems, verify=True).verified == 0


def test_a_fused_dispatch_that_no_schedule_suits_keeps_its_default(stand_in_compiler, tune):
    stand_in_compiler('case "$*" in *dispatch0.mlir*tuning-spec*) exit 1;; esac; exec "$REAL" "$@"')
    autotune.init("mlp")
    report = tune("workload = 'mlp.mlir'")
    text = report.files[0].read_text()
    assert "mlp:9 keeps its default: its schedules fail in mlp:9" in text
    assert re.findall(r"@(\w+) -> @apply", text) == ["gemm_2048x1280x5120_f16_nt"]
    lost = report.results[0]
    assert (lost.config, lost.speedup) == (lost.baseline.config, 1)
    assert (report.coverage[0].reached, report.coverage[0].flops_share) == (1, 0.5)


def test_a_model_that_fails_only_as_a_whole_does_not_verify(stand_in_compiler, small, space):
    problem = space.problem({"m": 256, "n": 256, "k": 256, "dtype": "f16", "layout": "nt"})
    Path("one.mlir").write_text(PRODUCTS.function_text("f", problem, "gfx950"))
    stand_in_compiler(
        'case "$*" in *model.vmfb*) echo "error: no link" >&2; exit 1;; esac; exec "$REAL" "$@"'
    )
    found = autotune.verify(small, target="mi355x", workload="one.mlir")
    assert (found.ok, found.whole_error, found.ops[0].status) == (False, "no link", "ok")


def test_an_empty_spec_claims_no_speedup_and_fails(cli, study):
    problems = "problems = [{ m = 256, n = 256, k = 288, dtype = 'f16', kind = 'conv' }]"
    printed = cli("run", study(problems))
    assert printed.status == 1
    assert "the spec for mi355x is empty" in printed.err
    assert "A matcher needs a convolution's out_h" in printed.out
    assert re.findall(r"[\d.]+x  predicted", printed.out) == ["1.00x  predicted"]
    status, found = check(cli, "autotune-out/study_mi355x.mlir", write_shapes("64,64,64,f32,nn"))
    assert (status, found["is_empty"], found["ops"][0]["rule"]) == (1, True, None)


def test_a_rule_that_sets_no_schedule_fails(cli, data):
    shapes = write_shapes("64,64,64,f16,nt")
    status, found = check(cli, data / "iree/noop_spec.mlir", shapes, "mi300x")
    assert (status, found["ops"][0]["status"]) == (1, "no_schedule")
    assert found["coverage"]["reached"] == 0


def test_a_weight_that_is_a_resource_survives_in_its_dispatch(data, tune):
    report = tune(f"workload = '{data / 'iree/bias_resource.mlir'}'")
    assert "1 exact entries (1 compiled)" in report.files[0].read_text()


def test_stored_results_alone_give_a_spec(small):
    db = small.with_name("results.db")
    autotune.table("mma", target="mi355x", out="stored.mlir", db=db)
    rules = [
        re.findall(r"@(\w+) -> @apply", path.read_text()) for path in (small, Path("stored.mlir"))
    ]
    assert rules[0] == rules[1]


def test_the_report_of_a_verified_study_shows_its_coverage(small):
    page = autotune.report(out="report.html", db=small.with_name("results.db")).read_text()
    assert "The spec reaches 2 of 2 products" in page


def test_a_scaled_product_has_an_exact_entry(cli, tune):
    Path("scaled.csv").write_text("m,n,k,dtype,layout,kind\n128,256,1024,f4,nt,scaled\n")
    (spec,) = tune("workload = 'scaled.csv'").files
    status, found = check(cli, spec, "scaled.csv")
    assert (status, found["ops"][0]["rule"]) == (0, "scaled_128x256x1024_f4_nt")


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("spec.json", "{}", 2, "ends in .mlir"),
        ("spec.mlir", "module {}", 2, "no tuning spec"),
        ("spec.mlir", "module { oops", 2, "line 1"),
        ("spec.mlir", 'module attributes {autotune.compiler = "3.1.0"} { oops', 1, "IREE 3.1.0"),
    ],
)
def test_a_bad_spec_gets_one_message(cli, name, content, status, message):
    Path(name).write_text(content)
    printed = cli(f"verify {name} --target mi355x --workload {write_shapes('64,64,64,f32,nn')}")
    assert printed.status == status
    assert message in printed.err
