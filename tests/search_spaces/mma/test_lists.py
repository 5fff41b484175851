"""Other tools' lists of GEMMs and convolutions. The samples are made up, in each tool's form."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotune
from autotune._core import registry

TUNABLE_OP = """Validator,PT_VERSION,2.5.0
Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-
GemmTunableOp_Half_TN,tn_768_96_3072_ld_3072_3072_768,Gemm_Hipblaslt_1234,0.0151
GemmAndBiasTunableOp_BFloat16_NN,nn_512_96_768,Default,0.0087
GemmStridedBatchedTunableOp_tf32_NT,nt_64_128_32_B_12_ld_64_128_64
ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e4m3fnuz_BFloat16_TN,tn_256_32_512_ld_512_512_256_rw_1_bias_None
GemmTunableOp_double_NN,nn_8_8_8_ld_8_8_8,Default,0.1
"""
BENCH_LOG = """loading the model
  3 hipblaslt-bench --api_method c -m 768 -n 96 -k 3072 --alpha -1.0 --transA T \\
    --transB N --batch_count 1 --a_type bf16_r --b_type bf16_r --d_type f32_r
[0] rocblas-bench -f gemm_strided_batched -r h --transposeB T -m 64 -n 128 -k 32 --batch_count 12
transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,batch_count,rocblas-Gflops,us
N,T,64,128,32,1,64,0,128,64,12, 971.6, 13
./rocblas-bench -f axpy -r f32_r -n 100
# hipblaslt-bench -m 1 -n 1 -k 1
hipblaslt-bench --sizem=256 -n 32 -k 512 --transA T -r f4_r --scaleA 3 --scaleB 3 > out.txt
- { rocblas_function: "rocblas_sgemm", transA: 'N', transB: 'N', M: 40, N: 24, K: 8, call_count: 7 }
"""
HEADER = "transA,transB,grouped_gemm,batch_count,m,n,k,a_type,b_type,c_type,d_type,hipblaslt-Gflops"
BENCH_OUTPUT = f"""hipBLASLt version: 1000
Is supported 2 / Total solutions: 2
[0]:{HEADER},us
    T,N,0,1,768,96,3072,f8_r,f8_r,f16_r,f16_r,30000,15.1
    --Solution index: 7
[1]:{HEADER},us
    T,N,0,1,768,96,3072,f8_r,f8_r,f16_r,f16_r,20000,22.6
transA,transB,M,N,K,d_type,compute_type,hipblaslt-Gflops,us
N,N,128,64,32,f32_r,f32_r, 415.278, 10.1
"""
DRIVER = "./bin/MIOpenDriver"
MIOPEN = f"""Count\tDriver command
6\t{DRIVER} convfp16 -n 4 -c 64 -H 30 -W 20 -k 96 -y 3 -x 5 -p 1 -q 0 -u 2 -v 1 -l 1 -j 2 -g 2 -F 1
2\t{DRIVER} convbfp16 -n 4 -c 96 -H 30 -W 30 -k 192 -y 1 -x 1 -F 4
1\t{DRIVER} conv -n 1 -c 8 --in_d 6 -H 5 -W 5 -k 16 --fil_d 3 -y 1 -x 1 --spatial_dim 3
1\t{DRIVER} convfp16 -n 1 -c 8 -k 8 -g 8 -F 1
1\t{DRIVER} convfp16 -n 1 -c 8 -k 8 -m trans -F 1
1\t{DRIVER} gemmfp16 -m 1 -k 1024 -n 4096
"""
CONVOLUTIONS = "2, 14, 28, 128, 3, 1, 256, 2, conv_2d_nhwc_hwcf, bf16, f32\n"


def read(text, name="list.txt", **defaults):
    Path(name).write_text(text)
    rows = autotune.workload("mma", name, defaults=defaults)
    plain = {"batch": 1, "kind": "gemm", "count": 1}
    return [
        "{m}x{n}x{k} {dtype} {layout}".format(**row)
        + "".join(f" {key}={row[key]}" for key, usual in plain.items() if row[key] != usual)
        for row in rows
    ]


@pytest.mark.parametrize("transposes", ["NN", "NT", "TN", "TT"])
def test_a_blas_call_is_the_same_memory_as_the_listed_product(transposes):
    m, n, k = 2, 3, 5
    trans_a, trans_b = transposes
    Path("log").write_text(f"rocblas-bench -m {m} -n {n} -k {k} --transposeA {trans_a} "
                           f"--transposeB {trans_b}")  # fmt: skip
    (row,) = autotune.workload("mma", "log")
    a, b = np.arange(m * k), np.arange(k * n) ** 2

    def matrix(memory, rows, columns, flag, order):
        if flag.lower() == "t":
            return memory.reshape((columns, rows), order=order).T
        return memory.reshape((rows, columns), order=order)

    blas = matrix(a, m, k, trans_a, "F") @ matrix(b, k, n, trans_b, "F")
    left = matrix(b, row["m"], row["k"], row["layout"][0], "C")
    right = matrix(a, row["k"], row["n"], row["layout"][1], "C")
    assert (left @ right).ravel().tolist() == blas.ravel(order="F").tolist()


def test_tunable_op_files(caplog):
    assert read(TUNABLE_OP, "tunableop_results0.csv") == [
        "96x768x3072 f16 nt",
        "96x512x768 bf16 nn",
        "128x64x32 f32 tn batch=12",
        "32x256x512 f8 nt",
    ]
    assert "skipped 1 products of double" in caplog.text
    assert "TF32 is listed as f32" in caplog.text


def test_a_log_of_commands_counts_each_call_and_not_its_output(caplog):
    assert read(BENCH_LOG) == [
        "96x768x3072 bf16 nt count=3",
        "128x64x32 f16 tn batch=12",
        "32x256x512 f4 nt kind=scaled",
        "24x40x8 f32 nn count=7",
    ]
    assert "skipped 1 calls of axpy" in caplog.text
    assert "skipped 1 commands in comments" in caplog.text
    assert read(BENCH_LOG * 2)[:2] == [
        "96x768x3072 bf16 nt count=6",
        "128x64x32 f16 tn batch=12 count=2",
    ]


def test_bench_output_lists_a_problem_once_for_all_its_solutions():
    assert read(BENCH_OUTPUT) == ["96x768x3072 f8 nt", "64x128x32 f32 nn"]
    untyped = "transA,transB,M,N,K,rocblas-Gflops,us\nT,N,64,128,32,971.6,13\n"
    assert read(untyped, dtype="bf16") == ["128x64x32 bf16 nt"]


def test_miopen_lines_give_forward_convolutions_and_count_the_rest(caplog):
    assert read(MIOPEN) == [
        f"{4 * 15 * 12}x48x{32 * 15} f16 nt batch=2 kind=conv count=6",
        f"{4 * 5 * 5}x16x24 f32 nt kind=conv",
    ]
    for what in (
        "2 weight gradients",
        "1 data gradients",
        "1 depthwise",
        "1 transposed",
        "gemmfp16",
    ):
        assert what in caplog.text


def test_the_kernel_benchmarks_convolutions_give_their_outputs_size():
    wanted = [f"{2 * 14 * 28}x256x384 bf16 nn kind=conv"]
    assert read(CONVOLUTIONS) == wanted
    header = "index,name,B,H,W,C,P,Q,F,S,input_dtype,output_dtype,ok\n"
    assert read(header + "0,conv_2d_nhwc_hwcf_x,2,14,28,128,3,1,256,2,bf16,f32,True") == wanted


@pytest.mark.parametrize(
    ("text", "wanted", "note"),
    [
        (
            "M,N,K,dtype,tA,tB,mean_microseconds\n8,4,2,f16,N,T,2.5\n8,4,2,f16,T,N,3\n8,4,2,f16,N,N,4",
            ["8x4x2 f16 nt", "8x4x2 f16 tn", "8x4x2 f16 nn"],
            "ignoring columns mean_microseconds.",
        ),
        (
            "M,N,K,dtype,tA,tB,runtime_dim\n-9223372036854775808,4,2,f8E5M2FNUZ,N,T,64",
            ["64x4x2 f8 nt"],
            "E5M2 is listed as f8",
        ),
        (
            "B,M,N,K,dtype\n12,8,4,2,bf16\n48,8,4,2,bf16",
            ["8x4x2 bf16 nn batch=12", "8x4x2 bf16 nn batch=48"],
            "reading B as batch",
        ),
        (
            "M,N,K,bias,dtype,outdtype\n8,4,2,False,torch.bfloat16,torch.float32",
            ["8x4x2 bf16 nt"],
            "aiter",
        ),
        (
            "gfx,M,N,K,q_dtype_w,us\ngfx942,8,4,2,torch.int8,1\ngfx950,8,4,2,torch.int8,2",
            ["8x4x2 i8 nt"],
            "aiter",
        ),
        ("m,n,k,dtype\n8,4,2,f16\n8,4,4,f16", ["8x4x2 f16 nn", "8x4x4 f16 nn"], "nn is assumed"),
        ("m,n,k,dtype,layout\n8,4,2,bf16,TN", ["8x4x2 bf16 tn"], "TN is our nt"),
        ("m,n,k,a_type,b_type,d_type\n8,4,2,f8_r,f8_r,bf16_r", ["8x4x2 f8 nn"], "a_type as dtype"),
        ("m,n,k,dtype,a_t,b_t\n8,4,2,f16,true,false", ["8x4x2 f16 tn"], "as row-major"),
        ("m,n,k,dtype,ALayout,BLayout\n8,4,2,f16,Row,Col", ["8x4x2 f16 nt"], ""),
        (
            "M,N,K,Transpose A,Transpose B,A Type,B Type,Batch Count\n8,4,2,T,N,f16_r,f16_r,3",
            ["4x8x2 f16 nt batch=3"],
            "BLAS is column-major",
        ),
        ("m,n,k,dtype,transA,transB,ldc\n8,4,2,f16,T,N,8", ["4x8x2 f16 nt"], "BLAS is column"),
        ("m,n,k,dtype,transA,transB,ldc\n8,4,2,f16,T,N,4", ["8x4x2 f16 tn"], "as row-major"),
        ("m,n,k,dtype,w_dtype\n8,4,2,f16,int4\n8,4,4,f16,f16", ["8x4x4 f16 nn"], "f16 by int4"),
    ],
)
def test_a_column_that_changes_the_problem_is_understood(caplog, text, wanted, note):
    assert read(text, "w.csv") == wanted
    assert sum(note in message for message in caplog.messages) == (1 if note else 0)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("bf16_untuned_gemm.csv", "bf16 nt"),
        ("a8w8_untuned_batched_gemm.csv", "i8 nt"),
        ("a8w8_blockscale_untuned_gemm.csv", "f8 nt"),
        ("a8w8_mxscale_untuned_gemm.csv", "f8 nt kind=scaled"),
        ("a4w4_blockscale_untuned_gemm.csv", "f4 nt kind=scaled"),
    ],
)
def test_aiters_type_is_in_the_files_name(caplog, name, wanted):
    assert read("M,N,K\n8, 4, 64\t\n", name) == [f"8x4x64 {wanted}"]
    assert "by the file's name" in caplog.text


def test_what_a_list_lacks_can_be_given():
    assert read("M,N,K\n96,768,3072", dtype="bf16", layout="nt") == ["96x768x3072 bf16 nt"]
    assert read("M,N,K\n8,4,2", "a8w8_tuned_gemm.csv", dtype="f8") == ["8x4x2 f8 nt"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("M,N,K\n8,4,2", "give dtype=VALUE"),
        ("m,n,k,out_dtype\n8,4,2,f32", '"dtype" is missing. It has'),
        ("m,n,k,dtype,num_groups\n8,4,2,f16,3", '"num_groups" could change the problem'),
        ("m,n,k,dtype,is_transposed\n8,4,2,f16,1", '"is_transposed" could change'),
        ("m,n,k,dtype,layout,transB\n8,4,2,f16,nn,T", "line 2: .* layout twice"),
        ("m,n,k,dtype,transB\n8,4,2,f16,maybe", "neither N nor T"),
        ("m,n,k,dtype,transB,c_layout\n8,4,2,f16,T,col", "stored by columns"),
        ("m,n,k,a_type\n8,4,2,f61", 'line 2: dtype "f61"'),
        ("\nhipblaslt-bench -m 8 -n 4", "line 2: it gives no k"),
        ("hipblaslt-bench -m $M -n 4 -k 2", "not a whole number"),
        ("GemmStridedBatchedTunableOp_Half_NN,nn_8_4_2", "cut short"),
        (f"[0]:{HEADER}\n T,N,0,1,76", "line 2: 5 cells"),
        ("MIOpenDriver conv -H 2 -y 5", "larger than its padded input"),
    ],
)
def test_what_cannot_be_understood_is_refused(text, message):
    with pytest.raises(autotune.InputError, match=message):
        read(text)


@pytest.mark.parametrize("command", ["baseline mma w.csv", "import w.csv --space mma"])
def test_other_readers_refuse_a_column_that_they_would_drop(cli, command):
    Path("w.csv").write_text("m,n,k,dtype,transB,time_us\n64,64,64,f16,T,5\n")
    assert '"transB" could change the problem' in cli(command, "--target mi300x").err


@pytest.mark.parametrize("content", [b"Dear Sir,\nhello, there, you\n", b"\0\1\2", b'{"a": 1}'])
def test_an_unknown_file_and_the_help_list_the_formats(cli, content):
    Path("x.csv").write_bytes(content)
    refused, helped = cli("workload mma x.csv"), cli("workload --help")
    assert (refused.status, "missing" in refused.err) == (2, False)
    for known in registry.load("mma").text_formats():
        assert known.name in refused.err
        assert known.name in helped.out


@given(
    st.sampled_from([TUNABLE_OP, BENCH_LOG, BENCH_OUTPUT, MIOPEN, CONVOLUTIONS]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.text('-_,;"{}0 9\n\\', max_size=3))),
)
def test_a_damaged_list_gives_problems_or_a_message(text, edits):
    for where, removed, added in edits:
        start = int(where * len(text))
        text = text[:start] + added + text[start + removed :]
    with suppress(autotune.InputError, autotune.NoResultError):
        assert read(text)


def test_a_table_of_commands_has_its_counts_in_any_column_and_a_log_may_have_colours():
    command = "\x1b[31mrocblas-bench\x1b[0m -m 4 -n 8 -k 2 -r h"
    assert read(f"Command\tCount\n{command}\t6.0\n") == ["8x4x2 f16 nn count=6"]
    with pytest.raises(autotune.InputError, match='count "n/a"'):
        read(f"Count\tCommand\nn/a\t{command}\n")
