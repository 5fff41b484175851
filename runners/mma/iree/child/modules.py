"""Finds the products in a module and how often each runs, and splits it into its dispatches."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from iree.compiler import ir

from runners.mma.iree.child.linalg_ops import UnsupportedError, describe
from runners.mma.iree.child.trees import Op, ancestors, descendants, discard, producer, symbol
from search_spaces.arithmetic import ceil_div

FUNCTIONS = ("func.func", "util.func", "util.initializer")
EXECUTABLES = ("flow.executable", "stream.executable", "hal.executable")
CALLS = ("func.call", "util.call", "flow.dispatch", "stream.async.dispatch", "stream.cmd.dispatch")
OPEN_LOOPS = ("scf.while", "scf.forall", "affine.for")
COMPUTING = ("linalg.", "iree_linalg_ext.", "tensor.pad", "tensor.e", "tensor.c")


def _trips(loop: Op) -> int | None:
    bounds = [producer(value) for value in loop.operands[:3]]
    values = [op.attributes["value"].value for op in bounds if op and op.name == "arith.constant"]
    if len(values) != 3 or not values[2]:
        return None
    low, high, step = map(int, values)
    return max(0, ceil_div(high - low, step))


def _function(op: Op) -> str:
    return next((symbol(each) for each in ancestors(op) if each.name in FUNCTIONS), "")


class _Counter:
    """How often an op runs if each function that nothing calls is run once."""

    def __init__(self, root: Op) -> None:
        self._callers: dict[str, list[Op]] = defaultdict(list)
        self._known: dict[str, tuple[int, bool]] = {}
        for call in descendants(root, *CALLS):
            named = call.attributes["callee" if call.name.endswith("call") else "entry_points"]
            first = named[0] if isinstance(named, ir.ArrayAttr) else named
            self._callers[ir.SymbolRefAttr(first).value[-1]].append(call)

    def runs(self, op: Op) -> tuple[int, bool]:
        """The count, and whether it is certain: a loop of unknown length counts as one."""
        name = _function(op)
        if name not in self._known:
            self._known[name] = (1, False)  # What a recursive call finds.
            calls = [self.runs(call) for call in self._callers[name]] or [(1, True)]
            self._known[name] = sum(n for n, _ in calls), all(sure for _, sure in calls)
        count, certain = self._known[name]
        for outer in ancestors(op):
            trips = _trips(outer) if outer.name == "scf.for" else 1
            certain &= trips is not None and outer.name not in OPEN_LOOPS
            count *= trips or 1
        return count, certain


def _is_alone(op: Op) -> bool:
    """Whether it starts from zero, and nothing is fused with it."""
    start = producer(op.operands[len(op.operands) - 1])
    names = [each.name for each in descendants(op.parent) if each.name.startswith(COMPUTING)]
    others = [name for name in names if name not in ("linalg.yield", "tensor.empty")]
    return start is not None and start.name == "linalg.fill" and len(others) == 2


def _sites(root: Op) -> list[dict[str, Any]]:
    counter, sites = _Counter(root), []
    for op in descendants(root):
        try:
            product, reason = describe(op), ""
        except UnsupportedError as error:
            product, reason = None, str(error)
        if product or reason:
            count, certain = counter.runs(op)
            sites.append(
                {
                    "function": _function(op),
                    "op": op.name,
                    "location": str(op.location),
                    "count": count,
                    "counted": certain,
                    "product": product,
                    "reason": reason,
                    "alone": bool(product) and _is_alone(op),
                }
            )
    return sites


def products(root: Op) -> dict[str, Any]:
    return {
        "sites": _sites(root),
        "dispatched": bool(descendants(root, *EXECUTABLES)),
        "locations": [str(call.location) for call in descendants(root, *CALLS)],
    }


def split(root: Op, folder: str, target_of: str) -> dict[str, Any]:
    """Writes each `hal.executable` to a file, unconfigured, for the target of another module."""
    model = ir.Module.parseFile(target_of)
    target = descendants(model.operation, "hal.executable.variant")[0].attributes["target"]
    dispatches = []
    for number, executable in enumerate(descendants(root, "hal.executable")):
        executable.attributes["sym_visibility"] = ir.StringAttr.get("public")
        for op in descendants(executable):
            discard(op, "lowering_config", "translation_info")
            if op.name == "hal.executable.variant":
                op.attributes["target"] = target
        path = Path(folder, f"dispatch{number}.mlir")
        path.write_text(executable.get_asm(use_local_scope=True, assume_verified=True))
        sites = _sites(executable)
        name = sites[0]["function"] if sites else symbol(executable)
        dispatches.append({"name": name, "path": str(path), "sites": sites})
    return {"dispatches": dispatches}
