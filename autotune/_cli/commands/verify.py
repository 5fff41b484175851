from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_json
from autotune._cli.screen import print_columns, say
from search_spaces.errors import NoResultError

if TYPE_CHECKING:
    from runners.verification import Verification


def _print(found: "Verification") -> None:
    from autotune._cli.coverage_view import print_coverage
    from autotune._core import registry

    facts = list(dict.fromkeys(name for op in found.ops for name in op.facts))
    rows = [
        [
            op.name,
            op.rule or "(default)",
            registry.load(op.space).space.summarize_config(op.config) if op.config else "-",
            *(str(op.facts.get(name, "-")) for name in facts),
            f"{op.status}: {op.reason}" if op.reason else op.status,
        ]
        for op in found.ops
    ]
    heading = ["op", "rule", "config", *facts, "result"]
    print_columns([heading, *rows], right=range(3, 3 + len(facts)), headed=True)
    print()
    for name in found.unmatched:
        say(f"Rule {name} matches nothing.")
    if found.shadowed:
        say(
            f"Rules that match only what an earlier rule or a ukernel takes: {len(found.shadowed)}."
        )
    ruled = sum(op.rule is not None and op.status != "no_schedule" for op in found.ops)
    say(f"{found.compiler}: rules apply to {ruled} of {len(found.ops)} ops.")
    if found.compiled_whole:
        failure = f"does not compile: {found.whole_error}" if found.whole_error else "compiles"
        say(f"The whole model {failure}. Nothing was run.")
    if found.coverage:
        print_coverage(found.coverage)


def _faults(found: "Verification") -> str:
    counts = {
        "rules that match nothing": len(found.unmatched),
        "ops that do not compile": sum(op.status == "error" for op in found.ops),
        "changed results": sum(op.status == "changed" for op in found.ops),
        "ops whose rule sets no schedule": sum(op.status == "no_schedule" for op in found.ops),
    }
    faults = [f"{what}: {count}" for what, count in counts.items() if count]
    if found.is_empty:
        faults.append("it has no rule")
    if found.whole_error:
        faults.append("the whole model does not compile")
    return "; ".join(faults)


def command(
    spec: Annotated[str, Argument(metavar="SPEC.mlir")],
    target: arguments.Target,
    workload: Annotated[
        list[str],
        Option(metavar="FILE", help="A model, a study or a file of problems. Repeatable."),
    ],
    defaults: arguments.Pairs = None,
    dim: arguments.Dims = None,
    flag: Annotated[
        list[str] | None,
        Option("--flag", metavar="FLAG", help="For the compiler, as --flag=--iree-opt-level=O3."),
    ] = None,
    jobs: arguments.Jobs = 1,
    as_json: arguments.Json = False,
) -> None:
    """Compile a workload with a tuning spec, and show what each op became.

    Exits 1 on a rule that matches nothing or sets no schedule, an error or a changed result.
    """
    found = autotune.verify(
        spec,
        target=target,
        workload=workload,
        dims=arguments.dims(dim),
        defaults=pairs(defaults),
        flags=flag or (),
        jobs=jobs,
    )
    if as_json:
        print_json({"ok": found.ok, **vars(found)})
    else:
        _print(found)
    if not found.ok:
        raise NoResultError(f"{spec} does not verify ({_faults(found)}).")
