"""Checks a written file with the compiler that it is meant for."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core import registry
from autotune._core.context import Context, TargetName
from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._study.sizes import parse_dims
from autotune._study.study_keys import flags_in, is_study, read_keys
from autotune._study.workloads import load_entries, study_entries
from runners.verification import Posed, Verification, Workload, combined, in_file
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.text import File
from search_spaces.target import Target
from search_spaces.workloads import combinations


def verify(
    spec: File,
    *,
    target: TargetName,
    workload: File | Sequence[File],
    dims: Given | None = None,
    defaults: Given | None = None,
    flags: Sequence[str] = (),
    jobs: int = 1,
) -> Verification:
    """Compiles a workload with a tuning spec and the compiler's `flags`.

    The result's `ok` is false if a rule matches nothing or sets no schedule, an op or the whole
    model fails to compile, or an op comes out otherwise than the spec recorded. A workload may be
    a study, whose own `dims` and flags are used unless these are given.
    """
    if jobs < 1:
        raise InputError(f"jobs is {jobs}, but must be 1 or more.")
    path, files = Path(spec), [Path(file) for file in as_list(workload)]
    suffix = path.suffix.lower().lstrip(".")
    plugins = _plugins_that_check(path, suffix)
    if not files:
        raise InputError("name a workload to compile.")
    checked = []
    for file in files:
        found = _with_flags(plugins[0], target, file, list(map(str, as_list(flags))))
        for each in _workloads(plugins, file, dims or {}, defaults or {}):
            checked.append((plugins[0].checkers[suffix](path, found, each, jobs), each.path))
    if len(checked) == 1:
        return checked[0][0]
    return combined([in_file(part, file) for part, file in checked])


def _plugins_that_check(path: Path, suffix: str) -> list[Plugin]:
    """The one that knows the most kinds of file comes first."""
    plugins = [registry.load(name) for name in registry.installed_names()]
    checking = [plugin for plugin in plugins if suffix in plugin.checkers]
    if not checking:
        known = " or .".join(dict.fromkeys(name for each in plugins for name in each.checkers))
        raise InputError(f"{path}: only a file that ends in .{known} can be verified.")
    return sorted(checking, key=lambda plugin: -len(plugin.text_formats()))


def _with_flags(plugin: Plugin, name: TargetName, file: Path, flags: Sequence[str]) -> Target:
    target, folder = Context.of(plugin, name).target, Path()
    if is_study(file) and not flags:
        with at(file):
            flags = flags_in((read_keys(file).runner.model_extra or {}).get("flags", []))
        folder = file.parent
    if flags and not plugin.with_flags:
        raise InputError(f'the compiler of space "{plugin.space.name}" takes no flags.')
    return plugin.with_flags(target, flags, folder) if plugin.with_flags else target


def _workloads(
    plugins: Sequence[Plugin], file: Path, dims: Given, defaults: Given
) -> Iterator[Workload]:
    """A study stands for each of its files, so that a model in it is compiled as a model."""
    if not is_study(file):
        load = partial(load_entries, files=[file], dims=dims, defaults=defaults)
        yield Workload(file, partial(_posed, plugins, load), combinations(parse_dims(dims)))
        return
    with at(file):
        keys = read_keys(file)
    own = [plugin for plugin in plugins if plugin.space.name == keys.space]
    if not own:
        raise InputError(f"{file}: its space has no compiler to verify with.")
    for each in keys.files(file):
        yield from _workloads(own, each, {**keys.dims, **dims}, {**keys.defaults, **defaults})
    if keys.problems or keys.ranges or not keys.workload:
        rest = keys.model_copy(update={"workload": [], "dims": {}})
        yield Workload(file, partial(_posed, own, partial(study_entries, path=file, keys=rest)))


def _posed(plugins: Sequence[Plugin], load: Callable[[Plugin], Sequence[Entry]]) -> list[Posed]:
    """As the problems of the first space that can read them."""
    errors = []
    for plugin in plugins:
        space = plugin.space
        try:
            entries = load(plugin)
        except InputError as error:
            errors.append(error)
            continue
        return [
            Posed(space.name, e.name or space.summarize_problem(e.problem), e.problem, e.count)
            for e in entries
        ]
    raise errors[0]
