"""Lists the built-in targets."""

from typing import Any

from autotune._core import registry
from autotune._core.context import TargetName
from search_spaces.errors import InputError


def targets(space: str | None = None, *, target: TargetName | None = None) -> list[dict[str, Any]]:
    """The built-in targets, or just `target`, each with its `space`, `name` and figures."""
    found, errors = [], []
    for name in [space] if space else registry.installed_names():
        known = registry.load(name).space
        try:
            loaded = list(map(known.target, [str(target)] if target else known.target_names()))
        except InputError as error:
            errors.append(error)
            continue
        found += [{"space": name, "name": each.name, **each.fields} for each in loaded]
    if errors and not found:
        raise max(errors, key=lambda error: "Did you mean" in str(error))
    return found
