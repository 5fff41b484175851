"""The files that come out of tuning a target."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autotune._core.context import Context
from autotune._core.plugin import Plugin, Writer
from autotune._core.results import Result
from autotune._evidence.weighing import Case
from autotune._tables.emit.formats import FORMATS
from autotune._tables.table import Table
from search_spaces.errors import InputError
from search_spaces.files.output import write_file
from search_spaces.files.templates import distinct
from search_spaces.target import Target
from search_spaces.workloads import combinations


@dataclass(frozen=True)
class Tuned:
    """What a writer is given for one target.

    Outside packages may rely on `stem`, `target`, `results`, `table`, `folder`, `workloads`,
    `workload`, `sizes` and `dims`.
    """

    stem: str
    """A safe beginning for a file's name."""
    context: Context
    cases: Sequence[Case]
    table: Table
    max_rules: int
    workloads: Sequence[Path] = ()
    """The study's own files of problems."""
    sizes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Every value of each of the study's `dims`."""
    jobs: int = 1
    folder: Path = Path()
    """Where the files go."""
    alternatives: Mapping[str, Sequence[Case]] = field(default_factory=dict)
    """The answers under the space's other options, by label. There may be some with no `cases`."""

    @property
    def workload(self) -> Path | None:
        """The study's file of problems, if it has just one."""
        return self.workloads[0] if len(self.workloads) == 1 else None

    @property
    def dims(self) -> dict[str, int]:
        """Those of the study's `dims` that have just one value."""
        return {name: values[0] for name, values in self.sizes.items() if len(values) == 1}

    @property
    def every_dims(self) -> list[dict[str, int]]:
        """Each combination of `sizes`, as a reader was given it. With no sizes, an empty one."""
        return combinations(self.sizes)

    def output_names(self, suffix: str) -> dict[Path, str]:
        """The workloads that end in `suffix`, each with a name for a rewritten copy of it."""
        paths = [path for path in self.workloads if path.suffix.lower() == suffix]
        if len(paths) == 1:
            return {paths[0]: self.stem + suffix}
        stems = distinct(safe_stem(self.stem, path.stem) for path in paths)
        return {path: stem + suffix for path, stem in zip(paths, stems, strict=True)}

    @property
    def target(self) -> Target:
        return self.context.target

    @property
    def results(self) -> list[Result]:
        """Each problem's winner."""
        return [
            replace(case.evidence.result(self.context, case.entry.problem), name=case.entry.name)
            for case in self.cases
        ]

    @property
    def setting(self) -> Context:
        """The name by which the first release's writers know `context`."""
        return self.context


def _table_writer(suffix: str) -> Writer:
    return lambda tuned: {f"{tuned.stem}.{suffix}": FORMATS[suffix](tuned.table)}


def writers(plugin: Plugin) -> dict[str, Writer]:
    return {suffix: _table_writer(suffix) for suffix in FORMATS} | dict(plugin.writers)


def safe_stem(*parts: str) -> str:
    return re.sub(r"[^\w.-]", "_", "_".join(parts)).lstrip(".")


def write_outputs(tuned: Tuned, formats: Sequence[str], folder: Path) -> list[Path]:
    available, files = writers(tuned.context.plugin), {}
    for name in formats:
        for relative, content in available[name](tuned).items():
            if Path(relative).is_absolute() or ".." in Path(relative).parts:
                raise InputError(f'"{relative}" would be written outside {folder}.')
            files[folder / relative] = content
    for path, content in files.items():
        write_file(path, content)
    return list(files)


DEFAULT_OUT = "autotune-out"
