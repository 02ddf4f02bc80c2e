"""Datasets and apps of kreco. `kreco.root` converts ROOT files, and `kreco.plots` draws results."""

from kreco.apps import App, run
from kreco.datasets import Dataset, iterate, read, write
from kreco.errors import InputError, KrecoError, KrecoWarning
from kreco.native import backend
from kreco.settings import CONFIGS
from kreco.tools import derive, matches, simulate, validate

__all__ = [
    "CONFIGS",
    "App",
    "Dataset",
    "InputError",
    "KrecoError",
    "KrecoWarning",
    "backend",
    "derive",
    "iterate",
    "matches",
    "read",
    "run",
    "simulate",
    "validate",
    "write",
]
