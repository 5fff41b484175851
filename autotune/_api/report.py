"""Draws the stored results as one HTML page."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from autotune._api.arguments import as_list
from autotune._core.context import Context, Ranking, TargetName
from autotune._evidence.stored_context import stored_context
from autotune._report.page import PageSection, redactor, render_page, sections_of
from autotune._report.scopes import scopes
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from search_spaces.errors import InputError, NoResultError
from search_spaces.fields import Given, JsonObject
from search_spaces.files.output import write_file
from search_spaces.files.text import File

DEFAULT_OUT = "autotune-out/report.html"


def _places(
    store: Store, space: str | None, targets: Sequence[TargetName]
) -> Iterator[tuple[str, TargetName]]:
    for name in [space] if space else sorted(store.definitions()):
        stored = store.target_names(name)
        # Without a space, a target belongs to those spaces that have results on it.
        wanted = [t for t in targets if space or {str(t), Path(t).stem.lower()} & set(stored)]
        for target in wanted if targets else stored:
            yield name, target


def _context(
    store: Store,
    space: str,
    target: TargetName,
    options: Given | None,
    heuristic: str | None,
    objective: str | None,
    settings: JsonObject,
) -> Context:
    """As the run with these settings had it, but for what the user asks."""
    return stored_context(
        store,
        space,
        target,
        {**settings.get("options", {}), **(options or {})},
        heuristic or settings.get("heuristic"),
        ranking=Ranking(objective),
    )


def report(
    space: str | None = None,
    *,
    target: TargetName | Sequence[TargetName] = (),
    out: File = DEFAULT_OUT,
    db: Location = None,
    source: str | None = None,
    heuristic: str | None = None,
    options: Given | None = None,
    objective: str | None = None,
) -> Path:
    """Writes one HTML page on the stored results: by default, of every space and target."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report is one HTML page. End its name with .html.")
    targets = as_list(target)
    with open_store(db, create=False) as store:
        sections: list[PageSection] = []
        for name, each in _places(store, space, targets):
            context_of = partial(_context, store, name, each, options, heuristic, objective)
            shown = [data for data in scopes(store, context_of, source) if data.entries]
            sections += sections_of(shown, redactor(db))
        if not sections:
            places = [
                f"{s} on {t}" for s in sorted(store.definitions()) for t in store.target_names(s)
            ]
            hint = f"Stored: {', '.join(places)}." if places else "Run a study, or import results."
            raise NoResultError(f"there is nothing to report. {hint}")
    write_file(Path(out), render_page(sections).encode(errors="replace"))
    return Path(out)
