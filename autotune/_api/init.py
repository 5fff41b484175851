"""Copies a starter study."""

from pathlib import Path

from autotune._study.starters import STUDIES
from search_spaces.errors import InputError, unknown
from search_spaces.files.output import write_file
from search_spaces.files.text import File, read_toml

DEFAULT_STUDY = "llama3_gemms"


def init(name: str = DEFAULT_STUDY, *, out: File = ".") -> list[Path]:
    """Copies a starter study and its workload into a folder. `name` is the study's or a space's."""
    studies = {path.stem: read_toml(path) for path in sorted(STUDIES.glob("*.toml"))}
    names = {
        s["space"]: stem for stem, s in reversed(studies.items()) if isinstance(s["space"], str)
    }
    names |= {stem: stem for stem in (*studies, *(path.stem for path in STUDIES.glob("*.py")))}
    stem = names.get(name.removesuffix(".toml").removesuffix(".py"))
    if stem is None:
        raise unknown("starter study", name, names)
    texts = {
        Path(out, path.name): path.read_text(encoding="utf-8")
        for path in sorted(STUDIES.glob(f"{stem}.*"), key=lambda path: path.suffix != ".toml")
    }
    for path, text in texts.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
            raise InputError(
                f"{path} exists already. Move it, or choose another folder with --out."
            )
    for path, text in texts.items():
        write_file(path, text)
    return list(texts)
