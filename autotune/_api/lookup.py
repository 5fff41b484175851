"""Answers as `best` does, from memory."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from autotune._api.best import from_model, from_table, stored_table
from autotune._core.context import TargetName
from autotune._core.records import key
from autotune._core.warning import warn_once
from autotune._evidence.reader import Reader
from autotune._evidence.remarks import version_remarks
from autotune._evidence.stored_context import stored_context
from autotune._store.connection import Location
from autotune._store.store import open_store
from runners.objective import Objective
from search_spaces.errors import NoResultError
from search_spaces.fields import Config, Given, Problem, Value, describe

MOST_REMEMBERED = 2**16


def _torch_names(problem: Problem) -> dict[Value, Value]:
    """A Triton kernel's results say `float16`, and its caller has a `torch.float16` at hand."""
    dtype = str(problem.get("dtype", ""))
    return {f"torch.{dtype.removeprefix('torch.')}": dtype} if dtype else {}


def lookup(
    space: str, *, target: TargetName, db: Location = None, options: Given | None = None
) -> Callable[..., Config]:
    """A function from a problem's keys to its config, for a hot loop. It reads the store only now.

    It gives the stored best, or else the choice of the latest table, the model or the baseline.
    It raises NoResultError where there is none of those.
    """
    winners: dict[str, Config] = {}
    failed: dict[str, set[str]] = {}
    torch_names: dict[Value, Value] = {}
    with open_store(db, create=False) as store:
        context = stored_context(store, space, target, options, None)
        reader = Reader(store, context)
        table = stored_table(store, reader)
        remarks = list(table.remarks) if table else []
        for entry in store.workload(space, context.target.name):
            torch_names |= _torch_names(entry.problem)
            evidence, failed[key(entry.problem)] = reader.leaders(entry.problem)
            if evidence:
                winners[key(entry.problem)] = evidence.result(context, entry.problem).config
                remarks += version_remarks(reader, evidence.source, evidence.objective)
    for remark in remarks:
        warn_once(store.place, f"{space}: {remark}")

    def guess(problem: Problem) -> Config:
        ruled_out = failed.get(key(problem), set())
        # A problem that was measured, and met no bound, must not get a guess in its place.
        if not (context.objective.bounds and key(problem) in failed):
            if found := from_table(context, table, problem, ruled_out):
                return found.config
            if context.plugin.model and context.objective == Objective():
                return from_model(context, problem, ruled_out).config
            baseline = context.baseline(problem)
            if baseline and key(baseline) not in ruled_out and context.legal(problem, [baseline]):
                warn_once(store.place, f"{space}: with no table, a new problem gets the baseline.")
                return context.space.as_given(baseline)
        raise NoResultError(
            f"nothing usable is stored for {describe(problem) or space} on {context.target.name}. "
            "Tune it, or make a table."
        )

    @lru_cache(MOST_REMEMBERED)
    def remembered(**values: Any) -> Config:
        problem = context.space.problem(values)
        if problem.get("dtype") in torch_names and key(problem) not in failed:
            problem = {**problem, "dtype": torch_names[problem["dtype"]]}
        return winners.get(key(problem)) or guess(problem)

    def config_for(**problem: Any) -> Config:
        return dict(remembered(**problem))

    return config_for
