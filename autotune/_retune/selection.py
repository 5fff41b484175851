"""What is retuned, where the user does not say."""

from collections.abc import Sequence

from autotune._core.context import Context
from autotune._core.plugin import Plugin
from search_spaces.errors import InputError, unknown
from search_spaces.heuristic import Heuristic, Threshold

MOST_THRESHOLDS = 10
"""Each doubles the work."""


def choose_heuristic(plugin: Plugin, name: str | None) -> Heuristic:
    """The named one, else the first that says what is tunable, else the default baseline."""
    tunable = (each for each in (*plugin.space.heuristics, *plugin.heuristics) if each.tunable)
    found = plugin.heuristic(name) if name else next(tunable, plugin.heuristic())
    if found is None:
        raise InputError(f'space "{plugin.space.name}" has no heuristic. Use `autotune table`.')
    return found


def choose_parameters(heuristic: Heuristic, context: Context, wanted: Sequence[str]) -> list[str]:
    stock = heuristic.parameters(context.target)
    if not stock:
        raise InputError(f'heuristic "{heuristic.name}" has no parameters. Name another, or none.')
    for name in wanted:
        if name not in stock:
            context.space.refuse(name)
            raise unknown(f"{heuristic.name}'s parameter", name, stock)
    names = list(dict.fromkeys(wanted or heuristic.tunable or stock))
    if sum(isinstance(heuristic.tunable.get(name), Threshold) for name in names) > MOST_THRESHOLDS:
        raise InputError(
            f"{MOST_THRESHOLDS} thresholds at most are retuned at once. Use --parameter."
        )
    return names
