"""How a search should spend a runner's calls."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Policy:
    predicts: bool = False
    """The runner is the model that ranked the candidates, so their order is already the answer."""
    is_costly: bool = False
    """A call costs far more than choosing it, so the search draws on all that the store knows."""
    on_hardware: bool = False
    """Its machine's speed may change between runs, and a config may leave its device unusable."""
    shortlist: int | None = None
    """How many of the model's favourites are worth choosing among. None is all candidates."""
    least_batch: int = 1
    """Configs asked for at once. Up to this many jobs give the same search as one job does."""
    fixed_order_batch: int = 1
    """The same, for a sampler that learns nothing from results."""
    most_per_task: int = 1
    """Configs sent to a worker together. A crash loses them all."""
    lanes: int = 1
    """With two, one group of searches is evaluated while another chooses its next configs."""


PREDICTING = Policy(predicts=True, shortlist=4, least_batch=4)
SIMULATING = Policy(shortlist=512, least_batch=4, fixed_order_batch=64, most_per_task=32, lanes=2)
MEASURING = Policy(is_costly=True)
TIMING = Policy(is_costly=True, on_hardware=True)
