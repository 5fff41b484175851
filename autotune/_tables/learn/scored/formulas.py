"""Fits each config's cost as a sum of terms, with no negative coefficient."""

from dataclasses import dataclass

import numpy as np
import scipy

from search_spaces.configs import Bools, Floats, Ints

HALF_WEIGHT_LOSS = 0.3
"""A result that loses this much counts half: a formula matters where its config might win."""
RIDGE = 0.03
POOLING = 1
ROUNDS = 6
OFFSET_PULL = 0.3
"""How firmly a problem's shared error is held to zero, in results."""
CLASS_PULL = 3
"""The same for the error that a class of problems shares, such as those of one dtype."""
DOUBT_A_DISTANCE = 0.5
LARGEST_DOUBT = 1.5
UNMEASURED_WEIGHT = 0.3
"""Where nobody measured a config, a formula that promises less loss than its doubt is pulled up."""
SHORTENING_PRICE = 0.03
"""The share by which dropping terms may raise a formula's squared error."""
LEADING_SHARE = 0.3
"""A term that is ever this share of a cost stays."""


def weights_of(losses: Floats) -> Floats:
    """Zero where there is no result."""
    return np.nan_to_num(1 / (1 + losses / HALF_WEIGHT_LOSS))


@dataclass(frozen=True)
class Pull:
    """Draws coefficients towards `usual`. A strength is a term's typical share of a cost."""

    usual: Floats
    strengths: Floats


def solve(
    terms: Floats, costs: Floats, weights: Floats, pull: Pull | None = None
) -> tuple[Floats, float]:
    """The coefficients with the least relative error, and that error. A row is a problem."""
    rows = weights > 0
    scaled = terms[rows] * (weights[rows] / costs[rows])[:, None]
    lengths = np.linalg.norm(scaled, axis=0)
    inverse = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
    matrix = [scaled * inverse, RIDGE * np.eye(len(lengths))]
    wanted = [weights[rows], np.zeros(len(lengths))]
    if pull:
        matrix.append(np.diag(pull.strengths * inverse))
        wanted.append(pull.strengths * pull.usual)
    found, error = scipy.optimize.nnls(
        np.vstack(matrix), np.concatenate(wanted), maxiter=50 * len(lengths)
    )
    return found * inverse, float(error**2)


def class_errors(errors: Floats, weights: Floats, classes: Ints) -> Floats:
    """For each problem, by how much the errors of its class exceed the usual."""
    sums = np.bincount(classes, (weights**2 * errors).sum(axis=0))
    counts = np.bincount(classes, (weights**2).sum(axis=0))
    usual = sums.sum() / counts.sum()
    return np.asarray((sums - usual * counts) / (counts + CLASS_PULL))[classes]


def _shortened(terms: Floats, costs: Floats, weights: Floats, pull: Pull) -> Floats:
    """Drops terms, the smallest first, for as long as the fit hardly suffers."""
    coefficients, error = solve(terms, costs, weights, pull)
    most_error = error * (1 + SHORTENING_PRICE)
    parts = terms[weights > 0] * coefficients
    shares = (parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)).max(axis=0)
    is_used = coefficients > 0
    for term in np.argsort(shares, kind="stable"):
        if is_used[term] and shares[term] < LEADING_SHARE:
            without = is_used & (np.arange(len(is_used)) != term)
            shorter, error = solve(terms * without, costs, weights, pull)
            if error <= most_error:
                coefficients, is_used = shorter, without
    return coefficients


def _doubts(terms: Floats, losses: Floats) -> Floats:
    """For one config, a loss that grows with each problem's distance from those that measured it.

    Small tiles are measured on small problems, which do not show what a large one would cost.
    """
    is_measured = ~np.isnan(losses)
    points = np.log1p(terms) / np.sqrt(terms.shape[1])
    distances = np.zeros(len(losses))
    nearest = scipy.spatial.KDTree(points[is_measured])
    distances[~is_measured], _ = nearest.query(points[~is_measured])
    return np.minimum(DOUBT_A_DISTANCE * distances, LARGEST_DOUBT)


def fit_formulas(
    terms: Floats, is_common: Bools, losses: Floats, least: Floats, admits: Bools, classes: Ints
) -> Floats:
    """A row of coefficients for each config. `terms` is configs by problems by terms.

    An error that all of a problem's configs share changes no choice, so most of it is forgiven.
    A common term, such as the launch or the bytes read, costs every config about the
    same, so each config's few results are helped out by the others'.
    """
    measured = weights_of(losses)
    is_open = admits & np.isnan(losses)
    doubts = np.array(list(map(_doubts, terms, losses)))
    costs = least * np.exp(np.where(np.isnan(losses), doubts, losses))
    strengths = POOLING * is_common * np.sqrt(((terms[0] / least[:, None]) ** 2).mean(axis=0))
    pull = None
    weights = measured
    shared = np.ones(len(least))
    for _ in range(ROUNDS):
        each_config = zip(terms, costs / shared, weights, strict=True)
        coefficients = np.array([solve(*own, pull)[0] for own in each_config])
        pull = Pull(np.average(coefficients, axis=0, weights=measured.sum(axis=1)), strengths)
        predicted = np.maximum(np.einsum("cpt,ct->cp", terms, coefficients), 1e-300)
        errors = np.log(costs / predicted)
        by_class = class_errors(errors, measured, classes)
        own = (measured**2 * (errors - by_class)).sum(axis=0)
        shared = np.exp(by_class + own / ((measured**2).sum(axis=0) + OFFSET_PULL))
        weights = np.where(is_open & (predicted * shared < costs), UNMEASURED_WEIGHT, measured)
    assert pull
    each_config = zip(terms, costs / shared, weights, strict=True)
    return np.array([_shortened(*own, pull) for own in each_config])
