"""What each operator of ONNX and ONNX Runtime is to us, and the order to visit nodes in."""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from search_spaces.errors import InputError
from search_spaces.ir.graph import Tensor, Unread

RUNTIME_DOMAIN = "com.microsoft"


@dataclass(frozen=True)
class Listed:
    kind: str
    second: int = 1
    """Which input is the second operand."""
    like: str = ""
    """For one of ONNX Runtime's own: the standard operator that gives the same shape."""


_STANDARD = {
    **dict.fromkeys(("Gather", "GatherElements"), Listed("gather")),
    **dict.fromkeys(("MatMul", "Gemm", "MatMulInteger"), Listed("matmul")),
    **dict.fromkeys(("Conv", "ConvInteger"), Listed("conv")),
    "QLinearMatMul": Listed("matmul", 3),
    "QLinearConv": Listed("conv", 3),
    "Einsum": Listed("einsum"),
}
_RUNTIME = {
    **dict.fromkeys(
        ("FusedMatMul", "FusedMatMulActivation", "TransposeMatMul", "GemmFastGelu"),
        Listed("matmul", like="MatMul"),
    ),
    **dict.fromkeys(
        ("MatMulIntegerToFloat", "DynamicQuantizeMatMul"), Listed("matmul", like="MatMul")
    ),
    "FusedGemm": Listed("matmul", like="Gemm"),
    "QGemm": Listed("matmul", 3, like="Gemm"),
    "FusedConv": Listed("conv", like="Conv"),
}
_HOLDS = {
    "gather": re.compile("Gather|Embed(?!ding$)|^Embedding|^Compress$"),
    "matmul": re.compile("MatMul|Gemm|Conv(?!ert)|Attention|LSTM|GRU|RNN|MoE|Einsum|Linear[CR]"),
}
_HOLDS_NEITHER = re.compile(
    r"Gelu|Norm|RotaryEmbedding|[qQ]uantize|QLinear|Softmax|Pool|Bias|Trilu"
)
_SHAPE_KEEPING = re.compile(
    r"\w*(Gelu|(Skip|Simplified)\w*LayerNormalization)|LayerNormalization|RotaryEmbedding|GroupNorm"
)
"""ONNX Runtime's own operators whose first output is like their first input."""


def is_standard(node: Any) -> bool:
    return node.domain in ("", "ai.onnx")


def attributes_of(node: Any) -> dict[str, Any]:
    """Those that are a whole number or text."""
    wholes = {each.name: each.i for each in node.attribute if each.HasField("i")}
    texts = (each for each in node.attribute if each.HasField("s"))
    return wholes | {each.name: each.s.decode(errors="replace") for each in texts}


def bodies(node: Any) -> Iterator[tuple[str, Any]]:
    return ((each.name, each.g) for each in node.attribute if each.HasField("g"))


def listed(node: Any) -> Listed | None:
    """None for a node that is no single product or gather."""
    if node.op_type == "Einsum" and len(node.input) != 2:
        return None
    if is_standard(node):
        return _STANDARD.get(node.op_type)
    given = attributes_of(node)
    moves_batch = given.get("transBatchA") or given.get("transBatchB")
    return _RUNTIME.get(node.op_type) if node.domain == RUNTIME_DOMAIN and not moves_batch else None


def is_essential(node: Any) -> bool:
    """Whether a model is refused while this node's shape is open. Any other is only named."""
    return is_standard(node) and node.op_type not in ("Einsum", "GatherElements")


def unread(node: Any, inputs: Sequence[Tensor | None]) -> list[Unread]:
    """What a node that is not listed may hold."""
    what, bits = str(node.op_type), attributes_of(node).get("bits")
    kinds = [kind for kind, pattern in _HOLDS.items() if pattern.search(what)]
    if what == "Einsum" and len(node.input) < 2:
        return []
    if bits and inputs and inputs[0]:
        what += f" ({inputs[0].dtype} by {bits}-bit weights)" if "matmul" in kinds else ""
    is_foreign = not is_standard(node) or what == "ATen"
    if not kinds and is_foreign and not _HOLDS_NEITHER.search(what):
        return [Unread(kind, f"{what} (unknown here)") for kind in _HOLDS]
    return [Unread(kind, what) for kind in kinds]


def runtime_result(node: Any, given: Sequence[Tensor]) -> Tensor | None:
    """The first output of one of ONNX Runtime's operators that no standard one is like."""
    kind, first, attributes = str(node.op_type), given[0], attributes_of(node)
    like_first = Tensor("", first.shape, first.dtype)
    if _SHAPE_KEEPING.fullmatch(kind):
        return like_first
    if not first.shape:
        return None
    if kind in ("MatMulNBits", "MatMulBnb4") and isinstance(attributes.get("N"), int):
        return replace(like_first, shape=(*first.shape[:-1], attributes["N"]))
    tables = [each for each in given[1:] if each.constant and len(each.shape or ()) == 2]
    width = (tables[0].shape or ())[-1] if tables else None
    if kind == "EmbedLayerNormalization" and width:
        return Tensor("", (*first.shape, width), tables[0].dtype)
    has_equal_parts = all(each.name != "qkv_hidden_sizes" for each in node.attribute)
    if kind == "Attention" and not is_standard(node) and isinstance(width, int) and has_equal_parts:
        return replace(like_first, shape=(*first.shape[:-1], width // 3))
    return None


def in_order(nodes: Sequence[Any]) -> list[tuple[int, Any]]:
    """Each node with its place in the file, after those whose outputs it reads."""
    maker = {output: place for place, node in enumerate(nodes) for output in node.output if output}
    waits_for = [{maker[name] for name in _reads(node) if name in maker} for node in nodes]
    users: dict[int, list[int]] = {}
    for place, makers in enumerate(waits_for):
        for each in makers:
            users.setdefault(each, []).append(place)
    ready, order = [place for place, makers in enumerate(waits_for) if not makers], []
    while ready:
        place = heapq.heappop(ready)
        order.append((place, nodes[place]))
        for user in users.get(place, ()):
            waits_for[user].remove(place)
            if not waits_for[user]:
                heapq.heappush(ready, user)
    for node, makers in zip(nodes, waits_for, strict=True):
        if makers:
            raise InputError(f'node "{node.name or node.op_type}" waits on a cycle of nodes.')
    return order


def _reads(node: Any) -> set[str]:
    """A subgraph may read any tensor of the graphs around it."""
    names = set(node.input)
    for _, body in bodies(node):
        own = {each.name for each in (*body.input, *body.initializer)}
        own.update(output for inner in body.node for output in inner.output)
        names |= {name for inner in body.node for name in _reads(inner)} - own
    return names
