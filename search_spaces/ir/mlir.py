"""Splits MLIR's text into ops and regions by matching brackets, knowing no dialect."""

import re
from dataclasses import dataclass

from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op, Region
from search_spaces.ir.mlir_tokens import BLANK, CLOSERS, STRING, TOKEN, VALUE, fault

MOST_PACKED_RESULTS = 999
_NAME = rf"[A-Za-z_]\w*+\.[\w.]++|(?:module|func|call|return)\b|{STRING}(?={BLANK}\()"
_RESULT = rf"({VALUE})(?:\s*+:\s*+(\d++))?"
_NEXT_RESULT = re.compile(rf"{BLANK}{_RESULT}{BLANK},?")
# A list of values with no `=` matches too, so that a long one is passed in one step.
_BEGINNING = re.compile(
    rf"(?P<values>{_RESULT}(?:{BLANK},{BLANK}{_RESULT})*+)(?:{BLANK}={BLANK}(?P<maker>{_NAME}))?"
    rf"|(?P<name>{_NAME}|\^[\w$.]++)|(?P<alias>[#!][\w$.]++){BLANK}="
)
_KEY = rf"(?:[\w$.]++|{STRING})"
# Alone on a line of its own, a name such as `return` is an op and not a flag.
_DICTIONARY = re.compile(
    rf"\{{(?:{BLANK}{_KEY}{BLANK}[=,]|[ \t]*+{_KEY}[ \t]*+\}}|{BLANK}(?!{_NAME}){_KEY}{BLANK}\}})"
)


def scan(source: str, *, deepest: int, skip_stray_text: bool = False) -> Region:
    """The file's outermost ops. Its brackets may nest `deepest` deep.

    Text before a region's first op is an error, or else skipped.
    """
    return _Scanner(source, deepest, skip_stray_text).scan()


@dataclass(slots=True)
class _Bracket:
    text: str
    start: int
    begins_region: bool


class _Scanner:
    def __init__(self, source: str, deepest: int, skip_stray_text: bool) -> None:
        self._source, self._deepest, self._skip_stray_text = source, deepest, skip_stray_text
        self._brackets: list[_Bracket] = []
        self._regions = [Region(0, len(source))]
        """Like the brackets, those that are open, outermost first."""
        self._types: dict[str, str] = {}
        """By alias, as defined so far."""
        self._aliased: dict[int, str] = {}
        self._line, self._counted_to = 1, 0

    def scan(self) -> Region:
        position = 0
        while token := TOKEN.match(self._source, position):
            position = self._take(token)
        if self._brackets:
            last = self._brackets[-1]
            cause = fault(self._line_of(last.start), f'"{last.text}" is never closed')
            message = f"the file ends too soon ({cause}). Is it cut short?"
            raise self._fault(len(self._source.rstrip()), message)
        return self._regions[0]

    def _take(self, token: re.Match[str]) -> int:
        """Returns the offset to go on from."""
        kind = token.lastgroup or 0
        text, (start, end) = token[kind], token.span(kind)
        is_between_ops = not self._brackets or self._brackets[-1].begins_region
        if is_between_ops and kind in ("word", "type"):
            beginning = _BEGINNING.match(self._source, start)
            if beginning and beginning.lastgroup != "values":
                self._begin_op(beginning)
                return beginning.end()
            end = beginning.end() if beginning else end
        if kind == "closer":
            self._close(text, start)
        elif text == '"':
            raise self._fault(start, "a string is never closed. Is the file cut short?")
        elif not (self._regions[-1].ops or self._skip_stray_text):
            raise self._fault(start, f'"{text[:40]}" begins no op, so this is not MLIR.')
        elif kind == "opener":
            self._open(text, start)
        elif kind == "type":
            self._resolve(text, start)
        if ops := self._regions[-1].ops:
            ops[-1].end = end
        return end

    def _begin_op(self, beginning: re.Match[str]) -> None:
        name = (beginning["maker"] or beginning["name"] or beginning["alias"]).strip('"')
        start, end = beginning.span()
        self._line += self._source.count("\n", self._counted_to, start)
        self._counted_to = start
        results = self._result_names(beginning["values"]) if beginning["values"] else []
        op = Op(self._source, self._aliased, name, results, self._line, start, end, end)
        self._regions[-1].ops.append(op)

    def _result_names(self, text: str) -> list[str]:
        """`%r:2` gives `%r#0` and `%r#1`."""
        names = []
        for name, count in _NEXT_RESULT.findall(text):
            if len(count) > len(str(MOST_PACKED_RESULTS)):
                raise fault(self._line, f"an op may have {MOST_PACKED_RESULTS} results at most.")
            names += [f"{name}#{number}" for number in range(int(count))] if count else [name]
        return names

    def _resolve(self, text: str, start: int) -> None:
        """Notes what a type stands for if it is an alias, and the alias that it defines if any."""
        if text in self._types:
            text = self._aliased[start] = self._types[text]
        ops = self._regions[-1].ops
        if ops and ops[-1].is_alias and ops[-1].end == ops[-1].after_name:
            self._types[ops[-1].name] = text

    def _open(self, text: str, start: int) -> None:
        if len(self._brackets) == self._deepest:
            raise self._fault(start, f"brackets may nest {self._deepest} deep at most.")
        ops, outer = self._regions[-1].ops, self._brackets[-1] if self._brackets else None
        may_be_region = text == "{" and (not outer or outer.begins_region or outer.text == "(")
        is_region = may_be_region and bool(ops) and not _DICTIONARY.match(self._source, start)
        self._brackets.append(_Bracket(text, start, is_region))
        if is_region:
            region = Region(start)
            ops[-1].regions.append(region)
            self._regions.append(region)

    def _close(self, text: str, start: int) -> None:
        if not self._brackets:
            raise self._fault(start, f'"{text}" closes nothing.')
        opened = self._brackets.pop()
        if CLOSERS[opened.text] != text:
            line = self._line_of(opened.start)
            raise self._fault(start, f'"{text}" cannot close the "{opened.text}" of line {line}.')
        if opened.begins_region:
            self._regions.pop().end = start + 1

    def _line_of(self, offset: int) -> int:
        return self._source.count("\n", 0, offset) + 1

    def _fault(self, offset: int, message: str) -> InputError:
        return fault(self._line_of(offset), message)
