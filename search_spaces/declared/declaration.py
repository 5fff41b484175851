"""What a user says of a space, checked."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any

from search_spaces.declared.constraints import base_names, parse_declared
from search_spaces.declared.recorded import exact_value
from search_spaces.declared.t1 import read_t1
from search_spaces.errors import InputError, at, unknown
from search_spaces.fields import Config, Problem, Value
from search_spaces.values import as_stored, native

MOST_PARAMETERS = 200
MOST_VALUES = 65_536
MOST_CONSTRAINTS = 1000

Model = str | Callable[[Problem, Config], float]


def spelling(value: Any) -> tuple[bool, Value]:
    """Equal for `64`, `64.0` and `"64"`, but not for `1` and `True`, or `"1.1"` and `"1.10"`."""
    plain = value if type(value) is int else exact_value(as_stored(value))
    return isinstance(plain, bool), plain


def _values(given: Any) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"its values must be a list, such as [{given!r}].")
    ordered = sorted(given, key=repr) if isinstance(given, set | frozenset) else given
    values = list(map(native, islice(ordered, MOST_VALUES + 1)))
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(f"it must have from 1 to {MOST_VALUES:,} values.")
    return list({spelling(value): value for value in values}.values())


def _check_expression(text: Any) -> None:
    if not isinstance(text, str):
        raise InputError('it must be text, such as "x * y <= 512", so that it is stored.')
    parse_declared(text)


def _constraints(given: Any) -> list[str]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    texts = list(given) if is_several else [] if given is None else [given]
    if len(texts) > MOST_CONSTRAINTS:
        raise InputError(f"a space may have {MOST_CONSTRAINTS:,} constraints at most.")
    for number, text in enumerate(texts, 1):
        with at(f"constraint {number}"):
            _check_expression(text)
    return texts


def _conditions(given: Any, parameters: Collection[str]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError("it must give parameters their conditions, as in {'split': 'algo == 2'}.")
    for name, text in given.items():
        if name not in parameters:
            raise unknown("parameter", name, parameters)
        with at(name):
            _check_expression(text)
    if len(given) == len(parameters):
        raise InputError("at least one parameter must have no condition.")
    needs = {name: base_names(parse_declared(text)) for name, text in given.items()}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise InputError(f"{error.args[1][0]} depends on itself.") from None
    return dict(given)


def _stored_config(given: Any, values: dict[str, dict[tuple[type, Value], Any]]) -> Config:
    """It also adds each value to its parameter's."""
    try:
        pairs = dict(given)
    except (TypeError, ValueError):
        pairs = {}
    if not pairs:
        raise InputError(f"it must give parameters their values, not be {given!r:.60}.")
    config = {}
    for name, value in pairs.items():
        stored = config[str(name)] = as_stored(value)
        values[str(name)].setdefault((type(stored), stored), value)
    return config


class Space:
    """A user's own space: every combination of the parameters' values that meets the constraints.

    A constraint may name parameters, and the fields of the problem and the target. `baseline` is
    the config in use today. `model` guesses a cost, to start the search well: it is an expression
    like a constraint, or a function of a problem and a config. `only_if` gives a parameter a
    condition, and a config lacks the parameter where that does not hold.
    """

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Iterable[Any]],
        constraints: Sequence[str] = (),
        *,
        baseline: Mapping[str, Any] | None = None,
        model: Model | None = None,
        only_if: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("a space needs a name.")
        if not isinstance(parameters, Mapping) or not 0 < len(parameters) <= MOST_PARAMETERS:
            raise InputError(f"a space must have from 1 to {MOST_PARAMETERS} named parameters.")
        self.name, self.model, self.constraints = name, model, _constraints(constraints)
        self.parameters: dict[str, list[Any]] = {}
        for parameter, values in parameters.items():
            with at(f'parameter "{parameter}"'):
                self.parameters[str(parameter)] = _values(values)
        with at("only_if"):
            self.only_if = _conditions(only_if or {}, self.parameters)
        self._optional = set(self.only_if)
        with at("baseline"):
            self.baseline = None if baseline is None else self._whole(baseline, self._optional)
        if model is not None and not callable(model):
            with at("model"):
                _check_expression(model)
        self._listed: Sequence[Mapping[str, Any]] | None = None

    def _whole(self, config: Any, optional: Collection[str]) -> Config:
        """A parameter with one value may be left out."""
        if not isinstance(config, Mapping):
            raise InputError(f"it must be a config, such as {{'block': 64}}, not {config!r:.60}.")
        for name in config:
            if name not in self.parameters:
                raise unknown("parameter", name, self.parameters)
        needed = {n: v for n, v in self.parameters.items() if n in config or n not in optional}
        if missing := [n for n, v in needed.items() if n not in config and len(v) > 1]:
            raise InputError(f"it has no value for {', '.join(missing)}.")
        whole = {name: native(config.get(name, v[0])) for name, v in needed.items()}
        _stored_config(whole, defaultdict(dict))
        return whole

    @classmethod
    def from_configs(
        cls,
        name: str,
        configs: Iterable[Mapping[str, Any]],
        constraints: Sequence[str] = (),
        *,
        baseline: Mapping[str, Any] | None = None,
        model: Model | None = None,
    ) -> "Space":
        """A space of just these configs, which need not all have the same keys."""
        is_several = isinstance(configs, Iterable) and not isinstance(configs, str | Mapping)
        rows = list(configs) if is_several else []
        if not rows:
            raise InputError("a space needs a list of at least one config.")
        values: dict[str, dict[tuple[type, Value], Any]] = defaultdict(dict)
        for number, row in enumerate(rows, 1):
            with at(f"config {number}"):
                rows[number - 1] = _stored_config(row, values)
        space = cls(
            name, {n: list(each.values()) for n, each in values.items()}, constraints, model=model
        )
        space._listed = rows
        space._optional = {name for name in values if any(name not in row for row in rows)}
        with at("baseline"):
            space.baseline = None if baseline is None else space._whole(baseline, space._optional)
        return space

    @classmethod
    def from_t1(cls, file: str | os.PathLike[str]) -> "Space":
        """The space of a T1 file. Its defaults are the baseline, where they make a whole config."""
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"file must be a path, not {file!r:.60}.")
        with at(file):
            return cls(**read_t1(Path(file)))
