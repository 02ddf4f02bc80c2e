"""Plots of the results of `kreco scale`: a panel for each app and scan, and in it a line for each file."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, NullLocator

from kreco.errors import InputError, exit_status
from kreco.plots.results import as_text, labelled_files, make_parser, results_of, save

MOST_COLUMNS = 4


@dataclass(frozen=True)
class Point:
    """The rate of compute at one value: its median and its quartiles."""

    value: str
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class Series:
    """One scan on one machine."""

    app: str
    scan: str
    vary: str
    unit: str
    machine: str
    points: tuple[Point, ...]


def read_results(path: Path, label: str | None = None) -> list[Series]:
    """The scans in a JSON file of `kreco scale`. The machine is named by `label`, or by its device and back end."""
    with results_of("kreco scale", path) as results:
        machine = label or f"{results['device']} ({results['backend']})"
        series = []
        for scan in dict.fromkeys(point["scan"] for point in results["points"]):
            saved = [point for point in results["points"] if point["scan"] == scan]
            unit = "events" if all(point["events"] for point in saved) else "items"
            times = ("compute_median", "compute_upper_quartile", "compute_lower_quartile")
            points = tuple(Point(point["value"], *(point[unit] / point[time] for time in times)) for point in saved)
            series.append(Series(results["app"], scan, saved[0]["vary"], unit, machine, points))
    return series


def _place_values(axes: Axes, lines: Sequence[Series]) -> dict[str, float]:
    """Sets up the x axis, and gives each value its place: numbers by their size, and words in a row."""
    values = list(dict.fromkeys(point.value for line in lines for point in line.points))
    try:
        places = {value: float(value) for value in values}
        if min(places.values()) > 0:
            axes.set_xscale("log")
    except ValueError:
        places = {value: float(place) for place, value in enumerate(values)}
    axes.set_xticks(list(places.values()), [as_text(value) for value in values])
    axes.xaxis.set_minor_locator(NullLocator())
    return places


def _draw_panel(axes: Axes, lines: Sequence[Series], colours: dict[str, str]) -> None:
    places = _place_values(axes, lines)
    for line in lines:
        points = sorted(line.points, key=lambda point: places[point.value])
        x = [places[point.value] for point in points]
        errors = [[point.rate - point.low for point in points], [point.high - point.rate for point in points]]
        colour = colours[line.machine]
        axes.errorbar(x, [point.rate for point in points], errors, marker="o", markersize=4, color=colour)
        if line.vary in ("threads", "ranks"):
            axes.plot(x, [points[0].rate * workers / x[0] for workers in x], linestyle=":", color=colour)

    rates = [point.rate for line in lines for point in line.points]
    if axes.get_xscale() == "log" and max(rates) > 4 * min(rates):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max(rates) < 100 * min(rates) else (1,)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.yaxis.set_major_formatter(EngFormatter())
    first = lines[0]
    axes.set(title=as_text(f"{first.app}: {first.scan}"), xlabel=as_text(first.vary), ylabel=f"{first.unit}/s")
    axes.grid(alpha=0.3)


def draw(series: Sequence[Series], columns: int = MOST_COLUMNS) -> Figure:
    """Medians with their quartiles. A dotted line is perfect scaling from the first point."""
    panels: dict[tuple[str, str, str, str], list[Series]] = {}
    for line in series:
        panel = panels.setdefault((line.app, line.scan, line.vary, line.unit), [])
        if any(other.machine == line.machine for other in panel):
            raise InputError(f"two results of {line.app} are from {line.machine}: tell them apart with --label")
        panel.append(line)
    if not panels:
        raise InputError("there are no measurements to draw")
    colours = {machine: f"C{n}" for n, machine in enumerate(dict.fromkeys(line.machine for line in series))}

    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(max(3.2 * columns, 5), 2.4 * rows + 0.3 * len(colours)), layout="constrained")
    for number, lines in enumerate(panels.values(), 1):
        _draw_panel(figure.add_subplot(rows, columns, number), lines, colours)
    handles = [Line2D([], [], marker="o", color=colour) for colour in colours.values()]
    figure.legend(handles, [as_text(machine) for machine in colours], loc="outside lower center", frameon=False)
    return figure


def _plot(args: argparse.Namespace) -> None:
    if args.columns < 1:
        raise InputError("--columns must be at least 1")
    series = [line for path, label in labelled_files(args) for line in read_results(path, label)]
    scans = {line.scan for line in series}
    if unknown := set(args.scan) - scans:
        raise InputError(f"there is no scan {min(unknown)}. The results have {', '.join(sorted(scans))}")
    save(draw([line for line in series if line.scan in (args.scan or scans)], args.columns), args.output)


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("scaling", "kreco scale", __doc__)
    parser.add_argument("--scan", action="append", default=[], help="draws only this scan. May be repeated")
    parser.add_argument("--columns", type=int, default=MOST_COLUMNS, help="the panels in a row")
    args = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: _plot(args))
