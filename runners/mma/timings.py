"""The simulator's fitted coefficients."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Timings:
    """The values here are physical reasoning's, where a fit begins. A target holds fitted ones."""

    launch_us: float = 2.5
    cold_code_share: float = 0.6
    """The part of a launch spent on fetching the K loop's prologue, body and epilogue."""
    address_cycles: float = 30.0
    """For each load of a wave, before its first step."""
    store_cycles: float = 80.0
    branch_cycles: float = 40.0
    """Around each store of a padded result."""

    matrix_efficiency: float = 0.95
    throttle_share: float = 1.0
    """Scales the loss of clock that the target's `sustained_share` implies."""
    pack_cycles: float = 4.0
    """For each element that was read from LDS on its own."""
    register_port_share: float = 1.0
    """How long LDS traffic keeps a SIMD of two waves from multiplying: both use the registers."""
    interleave_share: float = 0.15
    """The part of other workgroups' work that delays a step even where its units are free."""

    lds_latency_cycles: float = 32.0
    lds_instruction_cycles: float = 8.0
    """The least that an LDS instruction holds its wave."""
    conflict_cycles: float = 0.7
    """For each replay of an access to a bank that is taken."""
    lds_write_share: float = 0.3
    """The part of writing a tile to LDS that nothing hides."""

    load_issue_cycles: float = 6.0
    l1_share: float = 0.5
    """The part of a tile's time in L1 for which the waves that ask for it are held."""
    line_cycles: float = 1.0
    """L1's time for each cache line that an instruction touches."""
    ragged_trip_share: float = 0.5
    """The part of a trip to memory that each further pass of an uneven copy waits for."""
    unused_line_share: float = 0.3
    """The part of a cache line's unread sectors that L2 sends."""
    l2_bytes_per_cycle: float = 56.0
    """For each CU, when all of them read."""
    channel_share: float = 0.3
    """The part of the queues at crowded L2 channels that shows."""
    drift_share: float = 0.5
    """The reads of a shared tile that come too late to find it, when L2 cannot keep them all."""
    queueing: float = 0.7
    """L1 takes no new load for this share of the time that its misses spend at L2."""
    latency_share: float = 1.0
    """The part of a load's latency that a step sees."""
    backlog_share: float = 1.0
    """The part of a step's traffic beyond L2 that a load waits behind."""
    convoy_share: float = 0.5
    """The time that a CU's workgroups spend in step, wanting the same unit at the same moment."""

    scratch_cycles: float = 8.0
    """L1's time for each register that is spilled, where it moves a byte for each lane a cycle."""
    reload_cycles: float = 25.0
    """A wave's wait for each register that is spilled."""
    squeeze_cycles: float = 8.0
    """For each register that the loop lacks for reading ahead."""
    move_cycles: float = 3.0
    """For each register beyond the 256 that every instruction can use."""


PRIORS = asdict(Timings())
