"""What Vortex's simx prints."""

import re

from runners.runner import Outcome, Status

LARGEST_COUNT = 2**62
"""A negative counter that is printed unsigned lies above this."""
_TOTAL = re.compile(r"PERF: instrs=(-?\d+), cycles=(-?\d+)")
_ERROR = re.compile(
    r"(?:^[ \t]*|[:*\]] *)(?:fatal )?error(?: *[:!]| \d)", re.IGNORECASE | re.MULTILINE
)
_CRASH = re.compile(
    r"access violation|segmentation fault|core dumped|terminate called|assertion .* failed",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(r"(?:PERF:|wait_rc)[^\n]{0,200}?=(?:-\d|\d{20})")
_TOO_LARGE = "group_size > threads_per_core"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def is_log(text: str) -> bool:
    return bool(re.search(rf"PERF: |{_TOO_LARGE}|^(PASSED|FAILED)!", text, re.MULTILINE))


def _line(match: re.Match[str]) -> str:
    start = match.string.rfind("\n", 0, match.start()) + 1
    return match.string[start : start + 300].partition("\n")[0].strip()


def outcome(text: str) -> Outcome:
    """A failed run still prints a time, and a short one, so every sign of failure comes first."""
    text = _COLOUR.sub("", text)
    error, wrong = _ERROR.search(text) or _CRASH.search(text), re.search("FAILED!", text)
    if sign := error or wrong:
        ran = wrong and _TOO_LARGE not in text
        return Outcome(Status.WRONG_RESULT if ran else Status.FAILED, log=_line(sign))
    if negative := _NEGATIVE.search(text):
        return Outcome(Status.FAILED, log=f"a counter is negative: {_line(negative)}")
    totals = list(_TOTAL.finditer(text))
    if not totals or not re.match(r"[,\s]", text[totals[-1].end() :]):
        return Outcome(
            Status.FAILED, log='it printed no whole line like "PERF: instrs=1, cycles=1, IPC=1"'
        )
    instructions, cycles = map(int, totals[-1].groups())
    if not 0 < cycles < LARGEST_COUNT or instructions >= LARGEST_COUNT:
        return Outcome(Status.FAILED, log=f"a counter is out of range: {_line(totals[-1])}")
    return Outcome(cost=float(cycles), facts={"instructions": instructions})
