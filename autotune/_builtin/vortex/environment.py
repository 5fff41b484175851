"""The choice as settings of Polygeist's environment, in a file for a shell to source."""

import re
import shlex
from collections.abc import Iterator, Sequence

from autotune._builtin.vortex.answers import (
    among_all,
    among_variants,
    block_of,
    costs,
    decided,
    has_ir,
)
from autotune._builtin.vortex.polygeist_files import profile_folder
from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.emit.outputs import Tuned
from search_spaces.vortex.enumeration import BLOCK_SIZE_VARIABLE
from search_spaces.vortex.polygeist.sites import profile_id
from search_spaces.vortex.problems import regions

CHOICE_VARIABLE = "POLYGEIST_CHOOSE_ALTERNATIVE"


def write_environment(tuned: Tuned) -> dict[str, str]:
    """Generating another size leaves one variant, so only one of the two ways is switched on."""
    chosen, free = among_variants(tuned), among_all(tuned)
    served = {key(case.entry.problem) for case in chosen}
    resizable = [case for case in free if _is_resizable(case)]
    size = _best_size(resizable)
    wants_size = tuned.context.options["blocks"] == "all" or any(
        key(case.entry.problem) not in served for case in resizable
    )
    generate = bool(size and wants_size)
    lines = [_comment(f"Polygeist's settings for {tuned.context.target.name}, from autotune.")]
    if chosen:
        lines += ["", "# To choose among the variants:", *map(_described, chosen)]
        lines += [f"{'# ' * generate}{line}" for line in _choices(tuned, chosen)]
    if resizable:
        lines += ["", "# To generate another size:", *map(_described, resizable)]
        line = f"{'# ' * (not generate)}export {BLOCK_SIZE_VARIABLE}={size}"
        lines.append(line if size else "# No one size was evaluated for every kernel.")
    if fixed := [case for case in free if not _is_resizable(case)]:
        lines += ["", "# Polygeist does not resize these kernels. Set their blocks in the source:"]
        lines += map(_described, fixed)
    return {f"{tuned.stem}.env": "\n".join(lines) + "\n"}


def _is_resizable(case: Case) -> bool:
    problem = case.entry.problem
    cooperates = problem["barriers"] or problem["local_bytes"]
    cooperates = cooperates or re.search("barriers=|local_bytes=", problem.get("by_block", ""))
    return not cooperates and (problem["variants"] or "site" not in problem)


def _best_size(cases: Sequence[Case]) -> int | None:
    """One size serves every kernel, and Polygeist rounds it down to a power of two."""
    totals: dict[int, list[float]] = {}
    for case in cases:
        by_size = {x * y: cost for (x, y), cost in sorted(costs(case).items(), key=lambda p: -p[1])}
        for size, cost in by_size.items():
            totals.setdefault(size, []).append(cost * case.entry.count)
    shared = [s for s, found in totals.items() if len(found) == len(cases) and s & (s - 1) == 0]
    return min(shared, key=lambda size: sum(totals[size]), default=None)


def _choices(tuned: Tuned, cases: Sequence[Case]) -> Iterator[str]:
    offered = [case for case in cases if len(regions(case.entry.problem)) > 1] or cases
    paths = (regions(c.entry.problem)[block_of(c.evidence.winner.config)] for c in offered)
    indices = {int(index) for path in paths for index in path.split(".")}
    has_profiles, fewest = False, max(indices) + 1
    if has_ir(tuned):
        ops = (op for file in decided(tuned, "env") for op in file.reading.module.ops)
        choosers = [op for op in ops if "alternatives" in op.name]
        has_profiles = any(map(profile_id, choosers))
        fewest = min((len(op.regions) for op in choosers), default=0)
    if has_profiles:
        folder = shlex.quote(str((tuned.folder / profile_folder(tuned)).absolute()))
        yield f"export POLYGEIST_PGO_DATA_DIR={folder}  # --polygeist-alternatives-mode=pgo_opt"
    if len(indices) == 1 and max(indices) < fewest:
        yield f"export {CHOICE_VARIABLE}={max(indices)}"
    else:
        yield f"unset {CHOICE_VARIABLE}  # no one index suits every kernel"


def _described(case: Case) -> str:
    winner, problem = case.evidence.winner, case.entry.problem
    name = case.entry.name or f"{problem['items_x'] * problem['items_y']:,} items"
    block, evidence = "{}x{}".format(*block_of(winner.config)), case.evidence.source.trust.evidence
    return _comment(f"  {name}: {block}, {winner.cost:,.0f} cycles, {evidence}")


def _comment(text: str) -> str:
    """A name with a line break in it must not become a command."""
    return "# " + re.sub(r"[^ -~]", "?", text)
