"""The kinds of op that one spec holds."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runners.iree.kinds import OpKind

FORMAT = "mlir"
RUNNER = "iree"


def op_kinds() -> dict[str, "OpKind[Any]"]:
    """By the name of its space. A study of the first also tunes the others."""
    from runners.attention.iree.kind import ATTENTIONS
    from runners.mma.iree.kind import PRODUCTS

    return {kind.space.name: kind for kind in (PRODUCTS, ATTENTIONS)}
