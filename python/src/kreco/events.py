"""Which event a row belongs to, and where the events of a table lie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kreco.columns import Array, Columns, Table, as_event_numbers, event_keys
from kreco.errors import InputError, located


@dataclass(frozen=True, eq=False)
class Events:
    """A list of events. Where there are runs, an event is the pair of its run and its number."""

    numbers: Array
    runs: Array | None = None

    @staticmethod
    def of(table: Columns) -> "Events":
        """The event of each row."""
        keys = {}
        for name in event_keys(table):
            with located(f"column {name}"):
                keys[name.lower()] = as_event_numbers(table[name])
        return Events(keys["event"], keys.get("run"))

    @staticmethod
    def concatenate(parts: Sequence["Events"]) -> "Events":
        """The result has runs only if every event has one."""
        parts = [part for part in parts if len(part)] or parts[:1]
        runs = [part.runs for part in parts if part.runs is not None]
        numbers = np.concatenate([np.empty(0, np.uint64), *(part.numbers for part in parts)])
        return Events(numbers, np.concatenate(runs) if runs and len(runs) == len(parts) else None)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Array | slice) -> "Events":
        return Events(self.numbers[chosen], None if self.runs is None else self.runs[chosen])

    def columns(self) -> Table:
        return Table(event=self.numbers) if self.runs is None else Table(run=self.runs, event=self.numbers)

    def name(self, place: int = 0) -> str:
        return f"event {self.numbers[place]}" + ("" if self.runs is None else f" of run {self.runs[place]}")

    def changes(self) -> Array:
        """The places whose event differs from the one before."""
        differs = np.any([key[1:] != key[:-1] for key in self.columns().values()], axis=0)
        return np.flatnonzero(np.concatenate([[len(self) > 0], differs]))

    def ascending(self) -> Array:
        """The order that sorts them."""
        return np.lexsort(list(self.columns().values())[::-1])

    def is_sorted(self) -> bool:
        return self._index().is_monotonic_increasing

    def distinct(self) -> "Events":
        stretches = self[self.changes()]
        return stretches[~stretches._index().duplicated()]

    def first_repeat(self) -> str | None:
        """The name of the first event that is listed a second time."""
        repeats = np.flatnonzero(self._index().duplicated())
        return self.name(repeats[0]) if len(repeats) else None

    def positions_in(self, among: "Events") -> Array:
        """Where each event stands among the others, which are distinct, or -1."""
        if (self.runs is None) == (among.runs is None):
            return np.asarray(among._index().get_indexer(self._index()))
        with_runs, without = (among, self) if self.runs is None else (self, among)
        with_runs.require_one_run(without.numbers)
        firsts = np.flatnonzero(~pd.Index(among.numbers).duplicated())
        return np.asarray(np.append(firsts, -1)[positions(self.numbers, among.numbers[firsts])])

    def require_one_run(self, numbers: Array) -> None:
        """Refuses a number that does not identify one of these events without its run."""
        own = self.distinct().numbers
        for number in np.intersect1d(own[pd.Index(own).duplicated()], numbers)[:1]:
            raise InputError(f"several runs have an event {number}, so that number needs its run")

    def _index(self) -> pd.Index:
        return pd.Index(self.numbers) if self.runs is None else pd.MultiIndex.from_arrays([self.runs, self.numbers])


def positions(numbers: Array, among: Array) -> Array:
    """Where each number stands among the others, or -1."""
    return np.asarray(pd.Index(among).get_indexer(pd.Index(numbers)))


@dataclass(frozen=True)
class EventIndex:
    """For each event of a table, its first row and how many rows it has."""

    events: Events
    starts: Array
    counts: Array

    def along(self, events: Events) -> "EventIndex":
        """The index of other events, with no rows for those that the table lacks."""
        at = events.positions_in(self.events)
        return EventIndex(events, np.append(self.starts, 0)[at], np.append(self.counts, 0)[at])

    def row_ranges(self, events: slice) -> list[slice]:
        """The rows of these events, in as few ranges as can be, and at least one."""
        filled = self.counts[events] > 0
        starts = self.starts[events][filled]
        if not len(starts):
            return [slice(0, 0)]
        stops = starts + self.counts[events][filled]
        jumps = np.flatnonzero(starts[1:] != stops[:-1])
        return [slice(*ends) for ends in zip(starts[np.r_[0, jumps + 1]], stops[np.r_[jumps, -1]], strict=True)]


def batches(counts: Array, rows: int) -> list[slice]:
    """Ranges of events with at most so many rows, or of one event. There is at least one range."""
    ends = np.cumsum(counts)
    ranges, start = [], 0
    while start < len(counts):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - counts[start] + rows, side="right")))
        ranges.append(slice(start, stop))
        start = stop
    return ranges or [slice(0, 0)]
