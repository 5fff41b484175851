"""Puts the report together."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from autotune._core.context import Setting, TargetName
from autotune._evidence.stored_context import stored_setting
from autotune._report import crossovers, failures, rules, searching, speedups
from autotune._report.plot import Card
from autotune._report.subject import Subject
from autotune._store.connection import Location, database_url
from autotune._store.store import Store, open_store
from autotune._tables.description import counted
from autotune._tables.from_store import WHY_UNUSABLE
from autotune._tables.scoring import quality
from search_spaces.errors import InputError, NoResultError
from search_spaces.files.output import write_file
from search_spaces.files.text import File

DEFAULT_OUT = "autotune-out/report.html"
HIDDEN = "***"
_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*(?=@)|(password\s*=\s*)[^\s&]+", re.IGNORECASE)


@dataclass(frozen=True)
class Section:
    space: str
    target: str
    badges: Sequence[str]
    remarks: Sequence[str]
    figures: Sequence[tuple[str, str]]
    """A value, and what it is."""
    cards: Sequence[Card]


def _without_passwords(text: str) -> str:
    return _PASSWORD.sub(lambda found: (found[1] or found[2]) + HIDDEN, text)


def _redactor(db: Location) -> Callable[[str], str]:
    """A failed command may have printed its environment, with the database's password in it."""
    url = database_url(db)
    known = [text for text in (url.password, *url.normalized_query.get("password", ())) if text]

    def redacted(text: str) -> str:
        for password in known:
            text = text.replace(password, HIDDEN).replace(quote(password, safe=""), HIDDEN)
        return _without_passwords(text)

    return redacted


def _figures(subject: Subject, gains: speedups.Gains) -> Iterator[tuple[str, str]]:
    if gains.mean:
        yield f"{gains.mean:.2f}\u00d7", f"tuned, over {gains.over}"
    table = subject.table
    yield (
        f"{quality(subject.picks).geometric_mean:.1%}",
        f"of the best, with {counted(len(table.rules), 'rule')}",
    )
    if held_out := table.held_out:
        spread = f"5th percentile {held_out.fifth_percentile:.0%}, worst {held_out.worst:.0%}"
        if held_out.unmeasured:
            spread += f"\n{counted(held_out.unmeasured, 'unmeasured pick')} scored as the slowest"
        yield (
            f"{held_out.geometric_mean:.1%}",
            f"on held-out problems\n{spread}",
        )


def _section(subject: Subject, redacted: Callable[[str], str]) -> Section:
    setting, (failed, failed_count) = subject.setting, failures.card(subject, redacted)
    names = (setting.space.name, setting.target.name)
    usable = sum(len(case.evidence.usable) for case in subject.cases)
    size = (f"{len(subject.entries):,}", f"problems\n{usable:,} costs, {failed_count:,} failures")
    if not subject.cases:
        return Section(*names, ["no usable result"], [WHY_UNUSABLE], [size], [failed])
    sources = {case.evidence.source.id: case.evidence.source for case in subject.cases}.values()
    badges = sorted({f"{source.trust.evidence} by {source.name}" for source in sources})
    runners = setting.plugin.built_in_runners
    remarks = sorted({runners[s.kind].accuracy for s in sources if s.kind in runners})
    if not subject.table.validated:
        badges.append("unvalidated")
        remarks.append("Unvalidated: real measurements do not cover all of these configs.")
    gains = speedups.gains(subject)
    cards = [
        speedups.card(subject, gains),
        crossovers.card(subject),
        rules.map_card(subject),
        rules.length_card(subject),
        searching.progress_card(subject),
        searching.prediction_card(subject),
        failed,
    ]
    return Section(*names, badges, remarks, [*_figures(subject, gains), size], cards)


def _render(sections: Sequence[Section]) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _without_passwords(value) if type(value) is str else value,
    )
    return (
        environment.get_template("page.html.j2").render(sections=sections, colours=rules.COLOURS)
        + "\n"
    )


def _settings(
    store: Store, space: str | None, targets: Sequence[TargetName], *reading: Any
) -> Iterator[Setting]:
    for name in [space] if space else sorted(store.definitions()):
        stored = store.target_names(name)
        # Without a space, a target belongs to those spaces that have results on it.
        wanted = [t for t in targets if space or {str(t), Path(t).stem.lower()} & set(stored)]
        for target in wanted if targets else stored:
            yield stored_setting(store, name, target, *reading)


def report(
    space: str | None = None,
    *,
    target: TargetName | Sequence[TargetName] = (),
    out: File = DEFAULT_OUT,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Path:
    """Writes one HTML page on the stored results: by default, of every space and target."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report is one HTML page. End its name with .html.")
    targets = [target] if isinstance(target, str | PathLike) else target
    with open_store(db, create=False) as store:
        settings = _settings(store, space, targets, options, heuristic)
        subjects = (Subject.read(store, setting, source) for setting in settings)
        sections = [_section(subject, _redactor(db)) for subject in subjects if subject.entries]
        if not sections:
            places = [
                f"{s} on {t}" for s in sorted(store.definitions()) for t in store.target_names(s)
            ]
            hint = f"Stored: {', '.join(places)}." if places else "Run a study, or import results."
            raise NoResultError(f"there is nothing to report. {hint}")
    write_file(Path(out), _render(sections).encode(errors="replace"))
    return Path(out)
