"""Which kernels may run a problem, and the options that change that."""

from collections.abc import Mapping
from typing import Any

from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Config, Field, Options, Problem, boolean
from search_spaces.gather import kernels, problems
from search_spaces.gather.gpu import Gpu
from search_spaces.gather.kernels import KERNELS, VECTOR_BYTES, WIDE, most_threads, vector_bytes_of
from search_spaces.shapes import rank

_PIN_FIELDS = {field.name: field for field in (*problems.FIELDS, kernels.FIELDS[0])}
_PIN_EXAMPLE = '[{ data_shape = "30522x384", kernel = "basic" }]'


def _pin(given: Any) -> dict[str, Any]:
    if isinstance(given, str):
        given = {name: value for name, _, value in (w.partition("=") for w in given.split())}
    if not isinstance(given, Mapping) or "kernel" not in given:
        raise InputError(f"each needs a kernel and any problem keys, as in {_PIN_EXAMPLE}.")
    for name in given:
        if name not in _PIN_FIELDS:
            raise unknown("key", name, _PIN_FIELDS)
    return {name: _PIN_FIELDS[name].parse(value) for name, value in given.items()}


def _pins(given: Any) -> tuple[dict[str, Any], ...]:
    """A list of tables; or on the command line, KEY=VALUE words with `;` between pins."""
    items = given.split(";") if isinstance(given, str) else given
    with at("pins"):
        return tuple(map(_pin, items if isinstance(items, list | tuple) else [items]))


OPTIONS = (
    boolean("fixed_kernels", False),
    Field("pins", tuple, _pins, default=()),
    boolean("wide", False),
)


def pinned(problem: Problem, options: Options) -> str | None:
    """The kernel of the first pin that matches."""
    axes = (problem["axis"], problem["axis"] - rank(problem["data_shape"]))
    for pin in options["pins"]:
        others = (problem[name] == pin[name] for name in pin.keys() - {"kernel", "axis"})
        if pin.get("axis", axes[0]) in axes and all(others):
            return str(pin["kernel"])
    return None


def most_elements(config: Config, gpu: Gpu, options: Options) -> int | None:
    """The largest output that the kernel writes in full; None if there is no limit."""
    kernel = KERNELS.get(config["kernel"])
    if kernel is None or kernel.loops or options["fixed_kernels"]:
        return None
    return int(kernel.per_thread * most_threads(gpu, config["block_size"]))


def vector_span(problem: Problem) -> int:
    """The elements that `wide` must cut into whole vectors: a row, or else the whole output."""
    if problems.is_innermost(problem):
        return problems.elements(problem)
    return problems.Gather.of(problem).inner


def vector_reason(problem: Problem, vector_bytes: int) -> str:
    """Why `wide` cannot move vectors of that size; empty if it can."""
    dtype, span = problem["dtype"], vector_span(problem)
    length = vector_bytes // problems.ELEMENT_BYTES[dtype]
    if vector_bytes not in VECTOR_BYTES:
        return f"wide needs a vector_bytes of 4, 8 or 16, not {vector_bytes}"
    if length < 2:
        return f"a vector of {vector_bytes} bytes does not hold two {dtype} elements"
    if not problem["contiguous"]:
        return "wide needs contiguous data"
    if span % length:
        part = "the output" if problems.is_innermost(problem) else "a row"
        return f"{part} has {span:,} elements, which is not a multiple of the vector's {length}"
    return ""


def _wide_reason(problem: Problem, options: Options, config: Config) -> str:
    unasked = (
        "" if options["wide"] else "MIGraphX lacks wide; to allow it, set the option wide=true"
    )
    return vector_reason(problem, vector_bytes_of(config)) or unasked


def _migraphx_reason(problem: Problem, gpu: Gpu, options: Options, config: Config) -> str:
    name, n = config["kernel"], problems.elements(problem)
    kernel, most = KERNELS[name], most_elements(config, gpu, options)
    if vector_bytes_of(config):
        return f"only wide has a vector_bytes; for {name} it is 0"
    if kernel.needs_constant and not problem["constant"]:
        return f"{name} needs constant data"
    if kernel.needs_innermost and not problems.is_innermost(problem):
        return f"{name} needs the innermost axis, not axis {problem['axis']}"
    if kernel.needs_innermost and not problem["contiguous"]:
        return f"{name} needs contiguous data"
    if most is not None and n > most:
        return (
            f"{name} has no grid-stride loop, so under the launch cap of "
            f"{most // kernel.per_thread:,} threads it leaves {n - most:,} of {n:,} elements "
            "unwritten; if it has been fixed, set the option fixed_kernels=true"
        )
    return ""


def reason(problem: Problem, gpu: Gpu, options: Options, config: Config) -> str:
    if config["block_size"] > gpu.max_threads:
        return f"a block holds {gpu.max_threads} threads at most, not {config['block_size']}"
    if config["kernel"] == WIDE:
        why = _wide_reason(problem, options, config)
    else:
        why = _migraphx_reason(problem, gpu, options, config)
    pin = pinned(problem, options)
    if not why and pin not in (None, config["kernel"]):
        return f"this problem is pinned to {pin}"
    return why
