"""Reading and writing datasets. docs/datasets.md gives the formats."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np

from kreco.columns import Table, as_event_numbers, as_name, row_count
from kreco.errors import AbsentError, InputError, located, missing, require_positive, warn
from kreco.events import Events, batches
from kreco.libraries import Library, check_library, from_any, to_library, without_labels
from kreco.lineup import Lineup
from kreco.native import core
from kreco.outputs import open_writer
from kreco.reader import PathLike, Reader, TableReader, open_reader

Tables = Mapping[str, Any]
Source = PathLike | Tables
"""A dataset on disk, or tables by name in any library's form."""

Event = int | tuple[int, int]
"""An event's number, or its run and its number."""


class Origin:
    """The run that made a dataset. What it has to tell is worked out only when it is wanted."""

    def __init__(self, record: core.RunRecord, known_events: "Origin | Lineup | None") -> None:
        self.record = record
        self._known_events = known_events

    @cached_property
    def lineup(self) -> Lineup:
        """The events of its input, with any that an earlier step knew to have no rows there."""
        own = Lineup.joint(Lineup.of(Events(numbers, runs)) for numbers, runs, _ in self.record.input_events())
        known = lineup_of(self._known_events)
        return known if known and known.covers(own.events) else own


def lineup_of(origin: Origin | Lineup | None) -> Lineup | None:
    return origin.lineup if isinstance(origin, Origin) else origin


class Dataset(dict[str, Any]):
    """Tables by name, with the `metadata` of their file and the `report` of the run that made them."""

    origin: Origin | Lineup | None = None  # for flat tables, which cannot show an event without rows

    def __init__(self, tables: Tables | None = None, metadata: Mapping[str, Any] | None = None) -> None:
        super().__init__(tables or {})
        if metadata is not None:
            self.metadata = dict(metadata)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return self.origin.record.metadata() if isinstance(self.origin, Origin) else {}

    @cached_property
    def report(self) -> dict[str, Any]:
        return json.loads(self.origin.record.report()) if isinstance(self.origin, Origin) else {}

    def __missing__(self, name: str) -> Any:
        raise AbsentError(str(missing("table", name, self)))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"metadata": self.metadata, "report": self.report, "origin": lineup_of(self.origin)}


@dataclass(frozen=True)
class Checked:
    """Tables from memory as plain columns, with all their events."""

    tables: dict[str, Table]
    metadata: Mapping[str, Any]
    lineup: Lineup

    @staticmethod
    def of(source: Tables) -> "Checked":
        require_tables(source)
        tables, lineups = {}, []
        for name in sorted(source, key=lambda name: name != "events"):
            with located(f"table {name}"):
                tables[as_name(name)], lists = from_any(source[name])
                if "event" in tables[name]:
                    lineups.append(lists or Lineup.of(Events.of(tables[name])))
        lineup = Lineup.joint(lineups)
        if not isinstance(source, Dataset):
            return Checked(tables, {}, lineup)
        if lineups and (known := lineup_of(source.origin)) and known.covers(lineup.events):
            lineup = known
        return Checked(tables, source.metadata, lineup)

    def with_event_list(self) -> dict[str, Table]:
        """Its tables, and the table `events` if the rows alone do not give every event in its place."""
        if "events" not in map(str.lower, self.tables):
            with_events = (self.tables[name] for name in sorted(self.tables) if "event" in self.tables[name])
            from_rows = Lineup.joint(Lineup.of(Events.of(table)) for table in with_events)
            if not np.array_equal(self.lineup.events.positions_in(from_rows.events), np.arange(from_rows.size)):
                return self.tables | {"events": self.lineup.events.columns()}
        return self.tables


def read(
    path: PathLike,
    tables: str | Iterable[str] | None = None,
    *,
    library: Library = "np",
    events: Iterable[Event] | None = None,
    events_of: Source | None = None,
) -> Dataset:
    """Reads the named tables, or all. `events` picks those events from the tables that have any.

    A table is a dict of NumPy arrays ("np"), a DataFrame ("pd") or an Awkward array with a list for each event ("ak").
    The lists are the events of this dataset, or those of `events`, or those of the dataset `events_of`.
    """
    check_library(library)
    if events is not None and events_of is not None:
        raise InputError("give `events` or `events_of`, not both")
    with open_reader(path) as reader:
        if events is not None:
            picked = Lineup.of(pick_events(reader, events))
            loaded = {name: read_table(reader.table(name), picked.events) for name in table_names(reader, tables)}
            return Dataset({name: to_library(t, library, picked) for name, t in loaded.items()}, reader.metadata)
        return read_whole(reader, tables, library, None if events_of is None else lineup_for(reader, events_of))


def read_whole(reader: Reader, tables: str | Iterable[str] | None, library: Library, lineup: Lineup | None) -> Dataset:
    """A `lineup` covers the dataset's events."""
    loaded = {name: reader.table(name).read() for name in table_names(reader, tables)}
    if library == "ak":
        lineup = lineup or reader.lineup()
    dataset = Dataset({name: to_library(table, library, lineup) for name, table in loaded.items()}, reader.metadata)
    if library != "ak":
        dataset.origin = lineup
    return dataset


def delivered(
    result: PathLike | dict[str, Table],
    tables: Iterable[str] | None,
    library: Library,
    *,
    metadata: Mapping[str, Any] | None = None,
    origin: Origin | None = None,
) -> Dataset:
    """What the C++ has made, in memory or on disk, in the form that the user wants."""
    if isinstance(result, dict):
        dataset = Dataset(result, metadata)
        dataset.origin = origin
        if tables is None and library == "np":
            return dataset
        lineup = None if library != "ak" else origin.lineup if origin else Checked.of(dataset).lineup
        names = dataset if tables is None else [tables] if isinstance(tables, str) else tables
        dataset = Dataset({name: to_library(dataset[name.lower()], library, lineup) for name in names}, metadata)
    elif tables in ([], ()):
        dataset = Dataset({}, metadata)
    else:
        with open_reader(result) as reader:
            lineup = Lineup.joint([origin.lineup, reader.lineup()]) if origin and library == "ak" else None
            dataset = read_whole(reader, tables, library, lineup)
    dataset.origin = origin
    return dataset


def table_names(reader: Reader, tables: str | Iterable[str] | None) -> Iterable[str]:
    return reader.names if tables is None else [tables] if isinstance(tables, str) else tables


def as_events(events: Iterable[Event]) -> Events:
    def numbers(given: Iterable[Any]) -> Any:
        # One at a time, since NumPy may turn a list of mixed types into floats.
        checked = (n if isinstance(n, Integral) else as_event_numbers(np.array([n]))[0] for n in given)
        return np.array([int(number) for number in checked], np.uint64)

    listed: list[Any] = list(events)
    try:
        if all(map(np.isscalar, listed)):
            return Events(numbers(listed))
        runs, event_numbers = zip(*listed, strict=True)
        return Events(numbers(event_numbers), numbers(runs))
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("give events as whole numbers from 0, or as pairs of a run and a number") from error


def pick_events(reader: Reader, events: Iterable[Event]) -> Events:
    picked = as_events(events)
    if picked.runs is None and any(table.has_runs for table in reader.event_tables()):
        own = reader.lineup().events
        with located(reader.location):
            own.require_one_run(picked.numbers)
    return picked


def read_table(table: TableReader, events: Events) -> Table:
    return table.read_events(table.index().along(events), slice(None)) if table.has_events else table.read()


def lineup_for(reader: Reader, source: Source) -> Lineup:
    """The events of `source`, once it is sure that they include the reader's."""
    if isinstance(source, str | os.PathLike):
        with open_reader(source) as other:
            lineup, location = other.lineup(), other.location
    else:
        lineup, location = Checked.of(numbers_of(source)).lineup, "events_of"
    own = reader.lineup().events
    with located(location):
        lineup.require(own, reader.location)
    return lineup


def iterate(path: PathLike, table: str, *, rows: int = 1_000_000, library: Library = "np") -> Iterator[Any]:
    """Yields a table in chunks of up to so many rows. An event is never split, even if it has more."""
    check_library(library)
    require_positive("rows", rows)
    with open_reader(path) as reader:
        stored = reader.table(table)
        if library != "ak" or not stored.has_events:
            yield from (to_library(chunk, library, None) for chunk in chunks(stored, rows))
            return
        index = stored.index().along(reader.lineup().events)
        for events in batches(index.counts, rows):
            yield to_library(stored.read_events(index, events), library, Lineup.of(index.events[events]))


def chunks(table: TableReader, rows: int) -> Iterator[Table]:
    if table.has_events:
        index = table.index()
        yield from (table.read_events(index, events) for events in batches(index.counts, rows))
        return
    for start in count(0, rows):
        chunk = table.read(slice(start, start + rows))
        if start > 0 and not row_count(chunk):
            return
        yield chunk


def numbers_of(tables: Tables) -> Dataset:
    """What an app or a plot can use of tables in memory."""
    require_tables(tables)
    numbers = Dataset({name: without_labels(table, f"table {name}") for name, table in tables.items()})
    if isinstance(tables, Dataset):
        numbers.metadata, numbers.origin = tables.metadata, tables.origin
    return numbers


def require_tables(tables: object) -> None:
    if not isinstance(tables, Mapping) or not tables:
        raise InputError("a dataset maps names to tables, such as {'tracks': table}")


def write(path: PathLike, tables: Tables, *, force: bool = False) -> None:
    """Writes HDF5 if the path ends in .h5 or .hdf5, and else a folder of CSV files.

    A table is a mapping of columns, a structured array, a DataFrame or an Awkward array.
    Only with `force` does it replace anything but its own earlier output.
    """
    checked = Checked.of(tables)
    if unknown := checked.lineup.size - len(checked.lineup.events):
        warn(
            f"{path}: {unknown} empty lists have no event number, so they are not stored. "
            "Give the table as {'event': numbers, 'column': lists, ...}, with a number for each list"
        )
    with open_writer(path, "kreco.write", force=force) as writer:
        writer.metadata = checked.metadata
        for name, table in checked.with_event_list().items():
            writer.append(name, table)
