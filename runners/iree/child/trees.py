"""Ways around the tree of ops."""

from collections.abc import Iterator
from typing import Any

from iree.compiler import ir
from iree.compiler.dialects import linalg

from search_spaces.shapes import DYNAMIC

Op = Any


def descendants(root: Op, *names: str) -> list[Op]:
    """In the order of the text; with names, only those ops."""
    found = []

    def visit(op: Op) -> Any:
        if not names or op.name in names:
            found.append(op)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def ancestors(op: Op) -> Iterator[Op]:
    while (op := op.parent) is not None:
        yield op


def symbol(op: Op) -> str:
    """An op's own name. Newer ops keep it as a property, which `attributes` also shows."""
    return str(op.attributes["sym_name"].value) if "sym_name" in op.attributes else ""


def producer(value: Any) -> Op | None:
    return None if isinstance(value.owner, ir.Block) else value.owner.operation


def discard(op: Op, *names: str) -> None:
    for name in names:
        if name in op.attributes:
            del op.attributes[name]


def indexing_maps(op: Op) -> list[Any]:
    """One an operand; none for an op that is not structured."""
    if op.name.startswith("linalg."):
        return [each.value for each in linalg.get_indexing_maps(op) or ()]
    return [each.value for each in op.attributes.get("indexing_maps", ())]


def loops_behind(affine_map: Any) -> list[int | None]:
    """The loop behind each index; None for an index that is no single loop."""
    texts = map(str, affine_map.results)
    return [int(text[1:]) if text[0] == "d" and text[1:].isdigit() else None for text in texts]


def form_fields(op: Op) -> dict[str, Any]:
    """The maps, shapes, elements and loops of a structured op. A scalar has no shape."""
    maps, shapes, elements = indexing_maps(op), [], []
    for operand in op.operands:
        is_shaped = isinstance(operand.type, ir.ShapedType)
        shapes.append(tuple(max(size, DYNAMIC) for size in operand.type.shape) if is_shaped else ())
        elements.append(str(operand.type.element_type if is_shaped else operand.type))
    loops = [DYNAMIC] * maps[0].n_dims
    for affine_map, shape in zip(maps, shapes, strict=True):
        for loop, size in zip(loops_behind(affine_map), shape, strict=True):
            if loop is not None:
                loops[loop] = max(loops[loop], size)
    return {
        "maps": tuple(f"affine_map<{each}>" for each in maps),
        "shapes": tuple(shapes),
        "elements": tuple(elements),
        "loops": tuple(loops),
    }
