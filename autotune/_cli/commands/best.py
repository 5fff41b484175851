import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import number, print_json, speedup_range, speedup_rows
from autotune._cli.screen import print_columns

_ORIGINS = {
    "cache": "the store",
    "table": "the rule table: this problem was not tuned",
    "model": "the cost model: this problem was not tuned",
}


def command(
    space: arguments.Space,
    target: arguments.Target,
    problem: arguments.Pairs = None,
    source: arguments.Source = None,
    heuristic: arguments.Heuristic = None,
    option: arguments.Options = None,
    objective: arguments.Objective = None,
    direction: arguments.Direction = None,
    bound: arguments.Bounds = None,
    db: arguments.Database = None,
    as_json: arguments.Json = False,
) -> None:
    """Print the best known config for one problem."""
    from search_spaces.fields import describe

    result = autotune.best(
        space,
        pairs(problem),
        target=target,
        db=db,
        source=source,
        heuristic=heuristic,
        options=pairs(option),
        objective=objective,
        direction=direction,
        bounds=bound or None,
    )
    if as_json:
        print_json(result)
        return
    rows = [["config", describe(result.config)]]
    if result.cost is not None:
        evidence = f"{result.evidence} by {result.source}"
        if not result.validated:
            evidence += ", unvalidated"
        rows.append(["cost", f"{number(result.cost)} {result.unit}, {evidence}"])
    if result.goal:
        rows.append(["goal", result.goal])
    for name, value in result.metrics.items():
        rows.append([name, f"{number(value)} {result.units[name]}"])
    if result.baseline and result.speedup:
        default = f"{number(result.baseline.cost)} {result.unit}"
        extent = speedup_range(result.speedup_low, result.speedup_high)
        rows.append(["default", describe(result.baseline.config)])
        rows += speedup_rows(result.speedup, default, extent, result.speedup_basis)
    rows.append(["from", _ORIGINS[result.origin]])
    notes = [*result.notes, "" if result.speedup_basis else result.accuracy]
    print_columns([*rows, *(["note", note] for note in notes if note)])
