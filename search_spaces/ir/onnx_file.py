"""Reads an ONNX file, walking its nodes and subgraphs in order."""

import math
from collections import ChainMap
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from search_spaces.errors import InputError, missing_extra
from search_spaces.files.text import read_bytes
from search_spaces.ir.graph import Graph, Operation, Tensor, Unread
from search_spaces.ir.onnx_nodes import (
    attributes_of,
    bodies,
    in_order,
    is_essential,
    listed,
    unread,
)

try:
    import onnx
    import onnx.inliner
except ImportError:
    raise missing_extra("onnx", "reading an ONNX file") from None

from search_spaces.ir.onnx_shapes import Shapes

LARGEST_FILE_BYTES = 2**31
MOST_NODES = 10**6
DEEPEST_CALLS = 32
MOST_TRIPS = 10**6
"""A loop that only its condition ends is given a trip count above this."""
Scope = MutableMapping[str, Tensor]


def read(path: Path, dims: Mapping[str, int]) -> Graph:
    model = _load(path)
    walk = _Walk(Shapes(model, path.parent, dims))
    walk.graph(model.graph, {}, (), 1, "")
    return Graph(walk.operations, walk.shapes.open_sizes, walk.unread)


@dataclass(frozen=True)
class Outline:
    """What an importer must know of a model before it starts."""

    opset: int
    weight_bytes: int
    input_sizes: Sequence[Mapping[int, Sequence[str]]]
    """For each input that is no weight: by axis, the names that `dims` may give an open size."""


def outline(path: Path) -> Outline:
    model = _load(path)
    weights = model.graph.initializer
    stored = {weight.name for weight in weights}
    item_bytes = (onnx.helper.tensor_dtype_to_np_dtype(w.data_type).itemsize for w in weights)
    return Outline(
        opset=max(
            (s.version for s in model.opset_import if s.domain in ("", "ai.onnx")), default=0
        ),
        weight_bytes=sum(math.prod(w.dims) * n for w, n in zip(weights, item_bytes, strict=True)),
        input_sizes=[
            {
                axis: [name for name in (size.dim_param, f"{given.name}:{axis}") if name]
                for axis, size in enumerate(given.type.tensor_type.shape.dim)
                if size.dim_value <= 0
            }
            for given in model.graph.input
            if given.name not in stored
        ],
    )


def _load(path: Path) -> Any:
    """Weights in other files are not read, so they may be absent."""
    if path.is_file() and path.stat().st_size >= LARGEST_FILE_BYTES:
        raise InputError("an ONNX file holds 2 GiB at most. Save it with external data.")
    content = read_bytes(path)
    if content.startswith(b"version https://git-lfs"):
        raise InputError("this is a Git LFS pointer, not the model. Run `git lfs pull`.")
    model = None
    with suppress(Exception):  # Protobuf's errors differ between its implementations.
        model = onnx.load_model_from_string(content)
    if model is None or not model.HasField("graph"):
        raise InputError("this is not an ONNX model, or it is cut short. Export or fetch it again.")
    functions, sizes = {(f.domain, f.name): f for f in model.functions}, dict[Any, int]()

    def size(nodes: Sequence[Any], depth: int) -> int:
        if depth > DEEPEST_CALLS:
            raise InputError(f"its functions and subgraphs nest more than {DEEPEST_CALLS} deep.")
        total = len(nodes)
        for node in nodes:
            if (called := (node.domain, node.op_type)) in functions and called not in sizes:
                sizes[called] = size(functions[called].node, depth + 1)
            total += sizes.get(called, 0) + sum(size(g.node, depth + 1) for _, g in bodies(node))
        return total

    if size(model.graph.node, 0) > MOST_NODES:
        raise InputError(f"it has more than {MOST_NODES:,} nodes.")
    try:
        return onnx.inliner.inline_local_functions(model) if functions else model
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise InputError(f"its functions cannot be inlined: {error}") from None


def _scalar(tensor: Tensor | None) -> int | None:
    known = tensor and tensor.value is not None and tensor.value.size == 1
    return (
        int(tensor.value.item()) if tensor and known and tensor.value.dtype.kind in "iub" else None
    )


@dataclass
class _Walk:
    shapes: Shapes
    operations: list[Operation] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)

    def graph(
        self, graph: Any, outer: Scope, given: Sequence[Tensor | None], count: int, doubt: str
    ) -> list[Tensor | None]:
        """Notes the graph's operations, and gives its outputs."""
        scope, shapes = ChainMap({}, outer), self.shapes
        declared = {each.name: each.type for each in (*graph.value_info, *graph.output)}
        for each, bound in zip(graph.input, [*given, *[None] * len(graph.input)], strict=False):
            scope[each.name] = shapes.settled(each.name, bound, each.type)
        stored = map(shapes.stored, (*graph.initializer, *graph.sparse_initializer))
        scope.update((each.name, each) for each in stored)
        for number, node in in_order(graph.node):
            name = str(node.name or f"{node.op_type}_{number}")
            if absent := [each for each in node.input if each and each not in scope]:
                raise InputError(f'node "{name}" reads "{absent[0]}", which nothing makes.')
            inputs = [scope.get(each) for each in node.input]
            if any(bodies(node)):
                made = self._control(node, inputs, scope, count, doubt)
            else:
                made = shapes.results(node, inputs)
            for output, tensor in zip(
                node.output, [*made, *[None] * len(node.output)], strict=False
            ):
                if output:
                    scope[output] = shapes.settled(output, tensor, declared.get(output), inputs)
            operation = _operation(node, name, inputs, scope)
            if operation is None:
                self.unread += unread(node, inputs)
            elif is_essential(node) or all(each.is_known for each in operation.operands):
                self.operations.append(replace(operation, count=count, doubt=doubt))
            else:
                self.unread.append(_of_unknown_shape(node, operation))
        return [scope.get(each.name) for each in graph.output]

    def _control(
        self, node: Any, inputs: Sequence[Tensor | None], scope: Scope, count: int, doubt: str
    ) -> list[Tensor | None]:
        graphs, first = dict(bodies(node)), _scalar(inputs[0]) if inputs else None
        if node.op_type == "If":
            taken = "then_branch" if first else "else_branch"
            if first is not None and taken in graphs:
                return self.graph(graphs[taken], scope, (), count, doubt)
            doubt = "both branches of an If are counted"
            results = [self.graph(body, scope, (), count, doubt) for body in graphs.values()]
            pairs = zip(results[0], results[-1], strict=False)
            return [_varying(a) if a and b and a.shape == b.shape else None for a, b in pairs]
        given, carried, trips = _loop_inputs(node, inputs, first)
        if trips is None or trips > MOST_TRIPS:
            trips, doubt = None, "a loop's trip count is not known, so its body is counted once"
        if trips is not None and trips < 1:
            return carried
        results = [
            self.graph(b, scope, given, count * (trips or 1), doubt) for b in graphs.values()
        ]
        outputs = list(map(_varying, results[0][node.op_type == "Loop" :]))
        stacked = (
            replace(each, shape=(trips, *each.shape))
            if each and each.shape is not None and trips
            else None
            for each in outputs[len(carried) :]
        )
        return [*outputs[: len(carried)], *stacked]


def _operation(
    node: Any, name: str, inputs: Sequence[Tensor | None], scope: Scope
) -> Operation | None:
    if not (known := listed(node)):
        return None
    first, second = (inputs[i] if i < len(inputs) else None for i in (0, known.second))
    if not (first and second and node.output and node.output[0]):
        raise InputError(f'node "{name}" lacks an operand or its output.')
    attributes = attributes_of(node)
    if node.op_type == "DynamicQuantizeMatMul":
        first = replace(first, dtype=second.dtype)
    if node.op_type == "GatherElements":
        # MIGraphX flattens the data, and gathers from that with indices that it computes.
        flat = (math.prod(first.lengths),) if first.is_known else first.shape
        first, second = replace(first, shape=flat, contiguous=True), replace(second, value=None)
        attributes = {"axis": 0}
    return Operation(known.kind, name, (first, second), scope[node.output[0]], attributes)


def _of_unknown_shape(node: Any, operation: Operation) -> Unread:
    wanted = dict.fromkeys(size for each in operation.operands for size in each.wanted)
    flags = "".join(f"; give --dim {size}=N" for size in list(wanted)[:1])
    return Unread(operation.kind, f"{node.op_type} (its shape is not known{flags})")


def _varying(tensor: Tensor | None) -> Tensor | None:
    """Its shape, without the value that it happens to have at first."""
    return tensor and Tensor(tensor.name, tensor.shape, tensor.dtype, wanted=tensor.wanted)


def _loop_inputs(
    node: Any, inputs: Sequence[Tensor | None], first: int | None
) -> tuple[list[Tensor | None], list[Tensor | None], int | None]:
    """The body's inputs, those of them that are carried, and the trip count."""
    given = list(map(_varying, inputs))
    if node.op_type == "Loop":
        return [Tensor("", (), "i64"), Tensor("", (), "bool"), *given[2:]], given[2:], first
    if node.op_type != "Scan":
        return [], [], None
    scanned = attributes_of(node).get("num_scan_inputs", 0)
    carried, trips = given[: max(len(given) - scanned, 0)], None
    axes = next((list(a.ints) for a in node.attribute if a.name == "scan_input_axes"), [])
    for position, axis in zip(
        range(len(carried), len(given)), axes or [0] * len(given), strict=False
    ):
        whole, given[position] = given[position], None
        if whole and whole.shape and -len(whole.shape) <= axis < len(whole.shape):
            rest = list(whole.shape)
            length = rest.pop(axis)
            given[position] = replace(whole, shape=tuple(rest))
            trips = length if isinstance(length, int) else trips
    return given, carried, trips
