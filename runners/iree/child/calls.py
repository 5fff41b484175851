"""Counts how often an op runs, if each function that nothing calls is run once."""

from collections import Counter
from typing import Any

from iree.compiler import ir

from runners.iree.child.sizes import Arithmetic
from runners.iree.child.trees import Op, ancestors, descendants, producer, symbol
from runners.iree.sites import Call, Host
from search_spaces.arithmetic import ceil_div

FUNCTIONS = ("func.func", "util.func", "util.initializer")
CALLS = ("func.call", "util.call", "flow.dispatch", "stream.async.dispatch", "stream.cmd.dispatch")
OPEN_LOOPS = ("scf.while", "scf.forall", "affine.for")


def function_of(op: Op) -> Op | None:
    return next((each for each in ancestors(op) if each.name in FUNCTIONS), None)


def function_name(op: Op) -> str:
    function = function_of(op)
    return symbol(function) if function else ""


def _trips(loop: Op) -> int | None:
    bounds = [producer(value) for value in loop.operands[:3]]
    values = [op.attributes["value"].value for op in bounds if op and op.name == "arith.constant"]
    if len(values) != 3 or not values[2]:
        return None
    low, high, step = map(int, values)
    return max(0, ceil_div(high - low, step))


def slices(op: Op) -> int:
    """Into how many parts a split reduction around the op cuts it."""
    count = 1
    for loop in filter(_is_split, ancestors(op)):
        ends, steps = (loop.attributes[name] for name in ("staticUpperBound", "staticStep"))
        for end, step in zip(ends, steps, strict=True):
            count *= ceil_div(end, step) if min(end, step) > 0 else 1
    return count


def _is_split(op: Op) -> bool:
    return op.name == "scf.forall" and "split_reduction" in str(op.attributes.get("mapping", ""))


def host_of(root: Op) -> Host:
    """It is read before IREE turns loops into branches, and so loses their lengths."""
    arithmetic, graph = Arithmetic(root), _CallGraph(root)
    calls = {}
    for function, callers in graph.callers.items():
        counts: Counter[tuple[int | None, ...]] = Counter()
        is_certain = True
        for caller in callers:
            count, counted = graph.runs(caller)
            counts[tuple(map(arithmetic.position, _workload(caller)))] += count
            is_certain &= counted
        calls[function] = [Call(n, is_certain, workload) for workload, n in counts.items()]
    locations = [str(call.location) for call in descendants(root, *CALLS)]
    return Host(calls, arithmetic.steps, locations)


def calls_of(op: Op, host: Host) -> list[Call]:
    passes, counted = _passes(op)
    return [
        Call(call.count * passes, call.counted and counted, call.workload)
        for call in host.calls.get(function_name(op), [Call(1)])
    ]


def _workload(call: Op) -> list[Any]:
    is_dispatch = call.name.endswith("dispatch")
    return list(call.operands[: call.attributes["operandSegmentSizes"][0]]) if is_dispatch else []


class _CallGraph:
    def __init__(self, root: Op) -> None:
        self.callers: dict[str, list[Op]] = {}
        self._known: dict[str, tuple[int, bool]] = {}
        for call in descendants(root, *CALLS):
            named = call.attributes["callee" if call.name.endswith("call") else "entry_points"]
            first = named[0] if isinstance(named, ir.ArrayAttr) else named
            self.callers.setdefault(ir.SymbolRefAttr(first).value[-1], []).append(call)

    def runs(self, op: Op) -> tuple[int, bool]:
        name = function_name(op)
        if name not in self._known:
            self._known[name] = (1, False)  # What a recursive call finds.
            calls = [self.runs(call) for call in self.callers.get(name, ())] or [(1, True)]
            self._known[name] = sum(n for n, _ in calls), all(sure for _, sure in calls)
        count, certain = self._known[name]
        passes, counted = _passes(op)
        return count * passes, certain and counted


def _passes(op: Op) -> tuple[int, bool]:
    """In one call, and whether that is certain: a loop of unknown length counts as one pass."""
    count, certain = 1, True
    for outer in ancestors(op):
        trips = _trips(outer) if outer.name == "scf.for" else 1
        certain &= trips is not None and (outer.name not in OPEN_LOOPS or _is_split(outer))
        count *= trips or 1
    return count, certain
