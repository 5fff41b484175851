"""The text files that this space reads. The first format that recognises a file reads it."""

from search_spaces.ir import migraphx_text
from search_spaces.ir.transformers import config
from search_spaces.mma import config_json
from search_spaces.mma.lists import logs, sheets
from search_spaces.mma.model_files import read_migraphx
from search_spaces.workloads import TextFormat, holds

TEXT_FORMATS = (
    TextFormat(
        config.FORMAT_NAME, config.is_config, config_json.read_workload, has_open_sizes=True
    ),
    TextFormat("hipblaslt-bench or rocblas-bench output", logs.is_bench_output, logs.read_log),
    TextFormat("aiter's and iree-kernel-benchmark's CSV", sheets.has_sizes, sheets.read_gemms),
    TextFormat("", sheets.has_convolution_sizes, sheets.read_convolutions),
    TextFormat(
        migraphx_text.FORMAT_NAME,
        holds(migraphx_text.INSTRUCTION),
        read_migraphx,
        has_open_sizes=True,
    ),
    TextFormat("PyTorch TunableOp files", logs.holding(logs.TUNABLE_OP), logs.read_log),
    TextFormat(
        "hipblaslt-bench or rocblas-bench lines", logs.holding(logs.BENCH_COMMAND), logs.read_log
    ),
    TextFormat("hipBLASLt or rocBLAS profiles", logs.holding(logs.PROFILE_LINE), logs.read_log),
    TextFormat("MIOpenDriver lines", logs.holding(logs.DRIVER_COMMAND), logs.read_log),
    TextFormat("", logs.holding(logs.CONVOLUTION_ROW), logs.read_log),
)
