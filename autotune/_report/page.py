"""Puts the report together."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from autotune._evidence.reader import WHY_UNUSABLE
from autotune._report import coverage, crossovers, failures, lengths, rules, searching, speedups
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
    study: str
    """Its name, or what else the section holds. Empty for all of a target's results."""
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
        yield f"{gains.mean:.2f}\u00d7", f"each problem's best config, over {gains.over}"
    table = data.table
    rows = counted(len(table.rules), "scored row" if table.kind == "scored" else "rule")
    yield f"{quality(data.picks).geometric_mean:.1%}", f"of that speed, from the table's {rows}"
    held_out = table.held_out
    if held_out is None:
        return
    spread = f"5th percentile {held_out.fifth_percentile:.0%}, worst {held_out.worst:.0%}"
    if held_out.unmeasured:
        spread += f"\n{counted(held_out.unmeasured, 'unmeasured pick')} scored as the slowest"
    yield f"{held_out.geometric_mean:.1%}", f"on held-out {table.left_out}\n{spread}"
    if held_out.speedup and held_out.much_slower_count is not None:
        losing = f"{held_out.much_slower_count:,} of {held_out.problems:,} over 10% slower"
        yield f"{held_out.speedup:.2f}\u00d7", f"the table over the baseline, held out\n{losing}"


def sections_of(shown: Sequence[TargetData], redacted: Callable[[str], str]) -> list[PageSection]:
    """Those of one space and target. The first also shows what `retune` found."""
    unnamed = "other results" if len(shown) > 1 else ""
    return [
        _section(data, data.study.name if data.study else unnamed, data is shown[0], redacted)
        for data in shown
    ]


def _section(
    data: TargetData, study: str, is_first: bool, redacted: Callable[[str], str]
) -> PageSection:
    context = data.context
    failed, failed_count = failures.card(data, redacted)
    names = (context.space.name, context.target.name, "" if study == context.space.name else study)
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
    # A spec may not hold each problem's best config, so only its own gains are shown.
    if spec := coverage.of(data):
        figures, first_card = coverage.figures(spec), coverage.card(spec)
    else:
        gains = speedups.gains(data)
        figures, first_card = _figures(data, gains), speedups.card(data, gains)
    cards = [first_card]
    has_table = bool(data.stored_table) or not spec
    if has_table:
        cards.append(rules.map_card(data))
    if is_first:
        cards.append(crossovers.card(data))
    if has_table:
        cards.append(lengths.card(data))
    cards += [searching.progress_card(data), searching.prediction_card(data), failed]
    return PageSection(*names, badges, remarks, [*figures, size], cards)


def render_page(sections: Sequence[PageSection]) -> str:
    templates = Templates(
        Path(__file__).with_name("templates"),
        finalize=lambda value: _without_passwords(value) if type(value) is str else value,
    )
    return templates.render("page.html.j2", sections=sections, colours=rules.COLOURS)
