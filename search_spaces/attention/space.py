"""The `attention` space."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_spaces.attention import enumeration, legality, problems, schedules
from search_spaces.attention.heuristics import HEURISTICS
from search_spaces.attention.problems import Attention
from search_spaces.attention.schedules import Schedule
from search_spaces.configs import Array, Configs, Floats
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, all_of, compare
from search_spaces.fields import Config, Given, Options, Problem, describe
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.space import MmaSpace
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target

UNTIMED = 10.0
"""No attention was ever timed, so no estimate is to displace a default with matrix instructions."""
_GPUS = MmaSpace()


def schedules_of(problem: Problem, target: Target, configs: Configs) -> list[Schedule]:
    op, gpu = Attention(**problem), gpu_of(target)
    return [Schedule.of(op, gpu, config) for config in configs.rows()]


class AttentionSpace(SearchSpace):
    name = "attention"
    unit = "us"
    problem_fields = problems.FIELDS
    config_fields = schedules.FIELDS
    fact_names = ("lds_bytes",)
    heuristics = HEURISTICS
    config_legend = (
        "An attention schedule reads: tile queries x values x keys, subgroups, intrinsic MxK of QK "
        "and of PV, and q if Q goes through LDS."
    )

    def problem(self, values: Given) -> Problem:
        problem = super().problem(values)
        problems.check(problem)
        return problem

    def target(self, name_or_path: str) -> Target:
        return _GPUS.target(name_or_path)

    def restore_target(self, stored: Target) -> Target:
        return _GPUS.restore_target(stored)

    def target_names(self) -> Sequence[str]:
        targets = map(self.target, _GPUS.target_names())
        return [t.name for t in targets if any(i.family == "MFMA" for i in gpu_of(t).intrinsics)]

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        return enumeration.candidates(Attention(**problem), target)

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        return list(map(legality.reason, schedules_of(problem, target, configs)))

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        return {
            "lds_bytes": np.array([s.lds_bytes for s in schedules_of(problem, target, configs)])
        }

    def doubts(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> Floats | None:
        return np.full(len(configs), UNTIMED)

    def features(self) -> Sequence[Expression]:
        return list(map(Name, ("m", "kv", "batch", "head_dim", "dtype", "causal")))

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        """Other lengths are admitted only where neither is masked, here or there."""
        values = {field.name: field.default for field in self.problem_fields} | problem
        same = ["head_dim", "value_dim", "dtype", "dynamic", "m_multiple"]
        terms = []
        for size, tile in (("m", config["tile_m"]), ("kv", config["tile_kv"])):
            if Attention(**problem).is_dynamic(size):
                continue
            if problem[size] % tile:
                same.append(size)
            else:
                remainder = Operation("%", (Name(size), Constant(tile)))
                terms.append(Operation("==", (remainder, Constant(0))))
        return all_of([*(compare(name, "==", values[name]) for name in same), *terms])

    def summarize_problem(self, problem: Problem) -> str:
        rest = {f.name: problem[f.name] for f in problems.FIELDS if f.sparse and f.name in problem}
        words = ["{batch}x{m}x{kv}x{head_dim} {dtype}".format(**problem), describe(rest)]
        if problem["causal"]:
            words.insert(1, "masked")
        return " ".join(words).strip()

    def summarize_config(self, config: Config) -> str:
        qk, pv = (intrinsic(config[name]) for name in ("qk_intrinsic", "pv_intrinsic"))
        words = ["{tile_m}x{tile_n}x{tile_kv} {subgroups}".format(**config)]
        words += [f"{'v' if each.virtual else ''}i{each.m}x{each.k}" for each in (qk, pv)]
        if config["promote_q"]:
            words.append("q")
        if config["waves_per_eu"]:
            words.append(f"w{config['waves_per_eu']}")
        return " ".join(words)
