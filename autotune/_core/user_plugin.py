"""Binds a space that a user declared or imported."""

from collections.abc import Callable

from autotune._core.plugin import Plugin
from search_spaces.declared.recorded import RecordedSpace
from search_spaces.fields import Config, JsonObject, Problem


def user_plugin(
    name: str,
    definition: JsonObject,
    model: str | Callable[[Problem, Config], float] | None = None,
) -> Plugin:
    if "parameters" not in definition:
        return Plugin(RecordedSpace(name, definition))
    from cost_models.declared import DeclaredModel
    from search_spaces.declared.space import DeclaredSpace

    space, model = DeclaredSpace(name, definition), model or definition["model"]
    return Plugin(space, DeclaredModel(space, model) if model else None)
