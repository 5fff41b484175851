"""What IREE dispatches for a model.

A spec meets an op only after IREE has folded transposes into it, dropped its unit dimensions,
merged its loops and cut its dynamic sizes into blocks. So a model is read as dispatched.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from runners.iree import compiler
from runners.iree.building import WITHOUT_DMA, configure, write_module
from runners.iree.flags import example_dispatch, identity, target_flags
from runners.iree.importing import Folder, Source, UndispatchableError, source_of
from runners.iree.kinds import Form, OpKind
from runners.iree.parsing import ask
from runners.iree.sites import Dispatch, Host, Site, Step
from runners.iree.tracing import named, traced
from search_spaces.errors import InputError
from search_spaces.fields import Problem
from search_spaces.target import Target

SUFFIXES = ("mlir", "mlirbc", "onnx")
FROM_FLOW = "--compile-from=flow"
REWRITTEN = "IREE turns it into another op before a spec is applied, as data tiling does"
Kinds = Sequence[OpKind[Any]]


@dataclass(frozen=True, kw_only=True)
class Model:
    source: Source
    folder: Folder
    """It holds the dispatches' files."""
    dispatches: Sequence[Dispatch]
    steps: Sequence[Step] = ()
    removed: Sequence[Site] = ()
    """Those in the file of which IREE dispatches no product."""
    is_whole: bool = True
    """False for dispatches that were dumped, and cannot be compiled together."""
    failure: str = ""
    """Why IREE cannot dispatch it. Its ops are then listed as written."""

    @property
    def sites(self) -> list[Site]:
        return [site for dispatch in self.dispatches for site in dispatch.sites]


_LAST_READ: dict[str, Model] = {}
"""A model is listed once for each of its sizes, and is often verified just after it is tuned."""


def is_model(path: Path) -> bool:
    return path.suffix.lower().lstrip(".") in SUFFIXES


def read_model(
    path: Path, target: Target, kinds: Kinds, jobs: int = 1, *, defaults: bool = True
) -> Model:
    """Without `defaults`, the compiler is not asked what it would make of static ops."""
    try:
        source = source_of(path)
        asked = repr((source.folder.path, compiler.executable(), identity(target), kinds, defaults))
        if model := _LAST_READ.get(asked):
            return model
        model = _dispatched(source, target, kinds)
    except InputError as error:
        error.args = (f"{path}: {error}",)
        raise
    model = _with_defaults(model, target, kinds, jobs, defaults)
    _LAST_READ.clear()
    _LAST_READ[asked] = model
    return model


def forms_before_preprocessing(model: Model, target: Target, kind: OpKind[Any]) -> list[Form]:
    """The ops of the kind, as a preprocessing spec meets them."""
    if not model.is_whole:
        return []
    with compiler.scratch() as folder:
        failure = _lower(model.source.path, "abi", folder / "abi.mlirbc", target)
        sites = None if failure else _written_sites(folder / "abi.mlirbc", [kind])
    return [site.form for site in sites or () if site.form]


def assumed_dispatch(kind: OpKind[Any], name: str, problem: Problem, target: Target) -> Dispatch:
    """That of the problem's plainest op, without asking the compiler."""
    form = kind.canonical(problem, target.fields["arch"])
    site = Site(name=name, function="", op="", kind=kind, form=form, loops=(), alone=True)
    return Dispatch(name, None, [site])


def compiled_dispatch(
    kind: OpKind[Any], name: str, problem: Problem, target: Target, folder: Path
) -> Dispatch:
    """The same as the compiler makes it. Its file is a whole module, in `folder`."""
    folder.mkdir()
    path = write_module(kind, problem, target, folder)
    (site,) = assumed_dispatch(kind, name, problem, target).sites
    met, error = _met(path, target, [kind])
    if met:
        return Dispatch(name, path, [replace(met[-1], name=name)], error)
    return Dispatch(name, path, [replace(site, reason="" if error else REWRITTEN)], error)


def _lower(source: Path, stage: str, out: Path, target: Target, *flags: str) -> str:
    """Why it failed; empty if it did not. Bytecode keeps the weights, at little cost."""
    stop = (f"--compile-to={stage}", "--emit-mlir-bytecode", "-o", str(out))
    given = (*target_flags(target), *flags, *stop)
    done = compiler.compile_file(source, *given, timeout=compiler.WHOLE_MODEL_TIMEOUT_S)
    return "" if done.ok else compiler.failure(done)


def _dispatched(source: Source, target: Target, kinds: Kinds) -> Model:
    model = Model(source=source, folder=Folder(), dispatches=())
    folder = model.folder.path
    written = [] if source.is_imported else _written_sites(source.path, kinds)
    if written is None:
        host = _host(source.path)
        dumped = _split(source.path, kinds, host, folder, example_dispatch(target))
        return replace(model, dispatches=dumped, steps=host.steps, is_whole=False)
    with compiler.scratch() as stages:
        flow, sources = stages / "flow.mlirbc", stages / "sources.mlirbc"
        failure = _lower(source.path, "flow", flow, target)
        failure = failure or _lower(flow, "executable-sources", sources, target, FROM_FLOW)
        if failure and source.is_imported:
            raise UndispatchableError(f"IREE cannot compile it: {failure}.")
        if failure:
            as_written = [Dispatch(site.name, None, [named(site, {})]) for site in written]
            return replace(model, dispatches=as_written, failure=failure)
        host = _host(flow)
        dispatches, removed = traced(_split(sources, kinds, host, folder), host, written)
    return replace(model, dispatches=dispatches, steps=host.steps, removed=removed)


def _host(path: Path) -> Host:
    def question(root: Any) -> Host:
        from runners.iree.child import calls

        return calls.host_of(root)

    return ask(path, question)


def _written_sites(path: Path, kinds: Kinds) -> list[Site] | None:
    """None for a file that holds dispatches already."""

    def question(root: Any) -> list[Site] | None:
        from runners.iree.child import modules

        return None if modules.has_dispatches(root) else modules.sites(root, kinds)

    return ask(path, question)


def _split(path: Path, kinds: Kinds, host: Host, folder: Path, example: str = "") -> list[Dispatch]:
    def question(root: Any) -> list[Dispatch]:
        from runners.iree.child import modules

        if example:
            modules.retarget(root, example)
        return modules.split(root, kinds, host, folder)

    return ask(path, question)


def _with_defaults(model: Model, target: Target, kinds: Kinds, jobs: int, every: bool) -> Model:
    def configured(dispatch: Dispatch) -> Dispatch:
        is_dynamic = any(site.form and site.form.is_dynamic for site in dispatch.sites)
        if dispatch.path and dispatch.sites and (every or is_dynamic):
            return _configured(dispatch, dispatch.path, target, kinds)
        return dispatch

    work = map(delayed(configured), model.dispatches)
    return replace(model, dispatches=Parallel(jobs, prefer="threads")(work))


def _configured(dispatch: Dispatch, path: Path, target: Target, kinds: Kinds) -> Dispatch:
    met, error = _met(path, target, kinds)
    if error and not met:
        return replace(dispatch, error=error)
    sites = [each for site in dispatch.sites for each in _as_met(site, dispatch, met)]
    return replace(dispatch, sites=sites, error=error)


def _met(path: Path, target: Target, kinds: Kinds) -> tuple[list[Site], str]:
    """The sites as a spec meets them, with their defaults; or else why they have no default."""
    first = done = configure(path, target)
    if done.returncode < 0:
        done = configure(path, target, WITHOUT_DMA)
    error = "" if first.ok else compiler.failure(first)
    if not done.ok:
        return [], error
    (printed := path.with_suffix(".configured")).write_text(done.stdout)

    def question(root: Any) -> list[Site]:
        from runners.iree.child import modules

        return modules.sites(root, kinds)

    return [replace(site, default={}) if error else site for site in ask(printed, question)], error


def _as_met(site: Site, dispatch: Dispatch, met: Sequence[Site]) -> list[Site]:
    """Several, where IREE specializes the dispatch for some sizes."""
    if sum(each.function == site.function for each in dispatch.sites) > 1:
        return [replace(site, reason=site.reason or "its dispatch holds several products")]
    variants = [s for s in met if re.fullmatch(rf"{re.escape(site.function)}(_\d+)*", s.function)]
    if not variants:
        return [replace(site, reason=site.reason or REWRITTEN)]
    return [
        replace(
            each,
            name=site.name + each.function.removeprefix(site.function),
            location=site.location,
            calls=site.calls,
            preset=site.preset or each.preset,
        )
        for each in variants
    ]
