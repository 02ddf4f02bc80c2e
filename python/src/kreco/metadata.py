"""What a copy of a dataset keeps of its metadata."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import yaml

PATH_KEYS = ("input", "conditions", "output")


def without_paths(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """An absolute path in the configuration would give away its user's folders, so only its last name is kept."""
    try:
        configuration = yaml.compose(str(metadata.get("configuration", "")), yaml.SafeLoader)
    except yaml.YAMLError:
        configuration = None
    if not isinstance(configuration, yaml.MappingNode):
        return dict(metadata)
    values = [value for key, value in configuration.value if key.value in PATH_KEYS]
    nodes = [node for value in values for node in (value.value if isinstance(value, yaml.SequenceNode) else [value])]
    absolute = [node for node in nodes if isinstance(node, yaml.ScalarNode) and PurePath(node.value).is_absolute()]
    for node in absolute:
        node.value, node.style = PurePath(node.value).name, '"'
    changed = {"configuration": yaml.serialize(configuration, allow_unicode=True)} if absolute else {}
    return dict(metadata) | changed
