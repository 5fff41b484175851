"""The sizes at which a model runs each of its ops."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from runners.iree.models import Model
from runners.iree.sites import Dispatch, OpenSize, Site
from runners.iree.steps import evaluated, wanted
from runners.iree.texts import shape_text
from search_spaces.arithmetic import ceil_div
from search_spaces.errors import InputError
from search_spaces.fields import Problem

RANGE_DIVISORS = (64, 8, 1)
"""With no size given, the largest that the IR allows is divided by each of these."""

Run = tuple[Mapping[str, int], Sequence[int | None]]
"""The sizes that were given, and the value that they give each of the model's steps."""
Known = dict[int | None, Fraction]
"""The numbers that a dispatch is given, by ordinal."""


@dataclass(frozen=True)
class Use:
    """A site at one set of sizes."""

    loops: tuple[int, ...]
    count: float
    fits: bool = True
    """False where a size was rounded up to the multiple that the op is compiled for."""
    is_run: bool = True
    """False where IREE chooses another variant of the dispatch for these sizes."""
    is_from_range: bool = False


@dataclass(frozen=True)
class Sized:
    """A site with its uses. It has none where a size is still open."""

    site: Site
    dispatch: Dispatch
    uses: Sequence[Use]
    open_sizes: Sequence[str] = ()
    posed: Problem | None = None
    """The problem that the site was made for, if it was."""

    def problem(self, use: Use) -> Problem:
        if self.posed:
            return self.posed
        assert self.site.form
        return self.site.kind.problem(self.site.form, use.loops, self.site.slices)

    @property
    def runs(self) -> list[Use]:
        return [use for use in self.uses if use.is_run]

    @property
    def flops(self) -> float | None:
        form, kind = self.site.form, self.site.kind
        each = (kind.flops(form, u.loops) if form else 2 * math.prod(u.loops) for u in self.runs)
        total = sum(flops * use.count for flops, use in zip(each, self.runs, strict=True))
        return total * self.site.slices if self.uses else None

    @property
    def why_no_problem(self) -> str:
        if self.site.form is None:
            return self.site.reason
        if not self.uses:
            shapes = " times ".join(map(shape_text, self.site.form.shapes[:2]))
            sizes = " ".join(f"--dim {name}=N" for name in self.open_sizes)
            return f"{shapes} has a dynamic {' and '.join(self.open_sizes)}. To list it: {sizes}"
        try:
            for use in self.uses:
                self.problem(use)
        except InputError as error:
            return str(error).rstrip(".")
        return ""


def sized_sites(model: Model, every_dims: Sequence[Mapping[str, int]]) -> list[Sized]:
    """Each site, with its uses in one run of the model at each of the sizes."""
    runs = _distinct_runs(model, every_dims)
    found = []
    for dispatch in model.dispatches:
        sized = [_sized(site, dispatch, runs, model) for site in dispatch.sites]
        is_specialized = len({site.location for site in dispatch.sites}) == 1 < len(sized)
        found += _first_that_fits(sized) if is_specialized else sized
    return found


def _distinct_runs(model: Model, every_dims: Sequence[Mapping[str, int]]) -> list[Run]:
    """Sizes that only another file leaves open are no reason to count this model again."""
    sites = [(site, dispatch) for dispatch in model.dispatches for site in dispatch.sites]
    by_uses: dict[object, Run] = {}
    for dims in every_dims:
        run = (dims, evaluated(model, dims))
        uses = tuple(tuple(_sized(site, each, [run], model).uses) for site, each in sites)
        by_uses.setdefault(uses, run)
    return list(by_uses.values())


def sized_problem(dispatch: Dispatch, problem: Problem, count: float) -> Sized:
    """For the dispatch of a problem that no model poses."""
    (site,) = dispatch.sites
    is_static = site.form is not None and not site.form.is_dynamic
    loops = site.form.loops if site.form and is_static else site.kind.loops_of(problem)
    # A split reduction is costed as its slices.
    return Sized(site, dispatch, [Use(loops, count)], posed=problem if site.slices == 1 else None)


def sized_as_written(site: Site, model: Model, dims: Mapping[str, int]) -> Sized:
    return _sized(site, Dispatch(site.name, None, [site]), [(dims, [])], model)


def _sized(site: Site, dispatch: Dispatch, runs: Sequence[Run], model: Model) -> Sized:
    uses: list[Use] = []
    for dims, values in runs:
        counts: dict[Use, float] = defaultdict(int)
        for call in site.calls:
            numbers = (None if step is None else values[step] for step in call.workload)
            known: Known = {i: Fraction(n) for i, n in enumerate(numbers) if n is not None}
            loops = _with_roles(site, _filled(site.loops, known), dims)
            found = _in_ranges(site, loops, call.count)
            if not found:
                names = wanted(model, call.workload, values) or _open_roles(site, loops)
                return Sized(site, dispatch, (), names)
            for use in found:
                counts[replace(use, count=0)] += use.count
        uses += [replace(use, count=count) for use, count in counts.items()]
    return Sized(site, dispatch, uses)


Loops = list[Fraction | OpenSize]


def _filled(loops: Sequence[int | Fraction | OpenSize], known: Known) -> Loops:
    filled: Loops = []
    for size in loops:
        if not isinstance(size, OpenSize):
            filled.append(Fraction(size))
        elif size.ordinal is not None and size.ordinal in known:
            filled.append(known[size.ordinal] * size.factor)
        else:
            filled.append(size)
    return filled


def _with_roles(site: Site, loops: Loops, dims: Mapping[str, int]) -> Loops:
    """A role's size goes to its innermost open loop, and to any loop that is tied to that one."""
    loops, tied = list(loops), Known()
    roles = site.form.roles if site.form else ""
    for role, name in site.kind.role_names.items():
        own = {i: loops[i] for i, each in enumerate(roles) if each == role}
        opened = [(i, size) for i, size in own.items() if isinstance(size, OpenSize)]
        if name not in dims or not opened:
            continue
        rest = math.prod(size for size in own.values() if not isinstance(size, OpenSize))
        for position, _ in opened:
            loops[position] = Fraction(1)
        innermost, size = opened[-1]
        loops[innermost] = length = Fraction(dims[name]) / rest
        tied.setdefault(size.ordinal, length / size.factor)
    return _filled(loops, tied)


def _in_ranges(site: Site, loops: Loops, count: float) -> list[Use]:
    """Sizes that are still open are drawn from the IR's own ranges, if it has them."""
    opened = [size for size in loops if isinstance(size, OpenSize)]
    if any(size.high is None for size in opened):
        return []
    divisors = RANGE_DIVISORS if opened else (1,)
    uses = []
    for divisor in divisors:
        sizes = [_point(s, divisor) if isinstance(s, OpenSize) else s for s in loops]
        fits = all(size.denominator == 1 for size in sizes)
        share = count / len(divisors) if opened else count
        uses.append(Use(tuple(map(math.ceil, sizes)), share, fits, is_from_range=bool(opened)))
    return uses


def _point(size: OpenSize, divisor: int) -> Fraction:
    number = max((size.high or 0) // divisor, size.low, 1)
    return ceil_div(number, size.multiple) * size.multiple * size.factor


def _open_roles(site: Site, loops: Loops) -> list[str]:
    roles = site.form.roles if site.form else ""
    unbounded = {
        role
        for role, size in zip(roles, loops, strict=False)
        if isinstance(size, OpenSize) and size.high is None
    }
    return [name for role, name in site.kind.role_names.items() if role in unbounded]


def _first_that_fits(variants: Sequence[Sized]) -> list[Sized]:
    """Of a specialized dispatch, IREE runs the first variant whose multiple divides the size."""
    taken: set[int] = set()
    chosen = []
    for sized in variants:
        uses = []
        for position, use in enumerate(sized.uses):
            is_run = use.fits and position not in taken
            uses.append(replace(use, is_run=is_run, fits=True))
            if is_run:
                taken.add(position)
        chosen.append(replace(sized, uses=uses))
    return chosen
