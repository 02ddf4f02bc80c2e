"""The command `kreco-plot`."""

import inspect
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from kreco import plots, scaling, scores
from kreco.errors import InputError, exit_status, show
from kreco.outputs import staged

# Each plot, with what it shows and what its first dataset is.
PLOTS: dict[str, tuple[Callable[..., Figure], str, str]] = {
    "pulse": (plots.pulse, "a frame's samples and fitted pulses", "the input of kreco-ecal"),
    "clusters": (plots.clusters, "an event's hits and clusters", "the input of kreco-clusters"),
    "pixels": (plots.pixels, "a module's pixels and hits", "the input of kreco-pixels"),
    "performance": (plots.performance, "efficiency, fake rate and resolution", "the --output of kreco validate"),
    "pulls": (plots.pulls, "the pulls of the track fit", "the simulated input of kreco-tracks"),
    "vertices": (plots.vertices, "an event's tracks and vertices along z", "the input of kreco-vertices"),
    "display": (plots.display, "an event's hits, tracks and vertices", "the input of kreco-chain"),
    "dedx": (plots.dedx, "dE/dx against momentum", "a dataset with the tracks' momenta"),
}

# A plot has the flags for which its function has a parameter.
FLAGS: dict[str, dict[str, Any]] = {
    "conditions": {"help": "default: the input"},
    "event": {"type": int, "help": "its number. Default: the first"},
    "run": {"type": int, "help": "the event's run, where several have that number"},
    "channel": {"type": int, "help": "default: one with as much pile-up as signal"},
    "module": {"type": int, "help": "default: the one with the most pixels"},
    "of": {"help": "tracks, candidates, vertices or clusters. Default: the first of those that is there"},
    "table": {"default": "truth", "help": "the table with event, track and p. Default: truth"},
}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="kreco-plot", description="Draws the results of kreco's apps.")
    commands = parser.add_subparsers(required=True, title="plots")
    for name, (draw, subject, source) in PLOTS.items():
        command = commands.add_parser(name, help=subject, description=f"Draws {subject}.")
        command.add_argument("input", help=source)
        if "result" in inspect.signature(draw).parameters:
            command.add_argument("result", help="the app's output")
        command.add_argument("--output", required=True, type=Path, help="a picture, such as plot.png, .pdf or .svg")
        for flag, settings in FLAGS.items():
            if flag in inspect.signature(draw).parameters:
                command.add_argument(f"--{flag}", **settings)
        command.set_defaults(draw=draw)
    # These have parsers of their own.
    commands.add_parser("scaling", help="the results of `kreco scale`")
    commands.add_parser("score", help="the results of `kreco score`")
    return parser


def save(draw: Callable[..., Figure], input: str, output: Path, **flags: Any) -> None:
    if output.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{output}: the name must end in a picture format, such as .png, .pdf or .svg")
    figure = draw(input, **flags)
    with staged(output) as partial:
        figure.savefig(partial, dpi=150)
    show(f"Wrote {output}")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    matplotlib.use("agg")
    if arguments[:1] == ["scaling"]:
        return scaling.main(arguments[1:])
    if arguments[:1] == ["score"]:
        return scores.main(arguments[1:])
    options = make_parser().parse_args(arguments)
    return exit_status("kreco-plot", lambda: save(**vars(options)))
