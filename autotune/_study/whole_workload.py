"""Tunes a workload as a whole, within a total that caps every runner call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autotune._core.records import Purpose, key
from autotune._core.results import Result
from autotune._search import phases
from autotune._search.answers import cases_of
from autotune._search.execution.steps import Steps
from autotune._search.plan import Plan
from autotune._search.tuning import Tuning
from autotune._search.workload.spending import WorkloadSearch
from autotune._tables.learn.families import folds_of
from autotune._tables.learn.learning import FEWEST_TO_SCORE, in_order, scored_method
from autotune._tables.scoring import picks
from autotune._tables.settings import TableSettings
from autotune._tables.table import Table
from runners.runner import Runner, Status
from search_spaces.fields import Config, Problem

REMEASURING_SHARE = 0.1
MOST_VERIFYING_SHARE = 0.25
VERIFIED_A_PROBLEM = 1.5


def tune_whole(
    tuning: Tuning,
    plan: Plan,
    *,
    total: int,
    tables: TableSettings,
    seconds: float,
    verifier: Runner | None = None,
) -> None:
    """Stored results of this source count against the total, so a rerun goes on where it was."""
    spent = _stored_calls(tuning, retry_failed=plan.retry_failed)
    tuning.cached = spent
    tuning.evaluator.calls_left = total - spent
    if plan.retry_failed:
        spent += _retry_failures(tuning)
    reserved = REMEASURING_SHARE * total if tuning.evaluator.runner.noisy else 0
    if verifier:
        reserved += min(VERIFIED_A_PROBLEM * len(tuning.entries), MOST_VERIFYING_SHARE * total)
    WorkloadSearch(
        tuning=tuning,
        total=total - int(reserved),
        spent=spent,
        rows=min(tables.max_rules, tables.max_configs or tables.max_rules),
        seed=plan.seed,
        seconds=seconds,
        table_picks=lambda: _unmeasured_picks(tuning, tables),
    ).run()
    if verifier:
        phases.verify(tuning, verifier)
    phases.remeasure(tuning)
    if verifier:
        phases.verify(tuning, verifier)


def _stored_calls(tuning: Tuning, *, retry_failed: bool) -> int:
    count = 0
    for entry in tuning.entries:
        for record in tuning.records(entry.problem):
            worked = record.outcome.status == Status.OK
            is_own = record.source_id == tuning.source.id
            tuning.evaluator.has_worked |= is_own and worked
            if is_own:
                count += worked or not retry_failed
            else:
                count += record.purpose == Purpose.VERIFY
    return count


def _retry_failures(tuning: Tuning) -> int:
    """Gives the number of calls that it took."""

    def steps(problem: Problem) -> Steps:
        failed = tuning.evidence(problem).failed
        own = (r for r in tuning.records(problem) if r.source_id == tuning.source.id)
        configs = {
            record.config_key: record.config for record in own if record.config_key in failed
        }
        legal = tuning.context.legal(problem, list(configs.values()))
        if legal:
            yield [tuning.context.space.config(config) for config in legal]

    tuning.drive(Purpose.SEARCH, steps)
    return tuning.evaluator.calls[Purpose.SEARCH]


def _unmeasured_picks(tuning: Tuning, tables: TableSettings) -> Iterator[tuple[Problem, Config]]:
    """What a scored table takes on trust, whether fitted on the problem or not."""
    context = tuning.context
    cases = in_order(cases_of(tuning))
    if tables.kind == "rules" or len(cases) < FEWEST_TO_SCORE:
        return
    method = scored_method(context, cases, tables.limits, folds_of(context, cases))
    for pick in [*picks(context, method.fitter(cases, 1), cases), *method.held_out]:
        if pick.config and pick.cost is None and not pick.failed:
            yield pick.case.entry.problem, pick.config


def with_table_results(tuning: Tuning, probed: Sequence[Result], table: Table) -> list[Result]:
    """In the workload's order. A problem that was not probed gets the table's choice."""
    context = tuning.context
    by_problem = {key(result.problem): result for result in probed}
    results = []
    for entry in tuning.entries:
        if key(entry.problem) in by_problem:
            results.append(by_problem[key(entry.problem)])
            continue
        chosen = table.select(**entry.problem)
        config = context.space.config(chosen) if chosen else context.baseline(entry.problem)
        failed = tuning.evidence(entry.problem).failed
        if config and key(config) not in failed and context.legal(entry.problem, [config]):
            result = context.result(
                entry.problem, tuning.source, config, None, None, context.objective
            )
            results.append(replace(result, name=entry.name, evidence="predicted", origin="table"))
    return results
