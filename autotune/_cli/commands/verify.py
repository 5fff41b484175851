from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import autotune
from autotune._cli import arguments
from autotune._cli.arguments import pairs
from autotune._cli.printing import print_json
from search_spaces.errors import NoResultError

if TYPE_CHECKING:
    from runners.verification import Verification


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
    from autotune._cli.verify_view import print_verification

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
        print_verification(found)
    if not found.ok:
        raise NoResultError(f"{spec} does not verify ({_faults(found)}).")
