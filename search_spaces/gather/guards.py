"""The conditions under which a table may give a config to a problem that nobody tuned."""

import math
from collections.abc import Mapping
from typing import Any

from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, all_of
from search_spaces.fields import Config, Options, Problem
from search_spaces.gather.gpu import Gpu
from search_spaces.gather.kernels import KERNELS, WIDE, vector_bytes_of
from search_spaces.gather.legality import most_elements, vector_span
from search_spaces.gather.problems import ELEMENT_BYTES, is_innermost
from search_spaces.shapes import lengths

ELEMENTS = "size(data_shape) // extent(data_shape, axis) * size(indices_shape)"
_INNERMOST = "axis == -1 or axis == rank(data_shape) - 1"


def guard(config: Config, problem: Problem, gpu: Gpu, options: Options) -> Expression:
    if config["kernel"] == WIDE:
        tests = _wide_tests(vector_bytes_of(config), problem)
    else:
        tests = _migraphx_tests(config, gpu, options)
    return all_of([*map(parse, tests), *_pin_guards(config["kernel"], options)])


def _migraphx_tests(config: Config, gpu: Gpu, options: Options) -> list[str]:
    kernel, most = KERNELS[config["kernel"]], most_elements(config, gpu, options)
    tests = []
    if kernel.needs_constant:
        tests.append("constant")
    if kernel.needs_innermost:
        tests += [_INNERMOST, "contiguous"]
    if most is not None:
        tests.append(f"{ELEMENTS} <= {most}")
    return tests


def _wide_tests(vector_bytes: int, problem: Problem) -> list[str]:
    """Asks for the largest multiple that this problem has, which then suits the most dtypes."""
    length = math.gcd(vector_span(problem), vector_bytes)
    fitting = [
        dtype
        for dtype, width in ELEMENT_BYTES.items()
        if vector_bytes // length <= width < vector_bytes
    ]
    others = [dtype for dtype in ELEMENT_BYTES if dtype not in fitting]
    tests = ["contiguous"]
    if others:
        tests.append(
            f"dtype not in {others}" if len(others) < len(fitting) else f"dtype in {fitting}"
        )
    if is_innermost(problem):
        return [*tests, _INNERMOST, f"{ELEMENTS} % {length} == 0"]
    return [*tests, *_row_tests(lengths(problem["data_shape"]), length)]


def _row_tests(data: tuple[int, ...], length: int) -> list[str]:
    """The fewest last dimensions that hold whole vectors must lie after the axis."""
    count = next(n for n in range(1, len(data)) if math.prod(data[-n:]) % length == 0)
    extents = ["extent(data_shape, -1)"]
    extents += [f"extent(data_shape, max({-n}, -rank(data_shape)))" for n in range(2, count + 1)]
    return [
        f"axis < {-count} or 0 <= axis < rank(data_shape) - {count}",
        f"{' * '.join(extents)} % {length} == 0",
    ]


def _matches(pin: Mapping[str, Any]) -> Expression:
    tests: list[Expression] = [
        Operation("==", (Name(name), Constant(value)))
        for name, value in pin.items()
        if name not in ("kernel", "axis")
    ]
    if (axis := pin.get("axis")) is not None:
        other = f"rank(data_shape) - {-axis}" if axis < 0 else f"{axis} - rank(data_shape)"
        tests.append(parse(f"axis == {axis} or axis == {other}"))
    return all_of(tests)


def _pin_guards(kernel: str, options: Options) -> list[Expression]:
    """A pin to another kernel must not match, unless an earlier pin to this one does."""
    guards: list[Expression] = []
    earlier: list[Expression] = []
    for pin in options["pins"]:
        if pin["kernel"] == kernel:
            earlier.append(_matches(pin))
        else:
            misses = Operation("not", (_matches(pin),))
            guards.append(Operation("or", (misses, *earlier)) if earlier else misses)
    return guards
