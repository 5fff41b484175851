import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from search_spaces.errors import InputError

DATA = Path(__file__).parents[2] / "data" / "rvv"
STUDY = Path(__file__).parents[3] / "studies" / "rvv_loops.mlir"
TU = "{policy = tu}"


def loop(body, before="", after="", carried="", handed=""):
    """An untyped strip-mined loop in the design's spelling."""
    return f"""func.func @f(%n: i64, %p: !llvm.ptr, %s: i32) {{
  {before}
  %r:{1 + bool(carried)} = scf.while (%left = %n{carried}) {{
    %vl = rvv.setvl %left {{ sew = 32, lmul = m2, ta = true, ma = true }}
    %x = rvv.load %p, %undef, %all_ones, %vl {{ policy = none, masked = false }}
    {body}
    %rest = arith.subi %left, %vl : i64
    %more = arith.cmpi sgt, %rest, %c0 : i64
    scf.condition(%more) %rest{handed}
  }} do {{
  ^bb0(%a: i64{", %b" * bool(carried)}):
    scf.yield %a{", %b" * bool(carried)}
  }}
  {after}
  return
}}"""


def float_sum(reduce="ordered = true"):
    return loop(
        f"%new = rvv.fadd %acc, %acc, %x, %vl {TU}",
        before="%max = rvv.setvl_max {sew = 32, lmul = m2}\n%zeros = rvv.vfmv.v.f %s, %max",
        after=f"%sum = rvv.reduce %r#1, %seed, %max {{kind = add, {reduce}, policy = none}}",
        carried=", %acc = %zeros",
        handed=", %new",
    )


def test_the_loops_of_a_file_become_rows(cli):
    rows = cli("workload rvv", DATA / "loops.mlir", "--dim n=50").rows
    columns = ("name", "ops", "sew", "n", "live_groups", "tail_lanes", "masked", "masked_lanes")
    assert [[row[name] for name in columns] for row in rows] == [
        ["select", "vle32.v vmsgt.vx vmul.vx vse32.v", "32", "50", "1", "dead", "3", ""],
        [
            "masked_store",
            "vle32.v vmsgt.vx vmul.vx vse32.v",
            "32",
            "50",
            "1",
            "dead",
            "all",
            "dead",
        ],
        ["butterfly", "vlseg2e32.v vadd.vv vsub.vv vsseg2e32.v", "32", "50", "3", "dead", "", ""],
        ["careless_sum", "vle16.v vsext.vf2 vadd.vv", "16", "50", "5", "live", "", ""],
    ]


def test_printed_rows_read_back_as_the_same_problems(cli):
    printed = cli("workload rvv", DATA / "loops.mlir")
    Path("rows.csv").write_text(printed.out)
    assert cli("workload rvv rows.csv").rows == printed.rows
    assert "n = 1024 is assumed" in printed.err


def test_a_fragment_in_the_designs_own_form_is_taken_as_a_body(read):
    (found,) = read("""
        %vl = rvv.setvl %avl { sew=32, lmul=m1, ta=true, ma=true }
        %r = rvv.add %merge, %a, %b, %mask, %vl
             { policy = #rvv.policy<tumu>, masked = true }
        rvv.store %r, %ptr, %vl""").values()
    wanted = {"ops": "vadd.vv vse32.v", "tail_lanes": "dead", "masked": "1", "masked_lanes": "live"}
    assert wanted.items() <= found.columns.items()


@pytest.mark.parametrize(
    ("use", "lanes"),
    [
        ("rvv.store %y, %p, %vl", "dead"),
        (f"%z = rvv.add %y, %x, %x, %vl {TU}\nrvv.store %z, %p, %vl", "dead"),
        ("rvv.store %y, %p, %max", "live"),
        (f"%z = rvv.add %y, %x, %x, %vl {TU}\nrvv.store %z, %p, %max", "live"),
        ("%z = rvv.slidedown %y, %s, %vl\nrvv.store %z, %p, %vl", "live"),
        ("func.call @use(%y)", "live"),
    ],
)
def test_a_tail_is_live_only_if_something_reads_past_vl(read, use, lanes):
    before = "%max = rvv.setvl_max {sew = 32, lmul = m2}"
    text = loop(f"%y = rvv.add %old, %x, %x, %vl {TU}\n{use}", before)
    assert read(text)["f"].columns["tail_lanes"] == lanes


@pytest.mark.parametrize(
    ("use", "lanes"),
    [
        ("rvv.store %y, %p, %m, %vl {masked = true}", "dead"),
        ("%z = rvv.add %y, %x, %vl\nrvv.store %z, %p, %m, %vl {masked = true}", "dead"),
        ("%z = rvv.compress %y, %m, %vl\nrvv.store %z, %p, %vl", "dead"),
        ("rvv.store %y, %p, %vl", "live"),
        ("%k = rvv.mslt %x, %s, %vl\nrvv.store %y, %p, %k, %vl {masked = true}", "live"),
    ],
)
def test_masked_lanes_are_dead_only_under_the_same_mask(read, use, lanes):
    made = (
        "%m = rvv.msgt %x, %s, %vl\n%y = rvv.add %x, %x, %x, %m, %vl {policy = mu, masked = true}"
    )
    assert read(loop(f"{made}\n{use}"))["f"].columns["masked_lanes"] == lanes


@pytest.mark.parametrize(
    ("text", "only", "cause"),
    [
        (loop("%y = rvv.slide1up %x, %s, %vl\nrvv.store %y, %p, %vl"), "m2", "lane's place"),
        (loop("rvv.store %x, %p, %s"), "m2", "not from rvv.setvl"),
        (loop("func.call @use(%x)"), "m2", "goes to func.call"),
        (loop("rvv.store %x, %p, %vl").replace("%left, %vl", "%left, %c8"), "m2", "advance by vl"),
        (
            loop(
                "%y = rvv.gather %table, %x, %vl\nrvv.store %y, %p, %vl",
                "%16 = rvv.setvl %c16 {sew = 32, lmul = m2}\n%table = rvv.load %p, %16",
            ),
            "m2 m4 m8",
            "table",
        ),
        (float_sum(), "m2", "order of this float sum"),
        (float_sum().replace("fadd", "fmul"), "m2", "its own recurrence"),
    ],
)
def test_lmul_is_kept_where_it_would_change_the_result(read, text, only, cause):
    found = read(text, n=9)["f"]
    assert found.columns["only"] == only
    assert cause in found.notes[0]
    assert read(text, any_lmul=1)["f"].columns["only"] == "all"


def test_a_float_sum_is_free_once_it_may_be_reordered(read, rewrite):
    for text, dims in [
        (float_sum(), {"reorder": 1}),
        (float_sum("ordered = false"), {}),
        (float_sum("fastmath = #arith.fastmath<nnan,reassoc>"), {}),
    ]:
        assert read(text, **dims)["f"].columns["only"] == "all"
        assert "ordered = false" in rewrite(text, {"lmul": "m8", "ordered": False}, **dims)


def test_the_trip_count_comes_from_a_dim_then_an_attribute_then_a_constant(read):
    text = loop("rvv.store %x, %p, %vl", "%size = arith.constant 300 : i64").replace(
        "= %n", "= %size"
    )
    assert read(text)["f"].trip_counts == [300]
    text = text.replace("i32) {", "i32) attributes {autotune.n = [5, 60]} {")
    assert read(text)["f"].trip_counts == [5, 60]
    assert read(text, **{"f.n": 7, "n": 8})["f"].trip_counts == [7]


def test_a_generic_for_loop_carries_its_accumulator(read):
    (found,) = read("""
    "func.func"() <{sym_name = "sum"}> ({
    ^bb0(%n: i64, %p: !llvm.ptr, %zeros: !rvv.vector<vint8m1_t>):
      %step = "rvv.setvl_max"() <{lmul = 3 : i32, sew = 8 : i32}> : () -> i64
      %r = "scf.for"(%c0, %n, %step, %zeros) ({
      ^bb0(%i: i64, %acc: !rvv.vector<vint8m1_t>):
        %x = "rvv.load"(%p, %step) : (!llvm.ptr, i64) -> !rvv.vector<vint8m1_t>
        %new = "rvv.vmax.vv"(%acc, %x, %step) : (!rvv.vector<vint8m1_t>, !rvv.vector<vint8m1_t>, i64) -> !rvv.vector<vint8m1_t>
        "scf.yield"(%new) : (!rvv.vector<vint8m1_t>) -> ()
      }) : (i64, i64, i64, !rvv.vector<vint8m1_t>) -> !rvv.vector<vint8m1_t>
    }) : () -> ()""").values()  # noqa: E501
    assert (found.kernel.name, found.columns["carried"]) == ("sum", "2")
    assert "same vl on every trip" in found.notes[0]


def test_a_reduction_that_may_see_no_elements_keeps_its_merge(rewrite):
    after = f"%vl = rvv.setvl %n {{sew = 32, lmul = m2}}\n%t = rvv.reduce %e, %r#1, %e, %vl {TU}"
    text = float_sum().replace("%sum =", f"{after}\n%u = rvv.vfmv.f.s %t\n%sum =")
    assert f"%t = rvv.reduce %e, %r#1, %e, %vl {TU}" in rewrite(text, {"lmul": "m2"})


def test_two_loops_of_one_function_are_tuned_apart(read):
    text = loop("rvv.store %x, %p, %vl")
    inner = text[text.index("%r:") : text.index("return")]
    found = read(text.replace("return", inner.replace("sew = 32", "sew = 8") + "return"))
    assert {name: each.columns["sew"] for name, each in found.items()} == {"f_1": 32, "f_2": 8}


def test_rewriting_keeps_the_spelling_and_drops_a_dead_merge(rewrite):
    text = rewrite((DATA / "loops.mlir").read_text(), {"lmul": "m4", "unroll": 2})
    assert (
        "{sew = 32 : i32, lmul = 5 : i32, ta = true, ma = true, autotune.unroll = 2 : i32}" in text
    )
    assert (
        '"rvv.vmul.vx"(%x, %c3, %vl, %m) {mask_policy = 0 : i32, operandSegmentSizes = '
        "array<i32: 1, 1, 1, 0, 1>, tail_policy = 0 : i32} : (!rvv.vector<vint32m4_t>, i32, i64, "
        "!rvv.mask<n8>) -> !rvv.vector<vint32m4_t>"
    ) in text
    assert "rvv.mul %x, %x, %c3, %m, %vl {policy = #rvv.policy<mu>, masked = true}" in text
    assert (
        "(!rvv.vector<i32, m8>, !i32, i64) -> !i32".replace("!i32", "!rvv.vector<i32, m1>") in text
    )


@pytest.mark.parametrize("path", [DATA / "loops.mlir", STUDY])
def test_rewriting_twice_changes_nothing_more(rewrite, path):
    once = rewrite(path.read_text(), {"lmul": "m4", "unroll": 2})
    assert rewrite(once, {"lmul": "m4", "unroll": 2}) == once


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (loop("")[:-30], 'line 10: "{" is never closed'),
        (loop("%y = rvv.ad %x, %x, %vl"), 'line 6: op "rvv.ad" is unknown. Did you mean "rvv.add"'),
        (loop("%y = rvv.vadd.vq %x, %x, %vl"), 'line 6: vector instruction "vadd.vq" is unknown'),
        (loop("%y = rvv.add %x, %x, %vl {policy = ut}"), 'line 6: policy "ut" is unknown'),
        (loop("%y = rvv.add %x, %x, %vl {masked = true}"), "line 6: rvv.add is masked, but has no"),
        (loop("%y = rvv.add %x, %x, %vl : !rvv.vector<i32, m3>"), "line 6: !rvv.vector<i32, m3>"),
        (
            loop("%m = rvv.msgt %x, %s, %vl : !rvv.mask<n1>\nrvv.store %x, %p, %m, %vl"),
            "line 7: the mask is n1, but this op's SEW / LMUL needs n16",
        ),
        (loop("").replace("m2", "mf8"), "line 4: e32 at mf8 has SEW / LMUL over 64"),
        (loop("cf.br ^bb1"), "line 6: branches are not read"),
        ("func.func @f() { return }", "no op of the rvv dialect"),
        ("(" * 1000, "64 deep at most"),
        (" " * 2**21, "over 1 MiB"),
    ],
    ids=lambda value: value[:30] if "line" in value[:5] else "",
)
def test_a_bad_file_gets_one_message_with_its_line(cli, text, message):
    Path("bad.mlir").write_text(text)
    printed = cli("workload rvv bad.mlir")
    assert (printed.status, printed.out) == (2, "")
    assert "bad.mlir: " in printed.err
    assert message in " ".join(printed.err.split())


TEXT = (DATA / "loops.mlir").read_text() + STUDY.read_text().replace("!v = ", "// ")
ALIASES = "!p = !llvm.ptr\n!i32 = !rvv.vector<i32, m1>\n!v = !rvv.vector<f32, m1>\n"
FUNCTIONS = [
    re.findall(r'"[^"]*"|!rvv[\w.]+<[^<>]*>|//.*|[!#%^@-]?[\w.#]+|->|\s+|.', text)
    for text in [*(f"func.func{rest}" for rest in TEXT.split("func.func")[1:]), float_sum()]
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(FUNCTIONS), st.randoms(use_true_random=True))
def test_a_damaged_file_is_rewritten_or_refused(rewrite, function, random):
    words = list(function)
    places = [at for at, word in enumerate(words) if word.strip(" \n(){}<>[]")]
    for at in random.sample(places, random.randint(1, 4)):
        alike = [word for word in function if word[0] == function[at][0]]
        words[at] = random.choice(["", random.choice(alike), function[random.choice(places)]])
    with contextlib.suppress(InputError):
        config = {"lmul": "m2", "access": "strided", "ordered": False}
        assert "// autotune:" in rewrite(ALIASES + "".join(words), config)


def test_a_stride_is_asked_for_and_then_belongs_to_the_problem(cli):
    Path("column.mlir").write_text("""
        func.func @column(%n: i64, %from: !llvm.ptr, %step: i64, %to: !llvm.ptr) {
          %vl = rvv.setvl %n {sew = 32, lmul = m1}
          %x = rvv.load.stride %from, %step, %vl
          rvv.store %x, %to, %vl
          return
        }""")
    assert "pass --dim stride=BYTES" in cli("workload rvv column.mlir").err
    (row,) = cli("workload rvv column.mlir --dim stride=1024").rows
    assert (row["ops"], row["stride"]) == ("vlse32.v vse32.v", "1024")
