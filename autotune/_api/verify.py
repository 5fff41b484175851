"""Checks a written file with the compiler that it is meant for."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._study.workloads import load_entries
from runners.verification import Verification, Workload, combined
from search_spaces.errors import InputError
from search_spaces.fields import Given, Problem
from search_spaces.files.text import File


def verify(
    spec: File,
    *,
    target: TargetName,
    workload: File | Sequence[File],
    dims: Given | None = None,
    defaults: Given | None = None,
    jobs: int = 1,
) -> Verification:
    """Compiles a workload with a tuning spec. The result's `ok` is false if a rule matches
    nothing, an op fails to compile, or one comes out otherwise than the spec recorded."""
    if jobs < 1:
        raise InputError(f"jobs is {jobs}, but must be 1 or more.")
    path, suffixes = Path(spec), list[str]()
    suffix = path.suffix.lower().lstrip(".")
    for plugin in map(registry.load, registry.installed_names()):
        if suffix in plugin.checkers:
            break
        suffixes += plugin.checkers
    else:
        raise InputError(
            f"{path}: only a file that ends in .{' or .'.join(suffixes)} can be verified."
        )

    def problems(file: File) -> list[tuple[str, Problem]]:
        entries = load_entries(plugin, [file], dims=dims, defaults=defaults)
        return [(e.name or plugin.space.summarize_problem(e.problem), e.problem) for e in entries]

    found = Context.of(plugin, target).target
    workloads = [Workload(Path(file), partial(problems, file)) for file in as_list(workload)]
    if not workloads:
        raise InputError("name a workload to compile.")
    return combined([plugin.checkers[suffix](path, found, each, jobs) for each in workloads])
