"""What every plot needs: fetching its tables, and a place to draw."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import yaml
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from kreco.columns import Table, row_count, take_rows
from kreco.datasets import Dataset, Source, numbers_of, read_table
from kreco.errors import InputError, located
from kreco.events import Events
from kreco.libraries import from_any
from kreco.reader import Reader, open_reader


class Opened:
    """A dataset on disk or in memory. As in the apps, a table with no `event` column is event 0."""

    def __init__(self, source: Reader | Dataset) -> None:
        self._source = source

    def __contains__(self, name: str) -> bool:
        return name in (self._source.names if isinstance(self._source, Reader) else self._source)

    def recorded_keys(self, app: str) -> dict[str, Any]:
        """The app's section of the configuration that made the dataset."""
        recorded = yaml.safe_load(str(self._source.metadata.get("configuration", ""))) or {}
        return dict(recorded.get(app, {}))

    def whole(self, name: str) -> Table:
        if isinstance(self._source, Reader):
            return self._source.table(name).read()
        table = self._source[name]
        with located(f"table {name}"):
            return from_any(table)[0]

    def event(self, name: str, event: Events) -> Table:
        """The rows of one event."""
        table = read_table(self._source.table(name), event) if isinstance(self._source, Reader) else self.whole(name)
        return take_rows(table, events_of_rows(table).positions_in(event) == 0)

    def chosen_event(self, name: str, event: int | None, run: int | None) -> tuple[Events, Table]:
        """The first event with that number and run, where they are given, and its rows."""
        if isinstance(self._source, Reader) and self._source.table(name).has_events:
            events = self._source.table(name).stretches.events
        else:
            events = events_of_rows(self.whole(name))
        if run is not None:
            if events.runs is None:
                raise InputError(f"table {name} has no column run")
            events = events[events.runs == run]
        if event is not None:
            events = events[events.numbers == event]
            events.require_one_run(events.numbers[:1])
        if not len(events):
            asked = "".join(
                f" of {key} {value}" for key, value in (("event", event), ("run", run)) if value is not None
            )
            raise InputError(f"table {name} has no rows{asked}")
        return events[:1], self.event(name, events[:1])


def events_of_rows(table: Table) -> Events:
    return Events.of(table if "event" in table else Table(table, event=np.zeros(row_count(table), np.uint64)))


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    if isinstance(source, str | os.PathLike):
        with open_reader(source) as reader:
            yield Opened(reader)
    else:
        yield Opened(numbers_of(source))


def canvas(axes: Axes | None, size: tuple[float, float] = (7, 4.2)) -> tuple[Figure, Axes]:
    """The caller's axes with their figure, or new ones."""
    if axes is None:
        return plt.subplots(figsize=size, layout="constrained")
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure, axes


def label_plainly(*logarithmic: Axis) -> None:
    """1, 2, 5, 10 in place of powers of ten."""
    for axis in logarithmic:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
