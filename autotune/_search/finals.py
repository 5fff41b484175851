"""Chooses which configs to time again, in turns, before a winner is named.

The best of many noisy timings is mostly the luckiest. Nothing here needs a study or a store.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from autotune._evidence.ties import FEWEST_TURNS, clearness
from autotune._evidence.timings import WORST_OUTLIER, Estimates, Timing, cold_starts

OPENING = 6
"""Configs in the first round, which shows the noise."""
WIDEST_ROUND = 8
ROUNDS_AHEAD = 5
"""A round takes this part of the turns that are left, so rounds narrow as they go."""
WORTH_A_TURN = 0.0003
"""The gain to be expected from a rival, as a share of the leader's cost."""
DUEL = 0.45
"""This last part of the turns goes to the leader and the baseline, while they are undecided."""
BEYOND_DOUBT = 2
"""Times the least gain that passes the test. To stop at once would favour a lucky streak."""
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Finals:
    timings: Sequence[Timing]
    """Every one so far, in order."""
    turns: Sequence[Timing]
    """Those of them that were taken in these rounds."""
    entrants: Collection[Hashable]
    """The configs that may win."""
    baseline: Hashable | None
    """One that has worked, even if it may not win."""
    turns_left: int
    leader_turns: int = FEWEST_TURNS
    """The leader has this many, and the baseline three, even when none are left."""

    def next_round(self) -> list[Hashable]:
        """Empty once the winner is settled. Each round runs the other way, against the drift."""
        estimates = Estimates(self.timings)
        ranked = sorted(self.entrants, key=estimates.cost)
        had = Counter(turn.config for turn in self.turns)
        leader = ranked[0]
        needed = [leader] if had[leader] < self.leader_turns else []
        if self.baseline is not None and had[self.baseline] < FEWEST_TURNS:
            needed.append(self.baseline)
        needed += self._probes(estimates, ranked, had)
        wanted = self._rivals(estimates, ranked) if self.turns else self._opening(estimates, ranked)
        if self._is_undecided(leader, had):
            is_duel = self.turns_left <= DUEL * (self.turns_left + len(self.turns))
            wanted = [self.baseline] if is_duel else list(dict.fromkeys([self.baseline, *wanted]))
        width = min(max(self.turns_left // ROUNDS_AHEAD, 2), WIDEST_ROUND, self.turns_left - 1)
        wanted = wanted[: max(width, 0)]
        if not (needed or wanted):
            return []
        last_turn = {timing.config: position for position, timing in enumerate(self.timings)}
        return sorted({leader, *needed, *wanted}, key=lambda config: -last_turn[config])

    def _probes(
        self, estimates: Estimates, ranked: Sequence[Hashable], had: Counter[Hashable]
    ) -> list[Hashable]:
        """One hopeless config is timed again, and two more for each first timing that misled."""
        limit = WORST_OUTLIER * estimates.cost(ranked[0])
        hopeless = [config for config in ranked if estimates.cost(config) > limit]
        confirmed = sum(had[config] > 0 for config in hopeless if config != self.baseline)
        due = 1 + 2 * len(cold_starts(self.timings, WORST_OUTLIER)) - confirmed
        return [config for config in hopeless if not had[config]][: max(due, 0)]

    def _opening(self, estimates: Estimates, ranked: Sequence[Hashable]) -> list[Hashable]:
        limit = WORST_OUTLIER * estimates.cost(ranked[0])
        return [config for config in ranked[1:OPENING] if estimates.cost(config) < limit]

    def _rivals(self, estimates: Estimates, ranked: Sequence[Hashable]) -> list[Hashable]:
        """By the gain that each may bring, and then those whose one timing may be an outlier."""
        leader = ranked[0]
        errors = estimates.errors(leader)
        behind = estimates.levels - estimates.levels[estimates.row(leader)]
        gains = {}
        unconfirmed = []
        for config in ranked[1:]:
            row = estimates.row(config)
            gain = _expected_gain(behind[row], errors[row])
            if gain > WORTH_A_TURN:
                gains[config] = gain / math.sqrt(estimates.counts[row])
            elif estimates.counts[row] == 1 and behind[row] < math.log(WORST_OUTLIER):
                unconfirmed.append(config)
        promising = sorted(gains, key=lambda config: -gains[config])
        return promising if estimates.is_exact else [*promising, *unconfirmed]

    def _is_undecided(self, leader: Hashable, had: Counter[Hashable]) -> bool:
        """Whether the baseline, having had its first turns, is still near enough to need more."""
        is_rival = self.baseline in self.entrants and self.baseline != leader
        if not (is_rival and had[leader] and had[self.baseline] >= FEWEST_TURNS):
            return False
        return clearness(self.turns, leader, self.baseline) < BEYOND_DOUBT


def _expected_gain(behind: float, error: float) -> float:
    """Of a config that seems this far behind, if we came to know whether it is really ahead."""
    return error * _NORMAL.pdf(behind / error) - behind * _NORMAL.cdf(-behind / error)
