"""Fits a model's or simulator's coefficients to stored measurements."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from autotune._api.arguments import as_list
from autotune._calibration.calibrate import (
    DIGITS,
    LEAST_GAIN,
    Calibration,
    Fitter,
    held_out_errors,
    measured_samples,
    target_file_text,
)
from autotune._calibration.fitting import with_coefficients
from autotune._core.context import BY_TIME, TargetName
from autotune._core.plugin import ModelRunner
from autotune._evidence.stored_context import stored_context
from autotune._store.connection import Location
from autotune._store.store import open_store
from autotune._tables.emit.outputs import safe_stem
from search_spaces.errors import InputError
from search_spaces.files.output import write_file
from search_spaces.files.text import File


def calibrate(
    space: str,
    *,
    target: TargetName | Sequence[TargetName],
    runner: str = ModelRunner.name,
    from_priors: bool = False,
    out: File = "autotune-out",
    db: Location = None,
    source: str | None = None,
) -> list[Calibration]:
    """Writes a file for each target whose held-out error falls. Several targets share one fit.

    The fit starts from the first target's coefficients, or with `from_priors` from where the
    shipped ones' fit began. A written target keeps its name, and so its measurements.
    """
    names = as_list(target)
    if not names:
        raise InputError("name a target to calibrate.")
    with open_store(db, create=False) as store:
        contexts = [
            stored_context(store, space, name, None, None, ranking=BY_TIME).opted_in()
            for name in names
        ]
        fitter = Fitter.of(contexts[0].plugin, runner)
        samples = [
            each for context in contexts for each in measured_samples(store, context, source)
        ]
    start = fitter.priors if from_priors else contexts[0].target.fields[fitter.section]
    fitted, reports = fitter.fit(samples, start), []
    by_problem = all(sum(s.target is each.target for s in samples) > 1 for each in contexts)
    after = held_out_errors(fitter, samples, start, by_problem)
    for each in (context.target for context in contexts):
        own, old = [s for s in samples if s.target is each], each.fields[fitter.section]
        new = {name: float(f"{value:.{DIGITS}g}") for name, value in fitted[each.name].items()}
        before = float(np.median(np.concatenate([fitter.errors(sample, old) for sample in own])))
        improved = after[each.name] < before * (1 - LEAST_GAIN)
        report = Calibration(
            target=each.name,
            runner=runner,
            results=sum(len(sample.costs) for sample in own),
            problems=len(own),
            held_out="problems" if by_problem else "configs",
            error_before=before,
            error_after=after[each.name],
            coefficients={name: {"old": old[name], "new": new[name]} for name in new},
            file=Path(out, f"{safe_stem(each.name)}.toml") if improved else None,
        )
        if report.file:
            write_file(
                report.file, target_file_text(with_coefficients(each, fitter.section, new), report)
            )
        reports.append(report)
    return reports
