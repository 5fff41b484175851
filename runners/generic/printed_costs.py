"""Finds a cost in what a program printed, and reads all of it, with its unit."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from runners.generic.sampling import Figure, RunFailedError, as_number
from runners.runner import Status
from runners.units import is_known
from search_spaces.files.numbers import is_comma_grouped, plain_spelling

REACH = 40
"""Characters on each side of a match that may belong to its number."""

_DIGIT_GROUP = r"[,'_\u2019\u00a0\u202f]\d{3}(?!\d)"
_NUMBER = re.compile(
    rf"(?:(?<![\w.)\]-])-)?(?:\d+(?:{_DIGIT_GROUP})*(?:\.\d+|\.(?![\w.]))?|(?<!\w)\.\d+)"
    r"(?:[eE][+-]?\d+)?"
)
_GAP = r"[ \t\u00a0\u202f]*"
_WORD = r"([^\W\d_]+(?:/[^\W\d_]+)?)"
_SPREAD = rf"{_GAP}(?:\u00b1|\+/?-){_GAP}[\d.]+"
_UNIT_AFTER = re.compile(rf"(?:{_SPREAD})?{_GAP}[(\[]?{_WORD}(?![\w=]|[)\]]?:[ \t]*\d)")
_UNIT_BEFORE = re.compile(rf"(?!\(s\))[(\[]{_WORD}[)\]]{_GAP}[:=]{_GAP}$")
"""As in `time (ms): 1.4`. `(s)` may be a plural."""
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_MINUTES = re.compile(r"(\d+)(?:m|min) ?$")


def in_json(output: str, path: str) -> Any:
    """The value under a dotted path, in the whole output or the last line that has it."""
    for text in (output, *reversed(output.splitlines())):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            value = json.loads(text)
            for part in path.split("."):
                value = value[int(part) if isinstance(value, list) else part]
            return value
    return None


def from_value(given: Any) -> Figure:
    """A number, or text such as `1.4 ms`. Anything else is NaN."""
    if not isinstance(given, str):
        return Figure(as_number(given), "")
    return _read(given, 0, len(given), before="", after="")


def from_pattern(pattern: str, outputs: Sequence[str]) -> tuple[Figure, str] | None:
    """The last match's first group, with whatever of its number the pattern cut off.

    It also gives the text that was captured.
    """
    matches = [m for text in outputs for m in re.finditer(pattern, text, re.MULTILINE)]
    group = min(re.compile(pattern).groups, 1)
    if not (matches and matches[-1][group]):
        return None
    match = matches[-1]
    start, end = match.span(group)
    before, after = match.string[match.start() : start], match.string[end : match.end()]
    return _read(match.string, start, end, before=before, after=after), match[group]


def _read(text: str, start: int, end: int, *, before: str, after: str) -> Figure:
    """The number that overlaps the span. `before` and `after` are what else the pattern matched.

    A comma that the pattern itself matches separates two numbers.
    """
    low = start if before.endswith(",") else max(start - REACH, 0)
    high = end if after.startswith(",") else end + REACH
    near = text[low:high]
    found = [n for n in _NUMBER.finditer(near) if n.end() > start - low and n.start() < end - low]
    if not found:
        return Figure(as_number(text[start:end]), "")
    number = found[0]
    lead, rest = near[: number.start()], near[number.end() :]
    multiple = _MULTIPLES.get(rest[:1], 1) if not re.match(r".[\w/=]", rest) else 1
    unit = _unit(lead, rest if multiple == 1 else rest[1:])
    minutes = _MINUTES.search(lead) if unit == "s" else None
    _refuse_if_in_doubt(number[0], lead, rest, is_anchored=bool(before), is_alone=len(found) == 1)
    value = as_number(plain_spelling(number[0], ".")) * multiple
    return Figure(value + 60 * int(minutes[1]) if minutes else value, unit)


def _unit(lead: str, rest: str) -> str:
    """A word that is no unit of ours is taken for other text."""
    has_minimum = re.search(r"min[)\]]|\bmax\b", lead + rest)
    for word in filter(None, (_UNIT_AFTER.match(rest), _UNIT_BEFORE.search(lead))):
        if word[1] == "min" and has_minimum:
            continue
        if is_known(word[1]) or word[1].endswith(("/s", "/sec")):
            return word[1]
    return ""


def _refuse_if_in_doubt(
    number: str, lead: str, rest: str, *, is_anchored: bool, is_alone: bool
) -> None:
    is_whole = "." not in number
    could_be_decimal = is_whole and number.count(",") == 1 and is_comma_grouped(number)
    joined_before = r"\d[.,]$" if is_whole else r"\d\.$|\d:$"
    if number[:1] == "0" and number[1:2].isdigit():
        joined_before += r"|\d $"
    is_joined_after = re.match(r"[.,:]\d" if is_whole else r"\.\d", rest)
    is_joined_before = not is_anchored and re.search(joined_before, lead)
    if could_be_decimal or is_joined_after or is_joined_before or not is_alone:
        shown = re.search(r"[\d.,:]*$", lead.rstrip())
        tail = re.match(r"[\d.,:]*", rest)
        whole = f"{shown[0] if shown else ''}{number}{tail[0] if tail else ''}"
        raise RunFailedError(
            Status.FAILED,
            f'the cost in "{whole}" could be read in two ways. Print a plain number, or make the '
            "pattern match what stands beside it",
        )
