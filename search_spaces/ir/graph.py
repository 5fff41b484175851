"""The operations of a model, whatever file they came from."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.workloads import Found, unused_dims

MOST_FLAGS_SHOWN = 8


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int | str, ...] | None
    """An open size is the name that `--dim` knows it by. None if even the rank is unknown."""
    dtype: str
    """As in `f16` or `u8`; the file's own word for any other type."""
    constant: bool = False
    contiguous: bool = True
    transposed: bool = False
    """Whether its second to last dimension is the innermost in memory."""
    repeated: bool = False
    """Whether it is one matrix, broadcast over its leading dimensions."""
    is_broadcast: bool = False
    """Whether it is one row or one column, broadcast over the other of its last two dimensions."""
    quantised: str = ""
    """The type that it was dequantised from, if it was."""
    is_shape: bool = False
    """Whether it only holds the sizes of other tensors."""
    value: Any = None
    """A numpy array, if it is small and known before the model runs."""
    wanted: tuple[str, ...] = ()
    """The open sizes that its shape waits for."""
    misfit: str = ""
    """The earlier node whose operands did not fit, if that is why its shape is not known."""

    @property
    def is_known(self) -> bool:
        return self.shape is not None and all(isinstance(size, int) for size in self.shape)

    @property
    def lengths(self) -> tuple[int, ...]:
        return lengths_of(self)[0]


def lengths_of(*tensors: Tensor) -> list[tuple[int, ...]]:
    """Or else an error that names every flag that these tensors wait for."""
    unknown = [tensor for tensor in tensors if not tensor.is_known]
    if not unknown:
        return [tuple(map(int, tensor.shape or ())) for tensor in tensors]
    name, wanted = unknown[0].name, list(dict.fromkeys(n for t in unknown for n in t.wanted))
    sizes = wanted[:MOST_FLAGS_SHOWN] or [f"{name}:0", f"{name}:1"]
    flags = " ".join(f"--dim {shlex.quote(f'{size}=N')}" for size in sizes)
    more = "" if wanted else " and so on, one an axis"
    if misfit := next((tensor.misfit for tensor in unknown if tensor.misfit), ""):
        raise InputError(
            f'the shape of "{name}" is not known, because {misfit}. '
            f"Check the sizes given with --dim, or give {flags}{more}."
        )
    raise InputError(f'the shape of "{name}" is not known. Give {flags}{more}.')


@dataclass(frozen=True)
class Operation:
    kind: str
    """`gather`, `matmul`, `einsum` or `conv`."""
    name: str
    operands: tuple[Tensor, Tensor]
    result: Tensor
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """`axis`, `group`, `transA`, `transB` and `equation`, where the file gives them."""
    count: int = 1
    doubt: str = ""
    """What its reading assumes."""
    is_compiled: bool = False
    """Whether it is a kernel already, so that no compiler will fold it away."""

    @property
    def is_of_constants(self) -> bool:
        return not self.is_compiled and all(each.constant for each in self.operands)


@dataclass(frozen=True)
class Unread:
    """A node that holds a gather or a product, but cannot be listed as one."""

    kind: str
    operator: str


@dataclass(frozen=True)
class Graph:
    operations: Sequence[Operation]
    open_sizes: Collection[str]
    unread: Sequence[Unread] = ()
    notes: Sequence[str] = ()


Describe = Callable[[Operation], Mapping[str, Any] | str]
"""Gives an operation's problem, perhaps with a `doubt`, or else what it is skipped as."""


def problems_in(graph: Graph, dims: Mapping[str, int], describers: Mapping[str, Describe]) -> Found:
    problems, skipped, doubts = [], Counter[str](), Counter[str]()
    for operation in (each for each in graph.operations if each.kind in describers):
        with at(f'node "{operation.name}"'):
            described = describers[operation.kind](operation)
        if isinstance(described, str):
            skipped[described] += 1
            continue
        problem = {"name": operation.name, **described, "count": operation.count}
        doubts.update([operation.doubt, problem.pop("doubt", "")])
        problems.append(problem)
    notes = [*graph.notes, *(f"skipped {count} {what}." for what, count in skipped.items())]
    if unread := Counter(each.operator for each in graph.unread if each.kind in describers):
        named = ", ".join(f"{count} {operator}" for operator, count in unread.items())
        notes.append(f"skipped what cannot be listed as one problem: {named}.")
    notes += [f"for {count} of the nodes, {what}." for what, count in doubts.items() if what]
    return Found(problems, notes, unused_dims(dims, graph.open_sizes))
