"""A declared space as plain data, which the store keeps."""

import base64
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from search_spaces.configs import Array
from search_spaces.declared.declaration import Space, spelling
from search_spaces.declared.recorded import typed_columns
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject
from search_spaces.values import ABSENT, NONE, Value, as_stored

CODE = np.dtype("<u2")


def define(space: Space, problems: Mapping[str, Iterable[Any]], unit: str) -> dict[str, Any]:
    """`problems` holds the values of each problem column."""
    for name in problems:
        if name in space.parameters:
            raise InputError(f'"{name}" is both a parameter and a key of the problem. Rename one.')
    stored = {name: list(map(as_stored, values)) for name, values in space.parameters.items()}
    typed = {name: [v for v in values if v != NONE] for name, values in stored.items()}
    for name in space._optional:
        stored[name].append(ABSENT)
    baseline = space.baseline and {name: as_stored(v) for name, v in space.baseline.items()}
    definition = {
        "unit": unit,
        "problem": typed_columns(problems),
        "config": typed_columns(typed),
        "parameters": stored,
        "constraints": space.constraints,
        "listed": _packed(space, stored),
        "baseline": baseline,
        "model": space.model if isinstance(space.model, str) else None,
    }
    return definition | {"only_if": space.only_if} if space.only_if else definition


def originals(space: Space) -> dict[tuple[str, Value], Any]:
    """The very objects that were declared, by their parameter and their stored form."""
    baseline = (space.baseline or {}).items()
    pairs = [*baseline, *((name, v) for name, each in space.parameters.items() for v in each)]
    return {(name, as_stored(v)): v for name, v in pairs if not isinstance(v, int | float | str)}


def _packed(space: Space, stored: Mapping[str, Sequence[Value]]) -> str | None:
    """The listed configs, small enough to load on every query."""
    if space._listed is None:
        return None
    columns = []
    for name, values in stored.items():
        codes = {spelling(value): code for code, value in enumerate(values)}
        given = [(type(v), v) for v in (row.get(name, ABSENT) for row in space._listed)]
        by_value = {each: codes[spelling(each[1])] for each in set(given)}
        columns.append([by_value[each] for each in given])
    table = np.unique(np.array(columns, dtype=CODE), axis=1)
    return base64.b64encode(zlib.compress(table.tobytes())).decode()


def unpacked(definition: JsonObject) -> dict[str, Array]:
    """For each parameter, the position of each listed config's value."""
    codes = np.frombuffer(zlib.decompress(base64.b64decode(definition["listed"])), dtype=CODE)
    names = definition["parameters"]
    return dict(zip(names, codes.reshape(len(names), -1), strict=True))
