"""Datasets as the C++ takes them. Arrays that it can read as they are pass without a look at their values."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kreco.columns import Array, Table
from kreco.datasets import Checked, Dataset, Origin, Source, Tables, numbers_of
from kreco.errors import InputError
from kreco.libraries import label_codes, plain_columns, to_native
from kreco.lineup import Lineup
from kreco.native import core
from kreco.reader import PathLike, open_reader


def as_input(source: Source, *, is_stored: bool = False) -> tuple[core.Arrays | PathLike, Origin | Lineup | None]:
    """Also what is known of events that have no rows. If the result `is_stored`, a table `events` must list those."""
    if isinstance(source, dict):
        origin = source.origin if isinstance(source, Dataset) else None
        if not (is_stored and origin):
            arrays = core.Arrays.of(source) or core.Arrays.of({name: plain_columns(t) for name, t in source.items()})
            if arrays is not None:
                return arrays, origin
    elif isinstance(source, str | os.PathLike):
        return source, None
    checked = Checked.of(numbers_of(source))
    return with_labels(checked.with_event_list(), labels_of(source)), checked.lineup


Labels = Mapping[str, Mapping[str, Array | None]]
"""For each table, its columns of text, with any codes for their values."""


def labels_of(source: Tables) -> Labels:
    return {name: label_codes(table) for name, table in source.items()}


def with_labels(tables: dict[str, Table], labels: Labels) -> core.Arrays:
    """An app must see the labels, as in a file: one may tell collisions apart, or stand where it needs numbers."""
    arrays = to_native(tables)
    for name in tables.keys() & labels.keys():
        for column, codes in labels[name].items():
            arrays.add_text(name, column, codes)
    return arrays


@dataclass(frozen=True)
class Conditions:
    """A copy in memory of a dataset, without the tables that hold several events. It can be pickled."""

    tables: dict[str, Table]
    labels: Labels
    path: str | None = None
    """The dataset that it was loaded from. The fields below are about that."""
    faults: dict[str, str] = field(default_factory=dict)
    locations: dict[str, str] = field(default_factory=dict)
    other_files: list[Path] = field(default_factory=list)

    @staticmethod
    def of(source: Source) -> "Conditions":
        if isinstance(source, str | os.PathLike):
            return load_conditions(source)
        tables = Checked.of(numbers_of(source)).tables
        kept = {name: table for name, table in tables.items() if not has_several_events(table)} or tables
        copies = {name: Table({column: np.array(values) for column, values in t.items()}) for name, t in kept.items()}
        return Conditions(copies, labels_of({name: source[name] for name in kept}))

    def arrays(self) -> core.Arrays:
        arrays = with_labels(self.tables, self.labels)
        for name, fault in self.faults.items():
            arrays.add_unreadable(name, fault)
        if self.path is not None:
            arrays.set_origin(self.path, self.other_files, self.locations)
        return arrays


def has_several_events(table: dict[str, Any]) -> bool:
    return "event" in table and bool(np.any(table["event"] != table["event"][:1]))


def load_conditions(path: PathLike) -> Conditions:
    tables, faults = {}, {}
    labels: dict[str, dict[str, None]] = {}
    with open_reader(path) as reader:
        for name in reader.names:
            try:
                table = reader.table(name)
                if not table.has_events or len(table.stretches.events) <= 1:
                    tables[name] = table.stored.read(0, 2**63)
                    labels[name] = dict.fromkeys(table.stored.left_out)
            except InputError as error:  # the app may not need that table
                faults[name] = str(error)
        locations = {name: reader.stored.location(name) for name in reader.names}
        return Conditions(tables, labels, os.fspath(path), faults, locations, reader.stored.other_files())
