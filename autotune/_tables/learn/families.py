"""Splits problems into folds, so that none is judged beside its near twins."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from autotune._core.context import Context
from autotune._core.records import digest
from autotune._evidence.weighing import Case
from autotune._tables.learn.axes import is_size
from autotune._tables.scoring import problem_columns

FOLDS = 5
LARGEST_SHARE = 0.5
"""A family that holds more of the problems would leave too few to fit on."""


@dataclass(frozen=True)
class Folds:
    splits: Sequence[tuple[list[Case], list[Case]]]
    """The cases to fit on, and those to judge on."""
    left_out: str
    """`problems`, `families` or `models`."""


def _can_split(groups: Sequence[Hashable]) -> bool:
    sizes = np.unique(list(map(digest, groups)), return_counts=True)[1]
    return len(sizes) >= FOLDS and sizes.max() <= LARGEST_SHARE * len(groups)


def _families(sizes: Sequence[list[int]]) -> list[Hashable]:
    """Problems that differ only in the most swept size, as one layer's token counts do."""
    options: list[list[Hashable]] = []
    for swept in range(len(sizes)):
        others = [column for position, column in enumerate(sizes) if position != swept]
        options.append(list(zip(*others, strict=True)))
    usable = [groups for groups in options if groups and _can_split(groups)]
    return min(usable, key=lambda groups: len(set(groups)), default=[])


def _models(cases: Sequence[Case], families: Sequence[Hashable]) -> list[Hashable]:
    """By the start of names like `llama.qkv`. A family that two models share goes with one."""
    named = defaultdict(list)
    for case, family in zip(cases, families, strict=True):
        model, dot, _ = case.entry.name.partition(".")
        if not dot:
            return []
        named[family].append(model)
    return [min(named[family]) for family in families]


def _groups(context: Context, cases: Sequence[Case]) -> tuple[Sequence[Hashable], str]:
    sizes = [c.tolist() for c in problem_columns(context, cases).values() if is_size(c)]
    shapes: Sequence[Hashable] = list(zip(*sizes, strict=True))
    if len(set(shapes)) < FOLDS:
        shapes = range(len(cases))
    families = _families(sizes) or shapes
    models = _models(cases, families)
    if models and _can_split(models):
        return models, "models"
    if len(set(families)) < len(set(shapes)):
        return families, "families"
    return shapes, "problems"


def folds_of(context: Context, cases: Sequence[Case], count: int = FOLDS) -> Folds:
    """Problems of one shape that differ only in their labels always share a fold."""
    groups, left_out = _groups(context, cases)
    numbers = np.unique(list(map(digest, groups)), return_inverse=True)[1]
    splits = []
    for fold in range(min(count, numbers.max() + 1) if numbers.any() else 0):
        is_judged = (numbers % count == fold).tolist()
        fitted = [case for case, judged in zip(cases, is_judged, strict=True) if not judged]
        splits.append((fitted, [case for case, j in zip(cases, is_judged, strict=True) if j]))
    return Folds(splits, left_out)
