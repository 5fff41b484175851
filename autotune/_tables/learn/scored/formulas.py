"""Fits each config's cost as a sum of terms, with no negative coefficient."""

import numpy as np
import scipy

from search_spaces.configs import Bools, Floats

HALF_WEIGHT_LOSS = 0.3
"""A result that loses this much counts half: a formula matters where its config might win."""
RIDGE = 0.03
ROUNDS = 6
OFFSET_PULL = 0.3
"""How firmly a problem's shared error is held to zero, in results."""
UNMEASURED_LOSS = 0.1
UNMEASURED_WEIGHT = 0.3
"""A formula that promises the best cost where nobody measured it is pulled back to that loss."""
LEAST_PART = 0.03
"""A term that is never this share of a cost is dropped."""


def weights_of(losses: Floats) -> Floats:
    """Zero where there is no result."""
    return np.nan_to_num(1 / (1 + losses / HALF_WEIGHT_LOSS))


def solve(terms: Floats, costs: Floats, weights: Floats) -> tuple[Floats, float]:
    """The coefficients with the least relative error, and that error. A row is a problem."""
    rows = weights > 0
    scaled = terms[rows] * (weights[rows] / costs[rows])[:, None]
    lengths = np.maximum(np.linalg.norm(scaled, axis=0), 1e-300)
    matrix = np.vstack([scaled / lengths, RIDGE * np.eye(len(lengths))])
    wanted = np.concatenate([weights[rows], np.zeros(len(lengths))])
    found, error = scipy.optimize.nnls(matrix, wanted, maxiter=50 * len(lengths))
    return found / lengths, float(error**2)


def _shortened(terms: Floats, costs: Floats, weights: Floats) -> Floats:
    coefficients, _ = solve(terms, costs, weights)
    parts = terms[weights > 0] * coefficients
    is_used = (parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)).max(
        axis=0
    ) > LEAST_PART
    return solve(terms * is_used, costs, weights)[0]


def fit_formulas(terms: Floats, losses: Floats, least: Floats, admits: Bools) -> Floats:
    """A row of coefficients for each config. `terms` is configs by problems by terms.

    An error that all of a problem's configs share changes no choice, so most of it is forgiven.
    """
    measured = weights_of(losses)
    is_open = admits & np.isnan(losses)
    costs = least * np.exp(np.where(np.isnan(losses), UNMEASURED_LOSS, losses))
    weights = measured
    shared = np.ones(len(least))
    for _ in range(ROUNDS):
        wanted = costs / shared
        coefficients = np.array(
            [solve(*each)[0] for each in zip(terms, wanted, weights, strict=True)]
        )
        predicted = np.maximum(np.einsum("cpt,ct->cp", terms, coefficients), 1e-300)
        errors = np.log(costs / predicted)
        shared = np.exp(
            (measured**2 * errors).sum(axis=0) / ((measured**2).sum(axis=0) + OFFSET_PULL)
        )
        weights = np.where(is_open & (predicted * shared < least), UNMEASURED_WEIGHT, weights)
    return np.array(
        [_shortened(*each) for each in zip(terms, costs / shared, weights, strict=True)]
    )
