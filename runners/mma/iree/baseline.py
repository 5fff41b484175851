"""The schedule that the installed compiler chooses for itself."""

from collections.abc import Mapping
from functools import lru_cache

from runners.mma.iree import compiler
from runners.mma.iree.building import write_module
from runners.mma.iree.lowering import read_config
from runners.mma.iree.products import Product, canonical
from runners.processes.programs import Finished
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem
from search_spaces.target import Target

WITHOUT_DMA = "--iree-llvmgpu-use-direct-load=false"
"""IREE 3.14 crashes on some problems with 5 to 8 rows unless it is given this."""


def configure(product: Product, *flags: str) -> Finished:
    """Its output is the dispatch, printed with the chosen schedule."""
    with compiler.scratch() as folder:
        stop = ("--compile-to=executable-configurations", "--mlir-print-local-scope")
        return compiler.compile_file(write_module(product, folder), *flags, *stop)


@lru_cache(maxsize=4096)
def _default(product: Product, flags: tuple[str, ...]) -> Config | None:
    done = configure(product, *flags)
    if done.returncode < 0:
        done = configure(product, *flags, WITHOUT_DMA)
    if not done.ok:
        raise InputError(f"IREE has no default for {product.shapes}: {compiler.failure(done)}.")
    return read_config(product, done.stdout)


def installed_default(problem: Problem, target: Target, _: Mapping[str, float]) -> Config | None:
    """None where it uses no matrix instruction, or one that the space lacks."""
    product = canonical(problem, target.fields["arch"])
    config = _default(product, tuple(compiler.target_flags(target)))
    return dict(config) if config else None
