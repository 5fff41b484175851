"""Plays a loop out on the pipeline, trip by trip, until its pace is steady."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from runners.runner import Outcome, Runner, Trust
from runners.rvv.pipeline import Decoded, Pipeline, Timings, decode
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.rvv.core import Core, core_of, figures
from search_spaces.rvv.strips import Program, Trips, programs
from search_spaces.target import Target

VERSION = 2
SECTION = "rvv_sim"
PRIORS = asdict(Timings())
WARM_TRIPS = 4
TIMED_TRIPS = 2


def _repeat(pipeline: Pipeline, body: Sequence[Decoded], pointers: int, trips: int) -> float:
    """Plays the first trips, and gives the cycles that the rest would take at the same pace."""
    ends = []
    for _ in range(min(trips, WARM_TRIPS + TIMED_TRIPS)):
        pipeline.trip(body, pointers)
        ends.append(pipeline.drained_at)
    left = trips - len(ends)
    return left and left * (ends[-1] - ends[-1 - TIMED_TRIPS]) / TIMED_TRIPS


def play(built: Program, core: Core, timings: Timings, n: int) -> float:
    vlmax, unroll = core.vlmax(built.ratio), built.attributes.unroll
    trips, skipped = Trips.of(n, vlmax, unroll), 0.0
    pipeline = Pipeline(timings, core.stride_cycles(built.loop.stride, n))
    pipeline.play(decode(built.before, core, vlmax, vlmax))
    if unroll > 1:
        # The test that chooses between the unrolled loop and the plain one.
        pipeline.trip((), 0)
        body = [each for copy in built.copies for each in decode(copy, core, vlmax, vlmax)]
        skipped += _repeat(pipeline, body, built.pointers * unroll, trips.rounds)
    strip = decode(built.copies[0], core, vlmax, vlmax)
    skipped += _repeat(pipeline, strip, built.pointers, trips.whole_strips)
    if trips.last_vl:
        pipeline.trip(decode(built.copies[0], core, vlmax, trips.last_vl), built.pointers)
    pipeline.play(decode(built.after, core, vlmax, vlmax))
    return timings.call_cycles + pipeline.drained_at + skipped


class RvvSimulator(Runner):
    name = "sim"
    trust = Trust.BUILT_IN_SIMULATOR
    spread = "none"
    section = SECTION
    priors = PRIORS
    accuracy = "On timed loops that it was not fitted on, the sim's LMUL costs 1.03x the best."

    def identity(self, target: Target) -> JsonObject:
        return {"version": VERSION, "timings": target.fields[SECTION], **figures(target)}

    def run(self, problem: Problem, target: Target, configs: Sequence[Config]) -> Iterator[Outcome]:
        core, timings = core_of(target), Timings(**target.fields[SECTION])
        for built in programs(problem, configs):
            yield Outcome(cost=play(built, core, timings, problem["n"]))
