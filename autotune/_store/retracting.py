"""Takes back failures that were not their configs' fault, and finds configs to check that with."""

import json
from collections.abc import Sequence

import sqlalchemy as sa

from autotune._core.records import Purpose, Run
from autotune._store import schema
from autotune._store.store import Store
from runners.runner import Status
from search_spaces.fields import Config, Problem

SUCCESSES_READ = 4

_results = schema.results.c


def delete_results(store: Store, result_ids: Sequence[str]) -> None:
    store.link.write(sa.delete(schema.results).where(_results.id.in_(result_ids)))


def doubt_results(store: Store, result_ids: Sequence[str]) -> None:
    update = sa.update(schema.results).where(_results.id.in_(result_ids))
    store.link.write(update.values(purpose=Purpose.DOUBTED.value))


def has_run_before(store: Store, run: Run) -> bool:
    """Whether the run's source has another on its target."""
    runs = sa.select(schema.runs.c.id).filter_by(space=run.space, target=run.target)
    return len(store.read(runs.filter_by(source_id=run.source_id).limit(2))) > 1


def latest_successes(store: Store, run: Run) -> list[tuple[Problem, Config]]:
    """Of the run's source on its target, for any problem."""
    query = sa.select(schema.problems.c.problem, _results.config).join(schema.results)
    query = query.where(schema.problems.c.space == run.space, _results.target == run.target)
    query = query.where(_results.source_id == run.source_id, _results.status == Status.OK.value)
    query = query.group_by(schema.problems.c.problem, _results.config)
    rows = store.read(query.order_by(sa.func.max(_results.created_at).desc()).limit(SUCCESSES_READ))
    return [(json.loads(problem), json.loads(config)) for problem, config in rows]
