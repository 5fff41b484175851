"""Puts the report together."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from autotune._evidence.reader import WHY_UNUSABLE
from autotune._report import coverage, crossovers, failures, rules, searching, speedups
from autotune._report.plot import Card
from autotune._report.target_data import TargetData
from autotune._store.connection import Location, database_url
from autotune._tables.description import counted
from autotune._tables.scoring import quality
from search_spaces.files.templates import Templates

HIDDEN = "***"
_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*(?=@)|(password\s*=\s*)[^\s&]+", re.IGNORECASE)


@dataclass(frozen=True)
class PageSection:
    space: str
    target: str
    badges: Sequence[str]
    remarks: Sequence[str]
    figures: Sequence[tuple[str, str]]
    """A value, and what it is."""
    cards: Sequence[Card]


def _without_passwords(text: str) -> str:
    return _PASSWORD.sub(lambda found: (found[1] or found[2]) + HIDDEN, text)


def redactor(db: Location) -> Callable[[str], str]:
    """A failed command may have printed its environment, with the database's password in it."""
    url = database_url(db)
    known = [text for text in (url.password, *url.normalized_query.get("password", ())) if text]

    def redacted(text: str) -> str:
        for password in known:
            text = text.replace(password, HIDDEN).replace(quote(password, safe=""), HIDDEN)
        return _without_passwords(text)

    return redacted


def _figures(data: TargetData, gains: speedups.Gains) -> Iterator[tuple[str, str]]:
    if gains.mean:
        yield f"{gains.mean:.2f}\u00d7", f"tuned, over {gains.over}"
    table = data.table
    yield (
        f"{quality(data.picks).geometric_mean:.1%}",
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


def section_of(data: TargetData, redacted: Callable[[str], str]) -> PageSection:
    context, (failed, failed_count) = data.context, failures.card(data, redacted)
    names = (context.space.name, context.target.name)
    usable = sum(len(case.evidence.usable) for case in data.cases)
    size = (f"{len(data.entries):,}", f"problems\n{usable:,} costs, {failed_count:,} failures")
    if not data.cases:
        return PageSection(*names, ["no usable result"], [WHY_UNUSABLE], [size], [failed])
    sources = {case.evidence.source.id: case.evidence.source for case in data.cases}.values()
    badges = sorted({f"{source.trust.evidence} by {source.name}" for source in sources})
    runners = context.plugin.built_in_runners
    remarks = sorted({runners[s.kind].accuracy for s in sources if s.kind in runners})
    if not data.table.validated:
        badges.append("unvalidated")
        remarks.append("Unvalidated: real measurements do not cover all of these configs.")
    gains = speedups.gains(data)
    cards = [
        *coverage.cards(data),
        speedups.card(data, gains),
        crossovers.card(data),
        rules.map_card(data),
        rules.length_card(data),
        searching.progress_card(data),
        searching.prediction_card(data),
        failed,
    ]
    return PageSection(*names, badges, remarks, [*_figures(data, gains), size], cards)


def render_page(sections: Sequence[PageSection]) -> str:
    templates = Templates(
        Path(__file__).with_name("templates"),
        finalize=lambda value: _without_passwords(value) if type(value) is str else value,
    )
    return templates.render("page.html.j2", sections=sections, colours=rules.COLOURS)
