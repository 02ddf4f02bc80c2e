"""What the plots of `kreco scale` and `kreco score` share: JSON files from any machines, and one picture of them."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from kreco.errors import InputError, show
from kreco.outputs import staged


@contextmanager
def results_of(command: str, path: Path) -> Iterator[Any]:
    """The file's JSON. Whatever the caller then misses in it is an `InputError`."""
    try:
        yield json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise InputError(f"{path}: this is not a JSON file that `{command}` wrote") from error


def as_text(words: str) -> str:
    """Matplotlib takes what lies between dollar signs for a formula."""
    return words.replace("$", r"\$")


def make_parser(plot: str, command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"kreco-plot {plot}", description=description)
    parser.add_argument("results", nargs="+", type=Path, help=f"JSON files of `{command}`, from any machines")
    parser.add_argument("-o", "--output", required=True, type=Path, help="the picture: .svg, .png or .pdf")
    parser.add_argument("--label", action="append", help="names the machine of each file, in their order")
    return parser


def labelled_files(args: argparse.Namespace) -> list[tuple[Path, str | None]]:
    if args.label and len(args.label) != len(args.results):
        raise InputError(f"give one --label for each of the {len(args.results)} files, or none")
    return list(zip(args.results, args.label or [None] * len(args.results), strict=True))


def save(figure: Figure, output: Path) -> None:
    if output.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError(f"{output}: the name must end in .svg, .png or .pdf")
    with staged(output) as partial, rc_context({"svg.fonttype": "none"}):
        figure.savefig(partial)
    show(f"Wrote {output}")
