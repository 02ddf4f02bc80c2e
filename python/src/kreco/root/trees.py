"""Reading a TTree or an RNTuple, which uproot lets us treat alike."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from kreco.columns import Array, as_event_numbers
from kreco.errors import InputError, KrecoError, located, missing
from kreco.jagged import Lists
from kreco.reader import PathLike

TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
PACKED_COLUMNS = ("float16", "real32trunc", "real32quant")


@contextmanager
def reading() -> Iterator[None]:
    """On a damaged file, uproot and its decompressors raise errors of every kind."""
    try:
        yield
    except (KrecoError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"cannot be read as ROOT: {one_line(error)}") from error


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or repr(error)


class Tree:
    def __init__(self, stored: uproot.TTree) -> None:
        self._stored = stored
        self.entries = int(stored.num_entries)  # Geant4 counts them in a double

    def branch_types(self) -> dict[str, str]:
        return {path: type_name(branch) for path, branch in self._branches.items()}

    def entries_in(self, megabytes: int, branches: list[str]) -> int:
        """How many entries of these branches take about so much memory."""
        sample = slice(0, min(self.entries, 100))
        size = sum(self.read(branch, sample).values.nbytes for branch in branches)
        most = 100_000  # in case the first entries are unusually empty
        return max(1, min(most, (megabytes << 20) * sample.stop // max(size, 1)))

    def read(self, branch: str, entries: slice) -> Lists:
        # Branch by branch, because `arrays` would evaluate a name as an expression.
        stored, leaf = self._find(branch)
        with located(f"branch {branch}"), reading():
            array = stored.array(entry_start=entries.start, entry_stop=entries.stop)
            if len(array) != entries.stop - entries.start:
                raise InputError(f"it has fewer entries than the tree's {self.entries}")
            if leaf and leaf not in array.fields:
                raise missing("leaf", leaf, array.fields)
            return Lists.of(array[leaf] if leaf else array)

    def read_event_numbers(self, branch: str, entries: slice) -> Array:
        """An event or run number for each entry."""
        lists = self.read(branch, entries).without_lists_of_one()
        with located(f"branch {branch}"), reading():
            if lists.lengths:
                raise InputError("an entry must have one number, not a list of several or of none")
            values = lists.values
            if values.dtype.kind == "f":
                values = values.astype(stored_float(self._find(branch)[0], values.dtype))
            return as_event_numbers(values)

    @cached_property
    def _branches(self) -> dict[str, uproot.TBranch]:
        """By their full paths. Those with the same path are told apart as `path;1`, `path;2`, ..."""
        with reading():
            listed = list(self._stored.iteritems(recursive=True))
        uses, seen = Counter(path for path, _ in listed), Counter[str]()
        branches = {}
        for path, branch in listed:
            seen[path] += 1
            branches[f"{path};{seen[path]}" if uses[path] > 1 else path] = branch
        return branches

    def _find(self, name: str) -> tuple[uproot.TBranch, str]:
        """A branch, or one leaf of a branch that lists several, as `branch.leaf`."""
        for branch, leaf in ((name, ""), name.rpartition(".")[::2]):
            paths = self._paths_named(branch)
            if len(paths) > 1:
                listing = ", ".join(paths[:12]) + (", ..." if len(paths) > 12 else "")
                raise InputError(f"{branch!r} could be any of the branches {listing}. Give one of these names")
            if paths:
                return self._branches[paths[0]], leaf
        raise missing("branch", name, self._branches)

    def _paths_named(self, name: str) -> list[str]:
        """A full path wins. uproot's own search would take the first of several branches with that name."""
        if name.lstrip("/") in self._branches:
            return [name.lstrip("/")]
        if paths := [path for path, branch in self._branches.items() if branch.name == name]:
            return paths
        parts = path_parts(name)
        whole = [path for path in self._branches if path_parts(path) == parts]
        return whole or [path for path in self._branches if len(parts) > 1 and path_parts(path)[-len(parts) :] == parts]


def path_parts(path: str) -> list[str]:
    return re.findall(r"[^./]+", path)


def type_name(branch: uproot.TBranch) -> str:
    with suppress(InputError), reading():
        return str(branch.typename)
    return "(unknown type)"


def stored_float(branch: uproot.TBranch, given: np.dtype[Any]) -> np.dtype[Any]:
    """The type of a branch's floats in the file, such as single precision for a Double32_t. uproot widens them."""
    if isinstance(branch, uproot.TBranch):
        number = getattr(branch.interpretation, "content", branch.interpretation)
        is_packed = isinstance(number, uproot.interpretation.numerical.TruncatedNumerical)
        is_single = getattr(number, "from_dtype", given).base.itemsize == 4
    else:
        own = {branch.field_id, *(field.field_id for field in branch.fields)}
        types = {
            uproot.const.rntuple_col_num_to_dtype_dict[c.type]
            for c in branch.ntuple.column_records
            if c.field_id in own
        }
        is_packed, is_single = not types.isdisjoint(PACKED_COLUMNS), "float32" in types
    if is_packed:
        raise InputError("it is a float with fewer bits than usual, so its numbers may have lost digits")
    return np.dtype(np.float32) if is_single else given


class RootFile:
    def __init__(self, directory: uproot.ReadOnlyDirectory) -> None:
        self._directory = directory
        self.classes: dict[str, str] = directory.classnames(cycle=False)
        self.trees = [name for name, kind in self.classes.items() if kind in TREE_CLASSES]

    def tree(self, name: str | None) -> Tree:
        """With no name, the only one."""
        if name is None and len(self.trees) != 1:
            raise InputError(f"give the key `tree` in the mapping; the file has: {', '.join(self.trees) or 'none'}")
        if name is not None and name.partition(";")[0] not in self.trees:  # a cycle may follow
            raise missing("tree", name, self.trees)
        with reading():
            return Tree(self._directory[name or self.trees[0]])

    def text(self, name: str) -> str | None:
        with reading():
            return str(self._directory[name]) if self.classes.get(name) == "TObjString" else None


@contextmanager
def open_root(path: PathLike) -> Iterator[RootFile]:
    """Errors within the block name the file."""
    with located(path):
        if not Path(path).is_file():
            raise InputError("no such file")
        # As a stream, since uproot reads an address or an object's name into a path with a colon.
        with ExitStack() as stack:
            with reading():
                file = RootFile(uproot.open(stack.enter_context(Path(path).open("rb")), array_cache=None))
            yield file
