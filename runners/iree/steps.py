"""Follows a model's arithmetic from its inputs' sizes to the numbers that its dispatches get."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence

from runners.iree.models import Model
from runners.iree.sites import Step
from search_spaces.arithmetic import ceil_div

_SIGNED_OR_NOT: Mapping[str, Callable[..., int]] = {
    "div": operator.floordiv,
    "floordiv": operator.floordiv,
    "ceildiv": ceil_div,
    "rem": operator.mod,
    "min": min,
    "max": max,
    "shr": operator.rshift,
}
_OPERATIONS: Mapping[str, Callable[..., int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "shli": operator.lshift,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "select": lambda condition, chosen, other: chosen if condition else other,
    **{name + sign: call for name, call in _SIGNED_OR_NOT.items() for sign in ("si", "ui")},
}
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
_PREDICATES: Sequence[Callable[..., int]] = (operator.eq, operator.ne, *_ORDERS, *_ORDERS)


def input_sizes(model: Model) -> list[str]:
    """Every name by which `dims` may give the size of an input."""
    places = [str(step.value) for step in model.steps if step.operation == "input"]
    names = (model.source.size_names.get(place, [place]) for place in places)
    return list(dict.fromkeys(name for each in names for name in each))


def evaluated(model: Model, dims: Mapping[str, int]) -> list[int | None]:
    values: list[int | None] = []
    for step in model.steps:
        if step.operation == "input":
            names = model.source.size_names.get(str(step.value), [str(step.value)])
            values.append(next((dims[name] for name in names if name in dims), None))
        else:
            values.append(_computed(step, [values[position] for position in step.operands]))
    return values


def _computed(step: Step, operands: Sequence[int | None]) -> int | None:
    if step.operation == "constant":
        return int(step.value)
    is_comparison = step.operation == "cmpi"
    function = _PREDICATES[int(step.value)] if is_comparison else _OPERATIONS.get(step.operation)
    if function is None or None in operands:
        return None
    try:
        return int(function(*operands))
    except (ArithmeticError, ValueError):
        return None


def wanted(
    model: Model, workload: Collection[int | None], values: Sequence[int | None]
) -> list[str]:
    """The model's own names for the sizes that a call waits for."""
    waiting = {step for step in workload if step is not None and values[step] is None}
    names: set[str] = set()
    for position in range(max(waiting, default=-1), -1, -1):
        if position in waiting:
            step = model.steps[position]
            waiting.update(each for each in step.operands if values[each] is None)
            names.update(model.source.size_names.get(str(step.value), ())[:1])
    return sorted(names)
