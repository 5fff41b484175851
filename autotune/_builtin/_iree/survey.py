"""Every op of a study's workload, as IREE meets it on one target under the user's flags."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from joblib import Parallel, delayed

from autotune._core.records import Entry, key
from autotune._study.builds import BuildRequest
from runners.iree import compiler
from runners.iree.flags import user_flags
from runners.iree.importing import Folder, UndispatchableError, can_import, is_onnx
from runners.iree.kinds import OpKind
from runners.iree.listing import problems_in
from runners.iree.models import (
    Kinds,
    Model,
    assumed_dispatch,
    compiled_dispatch,
    is_model,
    read_model,
)
from runners.iree.uses import Sized, sized_as_written, sized_problem, sized_sites
from search_spaces.errors import NoResultError
from search_spaces.target import Target
from search_spaces.workloads import Found

GUESSES = "its layouts are read from the graph, and are guesses that a spec may not match"
log = logging.getLogger("autotune")


@dataclass(frozen=True, kw_only=True)
class Survey:
    target: Target
    models: Mapping[Path, Model]
    listed: Sequence[Entry]
    """The problems that come from no model that IREE read."""
    sites: Sequence[Sized]
    removed: Sequence[Sized] = ()
    """Written in a model, but not dispatched."""
    is_guessed: bool = False
    """Whether some of the listed problems stand for a model."""
    folder: Folder | None = None


def survey(request: BuildRequest, kind: OpKind[Any], kinds: Kinds) -> Survey:
    target = request.context.target
    files = list(filter(is_model, request.workloads))
    read = {path: _read(path, target, kinds, request.jobs) for path in files}
    models = {path: model for path, model in read.items() if model}
    listed = _listed(request, models, kind, kinds)
    found = Survey(target=target, models=models, listed=listed, sites=())
    return with_sites(replace(found, is_guessed=len(models) < len(files)), request, kind)


def _read(path: Path, target: Target, kinds: Kinds, jobs: int) -> Model | None:
    """None for an ONNX file that only the graph's reader can take."""
    if is_onnx(path) and not can_import():
        log.warning('%s: without the "iree" extra, %s.', path, GUESSES)
        return None
    try:
        return read_model(path, target, kinds, jobs)
    except UndispatchableError as error:
        log.warning("%s So %s.", error, GUESSES)
        return None


def _listed(
    request: BuildRequest, models: Mapping[Path, Model], kind: OpKind[Any], kinds: Kinds
) -> list[Entry]:
    """The study's own loading finds them, and says what it has to say of the sizes given."""
    plugin = request.context.plugin
    posed: dict[str, float] = defaultdict(float)

    def read(path: Path, dims: Mapping[str, int]) -> Found:
        if path not in models:
            return plugin.readers[path.suffix.lower().lstrip(".")](path, dims)
        found = problems_in(models[path], dims, kind, kinds)
        for row in found.problems:
            posed[key(_without_labels(row))] += row["count"]
        return found

    readers = {**plugin.readers, **{path.suffix.lower().lstrip("."): read for path in models}}
    try:
        entries = request.load_entries(replace(plugin, readers=readers))
    except NoResultError:
        sites = [(p, s) for p, m in models.items() for s in sized_sites(m, request.every_dims)]
        if any(not sized.why_no_problem for _, sized in sites if kind is kinds[0]):
            return []
        for path, sized in sites:
            reason = sized.why_no_problem or f'it is of space "{sized.site.kind.space.name}"'
            log.warning("%s: skipped %s: %s.", path, sized.site.name, reason)
        raise
    # A list may repeat a model's problem. It is then an op of its own, in its plainest form.
    return [
        replace(entry, count=entry.count - posed[key(entry.problem)])
        for entry in entries
        if not math.isclose(entry.count, posed[key(entry.problem)])
    ]


def _without_labels(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in ("name", "count")}


def with_sites(found: Survey, request: BuildRequest, kind: OpKind[Any]) -> Survey:
    """The compiler is asked about a listed problem only where our copy of its rules may not do."""
    target, folder = found.target, Folder()

    def site_of(entry: Entry) -> Sized:
        name = entry.name or kind.space.summarize_problem(entry.problem)
        is_plain = kind.trusts_estimates and "dynamic" not in entry.problem
        if (is_plain and not user_flags(target)) or not compiler.is_installed():
            dispatch = assumed_dispatch(kind, name, entry.problem, target)
        else:
            own = Path(mkdtemp(dir=folder.path), "module")
            dispatch = compiled_dispatch(kind, name, entry.problem, target, own)
        return sized_problem(dispatch, entry.problem, entry.count)

    models = found.models.values()
    sites = [
        _in_file(sized, path) if len(request.workloads) > 1 else sized
        for path, model in found.models.items()
        for sized in sized_sites(model, request.every_dims)
    ]
    sites += Parallel(request.jobs, prefer="threads")(map(delayed(site_of), found.listed))
    removed = [
        sized_as_written(site, model, dims)
        for model in models
        for site in model.removed
        for dims in request.every_dims
    ]
    return replace(found, sites=sites, removed=removed, folder=folder)


def _in_file(sized: Sized, path: Path) -> Sized:
    """Two models may give their ops the same names."""
    return replace(sized, site=replace(sized.site, name=f"{path.name} {sized.site.name}"))
