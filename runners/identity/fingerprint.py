"""Digests of what a runner runs, each under the name that a user knows it by."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

CODE, VALUES, INPUTS = "runs", "values", "inputs"
"""The keys of a fingerprint's parts in a source's identity."""

_INSTALLED = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"


def short_digest(content: str | bytes) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def is_library(file: str) -> bool:
    """Whether a Python file came with Python or was installed, and so is not the user's to edit."""
    is_installed = any(part in _INSTALLED for part in Path(file).parts)
    return is_installed or file.startswith((_STANDARD_LIBRARY, "<frozen"))


@dataclass
class Fingerprint:
    code: dict[str, str] = field(default_factory=dict)
    """Functions, scripts and programs."""
    values: dict[str, str] = field(default_factory=dict)
    """Data that is bound to the code."""
    inputs: dict[str, str] = field(default_factory=dict)
    """What may or may not matter, so that a change is worth only a warning."""
    written_at: dict[str, int] = field(default_factory=dict)
    """When each file among the code was last written."""
    unseen: list[str] = field(default_factory=list)
    """What it could not look into."""

    @property
    def parts(self) -> dict[str, dict[str, str]]:
        return {CODE: self.code, VALUES: self.values, INPUTS: self.inputs}

    def add(self, kind: str, name: str, content: str | bytes) -> None:
        """Two things of one name share a digest."""
        parts, digest = self.parts[kind], short_digest(content)
        name = name.encode(errors="backslashreplace").decode().replace("\0", "")
        parts[name] = (
            digest if parts.get(name, digest) == digest else short_digest(parts[name] + digest)
        )

    def changes(self, later: "Fingerprint") -> set[str]:
        """The names whose digests differ, or that only one of the two has."""
        return {
            name
            for kind, parts in self.parts.items()
            for name, _ in parts.items() ^ later.parts[kind].items()
        }
