"""The target of a user's space: a label, perhaps with figures for its constraints to name."""

from pathlib import Path

from search_spaces.errors import InputError, at
from search_spaces.files.text import read_toml
from search_spaces.target import FORMAT_VERSION, Target, built_in_names, is_file, load_target

FAMILY = "gpu"


def labelled_target(name_or_path: str) -> Target:
    """A file's keys are its figures. A built-in GPU's name brings that GPU's, as does `base`."""
    if not is_file(name_or_path):
        is_gpu = name_or_path.lower() in built_in_names(FAMILY)
        return Target(name_or_path, load_target(FAMILY, name_or_path).fields if is_gpu else {})
    path = Path(name_or_path)
    with at(path):
        own = read_toml(path)
        if own.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError("its format is not one that this autotune reads. Upgrade it.")
        name, base = str(own.pop("name", path.stem)), str(own.pop("base", ""))
        inherited = (
            load_target(FAMILY, str(path.parent / base) if is_file(base) else base)
            if base
            else None
        )
        figures = {k: v for k, v in own.items() if isinstance(v, int | float | str)}
        return Target(name, {**(inherited.fields if inherited else {}), **figures})
