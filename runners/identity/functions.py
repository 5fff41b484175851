"""Follows a function to all of the user's code and values that it reaches, without running it."""

import dis
import inspect
import threading
from argparse import Namespace
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cached_property, partial, partialmethod
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

from runners.identity import data
from runners.identity.fingerprint import CODE, INPUTS, VALUES, Fingerprint
from runners.identity.ownership import Ownership, decorators_of, wrapped_by
from runners.identity.recorder import Recorder

ENTRY = "the function"
MOST_STEPS = 5000
DEEPEST = 40
MOST_KEYS = 64
"""A dictionary with no more than this has a digest for each key, so one may be a counter."""

_CALLED_FOR_US = {
    *("__call__", "__getitem__", "__getattr__", "__enter__", "__exit__", "__iter__", "__next__"),
    *("__float__", "__str__", "__post_init__"),
}
_LAYERS = {"_modules", "_parameters", "_buffers"}
"""Where PyTorch keeps what a module's code reaches as attributes."""
_NAMESPACES = (SimpleNamespace, Namespace, threading.local)
_REFLECTION = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter", "methodcaller"}
_LOADERS = {"eval", "exec", "globals", "__import__", "import_module", "run_path", "exec_module"}
_STARTERS = {"subprocess", "system", "popen", "Popen", "check_output", "check_call"}

Holders = tuple[int, ...]
"""The ids of the objects that a value was reached through."""


class _Member(NamedTuple):
    """An attribute, which counts once some code that is reached names it."""

    name: str
    path: str
    value: Any
    holders: Holders
    is_data: bool


def fingerprint_of(function: Any, mentioned: Iterable[str] = ()) -> Fingerprint:
    """Of any callable: a closure, a partial, a method, an object, or one that a library wraps.

    `mentioned` holds other text that it is given, which may name a program.
    """
    walk = _Walk(Ownership(function))
    walk.visit(ENTRY, function, ())
    return walk.finish(mentioned)


def _inside(path: str, name: str) -> str:
    return name if path == ENTRY else f"{path}.{name}"


class _Walk:
    def __init__(self, owner: Ownership) -> None:
        self._owner, self._record = owner, Recorder(owner.folder)
        self._names = set(_LAYERS)
        """Every name in the code that was reached."""
        self._waiting: list[_Member] = []
        self._visited: set[Any] = set()
        """Globals, modules and classes, which have one name however they are reached."""
        self._steps = 0

    def finish(self, mentioned: Iterable[str]) -> Fingerprint:
        record = self._record
        while named := [each for each in self._waiting if self._is_named(each.name)]:
            self._waiting = [each for each in self._waiting if not self._is_named(each.name)]
            for member in named:
                self.visit(member.path, member.value, member.holders)
        if self._names & (_STARTERS | _LOADERS | {"open", "read_text", "CDLL"}):
            record.files.add_named(" ".join(mentioned))
        if self._names & _STARTERS and not record.files.has_code:
            record.cannot_see("the program that it starts")
        # No code of the user's names these, but a library that is handed their object may.
        record.is_unsure = True
        for member in [each for each in self._waiting if each.is_data]:
            self.visit(member.path, member.value, member.holders)
        return record.found

    def _is_named(self, name: str) -> bool:
        return name in self._names or not self._names.isdisjoint(_REFLECTION)

    def _is_new(self, mark: Any) -> bool:
        is_new = mark not in self._visited
        self._visited.add(mark)
        return is_new

    def visit(self, path: str, value: Any, holders: Holders) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS or len(holders) > DEEPEST:
            self._record.cannot_see("all that the function holds")
        elif isinstance(value, data.SCALARS):
            self._record.plain(path, value)
        elif id(value) not in holders:
            self._visit_object(path, value, (*holders, id(value)))

    def _visit_object(self, path: str, value: Any, holders: Holders) -> None:
        if isinstance(value, (*data.COLLECTIONS, MappingProxyType)):
            self._collection(path, value, holders)
        elif isinstance(value, FunctionType):
            self._function(path, value, holders)
        elif isinstance(value, partial | partialmethod):
            self.visit(path, value.func, holders)
            bound = {f"argument {n}": each for n, each in enumerate(value.args, 1)} | value.keywords
            self._visit_each(path, data.as_arguments(bound), holders)
        elif isinstance(value, ModuleType):
            self._module(path, value)
        elif isinstance(value, type):
            self._class(path, value, is_called=True)
        elif isinstance(value, property | cached_property | staticmethod | classmethod):
            inner = (getattr(value, name, None) for name in ("fget", "func", "__func__"))
            self.visit(path, next(filter(None, inner), None), holders)
        elif isinstance(value, MethodType | BuiltinMethodType | MethodWrapperType):
            self.visit(path, getattr(value, "__func__", value.__name__), holders)
            self.visit(_inside(path, "self"), value.__self__, holders)
        elif data.is_array(value):
            self._record.array(path, value)
        elif isinstance(value, GeneratorType):
            self._generator(path, value, holders)
        elif self._owner.has_class(type(value)) or isinstance(value, _NAMESPACES):
            self._instance(path, value, holders)
        elif inner_by_name := wrapped_by(value):
            self._record.add(CODE, path, type(value).__qualname__)
            self._wrapped(path, inner_by_name, holders)
        else:
            self._record.foreign(path, value)

    def _visit_each(self, path: str, members: Mapping[str, Any], holders: Holders) -> None:
        for name, value in members.items():
            self.visit(_inside(path, name), value, holders)

    def _wait_for(
        self, path: str, members: Mapping[str, Any], holders: Holders, *, is_data: bool = False
    ) -> None:
        for name, value in list(members.items()):
            if isinstance(name, str) and not name.startswith("__"):
                self._waiting.append(_Member(name, _inside(path, name), value, holders, is_data))

    def _collection(self, path: str, value: Any, holders: Holders) -> None:
        """A set that is no argument is mostly bookkeeping, such as what was seen or has failed."""
        if not (isinstance(value, Mapping) and len(value) <= MOST_KEYS):
            with suppress(data.NotPlainError, RecursionError):
                self._record.plain(path, value, INPUTS if isinstance(value, set) else VALUES)
                return
        items = data.items_of(value)
        self._record.add(VALUES, path, repr(list(items)))
        for key, each in items.items():
            self.visit(f"{path}[{key}]", each, holders)

    def _function(self, path: str, function: FunctionType, holders: Holders) -> None:
        code, cells = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It has no value yet.
                cells[name] = cell.cell_contents
        if not self._owner.has_function(function):
            self._record.add(CODE, path, f"{function.__module__}.{function.__qualname__}")
            own = {name: each for name, each in cells.items() if self._owner.has_function(each)}
            self._wrapped(path, wrapped_by(function) or own, holders)
            # Where `singledispatch` keeps the function for each type.
            if "registry" in vars(function):
                self.visit(_inside(path, "registry"), vars(function)["registry"], holders)
            return
        self._record.add(CODE, path, data.spelt_code(code))
        if self._record.is_unsure:
            return
        parameters = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(parameters, reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        self._visit_each(path, data.as_arguments(defaults) | cells, holders)
        self._wait_for(path, vars(function), holders)
        self._follow_code(code, function.__globals__, function.__doc__)

    def _generator(self, path: str, generator: Any, holders: Holders) -> None:
        """Its code and the functions that it holds. Its other variables are its state."""
        code, frame = generator.gi_code, generator.gi_frame
        if frame and self._owner.has_module(frame.f_globals.get("__name__"), code.co_filename):
            self._record.add(VALUES, path, data.spelt_code(code))
            held = {name: each for name, each in frame.f_locals.items() if callable(each)}
            self._visit_each(path, held, holders)
            self._follow_code(code, frame.f_globals, None)

    def _follow_code(self, code: CodeType, scope: Mapping[str, Any], doc: str | None) -> None:
        for each in data.nested_code(code):
            self._names.update(each.co_names)
            self._record.text(text for text in each.co_consts if text is not doc)
            self._globals_and_imports(each, scope)

    def _wrapped(self, path: str, inner: Mapping[str, Any], holders: Holders) -> None:
        """A library's decorator hides its settings, so its line is read instead."""
        self._visit_each(path, inner, holders)
        for each in filter(self._owner.has_function, inner.values()):
            self._record.add(
                INPUTS, f"the decorator of {each.__name__}", decorators_of(each.__code__)
            )

    def _globals_and_imports(self, code: CodeType, scope: Mapping[str, Any]) -> None:
        prefix = "" if scope is self._owner.home else f"{scope.get('__name__')}."
        module = ""
        for step in dis.get_instructions(code):
            name, is_global = step.argval, step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            if step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
                module = name if step.opname == "IMPORT_NAME" else module
                self._imported(
                    module if step.opname == "IMPORT_NAME" else f"{module}.{name}", scope
                )
            elif is_global and name in scope and self._is_new((id(scope), name)):
                self.visit(prefix + name, scope[name], ())
            # An attribute named `eval` is a model's, and loads nothing.
            if step.opcode in dis.hasname and name in _LOADERS and (is_global or "_" in name):
                self._record.cannot_see(f"what {name} loads")

    def _imported(self, name: str, scope: Mapping[str, Any]) -> None:
        """A module that a function imports may not be loaded yet, so it is known by its file."""
        beside = Path(scope["__file__"]).parent if scope.get("__package__") else None
        folders = filter(None, [self._owner.folder_of(name.partition(".")[0]), beside])
        self._record.files.add_module(name, folders)

    def _module(self, path: str, module: ModuleType) -> None:
        members, name = vars(module), module.__name__
        self._record.add(CODE, path, name)
        if not self._is_new(id(module)):
            return
        file = members.get("__file__") or next(iter(members.get("__path__") or ()), None)
        if not self._owner.has_module(name, file):
            if isinstance(members.get("__version__"), str):
                self._record.add(INPUTS, f"the release of {name}", members["__version__"])
        elif str(file).endswith(".so"):
            self._record.files.add_named(str(file))
        else:
            self._wait_for(name, members, ())

    def _class(self, path: str, kind: type, *, is_called: bool) -> None:
        """A library may call any method of a class that extends one of its own."""
        self._record.add(CODE, path, kind.__qualname__)
        for base in filter(self._owner.has_class, kind.__mro__):
            if not self._is_new((id(base), is_called)):
                continue
            members = vars(base)
            self._wait_for(base.__name__, members, ())
            methods = {name: each for name, each in members.items() if inspect.isfunction(each)}
            init = methods.pop("__init__", None)
            if not self._owner.extends_a_library(kind):
                methods = {name: each for name, each in methods.items() if name in _CALLED_FOR_US}
            if init and not is_dataclass(base):
                # For an object that exists, what it did is seen in the attributes.
                self._record.add(CODE, f"{base.__name__}.__init__", data.spelt_code(init.__code__))
                methods |= {"__init__": init} if is_called else {}
            self._visit_each(base.__name__, methods, ())

    def _instance(self, path: str, value: Any, holders: Holders) -> None:
        self._class(path, type(value), is_called=False)
        members, own_path = data.attributes_of(value), "self" if path == ENTRY else path
        self._wait_for(own_path, members, holders, is_data=True)
        if "__wrapped__" in members:
            self.visit(f"{own_path}.__wrapped__", members["__wrapped__"], holders)
