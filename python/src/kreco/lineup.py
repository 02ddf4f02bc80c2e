"""Which event each list of an Awkward table stands for, so that tables line up even where an event has no rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kreco.columns import Array
from kreco.errors import InputError
from kreco.events import Events


@dataclass(frozen=True, eq=False)
class Lineup:
    """There are `size` lists, and those at `places` are `events`. Any other is empty, and its number is unknown."""

    events: Events
    places: Array
    size: int

    @staticmethod
    def of(events: Events) -> "Lineup":
        """A list for each event, in the order in which they first appear."""
        distinct = events.distinct()
        return Lineup(distinct, np.arange(len(distinct)), len(distinct))

    @staticmethod
    def joint(lineups: Iterable["Lineup"]) -> "Lineup":
        """The events of several tables, in the order of the first that has most."""
        ranked = sorted(lineups, key=lambda lineup: (-lineup.size, lineup.events.runs is None))
        whole = ranked[0] if ranked else Lineup.of(Events.concatenate([]))
        for other in ranked[1:]:
            if not whole.covers(other.events):
                whole = whole.completed_by(other) or Lineup.of(interleave(whole.events, other.events))
        return whole

    def covers(self, events: Events) -> bool:
        return bool(np.all(events.positions_in(self.events) >= 0))

    def require(self, events: Events, owner: object) -> None:
        for lost in np.flatnonzero(events.positions_in(self.events) < 0)[:1]:
            raise InputError(f"it lacks {events.name(lost)} of {owner}")

    def places_of(self, events: Events) -> Array:
        """The list of each event. All are covered."""
        firsts = events.changes()
        return np.repeat(self.places[events[firsts].positions_in(self.events)], np.diff(firsts, append=len(events)))

    def completed_by(self, other: "Lineup") -> "Lineup | None":
        """With the numbers that the other knows for our empty lists. None unless both describe the same lists."""
        if other.size != self.size or (other.events.runs is None) != (self.events.runs is None):
            return None
        at = other.events.positions_in(self.events)
        new = at < 0
        if np.any(self.places[at[~new]] != other.places[~new]) or np.isin(other.places[new], self.places).any():
            return None
        places = np.concatenate([self.places, other.places[new]])
        order = np.argsort(places)
        return Lineup(Events.concatenate([self.events, other.events[new]])[order], places[order], self.size)


def interleave(known: Events, other: Events) -> Events:
    """Adds the other's new events: by their numbers if both are sorted, and else each after its predecessor."""
    at = other.positions_in(known)
    both = Events.concatenate([known, other[at < 0]])
    if both.runs is None:
        (known if other.runs is None else other).require_one_run(both.numbers)
    if known.is_sorted() and other.is_sorted():
        return both[both.ascending()]
    predecessors = np.maximum.accumulate(at)[at < 0]
    return both[np.argsort(np.concatenate([np.arange(len(known)), predecessors]), kind="stable")]
