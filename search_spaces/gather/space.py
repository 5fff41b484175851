"""The `gather` space."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Array, Configs
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import Expression
from search_spaces.fields import Config, Given, Options, Problem
from search_spaces.gather import guards, kernels, legality, problems, wide_heuristic
from search_spaces.gather.gpu import FAMILY, gpu_of
from search_spaces.gather.heuristics import HEURISTICS, trace
from search_spaces.gather.kernels import BLOCK_SIZES, KERNELS, VECTOR_BYTES, WIDE, launches
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target, built_in_names, load_target, with_defaults

TIMED_TARGET = "h100"
"""The only GPU on which these kernels have been timed."""
_WIDE_NOTE = "MIGraphX lacks wide. The table format `wide` writes its source, gather_wide.hpp."


class GatherSpace(SearchSpace):
    name = "gather"
    unit = "us"
    problem_fields = problems.FIELDS
    config_fields = kernels.FIELDS
    option_fields = legality.OPTIONS
    opt_ins = MappingProxyType({"wide": True})
    fact_names = ("elements", "threads", "blocks", "instructions", "wide_stores")
    heuristics = (*HEURISTICS, wide_heuristic.HEURISTIC)
    config_legend = (
        "A gather reads: data[indices]@axis. A config reads: kernel/block size, where wide16 moves "
        "16 bytes a thread."
    )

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
        codes: list[Config] = [{"kernel": kernel} for kernel in KERNELS]
        codes += [{"kernel": WIDE, "vector_bytes": width} for width in VECTOR_BYTES]
        every = [self.config(code | {"block_size": size}) for code in codes for size in sizes]
        legal = [config for config in every if not legality.reason(problem, gpu, options, config)]
        if legal:
            return Candidates(_configs(legal))
        pinned = [each for each in every if each["kernel"] == legality.pinned(problem, options)]
        why = legality.reason(problem, gpu, options, pinned[0])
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
            each.stores < each.per_thread,
        )
        return dict(zip(self.fact_names, values, strict=True))

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        stock = HEURISTICS[0].choose(problem, target)
        most = stock and legality.most_elements(stock, gpu_of(target), options)
        notes = [_WIDE_NOTE] if config["kernel"] == WIDE else []
        if stock and most and problems.elements(problem) > most:
            notes.append(f"MIGraphX's branch picks {stock['kernel']} here, which loses elements.")
        return notes

    def validated(self, problem: Problem, target: Target, config: Config) -> bool:
        is_timed = kernels.identity(target) == kernels.identity(self.target(TIMED_TARGET))
        return is_timed and problem["contiguous"] and config["block_size"] in BLOCK_SIZES

    def trace(self, problem: Problem, target: Target) -> Sequence[str]:
        return trace(problem)

    def features(self) -> Sequence[Expression]:
        row = "extent(data_shape, -1)"
        sizes = (guards.ELEMENTS, "size(data_shape)", "size(indices_shape)", row)
        return [*map(parse, (*sizes, "axis", "dtype", "constant", "contiguous", "pattern"))]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        return guards.guard(config, problem, gpu_of(target), options)

    def summarize_problem(self, problem: Problem) -> str:
        words = ["{data_shape}[{indices_shape}]@{axis} {dtype}".format(**problem)]
        words += ["constant"] * problem["constant"] + ["strided"] * (not problem["contiguous"])
        return " ".join(words + [problem["pattern"]] * (problem["pattern"] != "random"))

    def summarize_config(self, config: Config) -> str:
        return f"{config['kernel']}{kernels.vector_bytes_of(config) or ''}/{config['block_size']}"


def _configs(rows: Sequence[Config]) -> Configs:
    if not any(map(kernels.vector_bytes_of, rows)):
        return Configs.from_rows(rows)
    filled = [row | {"vector_bytes": kernels.vector_bytes_of(row)} for row in rows]
    return replace(Configs.from_rows(filled), sparse=["vector_bytes"])
