"""A kernel's live `triton.Config` objects, and the space that the store knows them by."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import triton

from autotune._core.context import Context
from autotune._core.records import key
from autotune._core.user_plugin import user_plugin
from autotune._exchange.triton_cache import RARE_OPTIONS, USUAL_OPTIONS, config_values
from search_spaces.declared.constraints import base_names, parse_declared
from search_spaces.declared.declaration import Space
from search_spaces.declared.definition import define, originals
from search_spaces.declared.recorded import typed_columns
from search_spaces.errors import InputError, at
from search_spaces.fields import Config, Problem, Value, describe
from search_spaces.target import Target
from search_spaces.values import as_stored, restored

UNIT = "us"
HOOK = "pre_hook"


def storable(value: Any) -> Value:
    """Whatever a store has no spelling for, such as a function, goes by its name."""
    if isinstance(value, triton.language.constexpr):
        value = value.value
    try:
        return as_stored(value)
    except InputError:
        return str(getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", repr(value)))


def names_in(constraint: str) -> set[str]:
    with at(f'constraint "{constraint}"'):
        return set(base_names(parse_declared(constraint)))


def configs_of(space: Mapping[str, Iterable[Any]] | Space, constraints: Sequence[str]) -> list[Any]:
    """Those that meet the constraints on parameters alone. The others wait for a launch."""
    hook = None
    if isinstance(space, Mapping):
        hook = space.get(HOOK)
        if not (hook is None or callable(hook)):
            raise InputError(f'space: "{HOOK}" must be one function, which every config gets.')
        parameters = {name: values for name, values in space.items() if name != HOOK}
        with at("space"):
            space = Space("kernel", parameters)
    own = [text for text in constraints if names_in(text) <= space.parameters.keys()]
    definition = define(space, {}, UNIT)
    definition["constraints"] = own
    declared = user_plugin(space.name, definition).space
    found = declared.candidates({}, Target("", {}), {})
    if not len(found.configs):
        raise InputError(f"space: {' '.join(found.notes)}")
    rows = found.configs.rows()
    if definition["baseline"]:
        baseline = declared.config(definition["baseline"])
        rows = [baseline, *(row for row in rows if row != baseline)]
    objects = originals(space)
    return [_config(restored(row, objects), hook) for row in rows]


def _config(values: dict[str, Any], hook: Any) -> Any:
    options = {name: values.pop(name) for name in (*USUAL_OPTIONS, *RARE_OPTIONS) if name in values}
    return triton.Config(values, pre_hook=hook, **options)


def _marks(configs: Sequence[Any]) -> list[tuple[int, Any]]:
    """What changes when a config is replaced or edited."""
    return [(id(config), config.all_kwargs()) for config in configs]


class Catalogue:
    def __init__(self, name: str, configs: Sequence[Any], constraints: Sequence[str]) -> None:
        self.configs = list(configs)
        self.constrained = {name for text in constraints for name in names_in(text)}
        rows = self._rows()
        self._space = Space.from_configs(name, rows, constraints, baseline=rows[0])
        self.parameters = list(self._space.parameters)
        self._definition = define(self._space, {}, UNIT)
        declared = user_plugin(name, self._definition).space
        canonical = list(map(declared.config, rows))
        self._keys = list(map(key, canonical))
        self.rows = dict(zip(self._keys, canonical, strict=True))
        """By key."""
        self._marks = _marks(configs)

    def lists(self, configs: Sequence[Any]) -> bool:
        return _marks(configs) == self._marks

    def _rows(self) -> list[Config]:
        """Configs that differ in nothing but their hooks also have the hook's name."""
        named = {name: value for name, value in RARE_OPTIONS.items() if name in self.constrained}
        values = [named | config_values(vars(config)) for config in self.configs]
        rows = [{name: storable(value) for name, value in each.items()} for each in values]
        hooks = [storable(config.pre_hook) for config in self.configs]
        kinds = Counter(name for name, _ in set(zip(map(key, rows), hooks, strict=True)))
        return [
            row | {HOOK: hook} if kinds[key(row)] > 1 else row
            for row, hook in zip(rows, hooks, strict=True)
        ]

    def context(self, problem: Problem, target: Target) -> Context:
        columns = typed_columns({name: [value] for name, value in problem.items()})
        plugin = user_plugin(self._space.name, self._definition | {"problem": columns})
        return Context.of(plugin, target)

    def legal(self, context: Context, problem: Problem, among: Sequence[Any]) -> dict[str, Any]:
        """Those that meet the constraints, by their keys, in the list's order."""
        wanted = set(map(id, among))
        positions = [n for n, config in enumerate(self.configs) if id(config) in wanted]
        if self.constrained:
            reasons = context.reasons(problem, [self.rows[self._keys[n]] for n in positions])
            if all(reasons):
                raise InputError(
                    f"{context.space.name}: no config is legal for {describe(problem)}. "
                    f"Of the first, {reasons[0]}."
                )
            positions = [n for n, reason in zip(positions, reasons, strict=True) if not reason]
        found: dict[str, Any] = {}
        for position in positions:
            found.setdefault(self._keys[position], self.configs[position])
        return found
