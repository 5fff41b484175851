"""A tuning spec's exact entries: one for each op that poses a tuned problem."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from joblib import Parallel, delayed

from autotune._core.records import key
from autotune._evidence.weighing import Case
from autotune._tables.emit.outputs import Tuned
from runners.mma.iree import compiler
from runners.mma.iree.building import build_schedule, objection
from runners.mma.iree.models import Dispatch, dispatches, is_model, read_model, why_no_problem
from runners.mma.iree.parsing import Site
from runners.mma.iree.products import Product, canonical, obstacle
from search_spaces.fields import Config
from search_spaces.target import Target

TRIES = 2
"""A dispatch that fuses more than the product tries so many of the best schedules, then so many of
the best that copy (an operand that it computes cannot come by DMA), and then keeps its default."""
RECORDED = ("lds_bytes", "vgprs", "spills", "dma_bits")


@dataclass(frozen=True)
class SpecEntry:
    case: Case
    product: Product
    config: Config | None
    """None for an op that keeps its default."""
    results: Sequence[dict[str, object]] = ()
    """What the compiler made of it; empty if it was not compiled."""
    note: str = ""


def _sites_by_problem(tuned: Tuned, sites: Sequence[Site]) -> dict[str, list[Site]]:
    found = defaultdict(list)
    for site in sites:
        if site.product and not why_no_problem(site, tuned.dims):
            found[key(tuned.context.space.problem(site.product.problem(tuned.dims)))].append(site)
    return found


def _unproven(tuned: Tuned) -> Iterator[tuple[SpecEntry, bool]]:
    """Each entry, and whether its ops are just what the verifier compiled."""
    arch = tuned.context.target.fields["arch"]
    model = read_model(tuned.workload) if tuned.workload and is_model(tuned.workload) else None
    sites = _sites_by_problem(tuned, model.sites if model else ())
    removed = _sites_by_problem(tuned, model.removed if model else ())
    for case in tuned.cases:
        problem, winner = case.entry.problem, case.evidence.winner.config
        plain, own = canonical(problem, arch), sites.get(key(problem), ())
        facts = case.evidence.verified.get(key(winner), {})
        results = [{name: facts[name] for name in RECORDED}] if "dma_bits" in facts else []
        for product in dict.fromkeys([site.product for site in own if site.product] or [plain]):
            reason = obstacle(product, arch)
            if not own and key(problem) in removed:
                reason = "IREE dispatches no product for it"
            elif not own and problem["kind"] == "conv" and "out_w" not in problem:
                reason = "a matcher needs a convolution's out_h, out_w and taps"
            config = None if reason else tuned.context.space.config(winner)
            alone = all(site.alone for site in own if site.product == product)
            yield SpecEntry(case, product, config, results, reason), product == plain and alone


def _proven(entry: SpecEntry, holders: Sequence[Dispatch], tuned: Tuned) -> SpecEntry:
    """The best schedule that compiles well in each of the model's own dispatches."""
    evidence, space, target = entry.case.evidence, tuned.context.space, tuned.context.target
    most = evidence.baseline.cost if evidence.baseline else float("inf")
    others = sorted((t for t in evidence.usable.values() if t.cost <= most), key=lambda t: t.cost)
    copying = [tally for tally in others if tally.config["load"] == "copy"]
    ranked = {key(t.config): t.config for t in (evidence.winner, *others[:TRIES], *copying[:TRIES])}
    first_failure = ""
    for config in map(space.config, ranked.values()):
        results, failure = _try(entry, config, holders, target)
        if not failure:
            note = first_failure and f"it has a runner-up, as the winner fails in {first_failure}"
            return replace(entry, config=config, results=results, note=note)
        first_failure = first_failure or failure
    return replace(entry, config=None, results=(), note=f"its schedules fail in {first_failure}")


def _try(
    entry: SpecEntry, config: Config, holders: Sequence[Dispatch], target: Target
) -> tuple[list[dict[str, object]], str]:
    results = []
    for dispatch in holders:
        built = build_schedule(entry.product, config, target, source=dispatch.path)
        failure = built.error or ("" if built.applied else "no rule matches the op")
        if failure := failure or objection(entry.case.entry.problem, target, config, built.facts):
            return [], f"{dispatch.name} ({failure})"
        if (facts := {name: built.facts[name] for name in RECORDED}) not in results:
            results.append(facts)
    return results, ""


def exact_entries(tuned: Tuned) -> list[SpecEntry]:
    """In a verified study, an op that is more than the plain product is compiled as it is."""
    unproven = list(_unproven(tuned))
    entries = [entry for entry, _ in unproven]
    doubtful = [i for i, (e, plain) in enumerate(unproven) if e.config and e.results and not plain]
    if not (doubtful and tuned.workload):
        return entries
    with compiler.scratch() as folder:
        holders = defaultdict(list)
        for dispatch in dispatches(tuned.workload, tuned.context.target, folder):
            for product in {site.product for site in dispatch.sites}:
                holders[product].append(dispatch)
        proven = Parallel(tuned.jobs, prefer="threads")(
            delayed(_proven)(entries[i], holders[entries[i].product], tuned) for i in doubtful
        )
    for position, entry in zip(doubtful, proven, strict=True):
        entries[position] = entry
    return entries
