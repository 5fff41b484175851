"""A model's ops as the problems of one space."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runners.iree.kinds import OpKind
from runners.iree.models import Kinds, Model, read_model
from runners.iree.steps import input_sizes
from runners.iree.uses import Sized, sized_as_written, sized_sites
from search_spaces.errors import InputError, unknown
from search_spaces.workloads import Found, unused_dims

PLAIN_TARGET = "gfx942"
"""Dispatches are formed for some target. Without flags, they are the same for all."""


def read_workload(path: Path, dims: Mapping[str, int], kind: OpKind[Any], kinds: Kinds) -> Found:
    """The problems of `kind`, and a note for each other op of `kinds`."""
    model = read_model(path, kind.space.target(PLAIN_TARGET), kinds, defaults=False)
    found = problems_in(model, dims, kind, kinds)
    notes = [*found.notes]
    for sized in sized_sites(model, [dims]):
        site = sized.site
        if site.kind != kind:
            notes.append(f'{site.name} is left to the space "{site.kind.space.name}".')
        elif reason := sized.why_no_problem:
            notes.append(f"skipped {site.op} in {site.name}: {reason}.")
        elif site.form and (reason := kind.obstacle(site.form, "")):
            notes.append(f"{site.name} can get no schedule: {reason}.")
    return Found(found.problems, notes, found.unused_dims)


def problems_in(model: Model, dims: Mapping[str, int], kind: OpKind[Any], kinds: Kinds) -> Found:
    """Its notes say what was assumed, but not what was skipped."""
    removed = [sized_as_written(site, model, dims) for site in model.removed]
    problems, notes = [], []
    if model.failure:
        notes.append(
            f"IREE cannot dispatch it ({model.failure}), so its ops are listed as written."
        )
    for sized in (*sized_sites(model, [dims]), *removed):
        if sized.site.kind != kind or sized.why_no_problem:
            continue
        name = sized.site.name
        problems += [{"name": name, **sized.problem(u), "count": u.count} for u in sized.uses]
        notes += _assumptions(sized)
        if sized.site in model.removed:
            notes.append(
                f"{name} is listed as written, but IREE dispatches no product for it: it is "
                "unused, constant, a repeat or too small."
            )
    listed = [row for row in problems if row["count"]]
    return Found(listed, notes, _unused(model, dims, kinds))


def size_notes(
    model: Model, sites: Sequence[Sized], dims: Mapping[str, int], kinds: Kinds
) -> list[str]:
    """What was assumed of the sites' sizes. A dim that fits nothing may be why one is open."""
    notes = [note for sized in sites for note in _assumptions(sized)]
    if any(not sized.uses or sized.uses[0].is_from_range for sized in sites):
        notes += map(str, _unused(model, dims, kinds).values())
    return list(dict.fromkeys(notes))


def _assumptions(sized: Sized) -> list[str]:
    notes = []
    if not all(call.counted for call in sized.site.calls):
        notes.append(f"{sized.site.name} is in a loop of unknown length, which counts as one pass.")
    if any(use.is_from_range for use in sized.uses):
        notes.append(
            "its dynamic sizes are taken at their upper bounds, and at 1/8 and 1/64 of those. "
            "To choose them, give dims."
        )
    if not all(use.fits for use in sized.uses):
        notes.append("a size is rounded up to the multiple that the model is compiled for.")
    return notes


def _unused(model: Model, dims: Mapping[str, int], kinds: Kinds) -> Mapping[str, str | InputError]:
    inputs = input_sizes(model)
    roles = list(dict.fromkeys(name for kind in kinds for name in kind.role_names.values()))
    if model.source.is_imported:
        return unused_dims(dims, inputs + roles if inputs else [])
    what = "MLIR's dynamic sizes go by their role or their input's axis, and dim"
    return {
        name: unknown(what, name, roles + inputs) for name in dims if name not in roles + inputs
    }
