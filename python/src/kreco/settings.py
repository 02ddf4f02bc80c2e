"""A configuration from a YAML file and from dicts."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from kreco.errors import InputError
from kreco.native import core
from kreco.reader import PathLike

CONFIGS = Path(__file__).with_name("configs")
"""The folder of the configurations that come with kreco."""

Settings = Mapping[str, Any]
"""Keys of a configuration, nested as in YAML or dotted as in `--set`."""


def configuration(config: PathLike | Settings | None, *overrides: Settings | None) -> core.Configuration:
    if isinstance(config, str | os.PathLike):
        return core.Configuration(config).with_assignments(assignments(*overrides))
    return core.Configuration(None).with_assignments(assignments(config, *overrides))


def assignments(*layers: Settings | None) -> list[str]:
    """As `--set` takes them. A later layer overrides an earlier one."""
    values: dict[str, Any] = {}
    for layer in layers:
        if layer is not None and not isinstance(layer, Mapping):
            raise InputError(f"settings map keys to values, such as {{'vertices.pt_min': 1}}, and are no {type(layer)}")
        values |= dotted(layer or {})
    return [f"{key}={as_yaml(key, value)}" for key, value in values.items()]


def dotted(settings: Settings, parent: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{parent}{key}.")
        else:
            yield f"{parent}{key}", value


def as_yaml(key: str, value: Any) -> str:
    def plain(item: Any) -> Any:
        if isinstance(item, list | tuple | range):
            return [plain(entry) for entry in item]
        return item.tolist() if isinstance(item, np.ndarray | np.generic) else item

    if type(number := plain(value)) in (int, float):  # the usual case in a scan, and PyYAML is slow
        return repr(number)
    try:
        text = yaml.safe_dump([plain(value)], default_flow_style=True, width=float("inf"))
    except yaml.YAMLError as error:
        raise InputError(f"{key}: a value is a number, a word or a list, not {type(value).__name__}") from error
    return text.strip()[1:-1]  # on its own, a scalar would be followed by an end-of-document mark
