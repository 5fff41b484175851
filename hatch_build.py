"""Lays a wheel out so that it claims one name, `autotune`, and leaves `runners` to the user.

The other three packages move inside it, each under its name with an underscore in front, and the
`from X import` lines that name them are rewritten. An editable install is the source as it stands.
"""

import ast
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MOVED = ("search_spaces", "cost_models", "runners")
_ANY_MOVED = "|".join(MOVED)
_IMPORT_LINE = re.compile(rf"^( *from )({_ANY_MOVED})((?:\.\w+)* import )", re.MULTILINE)
# As in "runners.mma:make", f"runners.{name}", or a child's "import runners". A file's name is none.
_IN_TEXT = re.compile(
    rf"(?<![\w./])({_ANY_MOVED})\.(?!py\b)([a-z_]|$)|\b(import|from) ({_ANY_MOVED})( import|;|$)"
)
_UNSHIPPED = shutil.ignore_patterns("__pycache__", ".*")


class OneName(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = TemporaryDirectory()
        if version != "editable":
            package = Path(self._staging.name, "autotune")
            lay_out(Path(self.root), package)
            build_data["force_include"][str(package)] = "autotune"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()


def lay_out(source: Path, package: Path) -> None:
    """Makes the installed package. It fails if that would still look for a name that has moved."""
    shutil.copytree(source / "autotune", package, ignore=_UNSHIPPED)
    for name in MOVED:
        shutil.copytree(source / name, package / f"_{name}", ignore=_UNSHIPPED)
    left_over = []
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.pyi")]):
        code = _IMPORT_LINE.sub(r"\1autotune._\2\3", path.read_text(encoding="utf-8"))
        path.write_text(code, encoding="utf-8")
        left_over += [f"{path.relative_to(package.parent)}:{line}" for line in _references(code)]
    if left_over:
        raise ValueError(
            f"{', '.join(left_over)}: an installed copy has no top-level {', '.join(MOVED)}. "
            'Name them only in lines of the form "from runners.x import y".'
        )
    # Starters are the user's files, so they are copied as they are.
    shutil.copytree(source / "studies", package / "studies", ignore=_UNSHIPPED)


def _references(code: str) -> Iterator[int]:
    """The lines that name a moved package, in an import or in a string that is no docstring."""
    nodes = list(ast.walk(ast.parse(code)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Import(names=names) if any(_has_moved(alias.name) for alias in names):
                yield node.lineno
            case ast.ImportFrom(module=str(module), level=0) if _has_moved(module):
                yield node.lineno
            case ast.Constant(value=str(text)) if node not in docstrings and _IN_TEXT.search(text):
                yield node.lineno


def _has_moved(module: str) -> bool:
    return module.partition(".")[0] in MOVED
