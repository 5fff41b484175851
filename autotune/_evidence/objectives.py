"""Which objective a query is answered by."""

from collections.abc import Sequence

from autotune._core.context import Ranking
from autotune._core.records import RECORDED_KINDS, Source
from autotune._store.sources import Use
from runners.objective import TIME, Objective


def _own_first(uses: Sequence[Use]) -> Sequence[Use]:
    """An import or a replay decides nothing where the user's own studies have."""
    return [use for use in uses if use.source.kind not in RECORDED_KINDS] or uses


def usual_name(uses: Sequence[Use]) -> str:
    """Time, or else what was optimised first. So a later study never changes a query's meaning."""
    names = [use.objective.name for use in sorted(_own_first(uses), key=lambda use: use.first_at)]
    return TIME if TIME in names or not names else names[0]


def chosen(ranking: Ranking, uses: Sequence[Use], sources: Sequence[Source]) -> Objective:
    """What the query leaves open is as in the latest of the uses that optimised that metric."""
    name = ranking.objective or usual_name(uses)
    tuned = _own_first([use for use in uses if use.objective.name == name])
    if tuned:
        latest = max(tuned, key=lambda use: use.last_at).objective
    else:
        units = (source.metrics[name] for source in sources if name in source.metrics)
        latest = Objective.of(name, None, unit=next(units, ""))
    bounds = latest.bounds if ranking.bounds is None else ranking.bounds
    return Objective.of(name, ranking.direction or latest.direction, bounds)


def can_answer(source: Source, objective: Objective, uses: Sequence[Use]) -> bool:
    """Whether it gives the metrics. One that only ever ran the other way means something else."""
    if not all(map(source.gives, {objective.name, *objective.bounded})):
        return False
    same_name = [use for use in uses if use.objective.name == objective.name]
    every = {use.objective.direction for use in same_name}
    own = {use.objective.direction for use in same_name if use.source.id == source.id}
    return len(every) < 2 or not own or objective.direction in own
