"""Keeps a launch's tensors as they were, whatever the candidates do to them."""

import threading
from collections.abc import Iterable, Mapping

import torch

LARGEST_WHOLE_BYTES = 2**28
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


def bits_of(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory as whole numbers, so that a NaN equals itself and autograd sees no write.

    An axis that is only broadcast has length 1.
    """
    strides = tensor.stride()
    shape = [
        size if stride else min(size, 1) for size, stride in zip(tensor.shape, strides, strict=True)
    ]
    alias = torch.empty(0, dtype=_BITS[tensor.element_size()], device=tensor.device)
    return alias.set_(tensor.untyped_storage(), tensor.storage_offset(), shape, strides)


def _surroundings(tensors: Iterable[torch.Tensor]) -> list[torch.Tensor]:
    """The storage of each view, since a kernel is given only a pointer, and may write beyond it.

    Left out where that is large, or may be another thread's to write.
    """
    others = set(threading.enumerate()) - {threading.current_thread()}
    if not all(thread.daemon for thread in others):
        return []
    storages = {}
    for tensor in tensors:
        storage = tensor.untyped_storage()
        if bits_of(tensor).nbytes < storage.nbytes() <= LARGEST_WHOLE_BYTES:
            whole = torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(storage)
            storages[storage.data_ptr()] = whole
    return list(storages.values())


class Snapshot:
    def __init__(self, tensors: Mapping[str, torch.Tensor]) -> None:
        self.tensors = tensors
        self._live = {name: bits_of(tensor) for name, tensor in tensors.items()}
        # These come first, so that a tensor is written after what surrounds it.
        around = {f"storage {n}": each for n, each in enumerate(_surroundings(tensors.values()))}
        self._live = around | self._live
        self._saved = {name: bits.clone() for name, bits in self._live.items()}
        self._start = dict(self._saved)

    def now(self, name: str) -> torch.Tensor:
        return self._live[name].view(self.tensors[name].dtype)

    def at_start(self, name: str) -> torch.Tensor:
        return self._start[name].view(self.tensors[name].dtype)

    def start_from(self, name: str, values: torch.Tensor) -> None:
        """What the candidates find in a tensor."""
        bits = values.view(self._saved[name].dtype)
        self.reset(self.changed())
        self._live[name].copy_(bits)
        # Whatever overlaps the tensor has changed with it.
        self._start |= self.copies(self.changed())

    def starts_otherwise(self, name: str) -> bool:
        return not self._start[name].equal(self._saved[name])

    def copies(self, names: Iterable[str]) -> dict[str, torch.Tensor]:
        return {name: self._live[name].clone() for name in names}

    def differs_from(self, copies: Mapping[str, torch.Tensor]) -> list[str]:
        return [name for name, bits in copies.items() if not bits.equal(self._live[name])]

    def changed(self) -> list[str]:
        return self.differs_from(self._start)

    def is_written_beyond_views(self) -> bool:
        if self._live.keys() == self.tensors.keys():
            return False
        written = self.copies(name for name in self.changed() if name in self.tensors)
        self.reset(written)
        is_written = bool(self.changed())
        for name, bits in written.items():
            self._live[name].copy_(bits)
        return is_written

    def reset(self, names: Iterable[str]) -> None:
        for name in names:
            self._live[name].copy_(self._start[name])

    def restore(self) -> None:
        """Leaves everything as the caller had it."""
        self._start = dict(self._saved)
        try:
            changed = self.changed()
        except torch.cuda.OutOfMemoryError:
            # A comparison takes memory on a GPU, and a copy takes none.
            changed = list(self._live)
        self.reset(changed)
