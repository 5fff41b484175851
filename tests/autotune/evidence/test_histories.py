"""After any history of tuning, editing, importing, merging and pruning, `best` fits a model."""

import itertools
import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import autotune

VALUES = (1, 2, 3, 4)
PLACES = [("g", 1), ("g", 2), ("h", 1)]
"""A target and a problem."""
STEPS = 30


def rising(problem, config):
    return 10 + config["b"]


def falling(problem, config):
    return 30 - config["b"]


def dipping(problem, config):
    return 40 + (config["b"] - 2.2) ** 2


def imported(problem, config):
    return 5 + (config["b"] - 3.2) ** 2


@dataclass(frozen=True)
class Event:
    """A study or an import."""

    time: int
    place: tuple[str, int]
    kernel: object
    values: frozenset[int]


@dataclass
class Model:
    file: str
    events: set[Event] = field(default_factory=set)
    rules: set[tuple[int, tuple[str, int], frozenset[int]]] = field(default_factory=set)
    """The highest rank holds for a place: the latest study's, or else the first import's."""

    def legal(self, places):
        own = [(rank, allowed) for rank, place, allowed in self.rules if place in places]
        return max(own)[1] if own else frozenset(VALUES)

    def versions(self, target):
        """The one that was used last comes first."""
        events = sorted(self.events, key=lambda event: -event.time)
        kernels = (event.kernel for event in events if event.place[0] == target)
        return [kernel for kernel in dict.fromkeys(kernels) if kernel is not imported]

    def answer(self, place):
        """The config's value, its cost and whether it is of an earlier version. None for none."""
        today, *earlier = self.versions(place[0]) or [None]
        known = {kernel: set() for kernel in (today, imported, *earlier)}
        for event in self.events:
            if event.place == place:
                known[event.kernel] |= event.values
        is_narrow = 2 * len(known[imported]) <= max(map(len, known.values()))
        for kernel in (today, *earlier, imported) if is_narrow else known:
            costs = [(kernel({}, {"b": b}), b) for b in known[kernel] & self.legal([place])]
            if costs:
                cost, b = min(costs)
                return b, pytest.approx(cost), kernel in earlier
        return None


class History:
    """Each action is done to a real database and to its model."""

    def __init__(self, seed):
        self.rng, self.clock = random.Random(seed), itertools.count(1)
        self.kernel = rising

    def some_values(self):
        return frozenset(self.rng.sample(VALUES, self.rng.randint(1, len(VALUES))))

    def tune(self, db, other):
        place, allowed, now = self.rng.choice(PLACES), self.some_values(), next(self.clock)
        if self.rng.random() < 0.5:
            space = autotune.Space("k", {"b": sorted(allowed)}, baseline={"b": min(allowed)})
        else:
            space = autotune.Space("k", {"b": VALUES}, [f"b in {sorted(allowed)}"])
        keys = {"target": place[0], "problem": {"n": place[1]}, "unit": "us", "db": db.file}
        result = autotune.tune(space, self.kernel, sampler="exhaustive", **keys)
        own = (e.values for e in db.events if (e.place, e.kernel) == (place, self.kernel))
        assert result.evaluated == len(allowed.difference(*own))
        db.events.add(Event(now, place, self.kernel, allowed))
        db.rules.add((now, place, allowed))

    def edit(self, db, other):
        self.kernel = self.rng.choice([rising, falling, dipping])

    def load(self, db, other):
        place, values, now = self.rng.choice(PLACES), self.some_values(), next(self.clock)
        rows = [f"{place[1]},{b},{imported({}, {'b': b})}" for b in sorted(values)]
        Path("r.csv").write_text("\n".join(["n,b,time_us", *rows]))
        keys = {"space": "k", "target": place[0], "problem": ["n"], "db": db.file}
        if autotune.import_results("r.csv", **keys).added:
            on_target = db.legal([each for each in PLACES if each[0] == place[0]])
            db.rules.add((-now, place, on_target))
            db.events.add(Event(now, place, imported, values))

    def merge(self, db, other):
        if other.events:
            autotune.merge(other.file, db=db.file)
            db.events |= other.events
            db.rules |= other.rules

    def prune(self, db, other):
        autotune.prune(superseded=True, delete=True, db=db.file)
        db.events = {
            event for event in db.events if event.kernel not in db.versions(event.place[0])[1:]
        }


def answer(db, place):
    try:
        best = autotune.best("k", {"n": place[1]}, target=place[0], db=db.file)
    except autotune.NoResultError:
        return None
    return best.config["b"], best.cost, any("earlier version" in note for note in best.notes)


@pytest.mark.parametrize("seed", range(2))
def test_best_answers_as_the_model_does(seed):
    history, databases, done = History(seed), [Model("a.db"), Model("b.db")], []
    actions = [history.tune, history.edit, history.load, history.merge, history.prune]
    for action in history.rng.choices(actions, [5, 2, 2, 2, 1], k=STEPS):
        db, other = history.rng.sample(databases, 2)
        action(db, other)
        done.append(f"{action.__name__} {db.file}")
        for place in PLACES if db.events and action != history.edit else ():
            assert answer(db, place) == db.answer(place), (done, place, db)
