"""What each config loses on each problem, and which configs are worth considering."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from autotune._core.context import Context
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.rows import Columns
from autotune._tables.scoring import problem_columns
from search_spaces.configs import Bools, Floats
from search_spaces.fields import Config

UNKNOWN_PENALTY = math.log(2)
"""A cost that nobody knows counts as twice the problem's slowest."""
DIFFERING_LOSS = 0.02
LARGEST_LOSS = 20.0
LIGHTEST_WEIGHT = 1e-4
"""Of the heaviest. With a wider range, sums of losses would not be exact."""


def _least(case: Case) -> float:
    return max(case.evidence.charged_cost(key(case.evidence.winner.config)), 1e-300)


def _own_losses(case: Case) -> tuple[dict[str, float], float]:
    """The loss of each usable config, and of leaving the choice to the compiler.

    A loss is the logarithm of a cost, charged for doubt, over the winner's. Where a tie keeps the
    baseline, no config gains on it.
    """
    evidence = case.evidence
    least = _least(case)
    losses = {
        name: min(math.log(max(evidence.charged_cost(name) / least, 1)), LARGEST_LOSS)
        for name in evidence.usable
    }
    baseline = key(evidence.baseline.config) if evidence.baseline else ""
    return losses, losses.get(baseline, max(losses.values()) + UNKNOWN_PENALTY)


def _weights(cases: Sequence[Case]) -> Floats:
    """Counts, as multiples of the lightest."""
    counts = np.array([case.entry.count for case in cases], dtype=float)
    counts = np.maximum(counts / counts.max(), LIGHTEST_WEIGHT)
    return np.asarray(counts / counts.min())


def _promising(
    own: Sequence[tuple[dict[str, float], float]], weights: Floats, covering: int, total: int
) -> list[str]:
    """Configs that together save the most, then, up to `total`, those that do so alone."""
    names = sorted({name for losses, _ in own for name in losses})
    numbers = {name: number for number, name in enumerate(names)}
    configs = np.array([numbers[name] for losses, _ in own for name in losses])
    problems = np.repeat(np.arange(len(own)), [len(losses) for losses, _ in own])
    loss = np.array([each for losses, _ in own for each in losses.values()])
    current, chosen = np.array([unruled for _, unruled in own]), list[int]()

    def savings() -> Floats:
        saved = np.maximum(current[problems] - loss, 0) * weights[problems]
        return np.asarray(np.bincount(configs, saved, len(names)).round(9))

    alone = saved = savings()
    while len(chosen) < covering and saved.any():
        chosen.append(int(saved.argmax()))
        np.minimum.at(current, problems[configs == chosen[-1]], loss[configs == chosen[-1]])
        saved = savings()
    chosen += np.argsort(-alone, kind="stable")[: min(total, np.count_nonzero(alone))].tolist()
    return [names[number] for number in dict.fromkeys(chosen)][: max(covering, total)]


def _configs(context: Context, cases: Sequence[Case], names: Sequence[str]) -> list[Config]:
    tallies = {name: tally for case in cases for name, tally in case.evidence.usable.items()}
    return [context.space.config(tallies[name].config) for name in names]


def covering_configs(context: Context, cases: Sequence[Case], most: int) -> list[Config]:
    names = _promising(list(map(_own_losses, cases)), _weights(cases), most, 0)
    return _configs(context, cases, names)


@dataclass(frozen=True)
class Losses:
    """Matrices are configs by problems."""

    configs: Sequence[Config]
    columns: Columns
    weights: Floats
    least: Floats
    """Each problem's best cost."""
    known: Floats
    """NaN where the config has no cost."""
    failed: Bools
    unruled: Floats
    """What the compiler's own choice loses."""
    unknown: Floats
    """What a config is taken to lose where nothing is known of it."""

    @classmethod
    def of(cls, context: Context, cases: Sequence[Case], most_configs: int) -> "Losses":
        own, weights = list(map(_own_losses, cases)), _weights(cases)
        names = _promising(own, weights, most_configs // 2, most_configs)
        known = [[losses.get(name, math.nan) for losses, _ in own] for name in names]
        failed = [[name in case.evidence.failed for case in cases] for name in names]
        return cls(
            configs=_configs(context, cases, names),
            columns=problem_columns(context, cases),
            weights=weights,
            least=np.array([_least(case) for case in cases]),
            known=np.array(known, float).reshape(-1, len(cases)),
            failed=np.array(failed, bool).reshape(-1, len(cases)),
            unruled=np.array([unruled for _, unruled in own]),
            unknown=np.array([max(losses.values()) for losses, _ in own]) + UNKNOWN_PENALTY,
        )

    def __len__(self) -> int:
        return len(self.weights)

    def insisting(self, cases: Sequence[Case], *, on_every_winner: bool) -> "Losses":
        """With a least loss for differing from the winner, where that is the baseline or anywhere.

        Otherwise a table may answer a tie differently from the study that wrote it.
        """
        winners = [key(case.evidence.winner.config) for case in cases]
        keeps_baseline = np.array(
            [case.evidence.winner is case.evidence.baseline for case in cases]
        )
        differs = np.array(
            [np.array(winners) != key(config) for config in self.configs], dtype=bool
        )
        least = DIFFERING_LOSS * (
            differs.reshape(self.known.shape) & (keeps_baseline | on_every_winner)
        )
        return replace(self, known=np.maximum(self.known, least))
