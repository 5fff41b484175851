"""The `gather` space."""

from collections.abc import Mapping, Sequence
from typing import Any

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Array, Configs
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, all_of
from search_spaces.fields import Config, Given, Options, Problem
from search_spaces.gather import kernels, legality, problems
from search_spaces.gather.gpu import FAMILY, gpu_of
from search_spaces.gather.heuristics import HEURISTICS, trace
from search_spaces.gather.kernels import BLOCK_SIZES, KERNELS, launches
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target, built_in_names, load_target, with_defaults

_ELEMENTS = "size(data_shape) // extent(data_shape, axis) * size(indices_shape)"
_INNERMOST = "axis == -1 or axis == rank(data_shape) - 1"


class GatherSpace(SearchSpace):
    name = "gather"
    unit = "us"
    problem_fields = problems.FIELDS
    config_fields = kernels.FIELDS
    option_fields = legality.OPTIONS
    fact_names = ("elements", "threads", "blocks", "instructions", "wide_stores")
    heuristics = HEURISTICS
    config_legend = "A gather reads: data[indices]@axis. A config reads: kernel/block size."

    def problem(self, values: Given) -> Problem:
        return problems.canonical(super().problem(values))

    def target(self, name_or_path: str) -> Target:
        return load_target(FAMILY, name_or_path)

    def restore_target(self, stored: Target) -> Target:
        return with_defaults(FAMILY, stored)

    def target_names(self) -> Sequence[str]:
        return built_in_names(FAMILY)

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        gpu = gpu_of(target)
        sizes = dict.fromkeys(min(size, gpu.max_threads) for size in BLOCK_SIZES)
        every = [{"kernel": kernel, "block_size": size} for kernel in KERNELS for size in sizes]
        legal = [config for config in every if not legality.reason(problem, gpu, options, config)]
        if legal:
            return Candidates(Configs.from_rows(legal))
        wanted = every[0] | {"kernel": legality.pinned(problem, options)}
        why = legality.reason(problem, gpu, options, wanted)
        return Candidates(Configs.from_rows([]), (f"Its pin cannot be honoured: {why}.",))

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        return [legality.reason(problem, gpu_of(target), options, row) for row in configs.rows()]

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        each = launches(problem, target, configs)
        values = (
            each.threads * 0 + each.gather.elements,
            each.threads,
            ceil_div(each.threads, each.block_size),
            each.instructions,
            each.wide & (each.per_thread > 1),
        )
        return dict(zip(self.fact_names, values, strict=True))

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        stock = HEURISTICS[0].choose(problem, target)
        most = stock and legality.most_elements(stock, gpu_of(target), options)
        if stock and most and problems.elements(problem) > most:
            return [f"MIGraphX's branch picks {stock['kernel']} here, which loses elements."]
        return ()

    def trace(self, problem: Problem, target: Target) -> Sequence[str]:
        return trace(problem)

    def features(self) -> Sequence[Expression]:
        row = "extent(data_shape, -1)"
        sizes = (_ELEMENTS, "size(data_shape)", "size(indices_shape)", row)
        return [*map(parse, (*sizes, "axis", "dtype", "constant", "contiguous", "pattern"))]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        kernel, most = (
            KERNELS[config["kernel"]],
            legality.most_elements(config, gpu_of(target), options),
        )
        tests = ["constant"] * kernel.needs_constant
        tests += [_INNERMOST, "contiguous"] * kernel.needs_innermost
        tests += [f"{_ELEMENTS} <= {most}"] * (most is not None)
        return all_of([*map(parse, tests), *_pin_guards(config["kernel"], options)])

    def summarize_problem(self, problem: Problem) -> str:
        words = ["{data_shape}[{indices_shape}]@{axis} {dtype}".format(**problem)]
        words += ["constant"] * problem["constant"] + ["strided"] * (not problem["contiguous"])
        return " ".join(words + [problem["pattern"]] * (problem["pattern"] != "random"))

    def summarize_config(self, config: Config) -> str:
        return "{kernel}/{block_size}".format(**config)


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
