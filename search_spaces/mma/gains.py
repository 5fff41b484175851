"""The range in which hardware confirmed the gains that the model and the simulator claimed.

`benchmarks/mma_gains.py` gives the figures for gfx942, and `benchmarks/mma_timings.py` those for
gfx950. They must be found again whenever a formula or a coefficient changes.
"""

from dataclasses import dataclass

from search_spaces.mma.doubt import WIDELY_TIMED, are_like_the_timed
from search_spaces.mma.schedules import Schedules
from search_spaces.space import GainRange

SHORT_US = 10
LARGEST_CLAIM = 4
SHORT, LONG, PADDED, SWEPT = "short", "long", "padded", "swept"
_CASES = {
    SHORT: f"16-bit GEMMs under {SHORT_US} us, tuned on an MI300X",
    LONG: f"16-bit GEMMs over {SHORT_US} us, tuned on an MI300X",
    PADDED: "padded 16-bit GEMMs, tuned on an MI300X among other tiles than ours",
    SWEPT: "pairs of schedules without DMA, timed on gfx950",
}


@dataclass(frozen=True)
class Spread:
    """The measured gain over the claimed one, at either end of a range."""

    low: float
    high: float
    held: int = 0
    """Of the cases left out of the fit, those that lay within the range that the others gave."""
    cases: int = 0

    def around(self, claim: float, kind: str) -> tuple[float, float]:
        # On padded problems, the measured gains did not grow with the claimed ones.
        return (self.low if kind == PADDED else self.low * claim), self.high * claim


SPREADS = {
    "model": {
        SHORT: Spread(0.74, 1.34, held=5, cases=6),
        LONG: Spread(0.81, 1.22, held=33, cases=41),
        PADDED: Spread(0.97, 1.39, held=25, cases=27),
        SWEPT: Spread(0.86, 1.23, held=368, cases=423),
    },
    "sim": {
        SHORT: Spread(0.71, 1.44, held=4, cases=5),
        LONG: Spread(0.70, 1.23, held=32, cases=42),
        PADDED: Spread(0.97, 1.39, held=23, cases=26),
        SWEPT: Spread(0.85, 1.30, held=390, cases=445),
    },
}


def kind_of(pair: Schedules, default_us: float) -> str | None:
    """Which measurements a winner and its default are like, if any."""
    if not are_like_the_timed(pair).all():
        return None
    if (pair.gpu.arch, pair.gemm.bits) != WIDELY_TIMED:
        return SWEPT if pair.gpu.arch == "gfx950" else None
    if pair.is_padded[1]:
        return PADDED
    return SHORT if default_us < SHORT_US else LONG


def _unmeasured(pair: Schedules) -> str:
    if pair.gpu.arch not in ("gfx942", "gfx950"):
        return f"on {pair.gpu.arch}"
    if pair.wants_dma.any():
        return "where a schedule uses DMA"
    return f"for such a problem and schedule on {pair.gpu.arch}"


def gain_range(pair: Schedules, runner: str, cost_us: float, default_us: float) -> GainRange:
    """`pair` holds the winner, then the default."""
    claim, kind = default_us / cost_us, kind_of(pair, default_us)
    if kind is None:
        return GainRange(f"No range: too few gains were measured {_unmeasured(pair)}.")
    if not 1 <= claim <= LARGEST_CLAIM:
        return GainRange(f"No range: only claims of 1x to {LARGEST_CLAIM}x were checked.")
    spread = SPREADS[runner][kind]
    low, high = spread.around(claim, kind)
    basis = f"Such ranges held for {spread.held} of {spread.cases} unseen {_CASES[kind]}."
    return GainRange(basis, low, high)
