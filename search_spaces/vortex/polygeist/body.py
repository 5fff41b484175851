"""What one thread of a kernel does, read from the kernel's body."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from search_spaces.arithmetic import ceil_div
from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op, Region
from search_spaces.ir.mlir_tokens import VALUE
from search_spaces.vortex.accesses import LOCAL_SPACE, MOST_COUNT, Access, clamp
from search_spaces.vortex.polygeist import affine, values
from search_spaces.vortex.polygeist.launch_ids import AXES, LaunchId, LaunchIds
from search_spaces.vortex.polygeist.memrefs import Memref, memrefs, type_bytes
from search_spaces.vortex.polygeist.module import Module, parameters
from search_spaces.vortex.polygeist.sizes import Sizes
from search_spaces.vortex.polygeist.values import Value

MOST_OPS = 200_000
DEEPEST = 150
_ACCESS = re.compile(r"(?:memref|affine|llvm)\.(load|store)")
_FLOAT_OP = re.compile(r"arith\.(add|sub|mul|div|rem)f|llvm\.f(add|sub|mul|div|rem)|math\.\w+")
_BARRIER = re.compile(r"(gpu|nvvm|rocdl|polygeist)\.barrier0?")
_BARRIER_CALL = re.compile(r"vx_barrier(_abi)?|__syncthreads")
_RUNTIME_QUERY = re.compile(r"vx_(num_warps(_abi)?|get_local_group_id)")
_LOCAL_MEMORY_BASE = f"csrr $0, {0xFC3}"
_COUNTED_INTS = ("add", "sub", "mul", "div", "rem", "shl", "shr")
_BOUND = rf"({VALUE}|-?\d{{1,19}}|\S+)"


@dataclass(frozen=True)
class Times:
    run: float = 1
    described: float = 1
    """As Polygeist's descs count: a loop with a run-time bound goes round once."""


@dataclass
class Body:
    counts: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """`int_ops`, `float_ops` and `barriers`."""
    described: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    accesses: list[tuple[str, Access, float]] = field(default_factory=list)
    """Each with its column, and its count as the descs would give it."""
    local: dict[str, Memref] = field(default_factory=dict)
    axes: set[str] = field(default_factory=set)
    """Those whose thread index it reads."""
    needs: set[str] = field(default_factory=set)
    """The open arguments that its strides depend on."""


@dataclass
class BodyReader:
    module: Module
    sizes: Sizes
    shape: Mapping[str, Sequence[Value]]
    """The launch's `block_dim` and `grid_dim`."""
    body: Body = field(default_factory=Body)
    _literals: set[str] = field(default_factory=set)
    _ids: LaunchIds = field(default_factory=LaunchIds)
    _local_offset: int | None = None
    """Of the lowered array in local memory whose address was made last."""
    _loops: int = 0
    _ops: int = 0

    def read(self, kernel: Op, arguments: Sequence[Value]) -> Body:
        # Beyond the arguments come the kernel's workgroup attributions.
        header = kernel.regions[-1].ops[0] if kernel.is_generic else kernel
        shared = [each for each in memrefs(header.text) if each.space == LOCAL_SPACE]
        self.body.local |= {f"#{number}": each for number, each in enumerate(shared)}
        self._call(kernel, arguments, Times(), 0)
        return self.body

    def _call(self, function: Op, arguments: Sequence[Value], times: Times, depth: int) -> None:
        known = dict(zip(parameters(function), arguments, strict=False))
        self._region(function.regions[-1], known, times, depth)

    def _region(self, region: Region, known: dict[str, Value], times: Times, depth: int) -> None:
        for op in region.ops:
            self._ops += 1
            if self._ops > MOST_OPS or depth > DEEPEST:
                raise InputError(
                    f"line {op.line}: with its calls inlined, a kernel may have {MOST_OPS:,} ops, "
                    f"nested {DEEPEST} deep."
                )
            value = self._op(op, known, times, depth + 1)
            known.update(dict.fromkeys(op.results, value))
            self._literals.difference_update(op.results)
            self._literals.update(op.results * (op.name == "arith.constant"))

    def _op(self, op: Op, known: dict[str, Value], times: Times, depth: int) -> Value:
        given = values.operands(op, known)
        if op.regions:
            return self._nested(op, known, times, depth)
        if launch_id := self._ids.read_by(op):
            return self._launch_value(launch_id)
        if self._ids.is_step(op):
            return Value()
        if access := _ACCESS.fullmatch(op.name):
            return self._access(op, f"{access[1]}s", known, times)
        if _is_runtime_query(op):
            # What it gives is the same for every thread, and as 0 it leaves an array's offset.
            return Value(0)
        if op.name.endswith("call") and not _is_barrier(op):
            callee = self.module.function(op.symbol)
            if callee and depth < DEEPEST // 2:
                self._call(callee, given, times, depth + DEEPEST // 16)
            else:
                self.sizes.note(f"the call of {op.symbol} is not followed, and counts as no work.")
        self._count(op, times)
        return self._pointer(op, given) or (
            affine.applied(op, known, self.module.aliases)
            if op.name == "affine.apply"
            else values.result(op, known)
        )

    def _launch_value(self, launch_id: LaunchId) -> Value:
        what, axis = launch_id
        if what == "thread_id":
            self.body.axes.add(AXES[axis])
            return Value(None, tuple(int(each == axis) for each in range(len(AXES))))
        return self.shape[what][axis] if what in self.shape else Value()

    def _count(self, op: Op, times: Times) -> None:
        kinds = {
            "int_ops": values.integer_op(op) in _COUNTED_INTS,
            "float_ops": _FLOAT_OP.fullmatch(op.name),
            "barriers": _is_barrier(op),
        }
        for name in filter(kinds.__getitem__, kinds):
            self.body.counts[name] += times.run
            self.body.described[name] += times.described

    def _pointer(self, op: Op, given: Sequence[Value]) -> Value | None:
        if op.name in ("memref.get_global", "memref.alloca", "memref.alloc"):
            shared = [each for each in memrefs(op.text)[:1] if each.space == LOCAL_SPACE]
            self.body.local |= {op.symbol or str(op.start): each for each in shared}
            return Value(is_local=bool(shared))
        if op.name == "llvm.inttoptr" and given:
            self._local_offset = given[0].constant
        if op.name.endswith("unrealized_conversion_cast") and "!llvm.struct" in op.text:
            made = memrefs(op.text.rpartition(" to ")[2])
            shared = [each for each in made[:1] if each.space == LOCAL_SPACE]
            self.body.local |= {f"+{self._local_offset}": each for each in shared}
            return Value(is_local=bool(shared))
        if op.name == "polygeist.subindex" and len(given) == 2 and (types := memrefs(op.text)):
            return _address(given[0], types[0], [given[1], *[Value(0)] * (len(types[0].shape) - 1)])
        if op.name == "llvm.getelementptr" and len(given) > 1:
            return values.add(given[0], given[-1])
        return None

    def _access(self, op: Op, column: str, known: Mapping[str, Value], times: Times) -> Value:
        base, *rest = values.operands(op, known)[column == "stores" :] or [Value()]
        if not op.name.startswith("llvm") and (types := memrefs(op.text)):
            memref = types[-1] if op.is_generic and column == "stores" else types[0]
        else:
            kind = re.sub(r"!llvm\.ptr(<\d+>)?", "", op.text.rpartition(":")[2].split(",")[0])
            memref = Memref((), type_bytes(kind or "i32"), LOCAL_SPACE * ("ptr<3>" in op.text))
        if op.name.startswith("affine") and (subscript := re.search(r"\[(.*)\]", op.text)):
            rest = affine.indices(subscript[1], known)
        address = _address(base, memref, rest)
        x, y, z = (slope and clamp(slope) for slope in address.slopes)
        space = LOCAL_SPACE if base.is_local else memref.space
        access = Access(memref.element_bytes, x, y, z, space, times.run)
        self.body.accesses.append((column, access, times.described))
        self.body.needs |= address.needs if None in address.slopes else set()
        return replace(values.opaque([address]), needs=frozenset())

    def _nested(self, op: Op, known: dict[str, Value], times: Times, depth: int) -> Value:
        inner = times
        if op.name in ("scf.for", "affine.for", "scf.while", "scf.parallel", "affine.parallel"):
            trips, is_literal = self._enter_loop(op, known)
            described = times.described * (trips if is_literal else 1)
            inner = Times(min(times.run * trips, MOST_COUNT), min(described, MOST_COUNT))
        yielded: list[Value] = []
        for region in op.regions:
            self._region(region, known, inner, depth)
            yielded += values.operands(region.ops[-1], known) if region.ops else ()
        return values.opaque(yielded)

    def _enter_loop(self, op: Op, known: dict[str, Value]) -> tuple[int, bool]:
        """Its trips, and whether its bounds are written as constants."""
        for name, start in re.findall(rf"({VALUE})\s*=\s*({VALUE})", op.text):
            known[name] = replace(known.get(start, Value()), constant=None, quotient=None)
        texts = op.operands[:3]
        if op.is_generic and texts:
            first = replace(known.get(texts[0], Value()), constant=None, quotient=None)
            known.update(dict.fromkeys(op.regions[0].arguments[:1], first))
        elif bounds := re.search(rf"= {_BOUND} to {_BOUND}(?: step {_BOUND})?", op.text):
            texts = list(bounds.groups("1"))
        given = [
            Value(int(t)) if re.fullmatch(r"-?\d{1,19}", t) else known.get(t, Value())
            for t in texts
        ]
        self._loops += 1
        name = f"trips{self._loops}"
        match [each.constant for each in given] if op.name.endswith(".for") else []:
            case [int() as low, int() as high, int() as step] if step > 0:
                is_literal = op.name == "scf.for" and self._literals.issuperset(texts)
                return max(0, ceil_div(high - low, step)), is_literal
        trips = self.sizes.given(name, "trips")
        if trips is None:
            what = f"loop {self._loops} has a run-time bound, and is assumed to go round once"
            self.sizes.assumed(what, name, values.opaque(given).needs)
        return 1 if trips is None else trips, False


def _is_barrier(op: Op) -> bool:
    is_call = op.name.endswith("call") and _BARRIER_CALL.fullmatch(op.symbol)
    return bool(is_call or _BARRIER.fullmatch(op.name))


def _is_runtime_query(op: Op) -> bool:
    if op.name == "llvm.inline_asm":
        return _LOCAL_MEMORY_BASE in op.text
    return op.name.endswith("call") and bool(_RUNTIME_QUERY.fullmatch(op.symbol))


def _address(base: Value, memref: Memref, indices: Sequence[Value]) -> Value:
    """In elements. The rows of a memref are contiguous."""
    offset = Value(0)
    for side, index in zip(memref.shape, indices, strict=False):
        offset = values.add(values.multiply(offset, Value(side)), index)
    return values.add(base, offset)
