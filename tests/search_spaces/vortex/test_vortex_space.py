from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune
from search_spaces.configs import Configs
from search_spaces.errors import InputError, NoResultError
from search_spaces.expressions.tree import evaluate
from search_spaces.vortex.machine import find_target, machine_of
from search_spaces.vortex.space import VortexSpace

SPACE = VortexSpace()
POLYGEIST = "32x1 64x1 128x1 256x1 2x256 4x256"


def blocks(target, options=None, **problem):
    found = autotune.candidates(
        "vortex", {"items_x": 4096} | problem, target=target, options=options
    )
    return {(row["block_x"], row["block_y"]) for row in found}


def explained(target, **values):
    return autotune.explain("vortex", {"items_x": 4096} | values, target=target)


def test_legality_agrees_with_every_simx_run(data):
    rows = autotune.score("vortex", data / "vortex" / "cycles.csv")
    assert {row["status"] for row in rows} == {"ok", "too_large", "wrong_result"}
    for row in rows:
        if row["status"] == "wrong_result":
            assert not row["legal"] or "wrong results" in row["reason"]
        else:
            assert row["legal"] == (row["status"] == "ok") == (not row["reason"])


def test_any_configuration_is_a_target_and_the_default_has_one_name():
    target = SPACE.target("Vortex-c8w2t16-l2-l3")
    assert [target.fields[k] for k in ("cores", "warps", "threads", "l2", "l3")] == [8, 2, 16, 1, 1]
    assert SPACE.target("vortex").name == SPACE.target("vortex-c1w4t4").name == "vortex-c1w4t4"


@pytest.mark.parametrize(
    ("name", "message"),
    [("vortex-c1w64t4", "warps is 64"), ("vortex-c0w4t4", "cores is 0"), ("vortex-w4", "<cores>")],
)
def test_an_impossible_target_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        SPACE.target(name)


def test_every_block_that_fits_a_core_is_a_candidate():
    assert blocks("vortex") == {(x, 1) for x in range(1, 17)}
    every = {(x, y) for x in range(1, 17) for y in range(1, 17) if x * y <= 16}
    assert blocks("vortex", items_x=64, items_y=64) == every


def test_variants_limit_the_search_unless_all_blocks_are_asked_for():
    assert blocks("vortex-c1w8t8", variants=POLYGEIST) == {(32, 1), (64, 1)}
    assert (8, 1) in blocks("vortex-c1w8t8", {"blocks": "all"}, variants=POLYGEIST)


def test_where_no_variant_launches_the_size_and_the_hardware_are_named():
    with pytest.raises(NoResultError) as caught:
        blocks("vortex", variants="128x1 256x1")
    assert "POLYGEIST_GPU_KERNEL_BLOCK_SIZE=16" in str(caught.value)
    assert "vortex-c1w8t16" in str(caught.value)


def test_local_memory_must_hold_every_resident_block():
    found = blocks("vortex-c1w16t16", {"faults": "allow"}, local_bytes=5000)
    assert found == {(x, 1) for x in range(1, 257) if 16 // -(-x // 16) * 5000 <= 16384}
    assert "packed" in explained("vortex", local_bytes=4, block_x=1).reason
    assert "packed" in explained("vortex", loads="4/x:1|y:0|z:0|/3:1;", block_x=1).reason


def test_barriers_need_a_slot_for_each_resident_block_of_several_warps():
    Path("few.toml").write_text('base = "vortex-c1w8t4"\nbarrier_slots = 2')
    assert "barrier" in explained("few.toml", barriers=1, block_x=8).reason
    for values in ({"block_x": 8}, {"barriers": 1, "block_x": 4}, {"barriers": 1, "block_x": 16}):
        assert explained("few.toml", **values).legal


def test_an_uneven_grid_is_warned_of_and_left_out_of_the_search():
    found = explained("vortex-c4w8t8-l2", items_x=640, block_x=64)
    assert found.legal
    assert "skip blocks" in found.notes[0]
    assert blocks("vortex-c4w8t8", items_x=640, variants="32 64") == {(32, 1)}
    assert blocks("vortex-c4w8t8", items_x=640, variants="64") == {(64, 1)}
    Path("fixed.toml").write_text('base = "vortex-c4w8t8"\nuneven_grid_fault = false')
    assert len(blocks("fixed.toml", items_x=640, variants="32 64")) == 2


def test_a_hardware_dispatcher_limits_residency_and_is_unvalidated():
    Path("new.toml").write_text('base = "vortex-c1w16t16"\nscheduler = "hardware"')
    found = explained("new.toml", local_bytes=5000, block_x=16)
    assert (found.legal, found.facts["est_resident_blocks"], found.validated) == (True, 3, False)
    assert explained("vortex-c1w16t16", block_x=16).validated


def test_a_hardware_dispatcher_has_its_own_barriers_and_l1_unless_the_file_says_otherwise():
    def machine(text):
        Path("t.toml").write_text(f'base = "vortex-c4w32t4"\n{text}')
        return machine_of(find_target("t.toml"))

    hardware = 'scheduler = "hardware"\n'
    assert (machine("").cores_per_l1, machine("").slots) == (4, 16)
    assert (machine(hardware).cores_per_l1, machine(hardware).slots) == (1, 32)
    # 1,090 bytes take 1,152 in whole lines, and 16,384 hold 14 of those.
    assert explained("t.toml", local_bytes=1090, block_x=4).facts["est_resident_blocks"] == 14
    assert machine(hardware + "cores_per_l1 = 2\nbarrier_slots = 8").cores_per_l1 == 2
    assert explained("t.toml", barriers=1, block_x=8).facts["est_resident_blocks"] == 8


def test_a_count_may_be_a_formula_in_the_block():
    tiled = {"local_bytes": "256 * block_x", "loads": "4/x:1|y:0|z:0|/3:{log2(block_x)};"}
    flat = {"local_bytes": 2048, "loads": "4/x:1|y:0|z:0|/3:3;"}
    costs = [explained("vortex", block_x=8, **each).cost for each in (tiled, flat)]
    assert costs[0] == costs[1] > 0
    problem = SPACE.problem({"items_x": 64} | tiled)
    assert SPACE.problem(problem) == problem


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"loads": "two"}, 'loads: "two" is not an access'),
        ({"local_bytes": "4 * block"}, 'name "block" is unknown'),
        ({"barriers": "0 - block_x"}, "is not a number from 0"),
        ({"by_block": "speed=3"}, 'column "speed" is unknown'),
        ({"by_block": "int_ops=open('x')"}, 'function "open" is unknown'),
        ({"variants": "32x0"}, "is not a block"),
        ({"variants": "32 64", "regions": "1"}, "2 variants but 1 regions"),
        ({"float_ops": -1}, "is not a number from 0"),
    ],
)
def test_a_bad_column_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        SPACE.problem({"items_x": 64} | values)


@pytest.mark.parametrize(
    ("heuristic", "expected"),
    [
        ("fixed256", ["256x1", "16x16", "256x1", "48x1"]),
        ("largest", ["64x1", "8x8", "64x1", "48x1"]),
        ("one_warp", ["8x1", "4x2", "32x1", "48x1"]),
        ("threshold", ["8x1", "2x2", "32x1", "48x1"]),
    ],
)
def test_heuristics(cli, heuristic, expected):
    Path("p.csv").write_text(
        f"items_x,items_y,variants\n4096,1,\n32,32,\n4096,1,{POLYGEIST}\n4096,1,48x1 96x1\n"
    )
    rows = cli(f"baseline vortex p.csv --target vortex-c1w8t8 --heuristic {heuristic}").rows
    assert ["{block_x}x{block_y}".format(**row) for row in rows] == expected


def test_retune_finds_the_threshold_rule(cli):
    printed = cli("retune vortex --target vortex-c1w16t16 --with model")
    assert printed.status == 0, printed.err
    assert "small_items_per_thread" in printed.out


PROBLEMS = st.fixed_dictionaries(
    {
        "items_x": st.sampled_from([1, 100, 640, 4096]),
        "items_y": st.sampled_from([1, 3, 64]),
        "local_bytes": st.sampled_from([0, 64, 3000, 9000, "8 * block_x"]),
        "barriers": st.sampled_from([0, 2]),
        "variants": st.sampled_from(["", "4 16 32"]),
    }
).map(SPACE.problem)


@given(PROBLEMS, st.lists(PROBLEMS, min_size=8, max_size=8), st.sampled_from(["c1w4t4", "c4w8t8"]))
def test_a_guard_admits_only_problems_for_which_the_block_is_legal(problem, others, name):
    target, options = SPACE.target(f"vortex-{name}"), SPACE.options({})
    configs = SPACE.candidates(problem, target, options).configs
    for config in configs.take(np.random.default_rng(0).permutation(len(configs))[:4]).rows():
        guard = SPACE.guard(config, problem, target, options)
        assert evaluate(guard, {"by_block": ""} | problem)
        for other in (each for each in others if evaluate(guard, {"by_block": ""} | each)):
            assert SPACE.reasons(other, target, options, Configs.from_rows([config])) == [""]
