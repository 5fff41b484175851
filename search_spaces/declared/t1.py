"""Reads the space in a T1 file, the input format that GPU tuners share."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.expressions.parsing import DEEPEST_NESTING, convert, syntax_tree
from search_spaces.expressions.tree import evaluate, names
from search_spaces.files.text import LARGEST_TOML_BYTES, parse_json, read_text

MOST_ITEMS = 100_000
"""That one list's text may make, counting those it then drops."""


def read_t1(path: Path) -> dict[str, Any]:
    """The arguments of a Space."""
    data = parse_json(read_text(path, LARGEST_TOML_BYTES))
    try:
        section = data["ConfigurationSpace"]
        given = {each["Name"]: each for each in section["TuningParameters"]}
        constraints = [each["Expression"] for each in section.get("Conditions") or ()]
        texts = {name: each["Values"] for name, each in given.items()}
        title = data.get("General", {}).get("BenchmarkName") or path.name.partition(".")[0]
    except KeyError as error:
        raise InputError(f"it is not a T1 file: {error} is missing.") from None
    except (TypeError, AttributeError):
        raise InputError("it is not a T1 file: its ConfigurationSpace has another shape.") from None
    parameters, baseline = {}, {}
    for name, text in texts.items():
        with at(f'parameter "{name}"'):
            parameters[name] = values = text if isinstance(text, list) else value_list(str(text))
        default = values[0] if len(values) == 1 else given[name].get("Default")
        default = default[0] if isinstance(default, list) and default else default
        if default in values:
            baseline[name] = values[values.index(default)]
    whole = baseline if baseline.keys() == parameters.keys() else None
    return {"name": title, "parameters": parameters, "constraints": constraints, "baseline": whole}


def value_list(text: str) -> list[Any]:
    """Works out Python's lists, ranges, sums of lists and comprehensions, without running them."""
    return _Lists().items(syntax_tree(text), {}, DEEPEST_NESTING)


class _Lists:
    def __init__(self) -> None:
        self._work_left = MOST_ITEMS

    def _spend(self, count: int) -> None:
        self._work_left -= count
        if self._work_left < 0:
            raise InputError(f"its list takes over {MOST_ITEMS:,} steps to make.")

    def _value(self, node: ast.expr, bound: Mapping[str, Any]) -> Any:
        self._spend(sum(1 for _ in ast.walk(node)) // 8)
        expression = convert(node)
        for name in names(expression) - bound.keys():
            raise InputError(f'its list names "{name}", which has no value there.')
        return evaluate(expression, bound)

    def items(self, node: ast.expr, bound: Mapping[str, Any], depth: int) -> list[Any]:
        match node if depth else None:
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                self._spend(len(parts))
                return [self._value(part, bound) for part in parts]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return self.items(left, bound, depth - 1) + self.items(right, bound, depth - 1)
            case ast.Call(func=ast.Name(id="list" | "tuple"), args=[inner], keywords=[]):
                return self.items(inner, bound, depth - 1)
            case ast.Call(func=ast.Name(id="range"), args=parts, keywords=[]):
                return self._range([self._value(part, bound) for part in parts])
            case (
                ast.ListComp(elt=each, generators=loops)
                | ast.GeneratorExp(elt=each, generators=loops)
            ):
                return [self._value(each, scope) for scope in self._scopes(loops, bound, depth - 1)]
        raise InputError("its values must be a list, a range, a comprehension or a sum of those.")

    def _range(self, limits: list[Any]) -> list[Any]:
        try:
            numbers = range(*limits)
        except (TypeError, ValueError) as error:
            raise InputError(f"its range is wrong: {error}.") from None
        self._spend(len(numbers[: MOST_ITEMS + 1]))
        return list(numbers)

    def _scopes(
        self, loops: list[ast.comprehension], bound: Mapping[str, Any], depth: int
    ) -> list[Mapping[str, Any]]:
        scopes = [bound]
        for loop in loops:
            if not isinstance(loop.target, ast.Name):
                raise InputError("a comprehension's loop may have only one variable.")
            name = loop.target.id
            every = ({**s, name: item} for s in scopes for item in self.items(loop.iter, s, depth))
            scopes = [s for s in every if all(self._value(test, s) for test in loop.ifs)]
        return scopes
