"""A plot of the results of `kreco score`: a row for each workload and for the score, and in it a bar for each file."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kreco.errors import InputError, exit_status
from kreco.plots.results import as_text, labelled_files, make_parser, results_of, save


@dataclass(frozen=True)
class Rate:
    """Events a second, with the lower quartile and the best of the passes."""

    value: float
    low: float
    high: float
    correct: bool = True


@dataclass(frozen=True)
class Score:
    machine: str
    version: int
    rates: dict[str, Rate]
    """By workload, and last the score itself if there is one."""


def read_score(path: Path, label: str | None = None) -> Score:
    """A JSON file of `kreco score`. The machine is named by `label`, or by its device and the file."""
    with results_of("kreco score", path) as results:
        figures = ("events_per_second", "lower_quartile", "best")
        rates = {}
        for name, entry in results["workloads"].items():
            if entry["events_per_second"] is not None:
                value, low, high = (float(entry[figure]) for figure in figures)
                rates[name] = Rate(value, low, high, entry["correct"])
        if results["score"] is not None:
            mean = float(results["score"])
            rates["score"] = Rate(mean, mean, mean)
        machine = label or f"{results['machine']['card'] or results['machine']['cpu']} ({path.stem})"
        score = Score(machine, int(results["workloads_version"]), rates)
    if not rates:
        raise InputError(f"{path}: its workloads were only checked, so there are no rates to draw")
    return score


def _caption(rate: Rate, first: Rate | None) -> str:
    if not rate.correct:
        return "WRONG"
    return f"{rate.value:,.0f}" + (f" ({rate.value / first.value:.2f}x)" if first and first.correct else "")


def draw(scores: Sequence[Score]) -> Figure:
    """Rates with their ranges, and their ratios to those of the first file."""
    if len(versions := sorted({score.version for score in scores})) > 1:
        raise InputError(f"scores of the workloads' versions {versions[0]} and {versions[1]} cannot be compared")
    names = sorted(dict.fromkeys(name for score in scores for name in score.rates), key=lambda name: name == "score")
    figure = Figure(figsize=(8, 1 + (0.12 + 0.18 * len(scores)) * (len(names) + 1)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="events/s")
    height = 0.8 / len(scores)
    bar_groups = []
    for number, score in enumerate(scores):
        rates = score.rates.values()
        places = [names.index(name) - 0.4 + height * (number + 0.5) for name in score.rates]
        errors = [[rate.value - rate.low for rate in rates], [rate.high - rate.value for rate in rates]]
        bar_groups.append(axes.barh(places, [rate.value for rate in rates], height, xerr=errors))
        firsts = scores[0].rates if number > 0 else {}
        captions = [_caption(rate, firsts.get(name)) for name, rate in score.rates.items()]
        axes.bar_label(bar_groups[-1], captions, padding=4, fontsize="small")
    axes.set_yticks(range(len(names)), [as_text(name) for name in names])
    axes.invert_yaxis()
    axes.margins(x=0.25, y=0.02)
    axes.xaxis.set_major_formatter(EngFormatter())
    handles = [bars.patches[0] for bars in bar_groups]
    figure.legend(handles, [as_text(score.machine) for score in scores], loc="outside lower center", frameon=False)
    return figure


def _plot(args: argparse.Namespace) -> None:
    save(draw([read_score(path, label) for path, label in labelled_files(args)]), args.output)


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("score", "kreco score", __doc__)
    args = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: _plot(args))
