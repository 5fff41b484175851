"""What a tuning has found: each problem's winner, or why it has none."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autotune._core.records import Purpose, key
from autotune._core.results import Baseline, Result, Skipped
from autotune._evidence.failures import commonest
from autotune._evidence.remarks import rival_remarks
from autotune._evidence.weighing import Case, Evidence, weigh
from autotune._search.tuning import Tuning
from runners.runner import Status
from search_spaces.fields import Problem


def cases_of(tuning: Tuning, ignoring: Collection[Purpose] = ()) -> list[Case]:
    """The problems that have a usable config."""
    every = (Case(entry, tuning.evidence(entry.problem, ignoring)) for entry in tuning.entries)
    return [case for case in every if case.evidence.usable]


def alternative_cases(tuning: Tuning) -> dict[str, list[Case]]:
    """The same under each of the space's other options, by label."""
    found: dict[str, list[Case]] = {}
    for entry in tuning.entries:
        for label, evidence in _alternatives(tuning, entry.problem):
            found.setdefault(label, []).append(Case(entry, evidence))
    return found


def _alternatives(tuning: Tuning, problem: Problem) -> Iterator[tuple[str, Evidence]]:
    for label, context in tuning.context.alternatives(problem).items():
        evidence = weigh(context, problem, tuning.records(problem), tuning.source)
        if evidence.usable:
            yield label, evidence


def result_of(tuning: Tuning, case: Case) -> Result:
    problem = case.entry.problem
    result = case.evidence.result(tuning.context, problem)
    remarks = rival_remarks(tuning.reader, problem, case.evidence)
    notes = dict.fromkeys([*tuning.notes.get(key(problem), ()), *result.notes, *remarks])
    alternatives = {
        label: Baseline(tuning.context.space.config(evidence.winner.config), evidence.winner.value)
        for label, evidence in _alternatives(tuning, problem)
    }
    return replace(result, name=case.entry.name, notes=tuple(notes), alternatives=alternatives)


def skipped_by(tuning: Tuning, results: Sequence[Result]) -> list[Skipped]:
    answered = {key(result.problem) for result in results}
    return [
        Skipped(
            target=tuning.context.target.name,
            problem=entry.problem,
            name=entry.name,
            reason=_why_skipped(tuning, entry.problem),
        )
        for entry in tuning.entries
        if key(entry.problem) not in answered
    ]


def _why_skipped(tuning: Tuning, problem: Problem) -> str:
    space = tuning.context.space
    reasons = list(tuning.notes.get(key(problem), ()))
    records = tuning.records(problem)
    own = [record.outcome for record in records if record.source_id == tuning.source.id]
    worked = any(outcome.status == Status.OK for outcome in own)
    if worked and tuning.context.objective.bounds:
        reasons.append(f"No config keeps within {' and '.join(tuning.context.objective.bounds)}.")
    failures = [outcome for outcome in own if outcome.status != Status.OK]
    failures = failures or [r.outcome for r in records if r.outcome.status != Status.OK]
    if failures:
        usual, _ = commonest(failures)
        lead = "No config is usable" if worked else "No config succeeded"
        reasons.append(f"{lead}. The commonest failure ({usual.status}): {usual.log}")
    elif not (records or reasons) and tuning.evaluator.failures:
        usual, _ = commonest(tuning.evaluator.failures)
        reasons.append(
            f"It was not tried. The commonest failure elsewhere ({usual.status}): {usual.log}"
        )
    for label, evidence in _alternatives(tuning, problem):
        best = space.summarize_config(space.config(evidence.winner.config))
        reasons.append(f"Best of {label}: {best}.")
    return " ".join(reasons) or "No config has a cost."
