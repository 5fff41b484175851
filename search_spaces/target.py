"""Hardware descriptions: built-in TOML files, and users' files that build on them."""

import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, at, unknown
from search_spaces.files.text import read_toml

BUILT_IN = Path(__file__).with_name("targets")
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Target:
    """Results are keyed on `name` alone, so refining `fields` keeps a target's measurements."""

    name: str
    fields: Mapping[str, Any]

    @property
    def figures(self) -> dict[str, Any]:
        """The fields that hold one plain value, which a constraint or a command may name."""
        return {k: v for k, v in self.fields.items() if isinstance(v, int | float | str)}


def built_in_names(family: str) -> list[str]:
    return sorted(path.stem for path in (BUILT_IN / family).glob("[!_]*.toml"))


def is_file(name_or_path: str) -> bool:
    return name_or_path.lower().endswith(".toml")


def load_target(
    family: str, name_or_path: str, named: Callable[[str], Target] | None = None
) -> Target:
    """A built-in target of the family, or a file. A file is named by its `name` key or its stem.

    `named` finds a built-in target, for a family whose names are a pattern and not files.
    """
    named = named or partial(_built_in, family)
    if not is_file(name_or_path):
        return named(name_or_path.strip().lower())
    return _from_file(family, Path(name_or_path), (), named)


def with_defaults(family: str, target: Target) -> Target:
    return Target(target.name, _merge(_schema(family)["default"], target.fields))


@cache
def _built_in(family: str, name: str) -> Target:
    if name not in built_in_names(family):
        raise unknown("target", name, built_in_names(family))
    return _from_file(family, BUILT_IN / family / f"{name}.toml", (), partial(_built_in, family))


@cache
def _schema(family: str) -> dict[str, Any]:
    return _read(BUILT_IN / family / "_schema.toml")


def _read(path: Path) -> dict[str, Any]:
    """Our own files are UTF-8, and a query starts sooner if it need not work that out."""
    if path.is_relative_to(BUILT_IN) and path.is_file():
        return tomllib.loads(path.read_text("utf-8"))
    return read_toml(path)


def _from_file(
    family: str, path: Path, seen: tuple[Path, ...], named: Callable[[str], Target]
) -> Target:
    schema = _schema(family)
    with at(path):
        if path.resolve() in seen:
            raise InputError("its chain of bases leads back to it.")
        own = _read(path)
        header = {"name": path.stem, "base": "", "format_version": FORMAT_VERSION}
        _check(own, header | schema["required"] | schema["default"], "")
        name, base, version = (own.pop(key, default) for key, default in header.items())
        if version > FORMAT_VERSION:
            raise InputError(f"format {version} is newer than this autotune reads. Upgrade it.")
        inherited: Mapping[str, Any] = schema["default"]
        if is_file(base):
            inherited = _from_file(
                family, path.parent / base, (*seen, path.resolve()), named
            ).fields
        elif base:
            with at("base"):
                inherited = named(base.lower()).fields
        fields = _merge(inherited, own)
        if missing := [key for key in schema["required"] if key not in fields]:
            example = built_in_names(family)[-1]
            raise InputError(f'{", ".join(missing)} missing. Give each, or say base = "{example}".')
    return Target(name.strip() or path.stem, fields)


def _merge(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in own.items():
        merged[key] = _merge(base.get(key, {}), value) if isinstance(value, dict) else value
    return merged


def _check(value: Any, example: Any, key: str) -> None:
    """Requires the example's type. A number must be positive, or zero if the example is."""
    # Not pydantic: `best` loads a target, and that import would add a fifth to its start in Python.
    if type(value) is not type(example) and (type(value), type(example)) != (int, float):
        kinds = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
        kind = (kinds | {list: "a list", dict: "a table"})[type(example)]
        raise InputError(f"{key} must be {kind}, not {value!r}.")
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in example:
                raise unknown(f"{key} key".strip(), name, example)
            _check(inner, example[name], f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            _check(item, example[0], key)
    elif type(value) in (int, float) and not (0 < value < math.inf or value == example == 0):
        raise InputError(f"{key} must be above zero, not {value}.")
