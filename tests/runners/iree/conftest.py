from importlib.util import find_spec
from pathlib import Path

import pytest

import autotune
from runners.iree import compiler
from search_spaces.mma.space import MmaSpace


@pytest.fixture(scope="session")
def iree():
    if not (find_spec("iree") and find_spec("iree.compiler")):
        pytest.skip('the IREE compiler is absent; install the "iree" extra')


@pytest.fixture(scope="session")
def space():
    return MmaSpace()


@pytest.fixture(scope="session")
def schedule(space):
    """A 64x64x64 f16 tile on four subgroups, with any changes."""
    counts = dict.fromkeys(["subgroups_m", "subgroups_n", "tiles_m", "tiles_n", "tiles_k"], 2)
    return lambda **changes: space.config({"intrinsic": "MFMA_F32_16x16x32_F16"} | counts | changes)


@pytest.fixture
def stand_in_compiler(iree, monkeypatch, tmp_path):
    """Puts a shell script in the compiler's place. In it, "$REAL" is the compiler."""

    def forget():
        compiler.executable.cache_clear()
        compiler.version.cache_clear()

    def install(script):
        monkeypatch.setenv("REAL", compiler.executable())
        path = Path(tmp_path, "tools", "iree-compile")
        path.parent.mkdir()
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("IREE_TOOL_PATH", str(path.parent))
        forget()

    yield install
    forget()


@pytest.fixture(scope="session")
def study(iree):
    """Writes a study of the given lines that the model tunes into a spec, and gives its path."""

    def write(*lines, target="mi355x", verify=False, flags=(), space="mma", folder=Path()):
        runner = f"kind = 'model', verify = {str(verify).lower()}, flags = {list(flags)}"
        own = [f"space = '{space}'", f"targets = ['{target}']", f"runner = {{ {runner} }}"]
        path = folder / "study.toml"
        path.write_text("\n".join([*own, "table = { formats = ['mlir'] }", *lines]))
        return path

    return write


@pytest.fixture(scope="session")
def tune(study):
    def run(*lines, folder=Path(), **keys):
        path = study(*lines, folder=folder, **keys)
        return autotune.run(path, out=folder, db=folder / "results.db", jobs=2)

    return run
