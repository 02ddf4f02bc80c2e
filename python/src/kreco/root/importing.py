"""From ROOT files to a dataset."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from kreco.columns import Array, Table, as_table
from kreco.errors import InputError, located, require_positive
from kreco.events import Events
from kreco.jagged import Lists, common_lengths, positions_in_lists
from kreco.outputs import Writer, open_writer, refuse_overwrite
from kreco.reader import PathLike
from kreco.root import mapping as maps
from kreco.root.mapping import Branches, Constant, FileIndex, FileMap, MappingSource, TableMap
from kreco.root.trees import RootFile, Tree, open_root
from kreco.root.widening import ColumnTypes, WidenedError

CHUNK_MEGABYTES = 50


def from_root(
    files: PathLike | Iterable[PathLike],
    output: PathLike,
    mapping: MappingSource | None = None,
    *,
    chunk_entries: int | None = None,
    force: bool = False,
) -> None:
    """Converts the files' entries, in order and a chunk at a time. Conditions come from the first file.

    Only a file that `to_root` wrote needs no mapping. Only with `force` is anything but an earlier import replaced.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not paths:
        raise InputError("there are no files to convert")
    if chunk_entries is not None:
        require_positive("the entries in a chunk", chunk_entries)
    refuse_overwrite(output, [*paths, mapping])
    file_map = None if mapping is None else maps.load(mapping)
    types = ColumnTypes()
    while True:
        with suppress(WidenedError), open_writer(output, "kreco-root import", force=force) as writer:
            with open_root(paths[0]) as file:
                importer = Importer(file_map or stored_mapping(file), writer, types, chunk_entries)
                importer.add_conditions(file)
            importer.add_files(paths)
            return


def stored_mapping(file: RootFile) -> FileMap:
    text = file.text(maps.STORED_MAPPING)
    if text is None:
        raise InputError("it needs a mapping from branches to columns. `kreco-root list` shows its branches")
    return maps.parse(maps.parse_yaml(text))


class Importer:
    def __init__(self, mapping: FileMap, writer: Writer, types: ColumnTypes, chunk_entries: int | None) -> None:
        self.mapping = mapping
        self._writer = writer
        self._types = types
        self._chunk_entries = chunk_entries
        self._entries_done = 0
        self._files: list[tuple[PathLike, Events]] = []

    def add_conditions(self, file: RootFile) -> None:
        self._writer.metadata = maps.section(maps.parse_yaml(file.text(maps.STORED_METADATA) or "{}"))
        for name, conditions in self.mapping.conditions.items():
            tree = file.tree(conditions.tree)
            for entries in self._chunks(tree, [conditions.columns]):
                with located(f"table {name}"):
                    self._append(name, read_rows(tree, conditions.columns, entries, {})[0])

    def add_files(self, paths: list[PathLike]) -> None:
        if not self.mapping.tables:
            return
        for path in paths:
            with open_root(path) as file:
                self._add_events(file.tree(self.mapping.tree), path)
        self._finish_events()

    def _append(self, name: str, table: Table) -> None:
        self._writer.append(name, self._types.hold(name, table))

    def _add_events(self, tree: Tree, path: PathLike) -> None:
        parts, has_lists = [], False
        run = self.mapping.run or self._run_of_a_table(tree)
        for entries in self._chunks(tree, self.mapping.tables.values()):
            parts.append(Events(self._event_numbers(tree, entries), self._run_numbers(tree, entries, run)))
            keys = {name: Lists(numbers) for name, numbers in parts[-1].columns().items()}
            for name, columns in self.mapping.tables.items():
                with located(f"table {name}"):
                    table, is_of_lists = read_rows(tree, columns, entries, keys)
                    self._append(name, table)
                has_lists |= is_of_lists
        events = Events.concatenate(parts)
        # In a flat tree an entry is a row, so an event takes several. It never goes on into the next file.
        self._files.append((path, events if has_lists else events[events.changes()]))
        self._entries_done += tree.entries

    def _finish_events(self) -> None:
        """Lists the events, since one with no rows would otherwise leave no trace."""
        events = Events.concatenate([events for _, events in self._files])
        if events.first_repeat():
            raise self._repeat_error()
        if "events" not in map(str.lower, self.mapping.tables | self.mapping.conditions):
            self._writer.append("events", events.columns())

    def _repeat_error(self) -> InputError:
        run_remedy = "Name the branch of run numbers in the key `run`"
        for path, events in self._files:
            if repeat := events.first_repeat():
                return InputError(
                    f"{path}: branch {self.mapping.event} gives {repeat} twice. {run_remedy}. "
                    "If each entry is an event, leave out the key `event`, and entries are numbered from 0"
                )
        repeat = Events.concatenate([events for _, events in self._files]).first_repeat()
        return InputError(
            f"branch {self.mapping.event} gives {repeat} in two files. {run_remedy}, "
            "or give `run: {index: file}` to make each file a run"
        )

    def _event_numbers(self, tree: Tree, entries: slice) -> Array:
        if self.mapping.event is None:
            return np.arange(self._entries_done + entries.start, self._entries_done + entries.stop, dtype=np.uint64)
        return tree.read_event_numbers(self.mapping.event, entries)

    def _run_numbers(self, tree: Tree, entries: slice, run: str | Constant | FileIndex | None) -> Array | None:
        if run is None:
            return None
        if isinstance(run, str):
            return tree.read_event_numbers(run, entries)
        number = run.value if isinstance(run, Constant) else len(self._files)
        return np.full(entries.stop - entries.start, number, np.uint64)

    def _run_of_a_table(self, tree: Tree) -> str | None:
        """A table's column `run` serves as the key `run`, if its branch has one number for each entry."""
        for table in self.mapping.tables.values():
            column = table.get("run")
            if not isinstance(column, Branches) or column != Branches(column.names[:1]):
                continue
            if not tree.read(column.names[0], slice(0, min(tree.entries, 1))).lengths:
                return column.names[0]
        return None

    def _chunks(self, tree: Tree, tables: Iterable[TableMap]) -> Iterator[slice]:
        columns = [column for table in tables for column in table.values() if isinstance(column, Branches)]
        step = self._chunk_entries or tree.entries_in(CHUNK_MEGABYTES, [name for c in columns for name in c.names])
        # An empty tree still gives its columns.
        return (slice(start, min(start + step, tree.entries)) for start in range(0, max(tree.entries, 1), step))


def read_rows(tree: Tree, columns: TableMap, entries: slice, leading: dict[str, Lists]) -> tuple[Table, bool]:
    """A row for each value of the deepest branch, and whether that is a list."""
    branches = {}
    for column in columns.values():
        if isinstance(column, Branches):
            for name in column.names:
                branch = tree.read(name, entries)
                with located(f"branch {name}"):
                    branches[name] = branch.with_width(column.width) if column.width else branch
    lengths = common_lengths(branches, entries.start)

    table = {name: lists.spread(lengths) for name, lists in leading.items()}
    entry_numbers = np.arange(entries.start, entries.stop)
    for name, column in columns.items():
        with located(f"column {name}"):
            if isinstance(column, Branches):
                parts = [branches[branch].spread(lengths) for branch in column.names]
                if len(parts) > 1 and any(part.ndim > 1 for part in parts):
                    raise InputError("each branch of a list gives one entry, so it cannot hold arrays")
                table[name] = column.to_dataset(np.stack(parts, axis=1) if len(parts) > 1 else parts[0])
            elif isinstance(column, Constant):
                table[name] = Lists(np.full(len(entry_numbers), column.value)).spread(lengths)
            elif column.level > len(lengths):
                raise InputError(f"index is {column.level}, but the table's branches have {len(lengths)} levels")
            else:
                places = positions_in_lists(lengths[: column.level]) if column.level else Lists(entry_numbers)
                table[name] = places.spread(lengths)
    return as_table(table), bool(lengths)
