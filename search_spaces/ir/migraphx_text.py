"""Reads a program as MIGraphX prints it: as read, compiled, timed by `perf`, or traced."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from search_spaces.errors import InputError, at
from search_spaces.files.text import MIB
from search_spaces.ir import migraphx_kernels
from search_spaces.ir.graph import Graph, Operation, Tensor, Unread
from search_spaces.ir.migraphx_shapes import Shapes, numbers
from search_spaces.workloads import TextFile

FORMAT_NAME = "MIGraphX programs: as read, compiled or traced"
INSTRUCTION = re.compile(r" -> (dynamic, *)?\w+_type, *\{")
LARGEST_FILE_BYTES = 64 * MIB
MOST_FUSED_OPERANDS = 32
_KINDS = {"gather": "gather", "convolution": "conv"}
_KINDS |= dict.fromkeys(("dot", "gemm", "hip_gemm"), "matmul")
_UNREAD = {
    "gather": re.compile("gather"),
    "matmul": re.compile(
        r"(?<![a-z])(dot|gemm|lstm|gru|rnn|(de)?conv(olution)?)(?![a-z])|attention"
    ),
}
_LITERALS = ("@literal", "hip_copy_literal", "literal")
_VIEWS = ("transpose", "reshape", "multibroadcast", "contiguous", "squeeze", "unsqueeze")
_OPERATOR = re.compile(r"(?:\w+::\w+_op\[op=)?(?:(\w+)::)?(@?\w+)")
_ATTRIBUTE = re.compile(r"[\[,]\s?(axis|group)=(-?\d{1,9})[,\]]")
_SYMBOL = re.compile(r"symbol_name=(\w+)")


def read(file: TextFile) -> Graph:
    if len(file.text) > LARGEST_FILE_BYTES:
        raise InputError(f"it holds over {LARGEST_FILE_BYTES // MIB} MiB, which is the limit.")
    program = _Program(Shapes(file.dims))
    for number, line in enumerate(file.text.split("\n"), 1):
        name, equals, rest = line.rpartition("Run instruction:")[2].strip().partition(" = ")
        if equals and (operator := _OPERATOR.match(rest)):
            with at(f"line {number}"):
                program.add(_plain(name), operator[1], operator[2], rest)
    notes = []
    if program.printings > 1:
        notes.append(f"it holds {program.printings} programs or runs, and the last is read.")
    return Graph(program.operations, program.shapes.open_sizes, program.unread, notes)


def _plain(name: str) -> str:
    """A log may put a time or a rank before an instruction's number."""
    words = name.split()
    name = words[-1] if words and re.search(r"@\d+$", words[-1]) else name.strip()
    return name.removeprefix("main:")


@dataclass
class _Program:
    shapes: Shapes
    tensors: dict[str, Tensor] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    printings: int = 1
    _numbered: set[str] = field(default_factory=set)

    def add(self, name: str, namespace: str | None, operator: str, text: str) -> None:
        self._begin_again_at_a_repeat(name)
        call, _, result = text.partition(" -> ")
        # A module's name may follow the operands, as in `if(@1), [then, else]`.
        names = list(map(_plain, call.rpartition("(")[2].partition(")")[0].split(",")))
        names = names if "(" in call and not operator.startswith("@") else []
        operands = [self.tensors.get(each) for each in names]
        made = self.shapes.tensor(name, result, is_input=operator == "@param")
        if made:
            made = _with_origin(made, operator, call, operands)
        symbol = _SYMBOL.search(call) if operator == "code_object" else None
        what = symbol[1] if symbol else operator
        kind = "gather" if what == "gather_kernel" else _KINDS.get(what.replace("quant_", ""))
        if kind and (made is None or len(names) < 2):
            raise InputError(f"{name} needs two operands and a shape. Is the line cut short?")
        if kind and made:
            first, second = (self._defined(each, name) for each in names[:2])
            attributes = {key: int(value) for key, value in _ATTRIBUTE.findall(call)}
            plain = Operation(kind, name, (first, second), made, attributes)
            found = migraphx_kernels.gather(name, (first, second), made) if symbol else plain
            self._note(replace(found, is_compiled=namespace == "gpu"))
        elif not operator.startswith("@"):
            self._add_other(name, what, operands, made)
        if made:
            self.tensors[name] = made

    def _begin_again_at_a_repeat(self, name: str) -> None:
        """`perf` prints a program twice, a trace on every run, and a compile after every pass."""
        if name in self._numbered:
            self.printings += 1
            self._numbered.clear()
            self.operations.clear()
            self.unread.clear()
        if name.startswith("@"):
            self._numbered.add(name)

    def _add_other(
        self, name: str, what: str, operands: Sequence[Tensor | None], made: Tensor | None
    ) -> None:
        known = [each for each in operands if each]
        is_whole = made and len(known) == len(operands) <= MOST_FUSED_OPERANDS
        product = made and is_whole and migraphx_kernels.fused_product(name, what, known, made)
        if product:
            self._note(replace(product, is_compiled=True))
        for kind, pattern in _UNREAD.items():
            if pattern.search(what) and not (product and kind == "matmul"):
                self.unread.append(Unread(kind, what))

    def _note(self, operation: Operation) -> None:
        if ":@" in operation.name and not operation.doubt:
            operation = replace(operation, doubt="a submodule is counted as often as it is printed")
        self.operations.append(operation)

    def _defined(self, name: str, user: str) -> Tensor:
        if name not in self.tensors:
            raise InputError(f'{user} uses "{name}", which no earlier line gives a shape.')
        return self.tensors[name]


def _with_origin(
    made: Tensor, operator: str, call: str, operands: Sequence[Tensor | None]
) -> Tensor:
    constant = operator in _LITERALS or bool(operands and all(t and t.constant for t in operands))
    values = numbers(call.partition("{")[2].partition("}")[0]) if operator == "@literal" else None
    source = operands[0] if operands else None
    quantised = source.quantised if source and operator in _VIEWS else ""
    return replace(
        made,
        constant=constant,
        # MIGraphX folds a view of a literal into a new, packed one.
        contiguous=made.contiguous or constant,
        is_shape=operator == "dimensions_of",
        value=np.array(values) if values else None,
        quantised=source.dtype if source and operator == "dequantizelinear" else quantised,
    )
