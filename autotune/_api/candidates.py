"""Lists a problem's legal configs."""

import logging

from autotune._core.context import Context, TargetName
from autotune._core.facts import fact_rows
from autotune._store.connection import Location
from autotune._study.any_space import any_space
from autotune._study.sheets import Rows
from search_spaces.errors import NoResultError
from search_spaces.fields import Given

log = logging.getLogger("autotune")


def candidates(
    space: str,
    problem: Given,
    *,
    target: TargetName,
    options: Given | None = None,
    db: Location = None,
) -> Rows:
    """Every candidate with its predicted `cost`, best first. Raises NoResultError for none.

    In a space that charges for `doubt`, the order is that of cost times doubt.
    """
    with any_space(space, db) as (_, find, plugin_on):
        described = find(target)
        context = Context.of(plugin_on(described), described, options)
    canonical = context.space.problem(problem)
    found, costs = context.ranked(canonical)
    if not len(found.configs):
        raise NoResultError(" ".join(found.notes))
    for note in found.notes:
        log.warning("%s", note)
    left_out = dict.fromkeys(found.configs.sparse, 0)
    rows = [context.space.as_given(each | left_out | each) for each in found.configs.rows()]
    predicted = [None] * len(rows) if costs is None else costs.tolist()
    facts = fact_rows(context, canonical, found.configs)
    listed = [
        config | {"cost": cost, "unit": context.space.unit} | estimates | config
        for config, cost, estimates in zip(rows, predicted, facts, strict=True)
    ]
    if context.space.doubt_note:
        doubts = context.doubts(canonical, found.configs).tolist()
        for row, doubt in zip(listed, doubts, strict=True):
            row["doubt"] = doubt
    return listed
