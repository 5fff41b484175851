"""What IREE dispatches for a model.

A spec meets an op only after IREE has folded transposes into it, dropped its unit dimensions and
merged its loops. So a model is read as dispatched, not as written.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from runners.mma.iree import compiler
from runners.mma.iree.building import write_module
from runners.mma.iree.parsing import WHOLE_MODEL_TIMEOUT_S, Site, ask, parsable, parsed
from runners.mma.iree.products import ROLE_NAMES, accumulator_type, canonical
from search_spaces.errors import InputError, at, unknown
from search_spaces.mma.problems import ELEMENT_BITS
from search_spaces.mma.space import MmaSpace
from search_spaces.target import Target
from search_spaces.workloads import Found

SUFFIXES = ("mlir", "mlirbc")
_WITHOUT_WEIGHTS = (
    "--mlir-elide-elementsattrs-if-larger=4096",
    "--mlir-elide-resource-strings-if-larger=4096",
)


@dataclass(frozen=True)
class Model:
    sites: Sequence[Site]
    removed: Sequence[Site] = ()
    """Those in the file of which IREE dispatches no product."""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Dispatch:
    name: str
    path: Path
    sites: Sequence[Site]


def is_model(path: Path | None) -> bool:
    return path is not None and path.suffix.lower().lstrip(".") in SUFFIXES


def _lower(source: Path, stage: str, out: Path, *flags: str) -> str:
    """Why it failed; empty if it did not."""
    stop = (f"--compile-to={stage}", *_WITHOUT_WEIGHTS, "-o", str(out))
    done = compiler.compile_file(source, *flags, *stop, timeout=WHOLE_MODEL_TIMEOUT_S)
    return "" if done.ok else compiler.failure(done)


def read_model(path: Path) -> Model:
    with at(path):
        stat = path.stat() if path.exists() else None
        return _read_model(path.absolute(), stat and (stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=4)
def _read_model(path: Path, _state: object) -> Model:
    with compiler.scratch() as folder:
        source, lowered = parsable(path, folder), folder / "lowered.ir"
        failure = _lower(source, "flow", lowered, "--mlir-print-debuginfo")
        written, *dispatched = ask("products", [source] if failure else [source, lowered])
    if failure or written.get("dispatched"):
        sites = [Site.from_answer(each) for each in parsed(written)["sites"]]
        note = f"IREE cannot dispatch it ({failure}), so its ops are listed as written."
        return Model(sites, notes=() if written["dispatched"] else [note])
    sites = [Site.from_answer(each) for each in parsed(dispatched[0])["sites"]]
    before = [Site.from_answer(each) for each in written.get("sites", ())]
    places = "".join([*dispatched[0]["locations"], *(site.location for site in sites)])
    left = set(_places(places))
    removed = [s for s in before if (own := _places(s.location)) and left.isdisjoint(own)]
    # An op that IREE rewrote may have lost its place in the file, and be there all the same.
    lost = sum(site.count for site in before) > sum(site.count for site in sites)
    names = {place: site.function for site in before for place in _places(site.location)}
    return Model([_named(site, names) for site in sites], removed * lost)


def _places(location: str) -> list[str]:
    return re.findall(r'":(\d+:\d+)', location)


def _named(site: Site, functions: Mapping[str, str]) -> Site:
    """Under the function that the user wrote it in, where that is known."""
    known = (functions[place] for place in _places(site.location) if place in functions)
    return replace(site, function=next(known, site.function))


def site_name(site: Site) -> str:
    lines = [place.partition(":")[0] for place in _places(site.location)]
    is_dispatch = "_dispatch_" in site.function
    return site.function if is_dispatch or not lines else f"{site.function}:{lines[0]}"


def why_no_problem(site: Site, dims: Mapping[str, int]) -> str:
    if site.product is None:
        return site.reason
    a, b = site.product.elements[:2]
    if a != b or site.product.dtype not in ELEMENT_BITS:
        return f"the space has no matrix instruction for {a} times {b}"
    if unset := [name for name in site.product.open_sizes if name not in dims]:
        sizes = " ".join(f"--dim {name}=N" for name in unset)
        shapes = ("x".join(map(str, shape)).replace("-1", "?") for shape in site.product.shapes[:2])
        return f"{' times '.join(shapes)} has a dynamic {' and '.join(unset)}. To list it: {sizes}"
    try:
        MmaSpace().problem(site.product.problem(dims))
    except InputError as error:
        return str(error).rstrip(".")
    return ""


def read_workload(path: Path, dims: Mapping[str, int]) -> Found:
    unused = {
        name: unknown("MLIR's dynamic sizes go by their role, and dim", name, ROLE_NAMES.values())
        for name in dims.keys() - ROLE_NAMES.values()
    }
    model, problems = read_model(path), []
    notes = list(model.notes)
    for site in (*model.sites, *model.removed):
        name = site_name(site)
        if (reason := why_no_problem(site, dims)) or site.product is None:
            notes.append(f"skipped {site.op} in {name}: {reason}.")
            continue
        problems.append({"name": name, **site.product.problem(dims), "count": site.count})
        if (result := site.product.elements[-1]) != accumulator_type(site.product.dtype):
            notes.append(f"{name} accumulates in {result}, so IREE gives it no matrix instruction.")
        if not site.counted:
            notes.append(f"{name} is in a loop of unknown length, which counts as one pass.")
    notes += [
        f"{site_name(site)} is listed as written, but IREE dispatches no product for it: it is "
        "unused, constant, a repeat or too small."
        for site in model.removed
        if not why_no_problem(site, dims)
    ]
    return Found(problems, notes, unused)


def dispatches(path: Path, target: Target, folder: Path) -> list[Dispatch]:
    """Each of a model's dispatches in a file of its own, ready to compile for the target."""
    flags, lowered, example = compiler.target_flags(target), folder / "all.ir", folder / "one.ir"
    small = MmaSpace().problem({"m": 16, "n": 16, "k": 16, "dtype": "f32"})
    if failure := _lower(
        write_module(canonical(small, ""), folder), "executable-sources", example, *flags
    ):
        raise InputError(f"IREE cannot compile for {target.name}: {failure}.")
    with at(path):
        source = parsable(path, folder)
        if failure := _lower(source, "executable-sources", lowered, *flags):
            lowered = source
        answer = parsed(ask("split", [lowered], folder=str(folder), target_of=str(example))[0])
        if failure and not answer["dispatches"]:
            raise InputError(f"IREE cannot dispatch it: {failure}.")
    return [
        Dispatch(each["name"], Path(each["path"]), list(map(Site.from_answer, each["sites"])))
        for each in answer["dispatches"]
    ]
