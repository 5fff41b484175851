"""What is left to do for a problem, going by what the store holds of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from autotune._core.user_plugin import user_plugin
from autotune._search.online.journal import Journal
from autotune._store.history import attempts
from runners.runner import Status
from search_spaces.configs import Configs
from search_spaces.fields import Config

LEADERS = 2
"""The stored configs that new ones are timed against."""


@dataclass(frozen=True)
class Agenda:
    """Configs are given by their keys."""

    untried: list[str]
    """Those that may be timed. With none, the problem is settled."""
    leaders: list[str]
    ruled_out: set[str]


def agenda_of(
    journal: Journal, offered: Mapping[str, Config], budget: int, *, first_is_reference: bool
) -> Agenda:
    evidence = journal.evidence(offered)
    latest = {record.config_key: record.outcome.status for record in journal.stored}
    wrong = {name for name, status in latest.items() if status == Status.WRONG_RESULT}
    ruled_out = {*evidence.failed, *journal.fatal_configs}
    first = next((name for name in offered if name in wrong or name not in ruled_out), None)
    if first_is_reference and first in wrong:
        # The list now starts with a config that disagreed with the one that it started with then.
        ruled_out -= wrong
    elif evidence.usable:
        untried = [name for name in offered if name not in latest and name not in ruled_out]
        leaders = [name for name in evidence.ranked if name not in ruled_out][:LEADERS]
        return Agenda(_never_offered(journal, offered, untried, budget), leaders, ruled_out)
    if ruled_out >= offered.keys():
        ruled_out = set()
    return Agenda([name for name in offered if name not in ruled_out], [], ruled_out)


def _never_offered(
    journal: Journal, offered: Mapping[str, Config], untried: list[str], budget: int
) -> list[str]:
    """Those that no search with as large a budget has had the chance to pick."""
    context, problem = journal.context, journal.problem
    for definition, settings in attempts(journal.store, journal.place, problem):
        if not untried or (settings.get("budget") or budget) < budget:
            continue
        if definition == context.space.definition():
            return []
        then = user_plugin(context.space.name, definition).space
        configs = Configs.from_rows([offered[name] for name in untried])
        reasons = then.reasons(problem, context.target, {}, configs)
        untried = [name for name, reason in zip(untried, reasons, strict=True) if reason]
    return untried
