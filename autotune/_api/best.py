"""The best known config for one problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from autotune._api.arguments import ranking_of
from autotune._core.context import AS_TUNED, Context, TargetName
from autotune._core.plugin import ModelRunner
from autotune._core.records import Purpose, Record, Source, key
from autotune._core.results import Result
from autotune._evidence.reader import Reader
from autotune._evidence.remarks import objective_remarks, rival_remarks, version_remarks
from autotune._evidence.stored_context import stored_context
from autotune._evidence.weighing import TIE_MARGIN, Evidence, weigh
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from autotune._tables.table import Table
from runners.objective import TIME, Objective
from search_spaces.configs import Configs, Floats
from search_spaces.errors import NoResultError
from search_spaces.fields import Config, Given, Problem, describe

OUTSIDE = "This problem is outside the ranges that the table was fitted on. Tune it to be sure."
BASELINE_KEPT = "The table vouches for no other config here, so this is the baseline."


def best(
    space: str,
    problem: Given | None = None,
    *,
    target: TargetName,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
    objective: str | None = None,
    direction: str | None = None,
    bounds: Sequence[str] | None = None,
) -> Result:
    """The best stored config. On a miss, the latest table's choice or else the model's.

    `origin` says which. Naming a `source` asks for its stored results alone. `objective`,
    `direction` and `bounds` rank them otherwise than they were tuned.
    Raises NoResultError where there is no answer.
    """
    ranking = ranking_of(objective, direction, bounds)
    with open_store(db, create=False) as store:
        context = stored_context(
            store, space, target, options, heuristic, ranking=ranking, only=problem or {}
        )
        canonical = context.space.problem(problem or {})
        reader = Reader(store, context, source)
        evidence, failed = reader.leaders(canonical)
        if evidence:
            return context.with_winner_notes([_remarked(reader, canonical, evidence)])[0]
        if source is not None:
            raise NoResultError(
                f'source "{source}" has no usable result for {describe(canonical)}.'
            )
        wanted = reader.sources.objective_for(canonical)
        # A problem that was measured, and met no bound, must not get a guess in its place.
        may_guess = not (wanted.bounds and store.records(space, context.target.name, canonical))
        table = stored_table(store, reader) if may_guess else None
        if found := from_table(context, table, canonical, failed):
            return context.with_winner_notes([found])[0]
        # A built-in model goes on answering for time, whatever else its target was tuned for.
        is_open = may_guess and ranking == AS_TUNED and not context.space.is_users
        if not (
            context.plugin.model and (wanted == Objective() or (is_open and wanted.name != TIME))
        ):
            known = ", ".join(store.target_names(space))
            for_what = "" if wanted == Objective() else f", for {wanted}"
            raise NoResultError(
                f"nothing usable is stored for {describe(canonical) or space} on "
                f"{context.target.name}{for_what}. Targets with results: {known}."
            )
    return context.with_winner_notes([from_model(context, canonical, failed)])[0]


def _remarked(reader: Reader, problem: Problem, evidence: Evidence) -> Result:
    result = evidence.result(reader.context, problem)
    notes = (
        *version_remarks(reader, evidence.source, evidence.objective),
        *result.notes,
        *rival_remarks(reader, problem, evidence),
        *objective_remarks(reader, problem, evidence.objective),
    )
    return replace(result, notes=notes)


class KeptTable(NamedTuple):
    table: Table
    source: Source
    """One of those that it rests on."""
    remarks: Sequence[str]


def stored_table(store: Store, reader: Reader) -> KeptTable | None:
    """The latest, unless its sources no longer hold."""
    context = reader.context
    objective = context.objective
    stored = store.latest_table(context.space.name, context.target.name, objective)
    if stored is None:
        return None
    sources = [store.source(source_id) for source_id in stored[0]]
    if any(context.is_retired(each) or not each.gives(objective.name) for each in sources):
        return None
    remarks = {note: None for each in sources for note in version_remarks(reader, each, objective)}
    return KeptTable(Table.from_json(stored[1]), sources[0], list(remarks))


def from_table(
    context: Context, kept: KeptTable | None, problem: Problem, failed: set[str]
) -> Result | None:
    if kept is None:
        return None
    table, source, remarks = kept
    objective = context.objective
    has_model = context.plugin.model and objective == Objective()
    is_inside = table.spans(problem)
    if has_model and not is_inside:
        # The model knows more of a problem far from the table's own than the table does.
        return None
    selected = table.select(**problem)
    config = None if selected is None else context.space.config(selected)
    doubts = [] if is_inside else [OUTSIDE]
    if config is None and not has_model:
        config, doubts = context.baseline(problem), [BASELINE_KEPT]
    if config is None or key(config) in failed or context.reasons(problem, [config])[0]:
        return None
    if has_model:
        result = _predicted(context, problem, [config], allowed={key(config)})
    else:
        result = context.result(problem, source, config, None, None, objective)
    return replace(
        result, evidence="predicted", origin="table", notes=(*remarks, *doubts, *result.notes)
    )


def from_model(context: Context, problem: Problem, failed: set[str]) -> Result:
    found, costs = context.ranked(problem)
    leaders = found.configs.take(slice(len(failed) + 1)).rows()
    configs = [config for config in leaders if key(config) not in failed]
    if not configs:
        raise NoResultError(
            " ".join(found.notes) if not len(found.configs) else "every candidate failed."
        )
    allowed = {key(configs[0]), key(context.baseline(problem))} - failed
    result = _predicted(context, problem, configs[:1], allowed)
    notes = [*found.notes, *result.notes]
    if costs is not None and result.cost:
        notes += _passed_over(context, problem, found.configs, costs / result.cost)
    return replace(result, origin="model", notes=tuple(notes))


def _passed_over(context: Context, problem: Problem, configs: Configs, shares: Floats) -> list[str]:
    """Says so if doubt decided the answer. `shares` are the configs' costs over the answer's."""
    least = shares[context.doubts(problem, configs) > 1].min(initial=1)
    if least >= 1 - TIE_MARGIN:
        return []
    passed = f"A config that seems {1 / least - 1:.0%} faster was passed over."
    return [f"{passed} {context.space.doubt_note}".strip()]


def _predicted(
    context: Context, problem: Problem, configs: Sequence[Config], allowed: set[str]
) -> Result:
    """The model's pick of the `allowed` among `configs` and the baseline."""
    runner = context.plugin.runner(ModelRunner.name)
    source, baseline = Source.of(runner, context.target), context.baseline(problem)
    if baseline and context.can_run(problem, baseline):
        configs = [*configs, baseline]
    records = [
        Record(key(config), source.id, Purpose.SEARCH, outcome)
        for config, outcome in zip(
            configs, runner.run(problem, context.target, configs), strict=True
        )
    ]
    evidence = weigh(context, problem, records, source, Objective())
    usable = {name: tally for name, tally in evidence.usable.items() if name in allowed}
    return replace(evidence, usable=usable).result(context, problem)
