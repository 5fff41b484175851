"""Times a problem's leaders and its baseline again, in turns, until the winner is settled."""

import math
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from autotune._core.records import Purpose, Record, key
from autotune._evidence.ties import FEWEST_TURNS
from autotune._evidence.timings import Estimates
from autotune._evidence.weighing import Evidence, weigh
from autotune._search.execution.steps import Glances, Steps
from autotune._search.finals import Finals
from autotune._search.tuning import Tuning
from runners.runner import Status
from search_spaces.fields import Problem

TURNS_A_CONFIG = 2.3
TURNS_TO_SPARE = 10
"""With glances, a search and its rounds together get 2.3 x (its new configs + 10) of them."""
WHOLE_TURNS = 15
"""For the rounds, where each turn is a whole evaluation."""
LEADER_GLANCES = 5


def remeasuring(tuning: Tuning, problem: Problem) -> Steps:
    """What is still due follows from the stored results, so a finished study has nothing to do."""
    while True:
        records = tuning.records(problem)
        own = [record for record in records if record.source_id == tuning.source.id]
        own = [record for record in own if record.outcome.status == Status.OK]
        if not tuning.evaluator.runner.noisy and len({record.series for record in own}) < 2:
            return
        # Rounds that were stored with no series were finished under the rule of their time.
        if not own or (own[-1].purpose == Purpose.REMEASURE and own[-1].series is None):
            return
        evidence = weigh(tuning.context, problem, records, tuning.source)
        due = _due(tuning, evidence, own) if evidence.usable else []
        if not due:
            return
        configs = {record.config_key: record.config for record in own}
        batch = [tuning.context.space.config(configs[name]) for name in due]
        yield Glances(batch) if _glances(tuning) > 1 else batch


def _glances(tuning: Tuning) -> int:
    """Where calls are capped, a glance would cost as much as a whole evaluation."""
    evaluator = tuning.evaluator
    return evaluator.runner.glances if evaluator.calls_left == math.inf else 1


def turns_allowed(glances: int, new_results: int) -> int:
    """For one problem's rounds. Only the turns that a leader must have may go beyond it."""
    if glances == 1:
        return WHOLE_TURNS
    return int(min(glances, TURNS_A_CONFIG) * (new_results + TURNS_TO_SPARE)) - new_results


def _due(tuning: Tuning, evidence: Evidence, own: Sequence[Record]) -> Sequence[str]:
    """`own` holds the source's successes."""
    runner = tuning.evaluator.runner
    glances = _glances(tuning)
    baseline = key(evidence.baseline.config) if evidence.baseline else None
    if baseline in evidence.failed:
        baseline = None
    if len({*evidence.usable, baseline} - {None}) < 2:
        return [name for name, tally in evidence.usable.items() if len(tally.values) < glances]
    turns = [] if own[-1].purpose != Purpose.REMEASURE else evidence.turns
    if not runner.noisy:
        # Each config was timed once, which is enough unless the machine has changed between runs.
        if not turns:
            return _old_leaders(evidence, own, baseline)
        if Estimates(evidence.timings).is_exact:
            return []
    finals = Finals(
        timings=evidence.timings,
        turns=turns,
        entrants=evidence.usable.keys(),
        baseline=baseline,
        turns_left=turns_allowed(glances, _new_results(own)) - len(turns),
        leader_turns=max(glances, LEADER_GLANCES) if glances > 1 else FEWEST_TURNS,
    )
    return list(map(str, finals.next_round()))


def _old_leaders(evidence: Evidence, own: Sequence[Record], baseline: str | None) -> list[str]:
    """The baseline and the best config of earlier runs."""
    old = {record.config_key for record in own if record.series != own[-1].series}
    leader = next((name for name in evidence.ranked if name in old), None)
    return list(filter(None, dict.fromkeys([baseline, leader])))


def _new_results(own: Sequence[Record]) -> int:
    """How many came between the last rounds and these."""
    before = dropwhile(lambda record: record.purpose == Purpose.REMEASURE, reversed(own))
    return len(list(takewhile(lambda record: record.purpose != Purpose.REMEASURE, before)))
