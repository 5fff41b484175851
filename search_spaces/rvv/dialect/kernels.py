"""Finds the vector loops of a file, each with the code around it that shares its values."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from search_spaces.ir.mlir import scan
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import fault, unquote
from search_spaces.rvv.columns import MOST_OPS
from search_spaces.rvv.dialect.graph import Graph, Node, Ssa, is_undefined, type_of
from search_spaces.rvv.dialect.lanes import Lanes, Need, accumulators
from search_spaces.rvv.dialect.operations import Operation, Operations, Setvl
from search_spaces.rvv.instructions import Kind

DEEPEST_NESTING = 64
MOST_STATEMENTS = 4096
_FUNCTIONS = ("func", "func.func", "llvm.func")


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    header: Op | None
    graph: Graph
    operations: Operations
    nodes: Sequence[Node]
    """All whose types must change together."""

    @cached_property
    def ops(self) -> list[Operation]:
        return [self.operations.ops[node] for node in self.nodes if node in self.operations.ops]

    @cached_property
    def setvls(self) -> list[Setvl]:
        return list(
            {s.node: s for s in self.operations.setvls.values() if s.node in self.nodes}.values()
        )

    @cached_property
    def strip_loops(self) -> Counter[Node]:
        """The innermost loops, with the number of vector ops in each."""
        counts = Counter(op.node.loop for op in self.ops if op.node.loop)
        outer = {loop.loop for loop in counts}
        return Counter({loop: count for loop, count in counts.items() if loop not in outer})

    @cached_property
    def loop(self) -> Node | None:
        """The one that is costed. None for a body with no loop around it."""
        return max(self.strip_loops, key=self.strip_loops.__getitem__, default=None)

    @cached_property
    def body(self) -> list[Operation]:
        return [op for op in self.ops if op.node.loop is self.loop]

    @cached_property
    def after(self) -> list[Operation]:
        """Those that follow the loop, and whose cost depends on its LMUL."""
        later = self.ops[self.ops.index(self.body[-1]) + 1 :]
        return [op for op in later if not (op.node.loop in self.strip_loops or self.on_singles(op))]

    @cached_property
    def carried(self) -> dict[Operation, Ssa]:
        by_loop = defaultdict(list)
        for op in self.ops:
            by_loop[op.node.loop].append(op)
        found = (accumulators(ops) for loop, ops in by_loop.items() if loop)
        return {op: value for each in found for op, value in each.items()}

    @cached_property
    def needs(self) -> dict[Operation, Need]:
        return Lanes({op.node: op for op in self.ops}, self.carried).needs

    @cached_property
    def _as_element(self) -> set[Ssa]:
        """Values that reductions take or give. These are m1 whatever the loop's LMUL."""
        reductions = (op for op in self.ops if op.instruction.is_reduction)
        values = (v for op in reductions for v in (op.sources[-1], op.merge, *op.made) if v)
        return {twin for value in values for twin in value.twins}

    @cached_property
    def _as_data(self) -> set[Ssa]:
        values: list[Ssa | None] = []
        for op in self.ops:
            form = op.instruction
            if form.is_reduction:
                values.append(op.sources[0])
            elif form.gives(Kind.SCALAR) or form.gives(Kind.ELEMENT):
                continue
            elif op.node.loop in self.strip_loops or (op.sources and not form.is_store):
                values += [*op.sources, op.merge, *op.made]
        return {twin for value in values if value for twin in value.twins}

    def is_single(self, value: Ssa) -> bool:
        return value in self._as_element and value not in self._as_data

    def on_singles(self, op: Operation) -> bool:
        return all(map(self.is_single, (*op.sources, *op.made)))

    @cached_property
    def shared_with_reductions(self) -> list[tuple[Operation, Ssa]]:
        """Values that are both data and a reduction's element, which only m1 allows."""
        reductions = (op for op in self.ops if op.instruction.is_reduction)
        pairs = ((op, v) for op in reductions for v in (op.sources[-1], op.merge, *op.made) if v)
        return [(op, value) for op, value in pairs if value in self._as_data]

    def is_constant(self, value: Ssa) -> bool:
        """Whether all its lanes are the same, so that it can be made again at any LMUL."""
        op = self.operations.ops.get(value.maker) if value.maker else None
        is_splat = op is not None and ".v." in op.instruction.mnemonic and not op.sources
        return is_splat or is_undefined(value)

    @cached_property
    def values(self) -> list[Ssa]:
        """Those in vector registers."""
        touched = (v for node in self.nodes for v in (*node.inputs, *node.results, *node.arguments))
        return list(dict.fromkeys(t for value in touched if type_of(value) for t in value.twins))


def _links(node: Node, operations: Operations) -> Iterator[object]:
    """What ties it to other statements: vectors, `vl`, and the loop that it is in."""
    op = operations.ops.get(node)
    in_registers = (*op.sources, *op.made) if op else ()
    for value in (*node.inputs, *node.results, *node.arguments):
        if value in in_registers or type_of(value) or operations.setvl_of(value):
            yield id(value.twins)
    if op:
        yield node.loop


def _groups(graph: Graph, operations: Operations) -> list[list[Node]]:
    by_link, links = defaultdict(list), {}
    has_loop = any(node.loop for node in operations.ops)
    for node in graph.nodes:
        links[node] = [link for link in _links(node, operations) if link or not has_loop]
        for link in links[node]:
            by_link[link].append(node)
    groups, seen = [], set[Node]()
    for first in operations.ops:
        group, waiting = set(), [first] * (first not in seen)
        while waiting:
            group.add(node := waiting.pop())
            waiting += [other for link in links[node] for other in by_link.pop(link, ())]
        seen |= group
        if any(node.loop or not has_loop for node in group if node in operations.ops):
            groups.append([node for node in graph.nodes if node in group])
    return groups


def _function_name(header: Op) -> str:
    symbols = (unquote(token.text[1:]) for token in header.tokens if token.text.startswith("@"))
    return next(symbols, "") or header.word("sym_name") or "loop"


def read_kernels(text: str, name: str) -> list[Kernel]:
    """`name` is for a loop that is in no function."""
    # A loop quoted from a design may have a title, or `...` for the ops that it leaves out.
    top = scan(text, deepest=DEEPEST_NESTING, skip_stray_text=True)
    headers = [statement for statement in top.walk() if statement.name in _FUNCTIONS]
    kernels = []
    for header in [*headers, *[None] * (not headers)]:
        regions = header.regions if header else [top]
        body = [each for region in regions for each in region.ops]
        inside = [each for region in regions for each in region.walk() if not each.is_alias]
        if len(inside) > MOST_STATEMENTS:
            raise fault(inside[0].line, f"a function may have {MOST_STATEMENTS:,} ops at most.")
        graph = Graph(header, body)
        operations, stem = Operations(graph), _function_name(header) if header else name
        groups = _groups(graph, operations)
        for number, nodes in enumerate(groups, 1):
            label = f"{stem}_{number}" if len(groups) > 1 else stem
            kernels.append(Kernel(label, header, graph, operations, nodes))
            if len(kernels[-1].ops) > MOST_OPS:
                raise fault(
                    nodes[0].statement.line, f"a loop may have {MOST_OPS} vector ops at most."
                )
    return kernels
