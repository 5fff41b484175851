"""The `vortex` space."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_spaces.arithmetic import ceil_div
from search_spaces.configs import Array, Configs
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, all_of, compare
from search_spaces.fields import Config, Given, Options, Problem, integer
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target, with_defaults
from search_spaces.vortex import enumeration, legality, problems
from search_spaces.vortex.enumeration import allowed_variants, as_configs
from search_spaces.vortex.heuristics import HEURISTICS
from search_spaces.vortex.launches import Launches
from search_spaces.vortex.machine import FAMILY, MEASURED, find_target, machine_of
from search_spaces.vortex.problems import LARGEST_BLOCK_SIDE

ANY_BLOCK = "any block"
VARIANTS_ONLY = "the variants"
MEASURED_ITEMS = range(1024, 16384 + 1)


def _launch(problem: Problem, target: Target, config: Config) -> Launches:
    return Launches.of(problem, machine_of(target), Configs.from_rows([config]))


def _divides(problem: Problem, config: Config) -> bool:
    return not any(problem[f"items_{axis}"] % config[f"block_{axis}"] for axis in "xy")


class VortexSpace(SearchSpace):
    name = "vortex"
    unit = "cycles"
    problem_fields = problems.FIELDS
    config_fields = (
        integer("block_x", high=LARGEST_BLOCK_SIDE),
        integer("block_y", 1, high=LARGEST_BLOCK_SIDE),
    )
    option_fields = enumeration.OPTIONS
    fact_names = ("blocks", "resident_blocks", "warning")
    heuristics = HEURISTICS

    def problem(self, values: Given) -> Problem:
        problem = super().problem(problems.with_formulas_moved(values))
        problems.regions(problem)
        if "by_block" in problem or "{" in problem["loads"] + problem["stores"]:
            # A formula that cannot be computed is reported here, where its place is known.
            blocks = as_configs(problems.variants(problem) or [(2, 1)])
            trial = Launches.of(problem, machine_of(find_target(FAMILY)), blocks)
            legality.is_legal(trial)
            for name in problems.COUNTS:
                trial.count(name)
        return problem

    def target(self, name_or_path: str) -> Target:
        return find_target(name_or_path)

    def restore_target(self, stored: Target) -> Target:
        return with_defaults(FAMILY, stored)

    def target_names(self) -> Sequence[str]:
        return MEASURED

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        return enumeration.candidates(problem, target, options)

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        launches = Launches.of(problem, machine_of(target), configs)
        reasons = legality.reasons(launches, target.name)
        if listed := allowed_variants(problem, options):
            blocks = zip(launches.block_x.tolist(), launches.block_y.tolist(), strict=True)
            for index, (x, y) in enumerate(blocks):
                if (x, y) not in listed and not reasons[index]:
                    reasons[index] = (
                        f"block {x}x{y} is not among the variants ({problem['variants']}). "
                        'Set the option blocks to "all" to allow it.'
                    )
        return reasons

    def alternatives(self, problem: Problem, options: Options) -> Mapping[str, Options]:
        if not problem["variants"]:
            return {}
        if options["blocks"] == "variants":
            return {ANY_BLOCK: {**options, "blocks": "all"}}
        return {VARIANTS_ONLY: {**options, "blocks": "variants"}}

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        launches = Launches.of(problem, machine_of(target), configs)
        resident = launches.resident * np.where(launches.packed, launches.machine.threads, 1)
        values = (launches.blocks, resident, np.array(legality.warnings(launches), dtype=object))
        return dict(zip(self.fact_names, values, strict=True))

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        notes = legality.warnings(_launch(problem, target, config))
        if advised := self.heuristics[0].choose(problem, target):
            (reason,) = legality.reasons(_launch(problem, target, advised), target.name)
            notes.append(reason and f"The advice to keep 256 threads fails: {reason}")
        if "site" not in problem and not problem["variants"] and not _divides(problem, config):
            notes.append(
                "The block does not divide the items, so the kernel must check its bounds."
            )
        if "unk" in problem["loads"] + problem["stores"]:
            notes.append("An unknown stride is assumed to be contiguous, in rows of items_x.")
        return list(filter(None, notes))

    def validated(self, problem: Problem, target: Target, config: Config) -> bool:
        machine = machine_of(target)
        return (
            machine.name in MEASURED
            and machine == machine_of(find_target(machine.name))
            and problem["items_x"] * problem["items_y"] in MEASURED_ITEMS
            and (_divides(problem, config) or bool(problem["variants"]))
        )

    def features(self) -> Sequence[Expression]:
        items = Operation("*", (Name("items_x"), Name("items_y")))
        return [items, *map(Name, ("items_y", *problems.COUNTS))]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        launch, machine = _launch(problem, target, config), machine_of(target)
        same = ["by_block", *["variants"] * (options["blocks"] == "variants")]
        if "by_block" in problem:
            same += ["items_x", "items_y"] * ("items" in problem["by_block"])
        if launch.packed[0]:
            same += ["local_bytes", "loads", "stores"]
        terms = [compare(name, "==", problem.get(name, "")) for name in same]
        resident = int(launch.resident[0]) if machine.software else 1
        most = machine.local_bytes // max(resident, 1)
        if machine.software and machine.local_wrap_fault:
            most = min(most, legality.LOCAL_WRAP_BYTES // max(resident, 1))
        terms.append(compare("local_bytes", "<=", max(most, problem["local_bytes"])))
        if launch.warps_per_block[0] > 1 and resident > machine.slots:
            terms.append(compare("barriers", "<=", problem["barriers"]))
        if config["block_y"] > 1 and problem["items_y"] > 1:
            terms.append(compare("items_y", ">", config["block_y"] // 2))
        return all_of([*terms, *_even_grid(launch)])

    def summarize_problem(self, problem: Problem) -> str:
        size = f"{problem['items_x']}" + f"x{problem['items_y']}" * (problem["items_y"] > 1)
        return f"{size} items"

    def summarize_config(self, config: Config) -> str:
        return "{block_x}x{block_y}".format(**config)


def _even_grid(launch: Launches) -> list[Expression]:
    """Keeps a rule that is clear of the fault of uneven grids clear of it at other sizes."""
    machine = launch.machine
    multiple = machine.cores * (machine.threads if launch.packed[0] else 1)
    if multiple == 1 or not (machine.software and machine.uneven_grid_fault):
        return []
    sides = {"items_x": int(launch.block_x[0]), "items_y": int(launch.block_y[0])}
    own = [ceil_div(launch.problem[name], side) for name, side in sides.items()]
    if launch.folded[0] or own[0] * own[1] % multiple or launch.blocks[0] % multiple:
        return [compare(name, "==", launch.problem[name]) for name in sides]
    counts = tuple(
        Operation("//", (Operation("+", (Name(name), Constant(side - 1))), Constant(side)))
        if side > 1
        else Name(name)
        for name, side in sides.items()
    )
    spare = Operation("%", (Operation("*", counts), Constant(multiple)))
    return [Operation("==", (spare, Constant(0)))]
