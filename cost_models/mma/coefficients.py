"""The model's fitted coefficients."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Coefficients:
    """The values here are physical reasoning's, where a fit begins. A target holds fitted ones."""

    launch_us: float = 2.5
    cold_code_share: float = 0.6
    """The part of a launch spent on fetching the K loop's prologue, body and epilogue."""
    setup_cycles: float = 30.0
    """Working out the address of each load of a wave, before its first step."""
    store_cycles: float = 100.0
    masked_store_slowdown: float = 1.5
    """Where the result is padded, each store has a branch of its own."""

    matrix_efficiency: float = 0.95
    throttle_share: float = 1.0
    """Scales the loss of clock that the target's `sustained_share` implies."""
    lone_wave_matrix_slowdown: float = 0.15
    """The extra time of a wave's arithmetic when no other wave on its SIMD fills the gaps."""
    gather_cycles: float = 4.0
    """Packing an element that was read from LDS on its own."""

    lone_wave_lds_slowdown: float = 1.0
    """A wave's own LDS reads take this many times as long as the banks need for them."""
    bank_conflict_share: float = 0.5
    """The part of a bank conflict's extra cycles that shows."""
    lds_write_share: float = 0.5
    """The part of writing a tile to LDS that nothing hides."""

    load_issue_cycles: float = 8.0
    ragged_pass_cycles: float = 400.0
    unused_line_share: float = 0.5
    """The part of a cache line's unread sectors that is paid for."""
    l2_bytes_per_cycle: float = 56.0
    """For each CU, when all of them read."""
    aliasing_share: float = 0.3
    """L2's extra work when a tile's rows lie a large power of two apart, on the same channels."""
    late_read_share: float = 0.4
    """The reads of a shared tile of B that come well after the first."""
    stall_share: float = 0.3
    """The part of a tile's time beyond L1 for which the waves that ask for it are held."""
    dma_stall_share: float = 0.6
    latency_share: float = 1.0
    """The part of a load's latency that a step sees."""
    queueing_share: float = 0.7
    """The part of a step's traffic beyond L2 that a load waits behind."""

    spill_cycles: float = 25.0
    squeeze_cycles: float = 5.0
    second_file_cycles: float = 3.0
    """For each register beyond the 256 that every instruction can use."""

    overlap_exponent: float = 2.0
    """Units overlap as a norm of this order: 1 adds their times, and infinity takes the longest."""


PRIORS = asdict(Coefficients())
