"""How the search went, and how well the model foresaw it."""

import math
from collections.abc import Sequence

import numpy as np

from autotune._core.records import Purpose
from autotune._evidence.weighing import Case
from autotune._report.plot import MOST_DOTS, Card, Plot, thinned
from autotune._report.scales import Scale, percent
from autotune._report.target_data import TargetData
from runners.objective import TIME
from runners.runner import Trust
from search_spaces.configs import Configs

MOST_PROBLEMS = 300
BAND = (10, 90)


def _best_so_far(data: TargetData, case: Case) -> list[float]:
    """As a share of the best known speed, after each config that a search tried."""
    evidence, records = case.evidence, data.records(case.entry)
    ours = (r for r in records if (r.source_id, r.purpose) == (evidence.source.id, Purpose.SEARCH))
    least = min(tally.cost for tally in evidence.usable.values())
    tallies = map(evidence.usable.get, dict.fromkeys(record.config_key for record in ours))
    shares = [(least / tally.cost if tally.cost else 1) if tally else 0 for tally in tallies]
    return [float(share) for share in np.maximum.accumulate(shares)]


def progress_card(data: TargetData) -> Card:
    title = "Search progress"
    searched = thinned(data.cases, MOST_PROBLEMS)
    runs = [run for case in searched if (run := _best_so_far(data, case))]
    if not runs:
        return Card(title, "These results did not come from a search.")
    steps = sorted({*thinned(range(longest := max(map(len, runs))), 200), longest - 1})
    shares = np.array([[run[min(step, len(run) - 1)] for step in steps] for run in runs])
    low, high, mean = *np.percentile(shares, BAND, axis=0), shares.mean(axis=0)
    counts = [step + 1 for step in steps]
    y = Scale.over("share of the best speed", [1, 0.97, *low, *mean], text=percent)
    plot = Plot(Scale.over("configs tried", counts, whole=True), y)
    plot.area(
        [*zip(counts, low, strict=True), *zip(counts[::-1], high[::-1], strict=True)], "main faint"
    )
    plot.line(zip(counts, mean, strict=True), "main")
    plot.dot((counts[-1], mean[-1]), "main", f"{mean[-1]:.1%}", 3)
    plot.legend = [("main", "mean over problems"), ("main faint", "10th to 90th percentile")]
    near = counts[int(np.argmax(mean >= 0.99 * mean[-1]))]
    return Card(title, f"The mean is within 1% of where it ends from config {near:,} on.", [plot])


def _pairs(data: TargetData, cases: Sequence[Case]) -> list[tuple[float, float, str]]:
    """The cost, its prediction and a description. With no model, stored predictions serve."""
    context, found = data.context, []
    for case in cases:
        usable = dict(thinned(list(case.evidence.usable.items()), MOST_DOTS // len(cases)))
        if model := context.plugin.model:
            configs = Configs.from_rows([context.space.config(t.config) for t in usable.values()])
            costs = model.predict(case.entry.problem, context.target, configs).tolist()
            predicted = dict(zip(usable, costs, strict=True))
        else:
            predicted = {
                record.config_key: record.outcome.cost
                for record in data.records(case.entry)
                if data.store.source(record.source_id).trust == Trust.MODEL
            }
        label = data.problem_text(case.entry)
        found += [
            (tally.cost, guess, f"{label}\n{data.config_text(tally.config)}")
            for name, tally in usable.items()
            if tally.cost and 0 < (guess := predicted.get(name) or 0) < math.inf
        ]
    return found


def prediction_card(data: TargetData) -> Card:
    title, trust = "Predicted against measured", max(c.evidence.source.trust for c in data.cases)
    if trust == Trust.MODEL:
        return Card(title, "Every cost here is a prediction. Measure or simulate some to compare.")
    if data.context.objective.name != TIME:
        return Card(title, f"Nothing predicts {data.context.objective.name}.")
    cases = [case for case in data.cases if case.evidence.source.trust == trust]
    if not (pairs := _pairs(data, thinned(cases, MOST_PROBLEMS))):
        return Card(title, "Nothing predicts these costs.")
    unit, costs = data.context.space.unit, [cost for pair in pairs for cost in pair[:2]]
    x, y = (Scale.over(f"{kind}, {unit}", costs, 10) for kind in (trust.evidence, "predicted"))
    plot = Plot(x, y)
    for cost, guess, tip in pairs:
        plot.dot((cost, guess), "main light", tip, 2.4)
    plot.line([(x.low, y.low), (x.high, y.high)], "reference")
    error = np.median([abs(guess / cost - 1) for cost, guess, _ in pairs])
    lead = f"The median error is {error:.0%}, on {len(pairs):,} results."
    if trust != Trust.HARDWARE:
        lead += " None of them was measured on hardware."
    return Card(f"Predicted against {trust.evidence}", lead, [plot])
