"""Whether a config's outputs are those that are expected, up to rounding."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch

from autotune._triton.settings import Tolerance
from autotune._triton.snapshot import bits_of

BY_DTYPE = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}
"""A share of the expected value, or of the tensor's typical large value if that is more."""
WITH_DOT = 4e-3
"""A product of float32 is taken in TF32, which has as many digits as float16."""
ROUNDINGS_OF_A_BYTE = 2
SAMPLED = 2**16
LARGE_QUANTILE = 0.999
FILLER_ABOVE_MEDIAN = 1e4
"""A larger value, such as a mask's, says nothing of how the others were rounded."""
ELEMENTS_AT_ONCE = 2**24
SHARE_OF_AN_UPDATE = 0.25
ROUNDINGS_OF_AN_UPDATE = 8


def given_for(name: str, given: Tolerance) -> float | None:
    return given.get(name.partition("[")[0]) if isinstance(given, Mapping) else given


def tolerances(
    tensors: Mapping[str, torch.Tensor], given: Tolerance, *, has_dot: bool
) -> dict[str, float]:
    """An output is no more exact than the coarsest of the kernel's tensors. Integers are exact."""
    floats = {tensor.dtype for tensor in tensors.values() if tensor.is_floating_point()}
    coarsest = max((BY_DTYPE.get(dtype, BY_DTYPE[torch.bfloat16]) for dtype in floats), default=0)
    if has_dot and torch.float32 in floats:
        coarsest = max(coarsest, WITH_DOT)
    found = {}
    for name, tensor in tensors.items():
        share = given_for(name, given)
        if share is None and str(tensor.dtype).startswith("torch.float8"):
            share = ROUNDINGS_OF_A_BYTE * torch.finfo(tensor.dtype).eps
        if share is None:
            share = coarsest if tensor.dtype in BY_DTYPE else 0
        found[name] = share
    return found


def _sample(tensor: torch.Tensor) -> torch.Tensor:
    flat = tensor.reshape(-1)
    # An odd step does not keep to one column.
    return flat[:: (len(flat) // SAMPLED) | 1].double()


def _large_value(values: torch.Tensor, before: torch.Tensor | None) -> float:
    sample = _sample(values)
    if before is not None:
        # What was never written may hold anything.
        sample = sample[sample != _sample(before)]
    sizes = sample[sample.isfinite() & (sample != 0)].abs()
    if not len(sizes):
        return 0
    return float(sizes[sizes <= FILLER_ABOVE_MEDIAN * sizes.median()].quantile(LARGE_QUANTILE))


@dataclass(frozen=True)
class Expected:
    values: torch.Tensor
    tolerance: float
    before: torch.Tensor | None = None
    """What the tensor held before these values were written, if they were."""

    def as_update_of(self, before: torch.Tensor) -> "Expected":
        """Stricter, for a change so small that leaving it out would be within the tolerance."""
        change = _large_value(_sample(self.values) - _sample(before), None)
        scale = _large_value(self.values, self.before)
        if not (change and scale):
            return self
        rounding = ROUNDINGS_OF_AN_UPDATE * torch.finfo(before.dtype).eps
        share = max(SHARE_OF_AN_UPDATE * change / scale, rounding)
        return replace(self, tolerance=min(share, self.tolerance))

    def objection(self, got: torch.Tensor) -> str:
        """Empty if there is none."""
        if self.tolerance == float("inf"):
            return ""
        ours, theirs = got.contiguous().view(-1), self.values.contiguous().view(-1)
        if ours.dtype == theirs.dtype and bits_of(ours).equal(bits_of(theirs)):
            return ""
        if not self.tolerance and ours.dtype == theirs.dtype and ours.dtype not in BY_DTYPE:
            return "it is not exactly as expected"
        scale = _large_value(self.values, self.before)
        wrong, worst = 0, 0.0
        pieces = zip(ours.split(ELEMENTS_AT_ONCE), theirs.split(ELEMENTS_AT_ONCE), strict=True)
        for piece, wanted in ((a.double(), b.double()) for a, b in pieces):
            gap = (piece - wanted).abs()
            is_near = gap.isfinite() & (gap <= self.tolerance * wanted.abs().clamp(min=scale))
            is_wrong = ~(is_near | (piece == wanted) | (piece.isnan() & wanted.isnan()))
            wrong += int(is_wrong.sum())
            worst = max(
                worst, float(gap.nan_to_num(float("inf"), float("inf")).where(is_wrong, 0).max())
            )
        return f"{wrong} of {len(ours)} values are off, by up to {worst:.3g}" if wrong else ""
