"""Optuna's storage, for its dashboard: a study for each target, problem and source."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy as sa
from optuna import distributions, storages
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from autotune._exchange.results_file import OWN_KEY, Item, ResultsFile, failure
from autotune._search.strategies.asker import quiet_optuna
from runners.runner import Outcome
from search_spaces.errors import InputError
from search_spaces.fields import Given, describe
from search_spaces.values import shown

MOST_CHOICES = 8
"""A numeric parameter with more values is drawn on a numeric axis."""


@contextmanager
def _opened(path: Path, journal: bool, *, new: bool) -> Iterator[storages.BaseStorage]:
    with quiet_optuna():
        if journal:
            yield storages.JournalStorage(JournalFileBackend(str(path)))
            return
        url = sa.URL.create("sqlite", database=str(path)).render_as_string()
        try:
            storage = storages.RDBStorage(url, skip_table_creation=not new)
        except (sa.exc.DBAPIError, optuna.exceptions.OptunaError, RuntimeError):
            raise InputError("it is not Optuna's storage. To add a store, use merge.") from None
        try:
            if new:
                # The draft is synced once it is whole.
                storage.engine.dispose()
                sa.event.listen(storage.engine, "connect", _without_syncing)
            yield storage
        finally:
            storage.remove_session()
            storage.engine.dispose()


def _without_syncing(connection: Any, _: object) -> None:
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")


def _axes(configs: Sequence[Mapping[str, Any]]) -> dict[str, distributions.BaseDistribution]:
    axes: dict[str, distributions.BaseDistribution] = {}
    for name in dict.fromkeys(name for config in configs for name in config):
        values = list({config[name] for config in configs if name in config})
        kinds = set(map(type, values))
        if kinds <= {int, float} and len(values) > MOST_CHOICES:
            axis = (
                distributions.IntDistribution if kinds == {int} else distributions.FloatDistribution
            )
            axes[name] = axis(min(values), max(values))
        else:
            ordered = sorted(values, key=lambda value: (isinstance(value, str), value))
            axes[name] = distributions.CategoricalDistribution(ordered)
    return axes


def _trials(items: Sequence[Item], problem: Given) -> Iterator[FrozenTrial]:
    configs = [{k: shown(v) for k, v in item.values.items() if k not in problem} for item in items]
    axes = _axes(configs)
    for item, config in zip(items, configs, strict=True):
        cost, own = item.outcome.cost, {"status": item.outcome.status, "config": config}
        trial = optuna.trial.create_trial(
            state=TrialState.FAIL if cost is None else TrialState.COMPLETE,
            value=cost,
            params=config,
            distributions={name: axes[name] for name in config},
            user_attrs={OWN_KEY: own | dict(item.record)},
        )
        moment = datetime.fromtimestamp(item.record["at"] / 1e9)
        trial.datetime_start = trial.datetime_complete = moment
        yield trial


def write_optuna(results: ResultsFile, path: Path, *, journal: bool) -> None:
    context, groups = results.context, defaultdict(list)
    for item in results.items():
        problem = tuple((n, item.values[n]) for n in context["problem"] if n in item.values)
        groups[item.target, problem, item.record["source"]].append(item)
    with _opened(path, journal, new=True) as storage:
        for number, ((target, pairs, source), items) in enumerate(groups.items()):
            label = f"{context['sources'][source]['name']} {source[:8]}"
            parts = (context["space"], target, describe(dict(pairs)), label)
            name, direction = (
                ", ".join(filter(None, parts)),
                context["sources"][source]["direction"],
            )
            study = optuna.create_study(storage=storage, study_name=name, direction=direction)
            own = {"target": target, "problem": dict(pairs)}
            study.set_user_attr(OWN_KEY, own | ({} if number else {"context": context}))
            study.add_trials(_trials(items, dict(pairs)))


def read_optuna(path: Path, *, journal: bool) -> ResultsFile:
    items, context = [], dict[str, Any]()
    with _opened(path, journal, new=False) as storage:
        for study in storage.get_all_studies():
            if not (own := study.user_attrs.get(OWN_KEY)):
                raise InputError(f'study "{study.study_name}" was not exported by autotune.')
            context = own.get("context", context)
            for trial in optuna.load_study(study_name=study.study_name, storage=storage).trials:
                record = dict(trial.user_attrs[OWN_KEY])
                status, values = record.pop("status"), own["problem"] | record.pop("config")
                outcome = Outcome(cost=trial.value) if status == "ok" else failure(status)
                place = f'{path}, study "{study.study_name}", trial {trial.number}'
                items.append(Item(place, values, outcome, own["target"], record))
    columns = list(dict.fromkeys(name for item in items for name in item.values))
    return ResultsFile(items=lambda: items, columns=columns, unit="", source="", context=context)
