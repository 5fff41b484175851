"""What the rest of the store has to say about one source's answer."""

from collections.abc import Iterator

from autotune._core.records import RECORDED_KINDS, Source, key
from autotune._evidence.reader import Reader
from autotune._evidence.versions import in_words
from autotune._evidence.weighing import TIE_MARGIN, Evidence
from runners.objective import TIME, Objective
from runners.runner import Trust
from runners.units import convert, converts
from search_spaces.fields import Problem


def version_remarks(reader: Reader, source: Source, objective: Objective) -> Iterator[str]:
    if earlier := reader.sources.earlier(objective).get(source.id):
        yield (
            f"This was measured with an earlier version: {in_words(earlier.changed)} changed "
            "since. Tune this problem again."
        )


def objective_remarks(reader: Reader, problem: Problem, objective: Objective) -> Iterator[str]:
    usual = reader.sources.objective
    if objective.name != usual.name:
        yield f"This problem was tuned for {objective.name}, and not for {usual.name}."
    tuned = {use.objective.name for use in reader.sources.uses_for(problem)}
    for name in sorted(tuned - {objective.name}) if not reader.context.ranking.objective else ():
        yield f"It was also tuned for {name}. See --objective {name}."


def rival_remarks(reader: Reader, problem: Problem, own: Evidence) -> Iterator[str]:
    """Costs of different sources are never compared to choose, but a user should hear of them."""
    breadth, objective = reader.breadths(problem), own.objective
    if len(breadth) < 2:
        return
    is_recorded = own.source.kind in RECORDED_KINDS
    for source in reader.sources.in_order(objective, breadth):
        is_wider = is_recorded and breadth[source.id] >= 2 * breadth.get(own.source.id, 0)
        has_say = source.trust > Trust.MODEL and (source.trust >= own.source.trust or is_wider)
        if (
            source.id == own.source.id
            or not has_say
            or reader.sources.is_replaced(source, objective)
        ):
            continue
        if not reader.sources.has_usual_unit(source, objective):
            unit = source.unit(reader.context.space, objective.name)
            yield f"Results in {unit} are set aside. To keep them apart, name their objective."
            continue
        rival = reader.leaders_of(problem, source, objective)
        if _is_news(reader, own, rival, is_wider):
            space, winner = reader.context.space, rival.winner
            figure = f"{winner.value:.4g} {source.unit(space, objective.name)}".strip()
            word = "faster" if objective.name == TIME else "better"
            yield (
                f'Source "{source.name}" knows a config that may be {word}: '
                f"{space.summarize_config(space.config(winner.config))}, "
                f"{source.trust.evidence} at {figure}. See --source {source.name}."
            )


def _is_news(reader: Reader, own: Evidence, rival: Evidence, is_wider: bool) -> bool:
    if not rival.usable:
        return False
    name = key(rival.winner.config)
    if name == key(own.winner.config) or name in own.failed:
        return False
    space, metric = reader.context.space, own.objective.name
    unit, rival_unit = own.source.unit(space, metric), rival.source.unit(space, metric)
    if not converts(rival_unit, unit):
        # Its figures say nothing here, but it has looked at configs that this source has not.
        return name not in own.usable and (is_wider or not (unit and rival_unit))
    cost = own.objective.cost(convert(rival.winner.value, rival_unit, unit))
    return cost < own.winner.cost * (1 - TIE_MARGIN) or (is_wider and name not in own.usable)
