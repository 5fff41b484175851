"""Shapes of ONNX tensors, node by node.

ONNX's own inference loses a shape that the model computes, such as a slice up to the sequence's
length. So small tensors are computed too, and offered to it as constants.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, shape_inference

from search_spaces.errors import InputError
from search_spaces.expressions.parsing import parse
from search_spaces.expressions.tree import evaluate
from search_spaces.ir.graph import Tensor
from search_spaces.ir.onnx_nodes import attributes_of, is_standard, listed, runtime_result
from search_spaces.shapes import shape_text

MOST_COMPUTED_ELEMENTS = 2**14
_DTYPES = {"FLOAT": "f32", "FLOAT16": "f16", "BFLOAT16": "bf16", "DOUBLE": "f64"}
_NAMES = {
    code: "f8"
    if name.startswith("FLOAT8")
    else _DTYPES.get(name) or re.sub(r"^(i|u)i?nt", r"\1", name.lower())
    for name, code in TensorProto.DataType.items()
}
_CODES = {name: code for code, name in reversed(_NAMES.items())}
_SELECTING = {"Cast", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Unsqueeze"}
_COMBINING = {"Add", "Concat", "Div", "Max", "Min", "Mod", "Mul", "Sub", "Where"}
_COMPUTED = _SELECTING | _COMBINING | set(
    """Abs And Ceil ConstantOfShape CumSum Equal Expand Flatten Floor Greater GreaterOrEqual Less
    LessOrEqual Neg Not Or Pow Range ReduceMax ReduceMin ReduceProd ReduceSum Sqrt Tile
    Transpose""".split()  # noqa: SIM905
)  # fmt: skip
_KEEP_QUANTISED = _SELECTING - {"Cast"} | {"Transpose", "Flatten", "Expand"}


def _is_small(tensor: Tensor) -> bool:
    return (
        tensor.is_known and math.prod(max(n, 1) for n in tensor.lengths) <= MOST_COMPUTED_ELEMENTS
    )


def _from_type(name: str, proto: Any) -> Tensor:
    """A size that has neither value nor name is the empty text."""
    of = proto.tensor_type
    sizes = (
        d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else str(d.dim_param)
        for d in of.shape.dim
    )
    return Tensor(
        name, tuple(sizes) if of.HasField("shape") else None, _NAMES.get(of.elem_type, "undefined")
    )


class Shapes:
    def __init__(self, model: Any, folder: Path, dims: Mapping[str, int]) -> None:
        versions = (each.version for each in model.opset_import if is_standard(each))
        newest: int = onnx.defs.onnx_opset_version()
        self._opset: int = min(next(versions, newest), newest)
        self._folder, self._dims = folder, dims
        self.open_sizes: set[str] = set()
        self._misfits: dict[str, str] = {}

    def stored(self, proto: Any) -> Tensor:
        values = proto.values if isinstance(proto, onnx.SparseTensorProto) else proto
        dtype = _NAMES.get(values.data_type, "undefined")
        tensor = Tensor(values.name, tuple(proto.dims), dtype, constant=True)
        if values is proto and _is_small(tensor):
            # Its file may be absent and its bytes may be damaged; the shape is still of use.
            with suppress(Exception):
                return replace(tensor, value=numpy_helper.to_array(proto, str(self._folder)))
        return tensor

    def settled(
        self, name: str, found: Tensor | None, declared: Any, inputs: Sequence[Tensor | None] = ()
    ) -> Tensor:
        """What was inferred, filled in from what the file declares and what the user gave."""
        said = _from_type(name, declared or onnx.TypeProto())
        inherited = (each.misfit for each in inputs if each and not each.is_known)
        misfit = self._misfits.get(name) or next(filter(None, inherited), "")
        found = replace(found or said, misfit=misfit)
        shape = said.shape if found.shape is None else found.shape
        if shape is None and f"{name}:0" in self._dims:
            shape = ("",) * sum(f"{name}:{axis}" in self._dims for axis in range(len(self._dims)))
        upstream = tuple(dict.fromkeys(size for each in inputs if each for size in each.wanted))
        upstream += tuple(size for size in found.wanted if size not in upstream)
        dtype = said.dtype if found.dtype == "undefined" else found.dtype
        if shape is None:
            return replace(found, name=name, dtype=dtype, wanted=upstream)
        others = said.shape if said.shape and len(said.shape) == len(shape) else shape
        pairs = enumerate(zip(shape, others, strict=True))
        sizes = tuple(self._size(f"{name}:{axis}", *pair) for axis, pair in pairs)
        wanted = tuple(dict.fromkeys(size for size in sizes if isinstance(size, str)))
        # Blame goes to the first cause, and a value can wait for sizes though its shape is known.
        waits = not set(wanted) <= set(upstream) or (found.constant and found.value is None)
        wanted = upstream if upstream and waits else wanted
        return replace(found, name=name, shape=sizes, dtype=dtype, wanted=wanted)

    def _size(self, place: str, inferred: int | str, declared: int | str) -> int | str:
        if isinstance(inferred, int):
            return inferred
        names = [size for size in (inferred, declared, place) if size and isinstance(size, str)]
        self.open_sizes.update(names)
        for name in names:
            if name in self._dims:
                return self._dims[name]
            # Exporters name some sizes by a formula, such as `past_sequence_length + 1`.
            with suppress(InputError, KeyError):
                if not name.isidentifier() and name != place:
                    size = evaluate(parse(name), self._dims)
                    if type(size) is int and 0 <= size < 2**62:
                        return size
        return declared if isinstance(declared, int) else names[0]

    def results(self, node: Any, inputs: Sequence[Tensor | None]) -> list[Tensor | None]:
        given, kind = [each for each in inputs if each], str(node.op_type)
        if is_standard(node) and kind == "Constant" and node.attribute:
            return [self._constant(node.attribute[0])]
        if not given:
            return [*self._inferred(node, given)]
        first, constant = given[0], all(each.constant for each in given)
        results = self._inferred(node, given) if is_standard(node) else self._alike(node, inputs)
        if not results and (result := runtime_result(node, given)):
            results = [result]
        if kind == "DequantizeLinear":
            quantised = first.dtype
        else:
            quantised = first.quantised if kind in _KEEP_QUANTISED else ""
        if kind in ("Shape", "Size") and results:
            return [replace(results[0], constant=True, is_shape=True, value=_sizes(node, first))]
        is_shape = (kind in _SELECTING and first.is_shape) or (
            kind in _COMBINING
            and constant
            and any(t.is_shape for t in given)
            and all(len(t.shape or ()) < 2 for t in given)
        )
        values = self._computed(node, given, results) if kind in _COMPUTED else []
        return [
            replace(
                each,
                constant=constant,
                is_shape=is_shape,
                value=value,
                quantised=quantised,
                **_view(node, first, each, constant),
            )
            for each, value in zip(results, values or [None] * len(results), strict=False)
        ]

    def _alike(self, node: Any, inputs: Sequence[Tensor | None]) -> list[Tensor]:
        """The result of one of ONNX Runtime's products, from the standard operator like it."""
        known, flags = listed(node), attributes_of(node)
        if not (known and len(inputs) > known.second and (a := inputs[0])):
            return []
        if not (b := inputs[known.second]):
            return []
        like = helper.make_node(known.like, ["a", "b"], node.output[:1], node.name)
        operands = []
        for name, tensor in (("a", a), ("b", b)):
            shape = tensor.shape
            if known.like != "Conv" and shape and flags.get(f"trans{name.upper()}"):
                shape = (*shape[:-2], *reversed(shape[-2:]))
            operands.append(Tensor(name, shape, "f32"))
        if known.like == "Conv":
            like.attribute.extend(x for x in node.attribute if not x.name.startswith("activation"))
        # With integers, the result has the type of the output's zero point, or else the scales'.
        is_integer = a.dtype in ("i8", "u8")
        typed = [each for each in (*inputs[8:9], *inputs[2:3]) if each] if is_integer else []
        dtype = typed[0].dtype if typed else a.dtype
        dtype = "f32" if node.op_type == "QGemm" and not any(inputs[8:9]) else dtype
        return [replace(each, dtype=dtype) for each in self._inferred(like, operands)]

    def _constant(self, attribute: Any) -> Tensor | None:
        if attribute.HasField("t") or attribute.HasField("sparse_tensor"):
            return self.stored(attribute.t if attribute.HasField("t") else attribute.sparse_tensor)
        kinds = {"value_int": np.int64, "value_float": np.float32}
        with suppress(KeyError, TypeError, ValueError):
            dtype = kinds[attribute.name.removesuffix("s")]
            return self.stored(
                numpy_helper.from_array(np.array(helper.get_attribute_value(attribute), dtype))
            )
        return None

    def _inferred(self, node: Any, given: Sequence[Tensor]) -> list[Tensor]:
        # ONNX raises many kinds of error for a node that it cannot follow. Its shape stays open.
        with suppress(Exception):
            types = {t.name: helper.make_tensor_type_proto(_CODES[t.dtype], t.shape) for t in given}
            data = {t.name: numpy_helper.from_array(t.value) for t in given if t.value is not None}
            schema = onnx.defs.get_schema(node.op_type, self._opset)
            opsets = [helper.make_opsetid("", self._opset)]
            try:
                found = shape_inference.infer_node_outputs(schema, node, types, data, None, opsets)
            except shape_inference.InferenceError:
                shapes = " and ".join(shape_text(each.lengths) for each in given)
                misfit = f'{node.op_type} "{node.name}" cannot take the shapes {shapes}'
                self._misfits.update(dict.fromkeys(node.output, misfit))
                return []
            return [_from_type(name, found.get(name, onnx.TypeProto())) for name in node.output]
        return []

    def _computed(self, node: Any, given: Sequence[Tensor], results: Sequence[Tensor]) -> list[Any]:
        if results and all(t.value is not None for t in given) and all(map(_is_small, results)):
            from onnx.reference import ReferenceEvaluator

            with suppress(Exception), np.errstate(all="ignore"):
                # Given a bare node, it would take the newest version of the operator.
                outputs = list(map(helper.make_empty_tensor_value_info, node.output))
                graph = helper.make_graph([node], "", [], outputs)
                evaluator = ReferenceEvaluator(graph, opsets={"": self._opset})
                return list(map(np.asarray, evaluator.run(None, {t.name: t.value for t in given})))
        return []


def _sizes(node: Any, tensor: Tensor) -> Any:
    """The value of a Shape or Size node."""
    bounds = {each.name: each.i for each in node.attribute}
    part = replace(
        tensor, shape=tensor.shape and tensor.shape[bounds.get("start") : bounds.get("end")]
    )
    if not part.is_known or math.prod(part.lengths) >= 2**63:
        return None
    return np.array(part.lengths if node.op_type == "Shape" else math.prod(part.lengths), np.int64)


def _view(node: Any, source: Tensor, result: Tensor, constant: bool) -> dict[str, Any]:
    """A compiler leaves these operators' data in place, unless it can fold them into a constant."""
    if node.op_type in ("Identity", "Squeeze", "Unsqueeze"):
        return {"contiguous": source.contiguous}
    if source.shape is None or result.shape is None:
        return {}
    if node.op_type == "Transpose":
        axes = range(len(source.shape))
        order = next((list(a.ints) for a in node.attribute if a.name == "perm"), [*reversed(axes)])
        moved = [axis for axis in order if axis in axes and source.shape[axis] != 1]
        transposed = order[-2:-1] == [len(order) - 1]
        return {"contiguous": constant or moved == sorted(moved), "transposed": transposed}
    if node.op_type in ("Slice", "Split", "Expand") and not constant:
        # A slice stays packed if it cuts nothing inside its first dimension longer than one.
        ones = next((i for i, size in enumerate(result.shape) if size != 1), len(result.shape))
        whole = result.shape[ones + (node.op_type != "Expand") :]
        packed = not whole or source.shape[-len(whole) :] == whole
        return {"contiguous": source.contiguous and packed}
    return {}
