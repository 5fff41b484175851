"""The source of a kernel's results: its code and all that it calls, the device, and Triton."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import triton

from autotune._core.records import Source
from autotune._triton.catalogue import UNIT, storable
from autotune._triton.settings import Settings
from runners.identity.fingerprint import CODE, VALUES, Fingerprint
from runners.identity.functions import fingerprint_of
from runners.runner import Trust

KIND = "triton"
_JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "noinline", "debug")


def layers_of(kernel: Any) -> Iterator[Any]:
    """Any heuristics, and last of all the JIT function."""
    while hasattr(kernel, "fn"):
        yield kernel
        kernel = kernel.fn


class Code:
    """Triton's own digest of a kernel changes with its line number, and with each comment."""

    def __init__(self, kernel: Any) -> None:
        self.fingerprint = Fingerprint()
        self.has_dot = False
        self._seen: set[int] = set()
        *wrappers, jitted = layers_of(kernel)
        self.has_heuristics = bool(wrappers)
        self._visit("the kernel", jitted)
        for wrapper in wrappers:
            for name, heuristic in getattr(wrapper, "values", {}).items():
                found = fingerprint_of(heuristic)
                self._add(f"the heuristic {name}", [found.code, found.parts[VALUES]])

    def _add(self, name: str, content: object) -> None:
        self.fingerprint.add(CODE, name, repr(content))

    def _visit(self, name: str, value: Any) -> None:
        if isinstance(value, triton.language.constexpr):
            value = value.value
        function = getattr(value, "fn", value)
        if isinstance(value, tuple | list):
            for position, each in enumerate(value):
                self._visit(f"{name}[{position}]", each)
        elif not isinstance(function, FunctionType | type | ModuleType):
            self._add(name, storable(value))
        elif not _is_tritons(function) and id(function) not in self._seen:
            self._seen.add(id(function))
            if isinstance(function, FunctionType):
                self._function(name, function, value)
            elif isinstance(function, type):
                for member, each in vars(function).items():
                    if hasattr(each, "fn"):
                        self._visit(f"{name}.{member}", each)

    def _function(self, name: str, function: FunctionType, jitted: Any) -> None:
        tree = _body_of(function, jitted)
        # The interpreter keeps the options in a dictionary.
        options = getattr(jitted, "kwargs", None) or vars(jitted)
        self._add(name, [ast.unparse(tree), [options.get(each) or None for each in _JIT_OPTIONS]])
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__ | {free: cell.cell_contents for free, cell in cells}
        local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name | ast.Attribute):
                path = ast.unparse(node)
                self.has_dot |= bool(re.search(r"\bdot(_scaled)?$", path))
                if path.partition(".")[0] not in local:
                    for value in _resolved(path, scope):
                        self._visit(path, value)


def _is_tritons(value: Any) -> bool:
    """Its language, which its version stands for."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return bool(re.match(r"triton($|\.(language|experimental|runtime))", str(module)))


def _body_of(function: FunctionType, jitted: Any) -> ast.AST:
    """Without its decorators and its docstring. A JIT function has the text that it compiles."""
    text = getattr(jitted, "src", None) or inspect.getsource(function)
    start = re.search(r"^[ \t]*def\s", text, re.MULTILINE)
    tree = ast.parse(textwrap.dedent(text[start.start() if start else 0 :])).body[0]
    if isinstance(tree, ast.FunctionDef) and ast.get_docstring(tree) is not None:
        del tree.body[0]
    return tree


def _resolved(path: str, scope: Mapping[str, Any]) -> list[Any]:
    """What a dotted name stands for, unless it is undefined or a part of Triton."""
    first, *rest = path.split(".")
    if first not in scope:
        return []
    value = scope[first]
    for name in rest:
        if not hasattr(value, name) or (isinstance(value, ModuleType) and _is_tritons(value)):
            return []
        value = getattr(value, name)
    return [value]


def source_of(code: Code, device: str, settings: Settings) -> Source:
    """What a config is checked against counts too, since its verdict is stored."""
    parts = Fingerprint(code=dict(code.fingerprint.code))
    reference = settings.reference and fingerprint_of(settings.reference).code
    tolerance = settings.tolerance
    if isinstance(tolerance, Mapping):
        tolerance = dict(sorted(tolerance.items()))
    parts.add(CODE, "the reference", repr([reference, tolerance]))
    identity = {"unit": UNIT, "device": device, "Triton": triton.__version__, CODE: parts.code}
    return Source.named(KIND, KIND, Trust.HARDWARE, identity)
