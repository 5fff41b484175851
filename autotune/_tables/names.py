"""Users' column names, as identifiers that Python, C and C++ all take."""

import keyword
import re
from collections.abc import Collection, Iterable

from search_spaces.files.templates import identifier

_MACRO = re.compile(
    r"(U?INT\w*|SIZE|SSIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MAX|MIN|WIDTH)"
    r"|M_(E|PI|SQRT2|LN2|LN10)\w*|NULL|EOF|NAN|INFINITY|errno|i386|restrict"
)


def identifiers(names: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """A name that is fine stays as it is. No two names get the same identifier."""

    def is_fine(name: str) -> bool:
        # `identifier` lower-cases, and changes nothing else of a name that C++ takes.
        plain = name.isascii() and identifier(name) == name.lower()
        return plain and not (name in taken or keyword.iskeyword(name) or _MACRO.fullmatch(name))

    given = list(names)
    found = {name: name for name in given if is_fine(name)}
    for name in given:
        stem = identifier(name)
        spellings = (f"{stem}_{number}" for number in range(2, len(given) + 2))
        spelling = stem if is_fine(stem) else f"{stem}_"
        while name not in found and spelling in found.values():
            spelling = next(spellings)
        found.setdefault(name, spelling)
    return {name: found[name] for name in given}
