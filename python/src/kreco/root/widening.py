"""One type for each column of an import, though a branch may have another in a later file."""

from collections import defaultdict
from typing import Any

import numpy as np

from kreco.columns import Array, Table, storable
from kreco.errors import InputError, located

Kind = np.dtype[Any]


class WidenedError(Exception):
    """The rows so far were written in a type that no longer serves, so the import must start again."""


class ColumnType:
    def __init__(self) -> None:
        self._seen: list[Kind] = []
        self._too_narrow: list[Kind] = []
        self._entries: tuple[int, ...] = ()

    def hold(self, values: Array) -> Array:
        """The values in the column's type, which keeps each of them."""
        if not self._seen:
            self._seen, self._entries = [values.dtype], values.shape[1:]
        if values.shape[1:] != self._entries:
            raise self._refusal(values)
        if len(values) and values.dtype not in self._seen:
            self._seen.append(values.dtype)
            raise WidenedError
        kinds = self._candidates()
        if self._hides_rounding(values):
            raise self._refusal(values)
        if fits(values, kinds[0]):
            return values.astype(kinds[0], copy=False)
        if len(kinds) == 1:
            raise self._refusal(values)
        self._too_narrow.append(kinds[0])
        raise WidenedError

    def _candidates(self) -> list[Kind]:
        common = np.result_type(*self._seen)
        if common.kind != "f" or any(kind.kind == "f" for kind in self._seen):
            return [common]
        return [kind for kind in (np.dtype(np.int64), np.dtype(np.uint64)) if kind not in self._too_narrow]

    def _hides_rounding(self, values: Array) -> bool:
        """Whether whole numbers meet floats too large to be exact, which a wider type would pass off as exact."""
        if values.dtype.kind != "f" or all(kind.kind == "f" for kind in self._seen):
            return False
        return bool(np.any(np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)))

    def _refusal(self, values: Array) -> InputError:
        forms = [describe(kind, self._entries) for kind in self._seen] + [describe(values.dtype, values.shape[1:])]
        return InputError(
            f"it changes between {' and '.join(dict.fromkeys(forms))}, and no type holds the values of both"
        )


class ColumnTypes:
    """It remembers what it has seen when the import starts again."""

    def __init__(self) -> None:
        self._types: dict[tuple[str, str], ColumnType] = defaultdict(ColumnType)

    def hold(self, name: str, table: Table) -> Table:
        held, has_widened = Table(), False
        for column, values in table.items():
            try:
                with located(f"column {column}"):
                    held[column] = self._types[name, column].hold(storable(values))
            except WidenedError:
                has_widened = True
        if has_widened:
            raise WidenedError
        return held


def fits(values: Array, kind: Kind) -> bool:
    if values.dtype == kind or values.dtype.kind == "f":  # a float is only ever widened
        return True
    with np.errstate(invalid="ignore"):
        converted = values.astype(kind)
        return np.array_equal(converted.astype(values.dtype), values) and np.array_equal(converted < 0, values < 0)


def describe(kind: Kind, entries: tuple[int, ...]) -> str:
    return str(kind) + "".join(f"[{width}]" for width in entries)
