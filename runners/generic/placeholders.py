"""Puts a config's values into a command's arguments."""

import re

from search_spaces.errors import InputError, unknown
from search_spaces.fields import Given

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_WITH_ESCAPES = re.compile(rf"\{{\{{|\}}\}}|{PLACEHOLDER.pattern}")


def filled(template: str, values: Given) -> str:
    """Replaces each `{name}`. Other braces stay, and doubled ones are halved where `{{` is used."""

    def replacement(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        if match[1] not in values:
            error = unknown("placeholder", match[1], values)
            raise InputError(f"runner: {error} Write {{{match[0]}}} for the braces themselves.")
        value = values[match[1]]
        return str(value).lower() if isinstance(value, bool) else str(value)

    return (_WITH_ESCAPES if "{{" in template else PLACEHOLDER).sub(replacement, template)
