"""The units that costs come in."""

import re

from search_spaces.errors import InputError

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_SMALL = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_LARGE = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_BINARY = {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_PREFIXES = {
    "J": _SMALL,
    "W": _SMALL,
    "B": _LARGE | _BINARY,
    "B/s": _LARGE | _BINARY,
    "FLOPS": _LARGE,
    "OPS": _LARGE,
    "Hz": _LARGE,
}
_SIZES: dict[str, tuple[str, float]] = {
    **{unit: ("ns", size) for unit, size in NANOSECONDS.items()},
    "ps": ("ns", 1e-3),
    "min": ("ns", 60 * 10**9),
    "cycles": ("cycles", 1),
    **{
        prefix + base: (base, size)
        for base, prefixes in _PREFIXES.items()
        for prefix, size in prefixes.items()
    },
}
"""Each known unit's base unit, and how many of those it holds."""
_SPELLINGS = {
    "ns": r"nsecs?|nanoseconds?",
    "us": r"us|[\u00b5\u03bc]s|[u\u00b5\u03bc]secs?|microseconds?",
    "ms": r"ms|msecs?|mill?iseconds?",
    "s": r"secs?|seconds?",
    "min": r"mins|minutes?",
    "cycles": r"cycles?",
    "J": r"joules?",
    "W": r"watts?",
    "B": r"bytes?",
}
_OPERATIONS = re.compile(r"([KMGTP]?)((?:FL)?OP)(?:S|S?/S)")


def _standard(unit: str) -> str:
    """The one spelling of a known unit. Any other stays as it is."""
    if unit in _SIZES:
        return unit
    if operations := _OPERATIONS.fullmatch(unit.upper()):
        return f"{operations[1]}{operations[2]}S"
    for standard, pattern in _SPELLINGS.items():
        if re.fullmatch(pattern, unit, re.IGNORECASE):
            return standard
    return re.sub("^[\u00b5\u03bc]", "u", unit)


def _measure(unit: str) -> tuple[str, float]:
    """Its base unit and its size in that. `ms/iter` has the base `ns/iter`."""
    if _standard(unit) in _SIZES:
        return _SIZES[_standard(unit)]
    amount, slash, per = unit.partition("/")
    base, size = _SIZES.get(_standard(amount), (amount, 1))
    return base + slash + per, size


def base_unit(unit: str) -> str:
    """Equal for units that convert into each other."""
    return _measure(unit)[0]


def is_known(unit: str) -> bool:
    return _standard(unit) in _SIZES or _standard(unit.partition("/")[0]) in _SIZES


def converts(unit: str, wanted: str) -> bool:
    return unit == wanted or base_unit(unit) == base_unit(wanted)


def require_convertible(unit: str, wanted: str, space: str) -> None:
    if not converts(unit, wanted):
        raise InputError(f'space "{space}" counts {wanted}, not {unit or "a cost with no unit"}.')


def convert(cost: float, unit: str, wanted: str) -> float:
    if unit == wanted:
        return cost
    # Rounded so that 0.0209 ms is 20.9 us, not 20.899999999999999.
    return float(f"{cost * _measure(unit)[1] / _measure(wanted)[1]:.15g}")
