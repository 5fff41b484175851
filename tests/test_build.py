"""`.ci/wheel` builds and runs a real wheel. These find the commonest slips sooner."""

from pathlib import Path

import pytest

from hatch_build import MOVED, lay_out

ROOT = Path(__file__).parent.parent


def laid_out(code):
    for name in ("autotune", "studies", *MOVED):
        Path("source", name).mkdir(parents=True)
    Path("source/runners/a.py").write_text(code)
    lay_out(Path("source"), Path("autotune"))
    return Path("autotune/_runners/a.py").read_text()


def test_the_source_names_the_moved_packages_only_where_the_build_rewrites_them():
    lay_out(ROOT, Path("autotune"))
    assert "\nfrom autotune._runners.runner import" in Path("autotune/__init__.pyi").read_text()
    assert Path("autotune/_runners/gather/kernels.cl").exists()


def test_imports_are_rewritten_and_prose_is_not():
    prose = '"""See runners.runner, which takes\nfrom runners all."""\nx = "runners.py"\n'
    code = "from search_spaces import a\nif a:\n    from cost_models.b.c import (d)\n"
    assert laid_out(prose + code) == prose + code.replace("from ", "from autotune._")


@pytest.mark.parametrize(
    "line",
    [
        "import runners.runner",
        "import os, cost_models as models",
        "x = 1; from runners.runner import Runner",
        "load('search_spaces.mma:read')",
        "load(f'runners.{name}')",
        "start('-c', 'from runners import settings')",
    ],
)
def test_a_reference_that_is_left_over_fails_the_build(line):
    with pytest.raises(ValueError, match=r"^autotune/_runners/a\.py:2: "):
        laid_out(f"\n{line}\n")
