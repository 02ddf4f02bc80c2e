"""Between Awkward's lists in lists and a table's flat columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import awkward as ak
import numpy as np

from kreco.columns import Array, Columns, holds_numbers
from kreco.errors import InputError


@dataclass(frozen=True)
class Lists:
    """Nested lists, as their flat values and, for each level from the outside in, the lists' lengths."""

    values: Array
    lengths: tuple[Array, ...] = ()

    @staticmethod
    def of(array: ak.Array) -> "Lists":
        """Lists of a fixed size stay in the values, as an array column."""
        lengths = []
        while True:
            kind = array.type.content
            if isinstance(kind, ak.types.OptionType):
                if ak.any(ak.is_none(array)):
                    raise InputError("some of its values are missing")
                array = ak.drop_none(array, axis=0)
            elif isinstance(kind, ak.types.ListType) and not kind.parameter("__array__"):  # else it is text
                lengths.append(ak.to_numpy(ak.num(array)))
                array = ak.flatten(array)
            else:
                break
        try:
            values = ak.to_numpy(array, allow_missing=False)
        except ValueError:
            values = np.empty(0, object)
        if not holds_numbers(values.dtype):
            raise InputError(f"a dataset holds only numbers, and this has {kind}")
        return Lists(values, tuple(lengths))

    def with_width(self, width: int) -> "Lists":
        """As an array column. Its entries are the innermost lists, or follow each other in a single level."""
        if self.values.shape[1:] == (width,):
            return self
        if self.values.ndim == 1 and self.lengths:
            *outer, inner = self.lengths
            if outer and np.all(inner == width):
                return Lists(self.values.reshape(-1, width), tuple(outer))
            if not outer and np.all(inner % width == 0):
                return Lists(self.values.reshape(-1, width), (inner // width,))
        raise InputError(f"its values do not come in arrays of {width}")

    def without_lists_of_one(self) -> "Lists":
        """One value for each entry, if each has a list of one. Delphes keeps its event number so."""
        if any(np.any(level != 1) for level in self.lengths):
            return self
        return Lists(self.values[:, 0] if self.values.shape[1:] == (1,) else self.values)

    def spread(self, lengths: tuple[Array, ...]) -> Array:
        """The values, repeated for each row of lists that lie deeper."""
        values = self.values
        for level in lengths[len(self.lengths) :]:
            values = np.repeat(values, level, axis=0)
        return values


def common_lengths(lists: Mapping[str, Lists], first_entry: int = 0) -> tuple[Array, ...]:
    """The lengths of the deepest lists, once it is sure that all others agree with them."""
    deepest = max(lists, key=lambda name: len(lists[name].lengths))
    lengths = lists[deepest].lengths
    for name, other in lists.items():
        for level, (own, theirs) in enumerate(zip(other.lengths, lengths, strict=False)):
            for row in np.flatnonzero(own != theirs)[:1]:
                entry = Lists(first_entry + np.arange(len(lengths[0]))).spread(lengths[:level])[row]
                raise InputError(f"in entry {entry}, {name} has {own[row]} values and {deepest} has {theirs[row]}")
    return lengths


def positions_in_lists(lengths: tuple[Array, ...]) -> Lists:
    """Each row's place in its innermost list."""
    inner = lengths[-1]
    firsts = np.repeat(np.cumsum(inner) - inner, inner)
    return Lists((np.arange(len(firsts)) - firsts).astype(np.int32), lengths)


def to_lists(columns: Columns, counts: Array) -> dict[str, ak.Array]:
    return {name: ak.unflatten(np.ascontiguousarray(column), counts) for name, column in columns.items()}
