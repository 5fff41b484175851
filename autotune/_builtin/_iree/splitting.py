"""Splits the K of GEMMs with too few tiles to fill a GPU, through IREE's preprocessing spec."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autotune._builtin._iree.survey import Survey, with_sites
from autotune._core.context import Context
from autotune._core.records import key
from autotune._study.builds import BuildRequest
from runners.iree.flags import PREPROCESSING_FLAG, user_flags, with_flags
from runners.iree.importing import Folder
from runners.iree.kinds import Form, OpKind
from runners.iree.models import Kinds, forms_before_preprocessing, read_model
from runners.iree.texts import SpecRule, preprocessing_text
from runners.iree.uses import Sized
from search_spaces.configs import Configs
from search_spaces.errors import InputError
from search_spaces.fields import Problem
from search_spaces.mma.gpu import gpu_of
from search_spaces.mma.problems import ACCUMULATOR_BYTES

MOST_SLICES = 32
SLICE_STEP = 128
"""A slice is a multiple of this, so that it needs no padding."""
FULL_TILE = 128 * 128
"""A GEMM with a tile of this many results for each CU has no use for more workgroups."""
LEAST_GAIN = 1.2
"""Predicted. No timing of a split stands behind the model, so a small gain is no reason."""
STAND_IN_NAME = "SPLIT.mlir"
log = logging.getLogger("autotune")


@dataclass(frozen=True)
class Split:
    whole: Problem
    slices: int
    sum_us: float
    """Predicted, for the dispatch that adds the slices up."""

    @property
    def length(self) -> int:
        return int(self.whole["k"]) // self.slices

    @property
    def sliced(self) -> Problem:
        return self.whole | {"k": self.length, "batch": self.whole["batch"] * self.slices}


@dataclass(frozen=True)
class Splitting:
    survey: Survey
    """Of the workload once it is split."""
    splits: Mapping[str, Split]
    """By the key of the sliced problem."""
    text: str = ""
    folder: Folder | None = None

    def of(self, sized: Sized) -> Split | None:
        if sized.site.slices == 1 or sized.why_no_problem:
            return None
        return self.splits.get(key(sized.problem(sized.uses[0])))


def _best_us(context: Context, problem: Problem) -> float:
    costs = context.ranked(problem, most=1)[1]
    return math.inf if costs is None else float(costs[0])


def _sum_us(context: Context, problem: Problem, slices: int) -> float:
    """A launch, and reading every slice's results once."""
    gpu = gpu_of(context.target)
    results = problem["batch"] * problem["m"] * problem["n"] * ACCUMULATOR_BYTES
    stream_bytes_per_us = gpu.stream_efficiency * gpu.bandwidth_tbps * 1e6
    launch_us = context.target.fields["mma_model"]["launch_us"]
    return float(launch_us + (slices + 1) * results / stream_bytes_per_us)


def _best_split(context: Context, problem: Problem) -> Split | None:
    results, cus = problem["batch"] * problem["m"] * problem["n"], gpu_of(context.target).cus
    if problem["kind"] != "gemm" or "dynamic" in problem or results >= cus * FULL_TILE:
        return None
    counts = (n for n in range(2, MOST_SLICES + 1) if problem["k"] % (n * SLICE_STEP) == 0)
    splits = [Split(problem, count, _sum_us(context, problem, count)) for count in counts]
    costs = [_best_us(context, split.sliced) + split.sum_us for split in splits]
    unsplit = _best_us(context, problem)
    if baseline := context.baseline(problem):
        assert context.plugin.model
        default = context.plugin.model.predict(
            problem, context.target, Configs.from_rows([baseline])
        )
        unsplit = min(unsplit, float(default[0]))
    if not splits or not min(costs) * LEAST_GAIN < unsplit < math.inf:
        return None
    return splits[costs.index(min(costs))]


def _planned(found: Survey, context: Context, kind: OpKind[Any]) -> list[Split]:
    problems = {}
    for sized in found.sites:
        site = sized.site
        if site.kind == kind and site.slices == 1 and not (site.preset or sized.why_no_problem):
            problems[key(sized.problem(sized.uses[0]))] = sized.problem(sized.uses[0])
    return list(filter(None, (_best_split(context, problem) for problem in problems.values())))


def _rules(splits: Sequence[Split], forms: Sequence[Form], kind: OpKind[Any]) -> Iterator[SpecRule]:
    """An op is split before IREE folds a batch into its rows, so it is known by its totals."""
    for number, form in enumerate(dict.fromkeys(forms)):
        if form.is_dynamic or len(form.sizes("k")) != 1:
            continue
        totals = [math.prod(form.sizes(roles)) for roles in ("bm", "n", "k")]
        for split in splits:
            whole = split.whole
            if totals == [whole["batch"] * whole["m"], whole["n"], whole["k"]]:
                yield SpecRule(
                    name=f"split{number}_{kind.rule_name(form)}",
                    matcher=kind.matcher_text(form),
                    attributes={"iree_linalg_ext.split_reduction": f"[{split.length}]"},
                    comments=[f"{split.slices} slices of {split.length}"],
                )
                break


def split_k(found: Survey, request: BuildRequest, kind: OpKind[Any], kinds: Kinds) -> Splitting:
    context, target = request.context, found.target
    if any(flag.startswith(PREPROCESSING_FLAG) for flag in user_flags(target)):
        raise InputError(f"split_k needs {PREPROCESSING_FLAG} itself, and IREE takes only one.")
    planned = _planned(found, context, kind)
    forms = [kind.canonical(entry.problem, target.fields["arch"]) for entry in found.listed]
    for model in found.models.values() if planned else ():
        forms += forms_before_preprocessing(model, target, kind)
    rules = list(_rules(planned, forms, kind))
    if not rules:
        log.warning("%s: split_k splits nothing, as no GEMM is predicted to gain.", target.name)
        return Splitting(found, {})
    header = [
        f"Splits the K of some GEMMs for {target.name}, which changes the order of their sums.",
        f"Written by autotune, for: iree-compile {PREPROCESSING_FLAG}=FILE",
    ]
    folder, text = Folder(), preprocessing_text(rules, header)
    (folder.path / STAND_IN_NAME).write_text(text)
    target = with_flags(target, [f"{PREPROCESSING_FLAG}={STAND_IN_NAME}"], folder.path)
    models = {path: read_model(path, target, kinds, request.jobs) for path in found.models}
    split = with_sites(replace(found, target=target, models=models), request, kind)
    splitting = Splitting(split, {key(each.sliced): each for each in planned}, text, folder)
    done = [splitting.of(sized) for sized in split.sites]
    for each in (each for each in planned if each not in done):
        shown = context.space.summarize_problem(each.whole)
        log.warning("%s is not split: IREE rewrites it, and drops the request.", shown)
    return splitting if any(done) else Splitting(found, {})


def renamed(survey: Survey, name: str) -> Survey:
    """As the user will compile it, with the preprocessing spec under its final name."""
    flags = [
        f"{PREPROCESSING_FLAG}={name}" if Path(flag).name == STAND_IN_NAME else flag
        for flag in user_flags(survey.target)
    ]
    fields = {**survey.target.fields, "compiler_flags": flags}
    return replace(survey, target=replace(survey.target, fields=fields))
