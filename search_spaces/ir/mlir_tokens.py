"""Splits MLIR's text into tokens, and nests them by their brackets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from search_spaces.errors import InputError

STRING = r'"(?:[^"\\\n]|\\.)*+"'
VALUE = r"%[\w$.-]++(?:#\d+)?"
SYMBOL = rf"@(?:[\w$.-]+|{STRING})"
BLANK = r"(?:[\s\ufeff]++|//[^\n]*+|\{-#(?s:.*?)(?:#-\}|\Z))*+"
"""Spaces, comments and the file's metadata, if there are any."""
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
# A short type is one word, parameters and all. Arrows and comparisons hold no bracket.
_TYPE = rf'![\w$.]++(?:\s*+<(?:[^<>"/-]|{STRING}){{0,80}}+>)?'
_WORD = rf"{VALUE}|[#@^]?[\w$.]++|@?{STRING}|-\d[\w.]*+|->|[<>]="
TOKEN = re.compile(
    rf"{BLANK}(?:(?P<word>{_WORD})|(?P<type>{_TYPE})"
    r"|(?P<opener>[(\[{<])|(?P<closer>[)\]}>])|(?P<sign>\S))"
)
"""The next token, after any blanks. The group that matches is its kind."""


@dataclass(eq=False, slots=True)
class Token:
    """A word, or an opening bracket with all that it encloses."""

    text: str
    start: int
    end: int
    line: int
    inner: Sequence["Token"] = field(default=(), repr=False)

    @property
    def is_value(self) -> bool:
        return self.text.startswith("%") and len(self.text) > 1


Tokens = Sequence[Token]


def fault(line: int, message: str) -> InputError:
    return InputError(f"line {line}: {message}")


def spans(source: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where each token of a part of the source starts and ends."""
    while found := TOKEN.match(source, start, end):
        yield found.span(found.lastgroup or 0)
        start = found.end()


def nested(tokens: Iterable[Token]) -> list[Token]:
    """Puts each token inside the bracket that encloses it. The brackets must be balanced."""
    levels: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in CLOSERS.values() and len(levels) > 1:
            inner = levels.pop()
            opener = levels[-1][-1]
            opener.end, opener.inner = token.end, inner
        else:
            levels[-1].append(token)
        if token.text in CLOSERS:
            levels.append([])
    return levels[0]


def flattened(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from flattened(token.inner)


def by_commas(tokens: Tokens) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def find(tokens: Tokens, *texts: str) -> int:
    """The position of the first with any of the texts, or the length."""
    return next((at for at, token in enumerate(tokens) if token.text in texts), len(tokens))


def unquote(text: str) -> str:
    """A string literal's value. MLIR escapes a byte as two hex digits: a quote is \\22."""
    if not text.startswith('"'):
        return text
    named = {b"n": b"\n", b"t": b"\t"}
    data = re.sub(
        rb"\\(?:([0-9A-Fa-f]{2})|(.))",
        lambda m: bytes([int(m[1], 16)]) if m[1] else named.get(m[2], m[2]),
        text[1:-1].encode(),
    )
    return data.decode(errors="surrogateescape")
