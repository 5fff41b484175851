"""Convolutions as MIOpenDriver's commands and iree-kernel-benchmark's lists give them."""

from collections.abc import Mapping

from search_spaces.arithmetic import ceil_div
from search_spaces.errors import unknown
from search_spaces.fields import LARGEST_SIZE, Given, whole_number
from search_spaces.mma.lists.listing import CHANNELS_FIRST, Convolution, Listing

BENCHMARK_SIZES = "NHWCPQFS"
_DRIVER_TYPES = {
    "": "f32",
    "fp16": "f16",
    "bfp16": "bf16",
    "int8": "i8",
    "fp8": "f8",
    "bfp8": "bf8",
}
_DRIVER_FLAGS = {
    "batchsize": ("n", 100),
    "in_channels": ("c", 3),
    "out_channels": ("k", 32),
    "group_count": ("g", 1),
    "spatial_dim": ("_", 2),
    "forw": ("F", 0),
    **{"in_d": ("!", 32), "in_h": ("H", 32), "in_w": ("W", 32)},
    **{"fil_d": ("@", 3), "fil_h": ("y", 3), "fil_w": ("x", 3)},
    **{"pad_d": ("$", 0), "pad_h": ("p", 0), "pad_w": ("q", 0)},
    **{"conv_stride_d": ("#", 1), "conv_stride_h": ("u", 1), "conv_stride_w": ("v", 1)},
    **{"dilation_d": ("^", 1), "dilation_h": ("l", 1), "dilation_w": ("j", 1)},
}
"""Each with its letter, and the driver's default."""
_DIRECTIONS = {2: "data gradients", 4: "weight gradients"}
_FORWARD, _EVERY_DIRECTION = 1, 7


def add_driver_command(
    listing: Listing, line: int, op: str, flags: Mapping[str, str], count: int
) -> None:
    if not op.startswith("conv") or op.removeprefix("conv") not in _DRIVER_TYPES:
        listing.skip(f"lines of MIOpenDriver {op}")
        return
    numbers = {}
    for name, (letter, default) in _DRIVER_FLAGS.items():
        given = flags.get(name, flags.get(letter, default))
        numbers[name] = whole_number(name, min(default, 1), LARGEST_SIZE, given)
    if flags.get("mode", flags.get("m", "conv")) != "conv":
        listing.skip("transposed convolutions")
        return
    directions = numbers["forw"] or _EVERY_DIRECTION
    for bit, what in _DIRECTIONS.items():
        if directions & bit:
            listing.skip(f"{what} of convolutions")
    if not directions & _FORWARD:
        return
    axes = "dhw"[-whole_number("spatial_dim", 2, 3, numbers["spatial_dim"]) :]
    padding = flags.get("pad_mode", flags.get("z", "default"))
    shape = Convolution(
        images=numbers["batchsize"],
        channels=numbers["in_channels"],
        filters=numbers["out_channels"],
        pixels=[_output_length(numbers, axis, padding) for axis in axes],
        window=[numbers[f"fil_{axis}"] for axis in axes],
        groups=numbers["group_count"],
    )
    if not flags.get("in_layout", flags.get("I", "")).endswith("C"):
        listing.remark(CHANNELS_FIRST)
    listing.add_convolution(line, shape, {"count": count}, _DRIVER_TYPES[op.removeprefix("conv")])


def _output_length(numbers: Mapping[str, int], axis: str, padding: str) -> int:
    length, stride = numbers[f"in_{axis}"], numbers[f"conv_stride_{axis}"]
    if padding not in ("default", "same", "valid"):
        raise unknown("pad_mode", padding, ["default", "same", "valid"])
    if padding == "same":
        return ceil_div(length, stride)
    padded = length + (2 * numbers[f"pad_{axis}"] if padding == "default" else 0)
    reach = numbers[f"dilation_{axis}"] * (numbers[f"fil_{axis}"] - 1) + 1
    return (padded - reach) // stride + 1


def add_benchmark_row(
    listing: Listing, line: int, sizes: Given, op: str, type_word: str, labels: Given
) -> None:
    """H and W are the output's size, P and Q the filter's, and F the number of filters."""
    n, h, w, c, p, q, f, _ = (whole_number(x, 1, LARGEST_SIZE, sizes[x]) for x in BENCHMARK_SIZES)
    if "nhwc" not in op:
        listing.remark(CHANNELS_FIRST)
    shape = Convolution(images=n, channels=c, filters=f, pixels=(h, w), window=(p, q))
    layout = "nn" if "hwcf" in op else "nt"
    listing.add_convolution(line, shape, {**labels, "layout": layout}, type_word)
