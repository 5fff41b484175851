"""Takes a study through a real compiler's build on each target, which may span several spaces."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from autotune._core.results import RunReport
from autotune._study.builds import Build, Part, TunedPart
from autotune._study.conducting import StudyRun
from autotune._study.study_file import Study
from autotune._tables.emit.outputs import safe_stem
from search_spaces.files.output import write_file

SHORTEST_LIMIT_S = 1e-3
_COUNTS = ("evaluated", "cached", "failed", "remeasured", "filled", "verified")


@dataclass(kw_only=True)
class BuiltRun:
    study: Study
    begin: Callable[[Study], StudyRun]
    folder: Path
    _reports: list[RunReport] = field(default_factory=list, init=False)
    """Of the targets that are done."""
    _unfinished: list[StudyRun] = field(default_factory=list, init=False)

    def tune_every_target(self) -> None:
        """Each problem has an equal share of the time that is left when its space begins."""
        end = time.monotonic() + (self.study.search.time_limit or math.inf)
        waiting = sum(len(part.entries) for build in self.study.builds for part in build.parts)
        for build in self.study.builds:
            for part in build.parts:
                seconds = (end - time.monotonic()) * len(part.entries) / max(waiting, 1)
                waiting -= len(part.entries)
                self._unfinished.append(self.begin(self._study_of(part, build, seconds)))
                self._unfinished[-1].tune_every_target()
            self._deliver(build)

    def _study_of(self, part: Part, build: Build, seconds: float) -> Study:
        """Only the study's own space gets tables."""
        study = self.study
        limits: dict[str, Any] = {"total": self._total_of(part, build)}
        if study.search.time_limit:
            limits["time_limit"] = max(seconds, SHORTEST_LIMIT_S)
        is_own = part is build.parts[0]
        return replace(
            study,
            contexts=[part.context],
            entries=part.entries,
            runner=part.runner,
            verifier=part.verifier,
            options=study.options if is_own else {},
            search=study.search.model_copy(update=limits),
            tables=study.tables if is_own else study.tables.model_copy(update={"formats": []}),
        )

    def _total_of(self, part: Part, build: Build) -> int | None:
        """Its share of the study's total, by its problems. A model's predictions are not calls."""
        total = self.study.search.total
        if not (total and part.entries):
            return None
        if part.runner.policy.predicts:
            return total if part is build.parts[0] else None
        calling = sum(len(each.entries) for each in build.parts if not each.runner.policy.predicts)
        return max(1, total * len(part.entries) // calling)

    def _deliver(self, build: Build) -> None:
        tuned = [TunedPart(r.tunings[0], r.report(interrupted=False)) for r in self._unfinished]
        before = [part.tuning.evaluator.calls.total() for part in tuned]
        own = tuned[0].tuning
        delivery = build.deliver(
            tuned,
            stem=safe_stem(self.study.name, own.context.target.name),
            max_rules=self.study.tables.max_rules,
            may_evaluate=self.study.search.total is None,
        )
        for name, content in delivery.files.items():
            write_file(self.folder / name, content)
        reports = [
            replace(report, filled=report.filled + part.tuning.evaluator.calls.total() - calls)
            for report, part, calls in zip(delivery.reports, tuned, before, strict=True)
        ]
        files = [*reports[0].files, *(self.folder / name for name in delivery.files)]
        coverage = [delivery.coverage] if delivery.coverage else []
        if delivery.coverage:
            stored = {"coverage": asdict(delivery.coverage)}
            for part in tuned:
                own.store.add_settings(part.tuning.evaluator.run, stored)
            own.store.commit()
        self._reports += [replace(reports[0], files=files, coverage=coverage), *reports[1:]]
        self._unfinished = []

    def report(self, *, interrupted: bool) -> RunReport:
        by_space = defaultdict(list)
        unfinished = [run.report(interrupted=interrupted) for run in self._unfinished]
        for report in (*self._reports, *unfinished):
            by_space[report.space].append(report)
        own, *others = map(_joined, by_space.values())
        counts: dict[str, Any] = {
            name: sum(getattr(each, name) for each in (own, *others)) for name in _COUNTS
        }
        return replace(own, other_spaces=others, **counts)


def _joined(reports: Sequence[RunReport]) -> RunReport:
    """Those of one space on several targets."""
    joined: dict[str, Any] = {}
    for name in (each.name for each in fields(RunReport)):
        values = [getattr(report, name) for report in reports]
        if isinstance(values[0], list | tuple):
            joined[name] = [item for value in values for item in value]
        elif name in _COUNTS:
            joined[name] = sum(values)
    return replace(reports[0], **joined)
