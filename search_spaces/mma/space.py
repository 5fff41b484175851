"""The `mma` space."""

from collections.abc import Mapping, Sequence

from search_spaces.configs import Array, Configs, Floats
from search_spaces.errors import at
from search_spaces.expressions.tree import Constant, Expression, Name, Operation, all_of, compare
from search_spaces.fields import Config, Given, Options, Problem, describe
from search_spaces.mma import (
    dma,
    doubt,
    enumeration,
    gains,
    legality,
    problems,
    schedules,
    table_terms,
)
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.heuristics import HEURISTICS
from search_spaces.mma.intrinsics import intrinsic
from search_spaces.mma.kernels import kernels
from search_spaces.mma.problems import THIN, Gemm
from search_spaces.mma.schedules import Schedules
from search_spaces.space import Candidates, GainRange, SearchSpace
from search_spaces.target import Target, built_in_names, load_target, with_defaults

FAMILY = "gpu"


def _multiple(name: str, of: int) -> Expression:
    return Operation("==", (Operation("%", (Name(name), Constant(of))), Constant(0)))


def _tile(config: Config) -> dict[str, int]:
    shape = intrinsic(config["intrinsic"])
    return {
        "m": config["subgroups_m"] * config["tiles_m"] * shape.m,
        "n": config["subgroups_n"] * config["tiles_n"] * shape.n,
        "k": config["tiles_k"] * shape.k,
    }


class MmaSpace(SearchSpace):
    name = "mma"
    unit = "us"
    problem_fields = problems.FIELDS
    config_fields = schedules.FIELDS
    option_fields = legality.OPTIONS
    fact_names = ("lds_bytes", "vgprs", "spills", "dma_bits")
    heuristics = HEURISTICS
    config_legend = (
        "A schedule reads: tile MxNxK, subgroups MxN, intrinsic MxK, load (*3 for three stages)."
    )
    doubt_note = (
        "A schedule unlike any that was timed must win by a margin. "
        "The option doubt=ignore lifts that."
    )

    def problem(self, values: Given) -> Problem:
        problem = super().problem(values)
        problems.check(problem)
        return problem

    def target(self, name_or_path: str) -> Target:
        target = load_target(FAMILY, name_or_path)
        with at(name_or_path):
            gpu_of(target)
        return target

    def restore_target(self, stored: Target) -> Target:
        return with_defaults(FAMILY, stored)

    def target_names(self) -> Sequence[str]:
        return [n for n in built_in_names(FAMILY) if load_target(FAMILY, n).fields["intrinsics"]]

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        return enumeration.candidates(Gemm(**problem), gpu_of(target), options)

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        checked = Schedules(Gemm(**problem), gpu_of(target), configs)
        reasons = [""] * len(configs)
        for violation in legality.violations(checked, dma.transfers(checked), options):
            for index in violation.broken.nonzero()[0].tolist():
                reasons[index] = reasons[index] or violation.reason(index)
        return reasons

    def facts(self, problem: Problem, target: Target, configs: Configs) -> Mapping[str, Array]:
        built = kernels(problem, target, configs)
        registers = built.registers
        values = (built.lds_bytes, registers.allocated, registers.spills, built.transfers.widths())
        return dict(zip(self.fact_names, values, strict=True))

    def notes(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[str]:
        built = kernels(problem, target, Configs.from_rows([config]))
        transfers, notes = built.transfers, []
        if transfers.active[0]:
            aligned = dma.is_aligned(built.schedules, transfers, options["dma_rule"])[0]
            notes.append(
                f"DMA is {'aligned' if aligned else 'unaligned'} by the {options['dma_rule']} "
                f"rule, with {transfers.widths()[0]}-bit transfers."
            )
        elif built.schedules.wants_dma[0]:
            notes.append("IREE drops the DMA here and copies instead.")
        if built.schedules.is_padded[0]:
            notes.append(f"It needs padding = {list(_tile(config).values())}.")
        if built.registers.spills[0]:
            notes.append(f"It is expected to spill about {built.registers.spills[0]} registers.")
        return notes

    def validated(self, problem: Problem, target: Target, config: Config) -> bool:
        one = Schedules(Gemm(**problem), gpu_of(target), Configs.from_rows([config]))
        return bool(target.fields["timed"] and doubt.are_like_the_timed(one)[0])

    def doubts(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> Floats | None:
        if options["doubt"] == "ignore":
            return None
        return doubt.doubts(Schedules(Gemm(**problem), gpu_of(target), configs))

    def gain_range(
        self,
        problem: Problem,
        target: Target,
        runner: str,
        configs: tuple[Config, Config],
        costs: tuple[float, float],
    ) -> GainRange:
        is_named = target.name in built_in_names(FAMILY)
        if not (is_named and target.fields == load_target(FAMILY, target.name).fields):
            return GainRange(
                "No range: gains were checked with the built-in targets' figures only."
            )
        pair = Schedules(Gemm(**problem), gpu_of(target), Configs.from_rows(configs))
        return gains.gain_range(pair, runner, cost_us=costs[0], default_us=costs[1])

    def features(self) -> Sequence[Expression]:
        m, n, k, batch = map(Name, ("m", "n", "k", "batch"))
        outputs = Operation("*", (Operation("*", (batch, m)), n))
        return [m, n, k, batch, outputs, *map(Name, ("dtype", "layout", "kind"))]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        terms = [compare(name, "==", problem[name]) for name in ("kind", "dtype")]
        terms += [compare(dim, ">", THIN) for dim in "mn"]
        tile, whole = _tile(config), "mnk" if options["padding"] == "never" else ""
        if config["load"] != "copy":
            # The layout decides how a tile splits among subgroups; a padded row loses its DMA.
            terms.append(compare("layout", "==", problem["layout"]))
            inner = zip("mn", Gemm(**problem).k_innermost, strict=True)
            whole += "".join("k" if k_innermost else dim for dim, k_innermost in inner)
            short_k = (dma.FEWEST_BUFFERED_STEPS - 1) * tile["k"]
            if problem["k"] <= short_k:
                # A short loop has one buffer, so its tile may not fit LDS in a longer one.
                longer = kernels(problem | {"k": 2 * short_k}, target, Configs.from_rows([config]))
                if longer.lds_bytes[0] > longer.schedules.gpu.lds_bytes:
                    terms.append(compare("k", "<=", short_k))
            if options["dma_alignment"] == "hard":
                most = dma.LARGEST_BUFFER_BYTES * 8 // Gemm(**problem).bits
                for dim in "mn":
                    rows = Operation("*", (Name("batch"), Name(dim)))
                    terms.append(
                        Operation("<", (Operation("*", (rows, Name("k"))), Constant(most)))
                    )
        elif problem["kind"] == "scaled":
            terms.append(compare("layout", "==", problem["layout"]))
        return all_of([*terms, *(_multiple(dim, tile[dim]) for dim in whole)])

    def cost_terms(self, config: Config, target: Target) -> Mapping[str, str]:
        return table_terms.cost_terms(_tile(config))

    def derived(self, config: Config, target: Target) -> Mapping[str, int]:
        return table_terms.lowering_sizes(config, _tile(config), gpu_of(target).subgroup_size)

    def summarize_problem(self, problem: Problem) -> str:
        usual = {field.name: field.default for field in self.problem_fields} | {"layout": ""}
        rest = {name: v for name, v in problem.items() if usual[name] not in (None, "", v)}
        shape = "{m}x{n}x{k} {dtype} {layout}".format(**problem)
        return f"{shape} {describe(rest)}".strip()

    def summarize_config(self, config: Config) -> str:
        shape = intrinsic(config["intrinsic"])
        words = [
            "{m}x{n}x{k}".format(**_tile(config)),
            "{subgroups_m}x{subgroups_n}".format(**config),
            f"{'v' * shape.virtual}i{shape.m}x{shape.k}",
            config["load"] + (f"*{config['stages']}" if config["stages"] != 2 else ""),
        ]
        return " ".join(words) + (f" w{config['waves_per_eu']}" if config["waves_per_eu"] else "")
