"""Fills the templates that generated code and the report come from."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

# C++'s keywords, the macros that compilers predefine in lower case, and the standard namespace.
_RESERVED = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int linux long mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    return short signed sizeof static static_assert static_cast std struct switch template this
    thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual
    void volatile wchar_t while xor xor_eq""".split()  # noqa: SIM905
)


def identifier(text: str) -> str:
    """Any name as one that C++ takes."""
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() and name not in _RESERVED else f"x{name}"


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with repeats numbered from 2."""
    taken: dict[str, int] = {}
    for name in names:
        numbered = name
        while numbered in taken:
            taken[name] += 1
            numbered = f"{name}_{taken[name]}"
        taken[numbered] = 1
    return list(taken)


def string_literal(text: str) -> str:
    """Any text as a C++ string."""
    escaped = re.sub(
        rb"[^\w .+-]", lambda found: b"\\%03o" % found[0][0], text.encode(errors="replace")
    )
    return f'"{escaped.decode()}"'


@dataclass(frozen=True)
class Templates:
    """A folder of templates, each compiled once. HTML and SVG templates escape what they print."""

    folder: Path
    filters: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    finalize: Callable[[Any], Any] | None = None
    """Applied to every value before it is printed."""

    @cached_property
    def _environment(self) -> "Environment":
        # Imported here, so that a query which writes no file starts without Jinja.
        from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

        environment = Environment(
            loader=FileSystemLoader(self.folder),
            autoescape=select_autoescape(["html.j2", "svg.j2"]),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=self.finalize,
        )
        environment.filters.update(identifier=identifier, string_literal=string_literal)
        environment.filters.update(self.filters)
        return environment

    def render(self, name: str, /, **values: Any) -> str:
        return self._environment.get_template(name).render(**values)


def render(template: Path, **values: Any) -> str:
    """Fills a template that needs no filters of its own."""
    return Templates(template.parent).render(template.name, **values)
