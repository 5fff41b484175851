import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import number, print_json, speedup_range, speedup_rows
from autotune._cli.screen import print_columns


def command(
    space: arguments.Space,
    target: arguments.Target,
    values: arguments.Pairs = None,
    heuristic: arguments.Heuristic = None,
    option: arguments.Options = None,
    as_json: arguments.Json = False,
) -> None:
    """Say why a config costs what it does, or is illegal.

    Give a problem and a config. With no config, the heuristic's is explained, else the model's.
    """
    from search_spaces.fields import describe

    found = autotune.explain(
        space, pairs(values), target=target, heuristic=heuristic, options=pairs(option)
    )
    if as_json:
        print_json(found)
        return
    rows = [["problem", describe(found.problem)], ["config", describe(found.config)]]
    if found.origin != "given":
        rows.append(["chosen by", found.origin])
    rows.append(["legal", "yes" if found.legal else f"no: {found.reason}"])
    rows.append(["facts", describe(found.facts)])
    if found.cost is not None:
        evidence = found.evidence + ", unvalidated" * (not found.validated)
        accuracy = "" if found.speedup_basis else f". {found.accuracy}"
        rows.append(["cost", f"{number(found.cost)} {found.unit}, {evidence}{accuracy}"])
        rows.append(["bound by", found.bound])
    if found.cost and found.baseline:
        default = f"{number(found.baseline.cost)} {found.unit}"
        extent = speedup_range(found.speedup_low, found.speedup_high)
        rows += speedup_rows(found.baseline.cost / found.cost, default, extent, found.speedup_basis)
    print_columns([row for row in [*rows, *(["note", note] for note in found.notes)] if row[1]])
    if found.terms:
        print()
        amounts = [
            f"{t.value:,}" if isinstance(t.value, int) else number(t.value) for t in found.terms
        ]
        pairs_of_terms = zip(found.terms, amounts, strict=True)
        print_columns(
            [[term.name, amount, term.unit] for term, amount in pairs_of_terms], right=[1]
        )
