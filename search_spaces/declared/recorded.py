"""A space known only from imported results: it has columns, but no rules."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from search_spaces.configs import Configs
from search_spaces.errors import InputError
from search_spaces.expressions.tree import TRUE, Expression
from search_spaces.fields import (
    Config,
    Field,
    Given,
    JsonObject,
    Options,
    Problem,
    Value,
    parse_fields,
)
from search_spaces.files.numbers import parse_number
from search_spaces.space import Candidates, SearchSpace
from search_spaces.target import Target
from search_spaces.values import problem_value

_TYPES = {kind.__name__: kind for kind in (bool, int, float, str)}
_LARGEST_EXACT = 2**53
_LEADING_ZERO = re.compile(r"[+-]?0\d")
_TRAILING_ZERO = re.compile(r"[+-]?\d*\.\d*[1-9]0+")


def plain_value(given: Any) -> Value:
    """One spelling for each value: `64`, `64.0` and `"64"` are the same key."""
    if isinstance(given, bool):
        return given
    text = str(given).strip()
    exact = parse_number(text)
    if isinstance(exact, int):
        return exact
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if exact is None or abs(float(text)) >= _LARGEST_EXACT:
        return text
    number = float(text)
    return int(number) if number.is_integer() else number


def exact_value(given: Any) -> Value:
    """Like `plain_value`, but text becomes a number only if that is how the number is written."""
    value = plain_value(given)
    is_respelled = isinstance(given, str) and str(value).lower() != given.strip().lower()
    return given.strip() if is_respelled else value


def respelled(column: Iterable[Any], *, among_numbers: bool = False) -> list[str]:
    """The texts whose spelling means something, and would be lost if they were read as numbers.

    Those have a leading zero, are the same number as another, or end in a zero that the column's
    format does not explain, as the version 1.10 does beside 1.9. If the column is known to be
    `among_numbers`, 64.0 is 64 and a lone 0.50 is 0.5.
    """
    texts = sorted({each.strip() for each in column if isinstance(each, str)})
    numbers = {text: plain_value(text) for text in texts if parse_number(text) is not None}
    spellings = Counter(numbers.values())
    has_one_format = len({len(text.partition(".")[2]) for text in numbers}) == 1
    is_formatted = has_one_format and (among_numbers or len(numbers) > 1)
    return [
        text
        for text, number in numbers.items()
        if _LEADING_ZERO.match(text)
        or (spellings[number] > 1 and text != str(number) and not among_numbers)
        or (_TRAILING_ZERO.fullmatch(text) and not is_formatted)
    ]


def typed_columns(values: Mapping[str, Iterable[Any]]) -> list[list[str]]:
    """Each column's name and the name of its type, as a definition holds them."""
    typed = []
    for name, given in values.items():
        column = [value for value in given if value != ""]
        types = {type(plain_value(value)) for value in column}
        typed.append([name, "str" if respelled(column) else _type_name(types)])
    return typed


def _type_name(values: set[type]) -> str:
    return (
        "float" if values == {int, float} else values.pop().__name__ if len(values) == 1 else "str"
    )


def _parse(name: str, kind: type, given: Any) -> Value:
    value = plain_value(given)
    if kind is str:
        # A number keeps its key when its column gains text, and text like "007" stays as it is.
        return exact_value(given)
    if isinstance(value, str) or isinstance(value, bool) != (kind is bool):
        raise InputError(
            f'{name} "{given}" is not {"true or false" if kind is bool else "a number"}.'
        )
    return value


def parameter_names(definition: JsonObject) -> set[str]:
    return {name for name, _ in definition["config"]}


def rules_of(definition: JsonObject) -> list[Any]:
    """The parts of a definition that bear on which config wins."""
    parts = ("parameters", "constraints", "listed", "only_if", "baseline", "is_open")
    return [definition.get(part) for part in parts]


def continuing(new: JsonObject, stored: JsonObject) -> dict[str, Any]:
    """The new definition, with what is needed to go on reading the results of the stored one."""

    def names(columns: Iterable[list[str]]) -> frozenset[str]:
        return frozenset(name for name, _ in columns)

    known = (*new.get("earlier_problems", ()), *stored.get("earlier_problems", ()))
    earlier = {names(columns): columns for columns in (*known, stored["problem"])}
    earlier.pop(names(new["problem"]), None)
    before = dict(stored["problem"])
    problem = [
        [name, _type_name({_TYPES[kind], _TYPES[before.get(name, kind)]})]
        for name, kind in new["problem"]
    ]
    return {
        **new,
        "problem": problem,
        "unit": new["unit"] or stored["unit"],
        "earlier_problems": [*earlier.values()],
    }


def _problem_text(given: Any) -> Any:
    """A dtype's name, say. Whatever else is no number is parsed as its text."""
    try:
        return problem_value(given)
    except InputError:
        return given


def _problem_fields(columns: Sequence[Sequence[str]]) -> list[Field]:
    return [
        Field(name, _TYPES[kind], partial(_parse, name, _TYPES[kind])) for name, kind in columns
    ]


class RecordedSpace(SearchSpace):
    is_users = True

    def __init__(self, name: str, definition: JsonObject) -> None:
        self.name, self.unit, self._definition = name, definition["unit"], definition
        self.problem_fields = _problem_fields(definition["problem"])
        # A parameter may be blank where another one makes it meaningless.
        self.config_fields = [
            Field(column, _TYPES[kind], exact_value if kind == "str" else plain_value, default="")
            for column, kind in definition["config"]
        ]

    def problem(self, values: Given) -> Problem:
        """A problem may also have the columns that the space had when it was tuned."""
        values = {name: _problem_text(value) for name, value in values.items()}
        given = {name for name, value in values.items() if value != ""}
        for columns in self._definition.get("earlier_problems", ()):
            if given == {name for name, _ in columns}:
                return parse_fields(_problem_fields(columns), {n: values[n] for n in given}, "key")
        return super().problem(values)

    def definition(self) -> JsonObject:
        return self._definition

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        note = f'space "{self.name}" was imported, so only its stored configs are known.'
        return Candidates(Configs({}), (note,))

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        return [""] * len(configs)

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        return TRUE
