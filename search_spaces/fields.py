"""The named, typed values that make up a problem, a config or a set of options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from search_spaces.errors import InputError, unknown
from search_spaces.files.numbers import parse_whole
from search_spaces.values import Value as Value
from search_spaces.values import shown

Problem = dict[str, Any]
Config = dict[str, Any]
Options = Mapping[str, Any]
Given = Mapping[str, Any]
"""Values by name as a user gave them, not yet parsed or checked."""
Facts = Mapping[str, Any]
"""What is known of a config beside its cost, such as its registers."""
JsonObject = Mapping[str, Any]
"""Plain data that is stored or was loaded as JSON."""

LARGEST_SIZE = 2**31 - 1


@dataclass(frozen=True)
class Field:
    name: str
    type: type
    parse: Callable[[Any], Any]
    default: Any = None
    """None makes the field required."""
    sparse: bool = False
    """Left out while at its default, so that a space can gain a column and keep its stored keys."""
    lookalikes: str = ""
    """A pattern for what other tools call it. A file that lacks it and has such a column is
    refused, since that column could change the problem."""
    assumption: str = ""
    """What a user is told when a file lacks it, if its default is often wrong."""


def whole_number(name: str, low: int, high: int, given: Any) -> int:
    if type(given) is not int:
        given = parse_whole(name, given)
    if not low <= given <= high:
        raise InputError(f"{name} is {given}, but must be from {low} to {high:,}.")
    return int(given)


def integer(
    name: str,
    default: int | None = None,
    *,
    low: int = 1,
    high: int = LARGEST_SIZE,
    sparse: bool = False,
) -> Field:
    return Field(name, int, partial(whole_number, name, low, high), default, sparse)


def choice(
    name: str,
    choices: Sequence[str],
    default: str | None = None,
    *,
    aliases: Mapping[str, str] | None = None,
) -> Field:
    spellings = {option.lower(): option for option in choices} | dict(aliases or {})

    def parse(given: Any) -> str:
        try:
            return spellings[str(given).strip().lower()]
        except KeyError:
            raise unknown(name, given, choices, also=aliases or ()) from None

    return Field(name, str, parse, default)


def boolean(name: str, default: bool, *, sparse: bool = False) -> Field:
    aliases = {"1": "true", "yes": "true", "0": "false", "no": "false"}
    words = choice(name, ["true", "false"], aliases=aliases)
    return Field(name, bool, lambda given: words.parse(given) == "true", default, sparse)


def several(field: Field) -> Field:
    """An option that takes one or more of a field's values, as a list or separated by commas."""

    def parse(given: Any) -> tuple[Any, ...]:
        items = given if isinstance(given, list | tuple) else str(given).split(",")
        return tuple(dict.fromkeys(field.parse(item) for item in items))

    return Field(field.name, tuple, parse, default=())


def parse_fields(fields: Sequence[Field], given: Mapping[str, Any], what: str) -> dict[str, Any]:
    """The canonical form of `given`: parsed, in field order, with defaults filled."""
    names = [field.name for field in fields]
    for key in given:
        if key not in names:
            raise unknown(what, key, names)
    values = {}
    for field in fields:
        raw = given.get(field.name)
        value = field.default if raw is None or raw == "" else field.parse(raw)
        if value is None:
            required = ", ".join(other.name for other in fields if other.default is None)
            raise InputError(f'{what} "{field.name}" is missing. Required: {required}.')
        if not (field.sparse and value == field.default):
            values[field.name] = value
    return values


def sparse_defaults(fields: Sequence[Field]) -> dict[str, Any]:
    """What to show for the fields that a canonical problem or config may leave out."""
    return {field.name: field.default for field in fields if field.sparse and field.default != ""}


def describe(values: Mapping[str, Any]) -> str:
    """A problem or config as it is typed on the command line."""
    return " ".join(f"{name}={shown(value)}" for name, value in values.items())
