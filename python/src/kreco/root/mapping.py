"""Which branch is which column, and in what unit."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from kreco.columns import Array, as_name
from kreco.errors import InputError, located, missing
from kreco.reader import PathLike
from kreco.root import units

# A file that kreco wrote describes itself in two strings of YAML.
STORED_MAPPING = "kreco_mapping"
STORED_METADATA = "kreco_metadata"

MappingSource = PathLike | Mapping[str, Any]


@dataclass(frozen=True)
class Branches:
    """A column from one branch, or an array column from a branch for each entry."""

    names: tuple[str, ...]
    factors: tuple[float, ...] = (1.0,)  # one for all entries, or one for each
    width: int | None = None

    def to_dataset(self, values: Array) -> Array:
        return self._rescale(values, np.multiply)

    def to_file(self, values: Array) -> Array:
        return self._rescale(values, np.divide)

    def _rescale(self, values: Array, operation: np.ufunc) -> Array:
        width = values.shape[1] if values.ndim > 1 else 1
        if len(self.factors) not in (1, width):
            raise InputError(f"it has {len(self.factors)} units for {width} entries in a row")
        if set(self.factors) == {1}:
            return values
        if set(self.factors) <= {1, -1} and values.dtype.kind == "i":
            kind = values.dtype
        else:
            kind = np.dtype(np.float32 if values.dtype == np.float32 else np.float64)
        return np.asarray(operation(values, np.array(self.factors)), kind)


@dataclass(frozen=True)
class Index:
    """A row's place: 0 in the tree, 1 in its entry's list, 2 in a list within that."""

    level: int


@dataclass(frozen=True)
class Constant:
    value: int | float


@dataclass(frozen=True)
class FileIndex:
    """A file's place among those that are imported, from 0."""


Column = Branches | Index | Constant
TableMap = dict[str, Column]


@dataclass(frozen=True)
class ConditionsMap:
    tree: str
    columns: TableMap


@dataclass(frozen=True)
class FileMap:
    tree: str | None
    event: str | None
    run: str | Constant | FileIndex | None
    tables: dict[str, TableMap]
    conditions: dict[str, ConditionsMap]
    document: Mapping[str, Any]  # what all this was read from


class UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML would keep the last of two equal keys and say nothing."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise InputError(f"line {key.start_mark.line + 1}: the key {key.value} comes twice")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def load(source: MappingSource) -> FileMap:
    if isinstance(source, Mapping):
        with located("the mapping"):
            return parse(source)
    with located(source):
        try:
            return parse(parse_yaml(Path(source).read_bytes()))
        except OSError as error:
            raise InputError(error.strerror) from error


def parse_yaml(text: bytes | str) -> Any:
    try:
        return yaml.load(text, UniqueKeyLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # an impossible date is a ValueError
        raise InputError(" ".join(str(error).split())) from error


def parse(document: Any) -> FileMap:
    top = section(document, "tree", "run", "event", "tables", "conditions")
    tables, conditions = {}, {}
    for name, columns in subsection(top, "tables").items():
        with located(f"tables.{name}"):
            tables[as_name(name)] = parse_table(columns)
            if "run" in top and "run" in tables[name]:
                raise InputError("column run: the key `run` at the top already gives it")
    for name, given in subsection(top, "conditions").items():
        with located(f"conditions.{name}"):
            keys = section(given, "tree", "columns")
            if name in tables:
                raise InputError("it is under `tables` too")
            conditions[as_name(name)] = ConditionsMap(text(keys.get("tree", name)), parse_table(keys.get("columns")))
    if not tables and not conditions:
        raise InputError("it has no `tables` and no `conditions`")
    tree, event = (text(top[key]) if key in top else None for key in ("tree", "event"))
    with located("run"):
        run = parse_run(top["run"]) if "run" in top else None
    return FileMap(tree, event, run, tables, conditions, top)


def parse_run(given: Any) -> str | Constant | FileIndex:
    if not isinstance(given, Mapping):
        return text(given)
    if given == {"index": "file"}:
        return FileIndex()
    if set(given) != {"value"}:
        raise InputError("give a branch's name, or `{index: file}`, or a `value`")
    return Constant(whole_number(given["value"], "value", 0))


def parse_table(given: Any) -> TableMap:
    table = {}
    for name, column in section(given).items():
        with located(f"column {name}"):
            if as_name(name).lower() == "event":
                raise InputError("name its branch once for all tables, in the key `event` at the top")
            if name.lower() in table:
                raise InputError("it comes twice")
            table[name.lower()] = parse_column(column)
    if not any(isinstance(column, Branches) for column in table.values()):
        raise InputError("at least one column must have a branch")
    return table


def parse_column(given: Any) -> Column:
    keys = given if isinstance(given, Mapping) else {"branch": given}
    section(keys, "branch", "unit", "scale", "width", "index", "value")
    if set(keys) == {"index"}:
        return Index(whole_number(keys["index"], "index", 0))
    if set(keys) == {"value"}:
        return Constant(number(keys["value"], "value"))
    if "branch" not in keys or keys.keys() & {"index", "value"}:
        raise InputError("give a `branch`, or only an `index`, or only a `value`")
    names = tuple(text(name) for name in listed(keys["branch"]))
    scale = number(keys.get("scale", 1), "scale")
    if scale == 0:
        raise InputError("scale cannot be 0")
    factors = tuple(scale * units.factor(str(unit)) for unit in listed(keys.get("unit", 1)))
    width = whole_number(keys["width"], "width", 1) if "width" in keys else None
    if width and len(names) > 1:
        raise InputError("`width` is for an array in a single branch")
    return Branches(names, factors, width)


def section(given: Any, *keys: str) -> Mapping[str, Any]:
    """A mapping with no other keys than these, if any are listed."""
    if not isinstance(given, Mapping):
        raise InputError("expected keys with values, as in `name: value`")
    for key in given:
        if keys and key not in keys:
            raise missing("key", key, keys)
    return given


def subsection(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    with located(key):
        return section(parent.get(key, {}))


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) and given else [given]


def text(given: Any) -> str:
    if not isinstance(given, str) or not given:
        raise InputError(f"expected a name, not {given!r:.40}. Quote a name that YAML reads as something else")
    return given


def number(given: Any, key: str) -> int | float:
    try:
        value = given if isinstance(given, int) else float(given)  # PyYAML takes 1e-3 for text
        if math.isfinite(value):
            return value
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{key} must be a number, not {given!r:.40}")


def whole_number(given: Any, key: str, least: int) -> int:
    if not isinstance(given, int) or not least <= given < 2**64:
        raise InputError(f"{key} must be a whole number from {least}, not {given!r:.40}")
    return given
