import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune
from search_spaces.errors import InputError, NoResultError
from tests import polygeist_ir as ir

ROW, SHARED = "4/x:1|y:0|z:0|/0", "memref<16x16xf32, 3>"
SAMPLE = (Path(__file__).parents[2] / "data" / "vortex" / "scale_kernel.mlir").read_text()
CONSTANTS = "".join(f"%k{n} = arith.constant {n} : index\n" for n in (0, 1, 8, 16))
TILED = f"""{CONSTANTS}
%x = gpu.thread_id  x
%y = gpu.thread_id  y
%tile = memref.get_global @tile : {SHARED}
%row = arith.muli %y, %arg0 : index
%at = arith.addi %row, %x : index
scf.for %i = %k0 to %k8 step %k1 {{
  %v = memref.load %arg1[%at] : memref<?xf32>
  memref.store %v, %tile[%x, %y] : {SHARED}
  gpu.barrier
}}
"""
TILE = f"memref.global @tile : {SHARED} = uninitialized\n"
LOOP = f"""{ir.INDEX}{CONSTANTS}
scf.for %i = %k0 to %arg0 step %k1 {{
  %v = memref.load %arg1[%i] : memref<?xf32>
  %w = arith.mulf %v, %v : f32
}}
%u = memref.load %arg2[%3] : memref<?xf32>
"""
FILES = [SAMPLE, ir.usual(body=LOOP, sizes=(32, 64)), ir.single(TILED, 16, (16, 16), TILE)]


def rows(text, **dims):
    Path("k.mlir").write_bytes(text if isinstance(text, bytes) else text.encode())
    return autotune.workload("vortex", "k.mlir", dims=dims)


def row(text, **dims):
    (only,) = rows(text, **dims)
    return only


def test_the_sample_is_one_row_with_counts_for_a_thread(cli, data):
    printed = cli("workload vortex", data / "vortex" / "scale_kernel.mlir")
    (found,) = printed.rows
    assert found["variants"] == "32x1 64x1 128x1 256x1 2x256 4x256"
    assert (found["name"], found["int_ops"], found["float_ops"]) == ("launch_scale", "2", "1")
    assert found["loads"] == found["stores"] == f"{ROW}:1;"
    assert "assumed to be 16,384 items" in printed.err
    assert "5 of its 6 variants are not defined" in printed.err


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.encode("utf-16"),
        lambda text: " ".join(text.split()),
        lambda text: text.replace(" blocks in", "\n  blocks in").replace(" args(", "\n args("),
        lambda text: text.replace("\n", ' // a "comment with } and %c9\n'),
        lambda text: text.replace("kernel941", "kernel557").replace("+src", "+other+folder"),
        lambda text: re.sub(r"alternatives.descs = \[.*?\"\], ", "", text),
        lambda text: re.sub(r'"block_size[^"]*"', '""', text),
        lambda text: re.sub(r'"block_size[^"]*"', r'"fast {really}, \\22honest\\22 ]"', text),
        lambda text: re.sub(r"blockDims=[^,]*", "blockDims=unk", text),
        lambda text: text.replace('"block_size=', '"block_factor=1,thread_factor=1,block_size='),
        lambda text: f'#loc = loc("a.cu":1:2)\n{text}{{-# resources: {{}} #-}}\n',
    ],
)
def test_other_spellings_of_a_file_give_the_same_problem(change):
    assert row(change(SAMPLE)) == row(SAMPLE)


@pytest.mark.skipif(not shutil.which("mlir-opt-16"), reason="mlir-opt-16 is not installed")
@pytest.mark.parametrize("flag", ["--mlir-print-op-generic", "--mlir-print-debuginfo"])
@pytest.mark.parametrize("text", FILES, ids=len)
def test_the_forms_that_mlir_prints_give_the_same_problem(text, flag):
    command = ["mlir-opt-16", "--allow-unregistered-dialect", flag]
    printed = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    assert row(printed.stdout, arg2=640) == row(text, arg2=640)


def test_descs_stand_alone_where_no_kernel_is_defined(caplog):
    descs = [
        f"block_size={n},floatOps=32:{3 * n};64:{n};,intOps=,loads=8/x:2|y:0|z:0|/4:{n};,stores=,"
        for n in (32, 64)
    ]
    found = row(ir.usual(sizes=(32, 64), defined=(), descs=descs), barriers=2, local_bytes=64)
    assert (found["float_ops"], found["int_ops"], found["stores"]) == (4, 0, "")
    assert found["loads"] == "8/x:2|y:0|z:0|/4:1;"
    assert (found["barriers"], found["local_bytes"]) == (2, 64)
    assert "does not define its kernel" in caplog.text


def test_a_size_comes_back_exactly_from_either_way_of_rounding_up():
    polygeist = "%a = arith.subi %0, %c1 : index\n%b = arith.divui %a, \\1 : index\n"
    text = re.sub(
        r"%2 = arith.ceildivui %0, (%c\d+)", polygeist + "%2 = arith.addi %b, %c1", ir.usual()
    )
    for each in (ir.usual(), text):
        found = row(each, arg2=1001)
        assert (found["items_x"], found["items_y"], "by_block" in found) == (1001, 1, False)


def test_blocks_wider_than_the_sources_launch_idle_threads():
    text = ir.usual(sizes=(32, 64)).replace("blocks in (%2, %c1,", "blocks in (%n, %2,")
    problem = row(text, arg2=32, arg3=100)
    assert problem["items_x"] == 3200
    del problem["name"], problem["count"]
    found = autotune.candidates("vortex", problem, target="vortex-c1w16t16")
    assert [each["est_blocks"] for each in found] == [100, 100]


def test_a_run_time_loop_counts_once_until_its_trips_are_given(caplog):
    descs = [f"block_size={n},floatOps=32:{n};,loads={ir.UNKNOWN}:{2 * n};," for n in ir.SIZES]
    text = ir.usual(body=LOOP, descs=descs)
    assert row(text)["float_ops"] == 1
    assert "loop 1 has a run-time bound" in caplog.text
    assert "trips1, or arg2," in caplog.text
    for dims in ({"trips": 50}, {"add.trips1": 50, "trips": 7}, {"arg2": 50}):
        found = row(text, **dims)
        assert (found["float_ops"], found["loads"]) == (50, f"4/x:0|y:0|z:0|/0:50;{ROW}:1;")


def test_the_body_shows_barriers_local_memory_and_strides(caplog):
    text = ir.single(TILED, 16, (16, 16), TILE)
    found = row(text, arg2=96, items_y=48)
    assert (found["variants"], found["barriers"], found["local_bytes"]) == ("16x16", 8, 1024)
    assert found["loads"] == "4/x:1|y:96|z:0|/0:8;"
    assert found["stores"] == "4/x:16|y:1|z:0|/3:8;"
    assert "stride" not in caplog.text
    assert row(text)["loads"] == "4/x:1|y:128|z:0|/0:8;"
    assert "a stride along y is unknown, and assumed to be 128" in caplog.text
    assert row(text, stride_y=7)["loads"] == "4/x:1|y:7|z:0|/0:8;"


STRIDES = {
    "%v = affine.load %arg1[%3 * 4 + symbol(%arg0)] : memref<?xf32>": "4/x:4|y:0|z:0|/0:1;",
    """affine.for %i = 0 to 6 step 2 {
    %v = affine.load %arg1[%i - %3] : memref<?xf64> }""": "8/x:-1|y:0|z:0|/0:3;",
    """%i = affine.apply affine_map<(d0)[s0] -> (d0 * 3 + s0)>(%3)[%arg0]
    %v = memref.load %arg1[%i] : memref<?xi8>""": "1/x:3|y:0|z:0|/0:1;",
    """%i = arith.shli %3, %k1 : index
    %v = memref.load %arg1[%i] : memref<?xvector<4xf32>>""": "16/x:2|y:0|z:0|/0:1;",
    """%p = llvm.getelementptr %arg1[%3] : (!llvm.ptr, i64) -> !llvm.ptr, f64
    %v = llvm.load %p : !llvm.ptr -> f64""": "8/x:1|y:0|z:0|/0:1;",
    """%i = memref.load %arg1[%3] : memref<?xindex>
    %v = memref.load %arg2[%i] : memref<?xf32>""": f"{ROW}:1;4/x:16|y:0|z:0|/0:1;",
}


@pytest.mark.parametrize("lines", STRIDES, ids=STRIDES.get)
def test_strides_follow_the_index_arithmetic(lines):
    assert row(ir.single(f"{ir.INDEX}{CONSTANTS}{lines}\n"))["loads"] == STRIDES[lines]


def test_a_called_function_counts_and_an_endless_one_stops():
    callee = "func.func @f(%a: f32) {\n%b = arith.addf %a, %a : f32\nfunc.call @g() : () -> ()\n}\n"
    body = "func.call @f(%arg0) : (f32) -> ()\n" * 3
    assert row(ir.single(body, before=callee))["float_ops"] == 3
    assert row(ir.single(body, before=callee.replace("@g", "@f")))["float_ops"] < 100


def test_a_kernel_with_barriers_may_have_no_alternatives_and_no_size(caplog):
    shared = "memref<1xf32, 3>"
    body = f"""{ir.INDEX}%s = memref.get_global @s : {shared}
%v = memref.load %s[%1] : {shared}
gpu.barrier
"""
    found = row(ir.single(body, size=0))
    assert (found["variants"], found["barriers"]) == ("", 1)
    assert found["by_block"] == "local_bytes=4 * block_x * block_y"
    assert "assumed to be 4 bytes a thread" in caplog.text
    sized = row(ir.single(body, size=0, more="dynamic_shared_memory_size %c512"))
    assert sized["local_bytes"] == 512


def test_workgroup_attributions_are_local_memory():
    shared = "workgroup(%w : memref<64xf64, #gpu.address_space<workgroup>>) kernel"
    assert row(ir.single("").replace(") kernel", f") {shared}"))["local_bytes"] == 512


def test_nested_alternatives_are_one_kernel():
    inner = [ir.usual_alternatives("add", sizes) for sizes in ((32, 64), (128,))]
    outer = ir.alternatives(inner, ["", ""], ir.profile_id("add", 2))
    found = row(ir.module(ir.kernel("add", 32), ir.function("add", outer)))
    assert (found["variants"], found["regions"]) == ("32x1 64x1 128x1", "0.0 0.1 1.0")


def test_a_lowered_chain_is_one_kernel_and_two_launches_in_a_row_are_two():
    kernels = "".join(ir.kernel("add", size) for size in (32, 64, 128))
    lowered = ir.module(kernels, ir.function("add", ir.chain("add", (32, 64, 128))))
    assert row(lowered)["variants"] == "32x1 64x1 128x1"
    twice = ir.module(kernels, ir.function("add", ir.launch("add", 32) + ir.launch("add", 32)))
    assert [each["name"] for each in rows(twice)] == ["add", "add_2"]


def test_a_dynamic_variant_keeps_its_index_but_is_not_offered(caplog):
    descs = ["block_size=0,blockDims=unk,", ir.desc(32), ir.desc(64)]
    found = row(ir.usual(sizes=(0, 32, 64), defined=(32,), descs=descs))
    assert (found["variants"], found["regions"]) == ("32x1 64x1", "1 2")
    assert "never chosen: 0" in caplog.text


def test_a_coarsened_variant_has_its_own_counts_and_fewer_threads():
    coarse = "thread_factor=2," + ir.desc(64).replace("32:64;", "32:128;")
    found = row(ir.usual(sizes=(32, 64), defined=(32,), descs=[ir.desc(32), coarse]))
    where = "if (block_x == 64 and block_y == 1) else"
    assert (
        found["by_block"] == f"items_x=items_x * 1 // 2 {where} items_x, float_ops=2.0 {where} 1.0"
    )


def test_the_devices_half_of_a_module_is_enough():
    kernels = "".join(ir.kernel("add", size) for size in (32, 64))
    assert row(ir.module(kernels, ""))["variants"] == "32x1 64x1"


def test_a_mistyped_dim_is_refused():
    with pytest.raises(InputError, match='Did you mean "items_x"'):
        row(SAMPLE, item_x=3)


BROKEN = {
    "line 44: the file ends": "\n".join(SAMPLE.splitlines()[:44]),
    "line 89: a string is never closed": SAMPLE[:-200],
    'line 15: ")" cannot close': SAMPLE.replace("gpu.return", "gpu.return )"),
    "line 29: the alternatives have 6": SAMPLE.replace('["block_size=32', '["", "block_size=32'),
    'line 1: ";" begins no op': "; ModuleID = 'a'\ndefine void @f() {\n}",
    'line 3: "#include" begins no op': "\n\n#include <stdio.h>",
    "line 2: this IR begins with func.func": "module {\n  func.func @f() {\n    return\n  }\n}",
    "line 2: the kernel of this gpu.launch": "func.func @f() {\n gpu.launch blocks(%a) {\n }\n}",
    "line 1: this IR is empty": "",
    "line 1: this is MLIR bytecode": "ML\xefR\0\1",
    "line 101: brackets may nest": "module {\n" * 5000,
}


@pytest.mark.parametrize("message", BROKEN)
def test_broken_or_foreign_ir_is_refused_with_a_line(cli, message):
    Path("k.mlir").write_text(BROKEN[message], encoding="latin-1")
    printed = cli("workload vortex k.mlir")
    assert printed.status == 2
    assert f"k.mlir: {message}" in printed.err


PIECES = ["", "{", "}", "(", ")", '"', "%c0", "-1", "0", "9" * 30, "unk", ",", "\\", "scf.for", "<"]


@given(
    st.sampled_from(FILES),
    st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(PIECES)), min_size=1, max_size=4),
)
def test_damaged_ir_is_read_or_refused_but_never_crashes(text, damage):
    tokens = re.findall(r"[\w%.]+|\W", text)
    for place, piece in damage:
        tokens[place % len(tokens)] = piece
    try:
        is_sound = all(each["items_x"] >= 1 for each in rows("".join(tokens)))
    except (InputError, NoResultError) as error:
        is_sound = str(error).startswith("k.mlir")
    assert is_sound


def test_ids_that_were_lowered_to_calls_are_no_loads(cli, data):
    printed = cli("workload vortex", data / "vortex" / "lowered.mlir")
    (found,) = printed.rows
    assert found["loads"] == found["stores"] == f"{ROW}:1;"
    assert not printed.err


def test_a_lowered_kernel_has_the_strides_barriers_and_local_memory_that_it_had():
    def lowered_id(found):
        name, field = found[1], "xyz".index(found[1][1])
        return (
            f"{name}p = llvm.call @vx_get_threadIdx() : () -> !llvm.ptr\n"
            f"{name}f = llvm.getelementptr {name}p[0, {field}] : (!llvm.ptr) -> !llvm.ptr, i32\n"
            f"{name} = llvm.load {name}f : !llvm.ptr -> i32"
        )

    body = re.sub(r"(%[xy]) = gpu.thread_id  [xy]", lowered_id, TILED)
    body = body.replace("gpu.barrier", "llvm.call @vx_barrier_abi(%k0, %k1) : (i32, i32) -> ()")
    descriptor = "!llvm.struct<(ptr<3>, ptr<3>, i64, array<2 x i64>, array<2 x i64>)>"
    body = body.replace(
        "memref.get_global @tile :", f"builtin.unrealized_conversion_cast %k0 : {descriptor} to"
    )
    assert "gpu." not in body
    assert row(ir.single(body, 16, (16, 16), TILE)) == row(FILES[2])


def test_a_kernel_whose_thread_index_is_not_found_says_so(cli, data):
    text = (data / "vortex" / "lowered.mlir").read_text()
    Path("k.mlir").write_text(text.replace("vx_get_threadIdx", "my_index"))
    assert "reads no thread index" in cli("workload vortex k.mlir").err
