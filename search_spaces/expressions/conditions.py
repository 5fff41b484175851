"""Evaluates and tidies the conditions of rules."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from search_spaces.configs import Array, Bools, Ints
from search_spaces.expressions.tree import (
    Constant,
    Expression,
    Name,
    Operation,
    all_of,
    conjuncts,
    evaluate,
    to_python,
)

LONGEST_REPEATED = 30
_NEVER_ZERO = ("size", "extent")


class Holds:
    """Which of many problems meet a condition. Conditions share terms, so those are remembered."""

    def __init__(self, columns: Mapping[str, Array], count: int) -> None:
        self._columns, self._count = columns, count
        self._terms: dict[Expression, Bools] = {}

    def __call__(self, condition: Expression) -> Bools:
        met = np.ones(self._count, bool)
        for term in conjuncts(condition):
            if term not in self._terms:
                self._terms[term] = np.asarray(evaluate(term, self._columns)).astype(bool)
            met &= self._terms[term]
        return met

    def first(self, conditions: Sequence[Expression]) -> Ints:
        """The first condition that each problem meets; one past the last where it meets none."""
        return np.asarray(np.argmax([*map(self, conditions), np.ones(self._count)], axis=0))


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, innermost first."""
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from parts(operand)
    yield expression


def renamed(expression: Expression, names: Mapping[str, str]) -> Expression:
    if isinstance(expression, Operation):
        return Operation(expression.symbol, tuple(renamed(o, names) for o in expression.operands))
    return Name(names[expression.name]) if isinstance(expression, Name) else expression


def folded(condition: Expression) -> Expression:
    """Without the `or True` and `and True` that a constraint leaves once its config is known."""
    if not (isinstance(condition, Operation) and condition.symbol in ("and", "or")):
        return condition
    deciding = condition.symbol == "or"
    operands = list(map(folded, condition.operands))
    if any(isinstance(each, Constant) and bool(each.value) == deciding for each in operands):
        return Constant(deciding)
    rest = tuple(each for each in operands if not isinstance(each, Constant))
    if len(rest) > 1:
        return Operation(condition.symbol, rest)
    return rest[0] if rest else Constant(not deciding)


def with_named_quantities(
    conditions: Sequence[Expression],
) -> tuple[dict[str, Expression], list[Expression]]:
    """Names each long quantity that is bounded more than once, unless computing it could fail."""
    uses = Counter(map(_bounded, (term for when in conditions for term in conjuncts(when))))
    repeated = [
        quantity
        for quantity, count in uses.items()
        if quantity and count > 1 and len(to_python(quantity)) > LONGEST_REPEATED
        if with_safe_divisions(quantity) == quantity
    ]
    # No column's identifier starts with an underscore.
    named = {quantity: f"_quantity{number}" for number, quantity in enumerate(repeated, 1)}

    def shortened(term: Expression) -> Expression:
        if isinstance(term, Operation) and (quantity := _bounded(term)) and quantity in named:
            return Operation(term.symbol, (Name(named[quantity]), term.operands[1]))
        return term

    definitions = {name: quantity for quantity, name in named.items()}
    return definitions, [all_of(map(shortened, conjuncts(when))) for when in conditions]


def _bounded(term: Expression) -> Expression | None:
    match term:
        case Operation("<" | "<=" | ">" | ">=", (quantity, Constant(int() | float()))):
            return quantity
    return None


def with_safe_divisions(condition: Expression) -> Expression:
    """Tests each divisor before it is used: a zero is an error in Python, and undefined in C."""
    terms: list[Expression] = []
    for term in conjuncts(condition):
        for part in parts(term):
            match part:
                case Operation(_, (_, Constant(value))) if value:
                    pass
                case Operation(_, (_, Operation(symbol))) if symbol in _NEVER_ZERO:
                    pass
                case Operation("/" | "//" | "%", (_, divisor)):
                    terms.append(Operation("!=", (divisor, Constant(0))))
        terms.append(term)
    return all_of(terms)


def _implies(one: Expression, other: Expression) -> bool:
    match one, other:
        case (
            Operation("==", (Operation("%", (left, Constant(int(wide)))), Constant(0))),
            Operation("==", (Operation("%", (right, Constant(int(narrow)))), Constant(0))),
        ):
            return left == right and narrow != 0 and wide % narrow == 0
        case Operation(test, (left, Constant(a))), Operation(weaker, (right, Constant(b))):
            if left != right or isinstance(a, str) != isinstance(b, str) or other == _nonzero(left):
                return False
            if test == "==" and weaker in ("!=", "<", "<=", ">", ">="):
                return bool(evaluate(Operation(weaker, (Constant(a), Constant(b))), {}))
            if test[0] == weaker[0] in "<>":
                return bool(evaluate(Operation(test[0], (Constant(a), Constant(b))), {}))
    return False


def _nonzero(value: Expression) -> Expression:
    """Such a term may have to stand before a division."""
    return Operation("!=", (value, Constant(0)))


def simplified(conditions: Iterable[Expression]) -> Expression:
    """Their conjunction, less each term that another implies."""
    terms = conjuncts(all_of(conditions))
    return all_of(t for t in terms if not any(_implies(u, t) for u in terms if u != t))


def shared_terms(conditions: Sequence[Expression]) -> list[Expression]:
    """Terms that several conditions have and all imply, which printed code can test once."""
    each = list(map(conjuncts, conditions))
    uses = Counter(term for terms in each for term in terms)
    return [
        term
        for term, count in uses.items()
        if count > 1 and all(term in own or any(_implies(t, term) for t in own) for own in each)
    ]
