"""The `rvv` space."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from search_spaces.configs import Array, Configs
from search_spaces.errors import at
from search_spaces.expressions.tree import Constant, Expression, Name, all_of, compare
from search_spaces.fields import Config, Given, Options, Problem
from search_spaces.rvv import attributes, intrinsics, legality, loops
from search_spaces.rvv.attributes import Attributes
from search_spaces.rvv.columns import AUTO, DEFAULTS, FIELDS
from search_spaces.rvv.core import FAMILY, LINE_BYTES, core_of
from search_spaces.rvv.heuristics import HEURISTICS
from search_spaces.rvv.loops import loop_of
from search_spaces.rvv.strips import Span, programs
from search_spaces.rvv.vtype import LMULS
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target, built_in_names, load_target, with_defaults

Winners = Sequence[tuple[Problem, Config]]
Spans = Callable[[Winners, Target, Options], Sequence[Sequence[Span]]]

TIMED_CLASSES = {"load", "store", "segment_store", "add", "logic", "shift", "compare", "mask"}
TIMED_CLASSES |= {"to_scalar", "permute", "gather", "compress"}
TIMED_CLASSES |= {"segment_load", "strided_load", "strided_store"}
"""Those in the loops that were timed on real cores, and `add`, which shares their pipeline."""
MOST_OPS_SHOWN = 4


class RvvSpace(SearchSpace):
    name = "rvv"
    unit = "cycles"
    problem_fields = FIELDS
    config_fields = attributes.FIELDS
    option_fields = attributes.OPTIONS
    fact_names = ("registers", "spills", "vlmax", "vsetvli", "intrinsics")
    heuristics = HEURISTICS
    config_legend = "A config reads: LMUL (x2 when unrolled twice), tail policy, mask policy."

    def __init__(self, spans: Spans | None = None) -> None:
        """`spans` comes from a cost model, and lets the notes say where the answer changes."""
        self._spans = spans

    def refuse(self, key: str) -> None:
        attributes.refuse(key)

    def _refuse_strangers(self, values: Given, known: Sequence[Any]) -> None:
        for key in sorted(set(values) - {field.name for field in known}):
            self.refuse(key)

    def problem(self, values: Given) -> Problem:
        self._refuse_strangers(values, self.problem_fields)
        return loops.canonical(super().problem(values))

    def config(self, values: Given) -> Config:
        self._refuse_strangers(values, self.config_fields)
        return super().config(values)

    def options(self, values: Given) -> Options:
        self._refuse_strangers(values, self.option_fields)
        return super().options(values)

    def settle(self, problem: Problem, config: Config) -> Config:
        return Attributes.of(loop_of(problem), config).config

    def target(self, name_or_path: str) -> Target:
        target = load_target(FAMILY, name_or_path)
        with at(name_or_path):
            core_of(target)
        return target

    def restore_target(self, stored: Target) -> Target:
        return with_defaults(FAMILY, stored)

    def target_names(self) -> Sequence[str]:
        return built_in_names(FAMILY)

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        loop, core = loop_of(problem), core_of(target)
        if legal := legality.legal(loop, core, options):
            return Candidates(Configs.from_rows([each.config for each in legal]))
        usual = Attributes.of(loop, {"lmul": next(iter(options["lmul"]), "m1")})
        why = legality.reason(loop, core, usual, options)
        return Candidates(Configs({}), (f"No attributes are legal: {why}.",))

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        loop, core = loop_of(problem), core_of(target)
        return [
            legality.reason(loop, core, Attributes.of(loop, c), options) for c in configs.rows()
        ]

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        core, rows = core_of(target), []
        for built in programs(problem, configs.rows()):
            texts = ["", ""]
            if not legality.fault(built.loop, core, built.attributes):
                names = (name for _, name in intrinsics.row_intrinsics(built))
                texts = [built.vtype(), " ".join(dict.fromkeys(names))]
            rows.append([built.registers, built.spills, core.vlmax(built.ratio), *texts])
        return {name: np.array([row[i] for row in rows]) for i, name in enumerate(self.fact_names)}

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        (built,), notes = programs(problem, [config]), []
        loop = built.loop
        if built.spills:
            notes.append(f"It spills {built.spills} register groups.")
        is_pinned = len(set(loop.only) & set(LMULS)) == 1
        if any(op.instruction.is_float for op in loop.accumulators) and not (
            is_pinned or loop.may_split_accumulators
        ):
            notes.append("Each lane keeps a partial sum, so the rounding depends on LMUL.")
        core = core_of(target)
        if core.stride_cycles(loop.stride, problem["n"]):
            notes.append(
                f"A stride of {loop.stride:,} bytes reaches only "
                f"{core.reachable_lines(loop.stride)} lines of the cache, at a cost that is "
                f"assumed. Padding it by {LINE_BYTES} bytes would avoid that."
            )
        return notes

    def winner_notes(
        self, winners: Winners, target: Target, options: Options
    ) -> Sequence[Sequence[str]]:
        if self._spans is None:
            return super().winner_notes(winners, target, options)
        return [
            [f"Predicted best on {target.name}: {self._in_words(spans)}."]
            for spans in self._spans(winners, target, options)
        ]

    def _in_words(self, spans: Sequence[Span]) -> str:
        configs = [self.summarize_config(span.program.attributes.config).split() for span in spans]
        usual = ("ta", "tu", "ma", "mu", "segment")
        *early, last = (
            " ".join([lmul, *(w for w in rest if w not in usual)]) for lmul, *rest in configs
        )
        parts = [
            f"{words} up to n = {span.max_n}" for words, span in zip(early, spans, strict=False)
        ]
        return ", ".join([*parts, f"{last} {'beyond' if early else 'at any n'}"])

    def validated(self, problem: Problem, target: Target, config: Config) -> bool:
        (built,) = programs(problem, [config])
        chosen, steps = built.attributes, built.copies[0]
        return bool(
            target.fields["timed"]
            and (chosen.unroll, built.spills) == (1, 0)
            and LMULS[chosen.lmul] >= 1
            and not built.after
            and abs(built.loop.stride) < LINE_BYTES
            and all(step.instruction.cost_class in TIMED_CLASSES for step in steps)
            and not any(step.masked or step.carried or step.merges for step in steps)
        )

    def features(self) -> Sequence[Expression]:
        return [Name("n"), Name("live_groups"), Name("stride")]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        """The same loop, at any trip count, stride and register pressure."""
        if self.settle(problem, config) != config:
            # It is another loop's spelling, such as strided access where there is no segment.
            return Constant(False)
        filled = dict(problem) | {n: v for n, v in DEFAULTS.items() if n not in problem}
        # A permission that this problem does not give cannot make its config illegal.
        free = {"n", "live_groups", "tail_lanes", "stride"}
        free |= {name for name in ("reorder", "masked_lanes") if name not in problem}
        terms = [compare(name, "==", value) for name, value in filled.items() if name not in free]
        return all_of([*terms, *[compare("tail_lanes", "!=", "live")] * (config["tail"] != "tu")])

    def summarize_problem(self, problem: Problem) -> str:
        ops = problem["ops"].split()
        shown = " ".join(ops) if len(ops) <= MOST_OPS_SHOWN else f"{len(ops)} ops"
        flags: list[str] = [name for name in ("masked", "reorder") if name in problem]
        if "stride" in problem:
            flags.append(f"stride={problem['stride']}")
        return " ".join([shown, f"e{problem['sew']}", f"n={problem['n']}", *flags])

    def summarize_config(self, config: Config) -> str:
        words = [config["lmul"] + (f"x{config['unroll']}" if config["unroll"] > 1 else "")]
        words += [config[name] for name in ("tail", "mask", "access")]
        words += ["unordered"] * (config["ordered"] is False)
        return " ".join(word for word in words if word not in (AUTO, "plain"))
