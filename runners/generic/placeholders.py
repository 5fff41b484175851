"""Puts a config's values into a command's arguments."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from search_spaces.errors import InputError, nearest, unknown
from search_spaces.fields import Given
from search_spaces.values import as_json

PLAIN = re.compile(r"\{([A-Za-z_]\w*)\}")
"""Always a placeholder, so that a misspelt one is refused."""


@lru_cache(maxsize=64)
def _pattern(names: frozenset[str], has_escapes: bool) -> re.Pattern[str]:
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    own = rf"\{{(?P<split>\*)?(?P<name>{known})(?:\[(?P<index>\d+)\])?(?P<digit>:d)?\}}"
    escapes = r"\{\{|\}\}|" if has_escapes else ""
    return re.compile(rf"{escapes}{own}|\{{(?P<other>[^\W\d][\w.-]*)\}}")


def _pattern_for(template: str, names: Iterable[str]) -> re.Pattern[str]:
    return _pattern(frozenset(names), "{{" in template)


def placeholders(templates: Iterable[str], names: Collection[str]) -> list[re.Match[str]]:
    """Those that stand for one of the names, which is each one's group `name`."""
    every = (found for text in templates for found in _pattern_for(text, names).finditer(text))
    return [found for found in every if found["name"]]


def _value(found: re.Match[str], values: Given) -> Any:
    """None where there is nothing to put, and a list for a tuple."""
    value = as_json(values[found["name"]])
    if found["index"] is None or value is None:
        return value
    if not isinstance(value, list):
        return found[0]
    return value[int(found["index"])] if int(found["index"]) < len(value) else None


def _text(value: Any, as_digit: bool) -> str:
    if isinstance(value, list):
        return ",".join(_text(item, as_digit) for item in value)
    if isinstance(value, bool):
        return str(int(value)) if as_digit else str(value).lower()
    return "" if value is None else str(value)


def filled(template: str, values: Given) -> str:
    """Replaces each `{name}`. Other braces stay, and doubled ones are halved where `{{` is used."""

    def replacement(found: re.Match[str]) -> str:
        if found["name"]:
            value, as_digit = _value(found, values), bool(found["digit"])
            items = value if found["split"] and isinstance(value, list) else [value]
            return " ".join(_text(item, as_digit) for item in items)
        if not found["other"]:
            return found[0][0]
        if PLAIN.fullmatch(found[0]) or nearest(found["other"], values, slip=True):
            error = unknown("placeholder", found["other"], values)
            raise InputError(f"runner: {error} Write {{{found[0]}}} for the braces themselves.")
        return found[0]

    return _pattern_for(template, values).sub(replacement, template)


def has_no_value(template: str, values: Given) -> bool:
    """Whether it names a parameter that is None, or that the config lacks."""
    return any(_value(found, values) is None for found in placeholders([template], values))


def arguments(templates: Sequence[str], values: Given) -> list[str]:
    """A list that stands alone gives an argument for each item, and so do the words of `{*name}`.

    An option such as `-DSPLIT={split}` is left out where its parameter has no value.
    """
    given: list[str] = []
    for template in templates:
        alone = _pattern_for(template, values).fullmatch(template)
        value = _value(alone, values) if alone and alone["name"] else None
        if alone and isinstance(value, list):
            given += [_text(item, bool(alone["digit"])) for item in value]
        elif alone and alone["split"]:
            given += _words(filled(template, values))
        elif not (re.fullmatch(r"-\S+", template) and has_no_value(template, values)):
            given.append(filled(template, values))
    return given


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"runner: {text!r} cannot be split into arguments: {error}.") from None
