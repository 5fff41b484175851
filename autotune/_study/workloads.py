"""The problems to tune: from files at each of their sizes, from rows, and drawn from ranges."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from autotune._core.plugin import Plugin
from autotune._core.records import Entry
from autotune._study.entries import check_defaults, inline_entry, merged
from autotune._study.ranges import draw
from autotune._study.sizes import Sizes, parse_dims
from autotune._study.study_keys import StudyKeys, is_study, read_keys
from autotune._study.workload_files import read_file
from search_spaces.errors import InputError, NoResultError, at
from search_spaces.fields import Given, describe
from search_spaces.files.text import File
from search_spaces.workloads import Found, combinations

log = logging.getLogger("autotune")


def load_entries(
    plugin: Plugin,
    files: Sequence[File] = (),
    *,
    dims: Given | None = None,
    defaults: Given | None = None,
    ranges: Sequence[Given] = (),
    draws: int | None = None,
) -> list[Entry]:
    """Every distinct problem of the files, and then `draws` from each of `ranges`.

    A file is read at each combination of `dims`, and `defaults` fill in the columns that it lacks.
    A file may be a study, whose own `dims` and `defaults` give way to these.
    """
    sizes, given = parse_dims(dims), dict(defaults or {})
    check_defaults(plugin.space, given)
    with closing(_Loading(plugin)) as loading:
        for path in dict.fromkeys(map(Path, files)):
            if is_study(path):
                loading.add_study(path, _keys_for(plugin, path), sizes, given)
            else:
                loading.add_file(path, sizes, given)
        loading.add_drawn(ranges, draws, given)
        return loading.finish(sizes, given)


def study_entries(plugin: Plugin, path: Path, keys: StudyKeys) -> list[Entry]:
    with closing(_Loading(plugin)) as loading:
        loading.add_study(path, keys, {}, {})
        return loading.finish(keys.dims, keys.defaults)


def _keys_for(plugin: Plugin, path: Path) -> StudyKeys:
    with at(path):
        keys = read_keys(path)
        if not plugin.space.is_users and keys.space != plugin.space.name:
            raise InputError(f'it is not a study of space "{plugin.space.name}".')
    return keys


@dataclass
class _Loading:
    """Gathers entries, and what is to be said of them, so that each thing is said once."""

    plugin: Plugin
    entries: list[Entry] = field(default_factory=list)
    files_by_note: dict[str, list[Path]] = field(default_factory=dict)
    used_dims: set[str] = field(default_factory=set)
    unused_dims: dict[str, tuple[Path, str | InputError]] = field(default_factory=dict)
    used_defaults: set[str] = field(default_factory=set)
    empty_files: list[Path] = field(default_factory=list)

    def add_study(self, path: Path, keys: StudyKeys, sizes: Sizes, defaults: Given) -> None:
        space = self.plugin.space
        with at(path):
            sizes, defaults = parse_dims(keys.dims | sizes), {**keys.defaults, **defaults}
            with at("defaults"):
                check_defaults(space, defaults)
        for file in keys.files(path):
            self.add_file(file, sizes, defaults)
        with at(path):
            for number, row in enumerate(keys.problems, 1):
                with at(f"problems, item {number}"):
                    self.entries.append(inline_entry(space, self._filled(row, defaults)))
            self.add_drawn(keys.ranges, keys.draws, defaults)
            if not (keys.workload or keys.problems or keys.ranges):
                if space.problem_fields:
                    raise InputError('it has no problems. Give "workload", "ranges" or "problems".')
                self.entries.append(Entry({}))

    def add_drawn(self, ranges: Sequence[Given], draws: int | None, defaults: Given) -> None:
        for number, each in enumerate(ranges, 1):
            with at(f"ranges, item {number}" if len(ranges) > 1 else "ranges"):
                self.entries += draw(self.plugin.space, self._filled(each, defaults), draws)

    def add_file(self, path: Path, sizes: Sizes, defaults: Given) -> None:
        count_before = len(self.entries)
        unused: Given = {}
        read: set[str] = set()
        for dims in combinations(sizes):
            if _relevant(dims, unused) in read:
                continue
            found = read_file(self.plugin, path, dims, defaults)
            unused = found.unused_dims
            read.add(_relevant(dims, unused))
            self.used_dims |= dims.keys() - unused.keys()
            for name, why in unused.items():
                self.unused_dims.setdefault(name, (path, why))
            for note in found.notes:
                self._say(path, note)
            self._add_found(path, found, defaults)
        if len(self.entries) == count_before:
            self.empty_files.append(path)

    def _add_found(self, path: Path, found: Found, defaults: Given) -> None:
        places = found.places or [row.get("name", "") for row in found.problems]
        for row, place in zip(found.problems, places, strict=True):
            values = dict(self._filled(row, defaults))
            for name, assumption in found.assumed.items():
                if values.get(name, "") == "":
                    values[name] = assumption.value
                    self._say(path, assumption.note)
            with at(f"{path}, {place}" if place else path):
                self.entries.append(inline_entry(self.plugin.space, values))

    def _filled(self, row: Given, defaults: Given) -> Given:
        lacking = {name: value for name, value in defaults.items() if row.get(name, "") == ""}
        self.used_defaults.update(lacking)
        return {**row, **lacking}

    def _say(self, path: Path, note: str) -> None:
        if note and path not in self.files_by_note.setdefault(note, []):
            self.files_by_note[note].append(path)

    def close(self) -> None:
        """Shows the notes, after an error too, since they may explain it."""
        for note, (first, *others) in self.files_by_note.items():
            place = f"{first} and {len(others)} more" if others else first
            log.warning("%s: %s", place, note)

    def finish(self, sizes: Sizes, defaults: Given) -> list[Entry]:
        """The merged entries, after a word on each thing that was given and had no effect."""
        for name, (path, why) in self.unused_dims.items():
            if name in self.used_dims:
                continue
            if isinstance(why, InputError):
                raise InputError(f"{path}: {why}")
            self._say(path, why)
        if sizes and not (self.used_dims or self.unused_dims):
            log.warning("dims are the open sizes of a workload's file, and none is given.")
        for path in self.empty_files:
            message = f'it holds no problem of space "{self.plugin.space.name}".'
            if not self.entries:
                raise NoResultError(f"{path}: {message}")
            self._say(path, message)
        unused = {name: v for name, v in defaults.items() if name not in self.used_defaults}
        if unused:
            log.warning("%s is not used, since every problem has its own.", describe(unused))
        return merged(self.entries)


def _relevant(dims: Given, unused: Given) -> str:
    """A size that a file does not leave open is no reason to read and count it again."""
    return describe({name: size for name, size in dims.items() if name not in unused})
