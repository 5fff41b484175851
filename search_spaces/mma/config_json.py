"""The linear layers that a Hugging Face `config.json` describes, as problems."""

from typing import Any

from search_spaces.errors import at
from search_spaces.fields import whole_number
from search_spaces.ir.transformers.config import OPEN_SIZES, Config, read_config
from search_spaces.ir.transformers.linears import Linear, linears, remarks
from search_spaces.workloads import Assumption, Found, TextFile, unused_dims

_FP8_METHODS = ("fp8", "fbgemm_fp8")
_INPUTS_FIRST = Assumption(
    "nn", "its blocks store weights as K by N, which is layout nn. If yours differ, give layout=nt."
)


def read_workload(file: TextFile) -> Found:
    dims = file.dims
    with at(file.path):
        config = read_config(file)
        layers, notes = linears(config), [*config.notes, *remarks(config)]
        if "fused" in dims:
            is_fused = bool(whole_number("fused", 0, 1, dims["fused"]))
            layers = [layer for layer in layers if layer.fused in (None, is_fused)]
        elif any(layer.fused for layer in layers):
            notes.append("projections are listed both fused and apart. --dim fused=1 or 0 picks.")
    method = _quantisation(config)
    if method in _FP8_METHODS:
        notes.append("it is quantised to fp8, so its blocks are listed in f8, without the scales.")
    elif method:
        notes.append(f"it is quantised ({method}), but listed in the type of its activations.")
    return Found(
        [_problem(config, layer) for layer in layers],
        notes,
        unused_dims(dims, OPEN_SIZES),
        assumed={"dtype": config.dtype, "layout": _INPUTS_FIRST},
    )


def _quantisation(config: Config) -> str:
    settings = config.whole.get("quantization_config") or config.values.get("quantization_config")
    return str(settings.get("quant_method", "somehow")) if isinstance(settings, dict) else ""


def _problem(config: Config, layer: Linear) -> dict[str, Any]:
    row = {
        "name": f"{config.label}.{layer.name}",
        "m": layer.rows,
        "n": layer.outputs,
        "k": layer.inputs,
        "count": layer.count,
    }
    if not (layer.in_block and config.family.inputs_first):
        row["layout"] = "nt"
    if layer.in_block and _quantisation(config) in _FP8_METHODS:
        row["dtype"] = "f8"
    return row
