"""The best known config for one problem."""

from collections.abc import Sequence
from dataclasses import replace

from autotune._core.context import Context, TargetName
from autotune._core.plugin import ModelRunner
from autotune._core.records import Purpose, Record, Source, key
from autotune._core.results import Result
from autotune._evidence.reader import Reader
from autotune._evidence.stored_context import stored_context
from autotune._evidence.weighing import weigh
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from autotune._tables.table import Table
from search_spaces.errors import NoResultError
from search_spaces.fields import Config, Given, Problem, describe


def best(
    space: str,
    problem: Given | None = None,
    *,
    target: TargetName,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
) -> Result:
    """The best stored config. On a miss, the latest table's choice or else the model's.

    `origin` says which. Naming a `source` asks for its stored results alone.
    Raises NoResultError where there is no answer.
    """
    with open_store(db, create=False) as store:
        context = stored_context(store, space, target, options, heuristic)
        canonical = context.space.problem(problem or {})
        evidence, failed = Reader(store, context, source).leaders(canonical)
        if evidence:
            return evidence.result(context, canonical)
        if source is not None:
            raise NoResultError(
                f'source "{source}" has no usable result for {describe(canonical)}.'
            )
        if found := _from_table(store, context, canonical, failed):
            return found
        if not context.plugin.model:
            known = ", ".join(store.target_names(space))
            raise NoResultError(
                f"nothing usable is stored for {describe(canonical) or space} on "
                f"{context.target.name}. Targets with results: {known}."
            )
    return from_model(context, canonical, failed)


def _from_table(
    store: Store, context: Context, problem: Problem, failed: set[str]
) -> Result | None:
    stored = store.latest_table(context.space.name, context.target.name)
    if stored is None:
        return None
    sources, table = (
        [store.source(source_id) for source_id in stored[0]],
        Table.from_json(stored[1]),
    )
    if any(map(context.is_retired, sources)):
        return None
    # The model knows more of a problem far from the table's own than the table does.
    config = table.select(**problem) if table.spans(problem) or not context.plugin.model else None
    if config is None or key(config) in failed or context.reasons(problem, [config])[0]:
        return None
    if context.plugin.model:
        result = _predicted(context, problem, [config], allowed={key(config)})
    else:
        result = replace(
            context.result(problem, sources[0], config, None, None), evidence="predicted"
        )
    return replace(result, origin="table")


def from_model(context: Context, problem: Problem, failed: set[str]) -> Result:
    found, _ = context.ranked(problem, most=len(failed) + 1)
    configs = [config for config in found.configs.rows() if key(config) not in failed]
    if not configs:
        raise NoResultError(
            " ".join(found.notes) if not len(found.configs) else "every candidate failed."
        )
    allowed = {key(configs[0]), key(context.baseline(problem))} - failed
    result = _predicted(context, problem, configs[:1], allowed)
    return replace(result, origin="model", notes=(*found.notes, *result.notes))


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
    evidence = weigh(context, problem, records, source)
    usable = {name: tally for name, tally in evidence.usable.items() if name in allowed}
    return replace(evidence, usable=usable).result(context, problem)
