import re
from pathlib import Path
from typing import Annotated

from typer import Argument

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_csv


def command(
    space: Annotated[
        str, Argument(metavar="SPACE", help="A built-in space, or one that a study declares.")
    ],
    words: Annotated[
        list[str] | None, Argument(metavar="FILE|KEY=VALUE", show_default=False)
    ] = None,
    workload: arguments.Workload = None,
    dim: arguments.Dims = None,
) -> None:
    """List the problems in models, IR, CSV files or studies, each with its count.

    KEY=VALUE pairs give the columns that a file lacks. A text file is known by its content.

    \b
    Every space   CSV with the space's columns; a study (.toml)
    mma, gather   ONNX (.onnx); a Hugging Face config.json;
                  MIGraphX programs: as read, compiled or traced
    mma           MLIR (.mlir, .mlirbc); PyTorch TunableOp files;
                  hipblaslt-bench or rocblas-bench lines;
                  hipblaslt-bench or rocblas-bench output;
                  hipBLASLt or rocBLAS profiles; MIOpenDriver lines;
                  aiter's and iree-kernel-benchmark's CSV
    vortex        Polygeist's IR (.mlir)
    rvv           Loops in the rvv dialect (.mlir)
    """
    defaults = [word for word in words or () if re.match(r"\w+=", word) and not Path(word).exists()]
    files = [word for word in words or () if word not in defaults] + (workload or [])
    print_csv(autotune.workload(space, files, dims=arguments.dims(dim), defaults=pairs(defaults)))
