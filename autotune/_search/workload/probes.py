"""Which problems a search probes, and in what order."""

from collections.abc import Sequence

import numpy as np

from autotune._core.conditions import features_of
from autotune._core.records import Entry
from search_spaces.configs import Floats
from search_spaces.expressions.tree import Operation, evaluate
from search_spaces.space import SearchSpace

MOST_LABELS = 16
HEAVY_PULL = 0.25
"""The power of a problem's count by which it is taken sooner."""


def problem_points(space: SearchSpace, entries: Sequence[Entry]) -> Floats:
    """A row a problem, each column spanning 0 to 1: sizes on a log scale, and labels."""
    columns = {
        field.name: np.array([entry.problem.get(field.name, field.default) for entry in entries])
        for field in space.problem_fields
    }
    axes: list[Floats] = []
    for feature in features_of(space):
        values = np.broadcast_to(evaluate(feature, columns), len(entries))
        if values.dtype.kind not in "iuf":
            labels = sorted(set(values.tolist()), key=str)[1:MOST_LABELS]
            axes += [(values == label).astype(float) for label in labels]
        elif isinstance(feature, Operation) and feature.symbol == "%":
            axes.append((values == 0).astype(float))
        else:
            axes.append(np.arcsinh(np.nan_to_num(values.astype(float))))
    scaled = [(axis - axis.min()) / np.ptp(axis) for axis in axes if np.ptp(axis) > 0]
    return np.column_stack(scaled) if scaled else np.zeros((len(entries), 1))


def spread_out(points: Floats, counts: Floats, most: int) -> list[int]:
    """The most central, then each time the furthest from those taken."""
    pull = (counts / counts.max()) ** HEAVY_PULL
    order = [int(((points - points.mean(axis=0)) ** 2).sum(axis=1).argmin())]
    distances = np.full(len(points), np.inf)
    while len(order) < min(most, len(points)):
        distances = np.minimum(distances, np.linalg.norm(points - points[order[-1]], axis=1))
        distances[order[-1]] = -1
        order.append(int((distances * pull).argmax()))
    return order
