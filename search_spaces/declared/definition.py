"""A declared space as plain data, which the store keeps."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from search_spaces.configs import Array
from search_spaces.declared.declaration import Space, spelling
from search_spaces.declared.recorded import typed_columns
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject

CODE = np.dtype("<u2")


def define(space: Space, problems: Mapping[str, Iterable[Any]], unit: str) -> dict[str, Any]:
    """`problems` holds the values of each problem column."""
    for name in problems:
        if name in space.parameters:
            raise InputError(f'"{name}" is both a parameter and a key of the problem. Rename one.')
    return {
        "unit": unit,
        "problem": typed_columns(problems),
        "config": typed_columns(space.parameters),
        "parameters": space.parameters,
        "constraints": space.constraints,
        "listed": _packed(space),
        "baseline": space.baseline,
        "model": space.model if isinstance(space.model, str) else None,
    }


def _packed(space: Space) -> str | None:
    """The listed configs, small enough to load on every query."""
    if space._listed is None:
        return None
    columns = []
    for name, values in space.parameters.items():
        codes = {spelling(value): code for code, value in enumerate(values)}
        given = [(type(row[name]), row[name]) for row in space._listed]
        by_value = {each: codes[spelling(each[1])] for each in set(given)}
        columns.append([by_value[each] for each in given])
    table = np.unique(np.array(columns, dtype=CODE), axis=1)
    return base64.b64encode(zlib.compress(table.tobytes())).decode()


def unpacked(definition: JsonObject) -> dict[str, Array]:
    """For each parameter, the position of each listed config's value."""
    codes = np.frombuffer(zlib.decompress(base64.b64decode(definition["listed"])), dtype=CODE)
    names = definition["parameters"]
    return dict(zip(names, codes.reshape(len(names), -1), strict=True))
