"""MLIR's ops and regions, as spans of the text that they came from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from search_spaces.ir.mlir_tokens import (
    STRING,
    SYMBOL,
    VALUE,
    Token,
    Tokens,
    by_commas,
    find,
    flattened,
    nested,
    spans,
    unquote,
)


@dataclass(eq=False)
class Region:
    start: int
    """Of its opening brace."""
    end: int = 0
    ops: list["Op"] = field(default_factory=list)

    @property
    def arguments(self) -> list[str]:
        """Those of its first block's label, where it has one."""
        return self.ops[0].operands if self.ops and self.ops[0].is_label else []

    def walk(self) -> Iterator["Op"]:
        for op in self.ops:
            yield from op.walk()


@dataclass(frozen=True)
class Attribute:
    tokens: Tokens
    """The whole entry, name and all."""

    @property
    def words(self) -> list[Token]:
        """Of its value, without the type or the wrapper: `fast` in `#arith.fastmath<fast>`."""
        value = self.tokens[2 : find(self.tokens, ":")]
        return [t for t in flattened(value) if t.text[0].isalnum() or t.text[0] in '"-']

    @property
    def word(self) -> str:
        return self.words[-1].text.strip('"').lower() if self.words else "true"


@dataclass(eq=False)
class Op:
    """An operation. A block's label (`^bb0`) and an alias's definition (`#map`) are ops too.

    What follows its name can be had as text or as tokens. Each is worked out on first use, since
    a large file has many ops that no reader looks into.
    """

    source: str = field(repr=False)
    aliased: Mapping[int, str] = field(repr=False)
    """The type that each use of an alias in the source stands for, by its offset."""
    name: str
    results: list[str]
    line: int
    start: int
    after_name: int
    end: int
    regions: list[Region] = field(default_factory=list)

    @property
    def is_generic(self) -> bool:
        return self.source[self.after_name - 1] == '"'

    @property
    def is_label(self) -> bool:
        return self.name.startswith("^")

    @property
    def is_alias(self) -> bool:
        return self.name.startswith(("#", "!"))

    def walk(self) -> Iterator["Op"]:
        """Itself, and then all that it holds."""
        yield self
        for region in self.regions:
            yield from region.walk()

    def _around_regions(self) -> Iterator[tuple[int, int]]:
        start = self.after_name
        for region in self.regions:
            yield start, region.start
            start = region.end
        yield start, self.end

    @cached_property
    def text(self) -> str:
        """What follows its name, less its regions and comments."""
        text = " ".join(self.source[start:end] for start, end in self._around_regions())
        return re.sub(rf"({STRING})|//.*", r"\1", text)

    @cached_property
    def operands(self) -> list[str]:
        """Every value that its text names, in order."""
        return re.findall(VALUE, re.sub(STRING, "", self.text))

    @cached_property
    def symbol(self) -> str:
        """The name that it defines or refers to, without any module's."""
        if named := re.search(rf"sym_name = ({STRING})", self.text):
            return unquote(named[1])
        found = re.search(rf"(?:{SYMBOL}::)?({SYMBOL})", self.text)
        return unquote(found[1][1:]) if found else ""

    def match_attribute(self, name: str, pattern: str) -> re.Match[str] | None:
        """The first group is the value."""
        return re.search(rf'{re.escape(name)}"?\s*=\s*({pattern})', self.text)

    @cached_property
    def tokens(self) -> list[Token]:
        """What follows its name, less its regions. A type's alias has the text of the type."""
        return [token for token in nested(self._flat_tokens()) if not self._lists_regions(token)]

    def _flat_tokens(self) -> Iterator[Token]:
        line, counted_to = self.line, self.start
        for part_start, part_end in self._around_regions():
            for start, end in spans(self.source, part_start, part_end):
                line += self.source.count("\n", counted_to, start)
                counted_to = start
                yield Token(self.aliased.get(start, self.source[start:end]), start, end, line)

    def _lists_regions(self, token: Token) -> bool:
        """The generic form has its regions between parentheses."""
        is_empty = token.text == "(" and not by_commas(token.inner)
        return is_empty and any(token.start < region.start < token.end for region in self.regions)

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        groups = [t.inner[0] if t.text == "<" and t.inner else t for t in self.tokens]
        entries = (entry for t in groups if t.text == "{" for entry in by_commas(t.inner))
        return {entry[0].text.strip('"'): Attribute(entry) for entry in entries}

    def word(self, *names: str) -> str | None:
        """The value of the first of these attributes that it has."""
        return next((self.attributes[n].word for n in names if n in self.attributes), None)

    @property
    def head(self) -> Tokens:
        """Its tokens up to the signature."""
        return self.tokens[: find(self.tokens, ":", "->")]

    @cached_property
    def signature(self) -> Tokens:
        """Its types, which end at a location, attributes or a region."""
        rest = self.tokens[len(self.head) :]
        rest = rest[: find(rest, "loc", "attributes", "{")]
        later = (region.start for region in self.regions if rest and region.start > rest[0].start)
        end = next(later, self.end)
        return [token for token in rest if token.start < end]

    @cached_property
    def types(self) -> tuple[list[list[Token]], list[list[Token]] | None]:
        """Those before the arrow, and those after it if there is one."""
        arrow = find(self.signature, "->", "to")
        after = _type_list(self.signature[arrow + 1 :]) if arrow < len(self.signature) else None
        return _type_list(self.signature[1:arrow]), after


def _type_list(tokens: Tokens) -> list[list[Token]]:
    return by_commas(tokens[0].inner if tokens and tokens[0].text == "(" else tokens)
