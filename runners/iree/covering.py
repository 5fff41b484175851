"""What became of a site, as a line of a spec's coverage."""

from collections.abc import Callable
from dataclasses import replace

from runners.coverage import KEPT, MISSED, TUNED, CoveredOp
from runners.iree.uses import Sized
from search_spaces.fields import Config, Problem

Cost = Callable[[Problem, Config], float | None]
SOUND_DEFAULT = "its default uses matrix instructions, and no timing says that another is faster"


def _time(sized: Sized, config: Config | None, cost: Cost) -> float | None:
    if config is None or sized.why_no_problem:
        return None
    total = 0.0
    for use in sized.runs:
        each = cost(sized.problem(use), config)
        if each is None:
            return None
        total += each * use.count
    return total


def reached(sized: Sized, config: Config | None, default: Config | None, cost: Cost) -> CoveredOp:
    """For a site that a rule gives a schedule. `config` is None if that is not of the space."""
    site = sized.site
    had_none = not site.has_matrix_default if site.default else default is None
    return CoveredOp(
        name=site.name,
        state=TUNED,
        flops=sized.flops,
        time_before=_time(sized, default, cost),
        time_after=_time(sized, config, cost),
        gains_matrix_instructions=had_none and config is not None and not sized.dispatch.error,
        repeats_default=config is not None and config == default,
    )


def left(sized: Sized, state: str, reason: str, default: Config | None, cost: Cost) -> CoveredOp:
    time = _time(sized, default, cost)
    op = CoveredOp(name=sized.site.name, state=state, reason=reason, flops=sized.flops)
    return replace(op, time_before=time, time_after=time)


def why_untunable(sized: Sized, arch: str) -> tuple[str, str] | None:
    """Its state and the reason, for a site that is to get no rule whatever a search finds."""
    site = sized.site
    if site.preset:
        return KEPT, f"{site.preset} is its baseline, and a rule must not override that"
    if site.form and (reason := site.kind.why_thin(site.form)):
        return KEPT, reason
    reason = site.reason or (site.kind.obstacle(site.form, arch) if site.form else "")
    reason = reason or (site.kind.why_vague(sized.posed) if sized.posed else "")
    reason = reason or sized.why_no_problem
    return (MISSED, reason) if reason else None


def spilling_default(spills: int) -> str:
    return f"its default uses matrix instructions, and spills {spills} registers"
