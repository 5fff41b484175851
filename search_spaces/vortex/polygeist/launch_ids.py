"""Finds the ops that read a thread's index or its launch's sizes, before lowering or after.

Lowered for Vortex, each is a field that is loaded through a pointer to `threadIdx` or its like.
"""

import re
from dataclasses import dataclass, field

from search_spaces.ir.mlir_ops import Op

AXES = "xyz"
_NAMES = {
    "thread_id": ("threadIdx", "tid", "workitem.id"),
    "block_id": ("blockIdx", "ctaid", "workgroup.id"),
    "block_dim": ("blockDim", "ntid", "workgroup.dim"),
    "grid_dim": ("gridDim", "nctaid", "grid.dim"),
}
_BY_NAME = {name: what for what, names in _NAMES.items() for name in (what, *names)}
_REGISTER = re.compile(r"(?:nvvm\.read\.ptx\.sreg|rocdl)\.(.+)\.([xyz])")
_FIELD = re.compile(r"\[0, ([012])\]|array<i32: 0, ([012])>")

LaunchId = tuple[str, int]
"""One of the names of `_NAMES`, and an axis."""


@dataclass
class LaunchIds:
    _pointers: dict[str, LaunchId] = field(default_factory=dict)

    def is_step(self, op: Op) -> bool:
        """Whether the op only makes a pointer to one, which is then remembered."""
        pointer = None
        if op.name in ("llvm.call", "func.call", "call", "llvm.mlir.addressof"):
            what = _BY_NAME.get(op.symbol.removeprefix("vx_get_"))
            pointer = (what, 0) if what and not op.operands else None
        elif op.name == "llvm.getelementptr" and (base := self._pointer_of(op)):
            index = _FIELD.search(op.text)
            pointer = (base[0], int(index[1] or index[2])) if index else None
        for name in op.results:
            self._pointers.pop(name, None)
        if pointer:
            self._pointers |= dict.fromkeys(op.results, pointer)
        return bool(pointer)

    def read_by(self, op: Op) -> LaunchId | None:
        if op.name == "llvm.load":
            return self._pointer_of(op)
        if (register := _REGISTER.fullmatch(op.name)) and register[1] in _BY_NAME:
            return _BY_NAME[register[1]], AXES.index(register[2])
        what = op.name.removeprefix("gpu.")
        axis = re.search(r"\b[xyz]\b", op.text) if what in _NAMES else None
        return (what, AXES.index(axis[0])) if axis else None

    def _pointer_of(self, op: Op) -> LaunchId | None:
        return self._pointers.get(op.operands[0]) if op.operands else None
