from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_columns, print_json
from search_spaces.errors import NoResultError

if TYPE_CHECKING:
    from runners.verification import Verification


def _print(found: "Verification") -> None:
    from autotune._core import registry

    space = registry.load(found.space).space
    facts = list(dict.fromkeys(name for op in found.ops for name in op.facts))
    rows = [
        [
            op.name,
            op.rule or "(default)",
            space.summarize_config(op.config) if op.config else "-",
            *(str(op.facts.get(name, "-")) for name in facts),
            f"{op.status}: {op.reason}" if op.reason else op.status,
        ]
        for op in found.ops
    ]
    print_columns(
        [["op", "rule", "config", *facts, "result"], *rows], right=range(3, 3 + len(facts))
    )
    print()
    for name in found.unmatched:
        print(f"Rule {name} matches nothing.")
    if found.shadowed:
        print(f"Rules that match only what an earlier rule takes: {len(found.shadowed)}.")
    ruled = sum(op.rule is not None for op in found.ops)
    print(f"{found.compiler}: rules apply to {ruled} of {len(found.ops)} ops.")


def _faults(found: "Verification") -> str:
    counts = {
        "rules that match nothing": len(found.unmatched),
        "ops that do not compile": sum(op.status == "error" for op in found.ops),
        "changed results": sum(op.status == "changed" for op in found.ops),
    }
    return "; ".join(f"{what}: {count}" for what, count in counts.items() if count)


def command(
    spec: Annotated[str, Argument(metavar="SPEC.mlir")],
    target: arguments.Target,
    workload: Annotated[
        list[str], Option(metavar="FILE", help="The model, or a file of problems. Repeatable.")
    ],
    defaults: arguments.Pairs = None,
    dim: arguments.Dims = None,
    jobs: arguments.Jobs = 1,
    as_json: arguments.Json = False,
) -> None:
    """Compile a workload with a tuning spec, and show what each op became.

    Exits 1 on a rule that matches nothing, an error or a changed result.
    """
    found = autotune.verify(
        spec,
        target=target,
        workload=workload,
        dims=arguments.dims(dim),
        defaults=pairs(defaults),
        jobs=jobs,
    )
    if as_json:
        print_json({"ok": found.ok, **vars(found)})
    else:
        _print(found)
    if not found.ok:
        raise NoResultError(f"{spec} does not verify ({_faults(found)}).")
