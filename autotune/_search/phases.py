"""The phases of a study: search each problem, compare configs across them, confirm, verify."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

from autotune._core.records import Purpose, key
from autotune._evidence.weighing import weigh
from autotune._search.execution.steps import Steps
from autotune._search.plan import UNLIMITED, Plan
from autotune._search.problem_search import ProblemSearch
from autotune._search.remeasuring import remeasuring
from autotune._search.strategies.asker import quiet_optuna
from autotune._search.strategies.transfer import Transfer
from autotune._search.tuning import Tuning
from autotune._store.retracting import has_run_before
from runners.runner import Runner, Status
from search_spaces.fields import Config, Problem


def search(tuning: Tuning, plan: Plan, seconds: float = math.inf) -> None:
    """Each problem has an equal share of the time that is left when it begins."""
    evaluator = tuning.evaluator
    transfer = Transfer(tuning.store, tuning.context, tuning.source, tuning.entries)
    end = time.monotonic() + seconds
    not_begun = len(tuning.entries)

    def steps(problem: Problem) -> Steps:
        nonlocal not_begun
        now = time.monotonic()
        deadline = now + (end - now) * min(evaluator.width / not_begun, 1)
        not_begun -= 1
        yield from _search_problem(tuning, plan, problem, transfer, deadline)

    counts_results = evaluator.runner.policy.is_costly and plan.budget < UNLIMITED
    with quiet_optuna():
        tuning.drive(Purpose.SEARCH, steps, parts=plan.budget if counts_results else 1)


def _search_problem(
    tuning: Tuning, plan: Plan, problem: Problem, transfer: Transfer, deadline: float
) -> Steps:
    """Searches under the study's options, then under each alternative that the space offers."""
    stored = tuning.records(problem)
    earlier = {r.config_key: r.outcome for r in stored if r.source_id == tuning.source.id}
    tuning.evaluator.has_worked |= any(each.status == Status.OK for each in earlier.values())
    reused: set[str] = set()
    for context in (tuning.context, *tuning.context.alternatives(problem).values()):
        if context is not tuning.context:
            stored = tuning.records(problem)
        problem_search = ProblemSearch(
            context=context,
            source=tuning.source,
            policy=tuning.evaluator.runner.policy,
            plan=plan,
            problem=problem,
            transfer=transfer,
            deadline=deadline,
            patience=tuning.evaluator.patience,
            glances=not context.objective.bounds,
        )
        yield from problem_search.steps(stored)
        tuning.notes.setdefault(key(problem), problem_search.notes)
        reused |= problem_search.charged & earlier.keys()
    if plan.retry_failed:
        reused = {name for name in reused if earlier[name].status == Status.OK}
    tuning.cached += len(reused)


def compare(tuning: Tuning, wanted: Callable[[Problem], Sequence[Config]]) -> None:
    """Evaluates each legal, new config that is wanted for a problem, outside any budget."""

    def steps(problem: Problem) -> Steps:
        known = {
            record.config_key
            for record in tuning.records(problem)
            if record.source_id == tuning.source.id or record.outcome.status.vetoes
        }
        new = {key(config): config for config in wanted(problem) if key(config) not in known}
        legal = tuning.context.legal(problem, list(new.values()))
        if legal:
            yield legal

    tuning.drive(Purpose.TABLE, steps)


def remeasure(tuning: Tuning) -> None:
    """Settles each winner, where the runner is noisy or the timings are of several runs."""
    runner = tuning.evaluator.runner
    is_resumed = runner.policy.on_hardware and has_run_before(tuning.store, tuning.evaluator.run)
    if runner.noisy or is_resumed:
        tuning.drive(Purpose.REMEASURE, partial(remeasuring, tuning))


def verify(tuning: Tuning, verifier: Runner) -> None:
    """Checks each winner. One that is vetoed gives way to the next."""
    checking = tuning.with_runner(verifier)

    def steps(problem: Problem) -> Steps:
        while True:
            records = tuning.records(problem)
            evidence = weigh(tuning.context, problem, records, tuning.source)
            checked = {r.config_key for r in records if r.source_id == checking.source.id}
            if not evidence.usable or key(evidence.winner.config) in checked:
                return
            yield [tuning.context.space.config(evidence.winner.config)]

    checking.evaluator.calls_left = tuning.evaluator.calls_left
    checking.drive(Purpose.VERIFY, steps)
    tuning.evaluator.calls_left = checking.evaluator.calls_left
    tuning.verified += checking.evaluator.calls[Purpose.VERIFY]
    checking.finish()
