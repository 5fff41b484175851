"""Chooses which of a target's sources answers for a problem, and by which objective."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from autotune._core.context import Context
from autotune._core.records import RECORDED_KINDS, Source
from autotune._evidence.objectives import can_answer, chosen
from autotune._evidence.versions import Earlier, earlier_versions
from autotune._store.sources import Use, breadths, uses
from autotune._store.store import Store
from runners.objective import Objective
from runners.units import base_unit
from search_spaces.errors import unknown
from search_spaces.fields import Problem


class Sources:
    """Those of a space on a target. Naming one leaves out the rest."""

    def __init__(self, store: Store, context: Context, name: str | None = None) -> None:
        self._store, self._context, self._name = store, context, name
        self._place = (context.space.name, context.target.name)
        every = uses(store, *self._place)
        names = sorted({use.source.name for use in every})
        if name is not None and name not in names:
            raise unknown("source", name, names)
        self._uses = [use for use in every if name in (None, use.source.name)]
        latest_first = {use.source.id: use.source for use in reversed(self._uses)}
        self.all = [each for each in latest_first.values() if not context.is_retired(each)]
        self._answering: dict[Objective, list[Source]] = {}
        self._earlier: dict[Objective, Mapping[str, Earlier]] = {}

    @cached_property
    def objective(self) -> Objective:
        """That of the target as a whole."""
        return chosen(self._context.ranking, self._uses, self.all)

    def uses_for(self, problem: Problem) -> Sequence[Use]:
        if len({use.objective for use in self._uses}) < 2:
            return self._uses
        given = uses(self._store, *self._place, problem)
        given = [use for use in given if self._name in (None, use.source.name)]
        present = breadths(self._store, *self._place, problem).keys()
        # An import lists no problems, and only has results for them.
        unlisted = present - {use.source.id for use in given}
        own = [use for use in given if use.source.id in present]
        return [*own, *(use for use in self._uses if use.source.id in unlisted)] or self._uses

    def objective_for(self, problem: Problem) -> Objective:
        own = self.uses_for(problem)
        return self.objective if own is self._uses else chosen(self._context.ranking, own, self.all)

    def answering(self, objective: Objective) -> Sequence[Source]:
        """The latest first."""
        if objective not in self._answering:
            able = [each for each in self.all if can_answer(each, objective, self._uses)]
            self._answering[objective] = able
        return self._answering[objective]

    def earlier(self, objective: Objective) -> Mapping[str, Earlier]:
        """Those that are earlier versions, by id."""
        plain = Objective(objective.name, objective.direction)
        if plain not in self._earlier:
            built_in = self._context.plugin.built_in_runners
            outside = [each for each in self.answering(plain) if each.kind not in built_in]
            self._earlier[plain] = earlier_versions(self._store, *self._place, outside)
        return self._earlier[plain]

    def is_replaced(self, source: Source, objective: Objective) -> bool:
        earlier = self.earlier(objective).get(source.id)
        return bool(earlier and earlier.is_replaced)

    def has_usual_unit(self, source: Source, objective: Objective) -> bool:
        """Cycles and seconds do not mix, so of those with equal trust the first unit is kept to."""
        own = self._sort_of_unit(source, objective)
        return not own or own == self._usual_units(objective).get(source.trust, own)

    def _sort_of_unit(self, source: Source, objective: Objective) -> str:
        return base_unit(source.unit(self._context.space, objective.name))

    def _usual_units(self, objective: Objective) -> dict[int, str]:
        able = {source.id for source in self.answering(objective)}
        found: dict[int, str] = {}
        for use in sorted(self._uses, key=lambda u: (u.source.kind in RECORDED_KINDS, u.first_at)):
            if use.source.id in able and (unit := self._sort_of_unit(use.source, objective)):
                found.setdefault(use.source.trust, unit)
        return found

    def in_order(self, objective: Objective, breadth: Mapping[str, int]) -> list[Source]:
        """Those in `breadth`, which says how many of a problem's configs worked for each.

        The most trusted come first. Among equals, today's own study goes before an import or a
        replay, and those before an earlier version, unless they have at most half as many configs.
        """
        present = [each for each in self.answering(objective) if each.id in breadth]
        if len(present) < 2:
            return present

        def rank(source: Source) -> tuple[int, bool, bool, bool, bool]:
            is_recorded = source.kind in RECORDED_KINDS
            widest = max(breadth[each.id] for each in present if each.trust == source.trust)
            return (
                -source.trust,
                not self.has_usual_unit(source, objective),
                is_recorded and 2 * breadth[source.id] <= widest,
                self.is_replaced(source, objective),
                is_recorded,
            )

        return sorted(present, key=rank)
