"""What a user says of a space, checked."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from search_spaces.declared.recorded import exact_value
from search_spaces.declared.t1 import read_t1
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.parsing import parse
from search_spaces.fields import Config, Problem, Value

MOST_PARAMETERS = 200
MOST_VALUES = 65_536
MOST_CONSTRAINTS = 1000


def scalar(given: Any) -> Value:
    value = given.item() if isinstance(given, np.generic) else given
    if not isinstance(value, int | float | str):
        raise InputError(f"{given!r} is not a number, text, true or false. Give each part a name.")
    if not isinstance(value, str) and not (abs(value) < 2**62 and isfinite(value)):
        raise InputError("a number must be finite, and below 2^62.")
    return value


def spelling(value: Any) -> tuple[bool, Value]:
    """Equal for `64`, `64.0` and `"64"`, but not for `1` and `True`, or `"1.1"` and `"1.10"`."""
    plain = exact_value(value)
    return isinstance(plain, bool), plain


def _values(given: Any) -> list[Value]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"its values must be a list, such as [{given!r}].")
    ordered = sorted(given, key=repr) if isinstance(given, set | frozenset) else given
    values = list(map(scalar, islice(ordered, MOST_VALUES + 1)))
    if not 0 < len(values) <= MOST_VALUES:
        raise InputError(f"it must have from 1 to {MOST_VALUES:,} values.")
    return list({spelling(value): value for value in values}.values())


def _constraints(given: Sequence[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    if len(texts) > MOST_CONSTRAINTS:
        raise InputError(f"a space may have {MOST_CONSTRAINTS:,} constraints at most.")
    for number, text in enumerate(texts, 1):
        with at(f"constraint {number}"):
            if not isinstance(text, str):
                raise InputError('it must be text, such as "x * y <= 512", so that it is stored.')
            parse(text)
    return texts


class Space:
    """A user's own space: every combination of the parameters' values that meets the constraints.

    A constraint may name parameters, and the fields of the problem and the target. `baseline` is
    the config in use today. `model` guesses a cost, to start the search well: it is an expression
    like a constraint, or a function of a problem and a config.
    """

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Iterable[Any]],
        constraints: Sequence[str] = (),
        *,
        baseline: Mapping[str, Any] | None = None,
        model: str | Callable[[Problem, Config], float] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("a space needs a name.")
        if not isinstance(parameters, Mapping) or not 0 < len(parameters) <= MOST_PARAMETERS:
            raise InputError(f"a space must have from 1 to {MOST_PARAMETERS} named parameters.")
        self.name, self.model, self.constraints = name, model, _constraints(constraints)
        self.parameters: dict[str, list[Value]] = {}
        for parameter, values in parameters.items():
            with at(f'parameter "{parameter}"'):
                self.parameters[str(parameter)] = _values(values)
        with at("baseline"):
            self.baseline = None if baseline is None else self._whole(baseline)
        if isinstance(model, str):
            with at("model"):
                parse(model)
        self._listed: Sequence[Mapping[str, Any]] | None = None

    def _whole(self, config: Mapping[str, Any]) -> Config:
        for name in config:
            if name not in self.parameters:
                raise unknown("parameter", name, self.parameters)
        if missing := [n for n, v in self.parameters.items() if n not in config and len(v) > 1]:
            raise InputError(f"it has no value for {', '.join(missing)}.")
        return {name: scalar(config.get(name, v[0])) for name, v in self.parameters.items()}

    @classmethod
    def from_configs(
        cls,
        name: str,
        configs: Iterable[Mapping[str, Any]],
        constraints: Sequence[str] = (),
        **guidance: Any,
    ) -> "Space":
        """A space of just these configs. `baseline` and `model` may be given too."""
        rows = [dict(config) for config in configs]
        if not rows:
            raise InputError("a space needs at least one config.")
        for number, row in enumerate(rows, 1):
            if row.keys() != rows[0].keys():
                raise InputError(f"config {number} has other keys than the first: {list(row)}.")
        values = {
            parameter: [v for _, v in {(type(r[parameter]), scalar(r[parameter])): 0 for r in rows}]
            for parameter in rows[0]
        }
        space = cls(name, values, constraints, **guidance)
        space._listed = rows
        return space

    @classmethod
    def from_t1(cls, file: str | os.PathLike[str]) -> "Space":
        """The space of a T1 file. Its defaults are the baseline, where they make a whole config."""
        with at(file):
            return cls(**read_t1(Path(file)))
