"""Efficiency, fake rate and resolution, from the tables of `kreco validate --output`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kreco.columns import Array, Table
from kreco.datasets import Source
from kreco.errors import InputError
from kreco.plots.binned import Variable, draw_binned, rate, width
from kreco.plots.common import opened

PT = Variable("pt", r"$p_\mathrm{T}$ (GeV)", logarithmic=True)
ETA = Variable("eta", r"$\eta$")
TRACKS = Variable("n_tracks", "tracks", logarithmic=True)
ENERGY = Variable("energy", "energy (GeV)", logarithmic=True)
MICROMETRES = 1e4


@dataclass
class Panel:
    """What one quantity is measured on. Each series has its objects' places and values, by its name in the legend."""

    label: str
    against: str
    is_rate: bool = True
    series: dict[str, tuple[Array, Array]] = field(default_factory=dict)

    def add(self, places: Array, values: Array, chosen: Array | None = None, name: str = "") -> "Panel":
        self.series[name] = (places, values) if chosen is None else (places[chosen], values[chosen])
        return self


def efficiency() -> Panel:
    return Panel("efficiency (%)", "true")


def fake_rate() -> Panel:
    return Panel("fake rate (%)", "found")


def resolution(of: str) -> Panel:
    return Panel(f"resolution of {of}", "true", is_rate=False)


def track_panels(true: Table, found: Table, variable: Variable) -> list[Panel]:
    name = variable.column
    counted = true["accepted" if variable == PT else "findable"] == 1
    found_of_true, fakes = efficiency(), fake_rate()
    is_fit = "d0_residual" in found
    if "quality" in found:
        found_of_true.add(true[name], true["good_matches"] > 0, counted, "good tracks")
        fakes.add(found[name], found["matched"] == 0, found["quality"] == 1, "good tracks")
    if not is_fit:
        found_of_true.add(true[name], true["matches"] > 0, counted, "candidates")
        if name not in found:  # only the fit gives a fake a momentum
            return [found_of_true]
        return [found_of_true, fakes.add(found[name], found["matched"] == 0, name="candidates")]
    places = found[f"true_{name}"]
    return [
        found_of_true,
        fakes,
        resolution(r"$p_\mathrm{T}$ (%)").add(places, 100 * found["q_over_pt_residual"] * found["true_pt"]),
        resolution("$d_0$ (µm)").add(places, MICROMETRES * found["d0_residual"]),
        resolution("$z_0$ (µm)").add(places, MICROMETRES * found["z0_residual"]),
    ]


def vertex_panels(true: Table, found: Table, variable: Variable) -> list[Panel]:
    return [
        efficiency().add(true[variable.column], true["matches"] > 0),
        fake_rate().add(found[variable.column], found["matched"] == 0),
        resolution("z (µm)").add(found[f"true_{variable.column}"], MICROMETRES * found["z_residual"]),
    ]


def cluster_panels(true: Table, found: Table, variable: Variable) -> list[Panel]:
    return [
        efficiency().add(true[variable.column], true["matches"] > 0),
        fake_rate().add(found[variable.column], found["matched"] == 0),
        resolution("energy (%)").add(true[variable.column], 100 * true["response"]),
    ]


# By the table that was validated. The first that a dataset has is the default.
SUBJECTS = {
    "tracks": (track_panels, (PT, ETA)),
    "candidates": (track_panels, (PT, ETA)),
    "vertices": (vertex_panels, (TRACKS,)),
    "clusters": (cluster_panels, (ENERGY, ETA)),
}


def draw_row(row: Sequence[Axes], panels: Sequence[Panel], variable: Variable) -> None:
    edges = variable.edges(np.concatenate([places for places, _ in panels[0].series.values()]))
    for axes, panel in zip(row, panels, strict=True):
        for number, (name, (places, values)) in enumerate(panel.series.items()):
            draw_binned(axes, variable, edges, places, values, rate if panel.is_rate else width, name, f"C{number}")
        axes.set(xlabel=f"{panel.against} {variable.label}", ylabel=panel.label)
        top = 1.1 * max(axes.get_ylim()[1], 1)
        axes.set_ylim(-0.03 * top, min(top, 103) if panel.is_rate else top)
        axes.grid(alpha=0.3)
        axes.tick_params(labelsize=8)
        if not axes.containers:
            axes.text(0.5, 0.5, "too few entries", ha="center", color="0.4", transform=axes.transAxes)
        elif any(panel.series):
            axes.legend()


def performance(matches: Source, *, of: str | None = None) -> Figure:
    """Efficiency, fake rate and resolution of "tracks", "candidates", "vertices" or "clusters", with error bars."""
    with opened(matches) as data:
        present = [name for name in SUBJECTS if f"{name}_true" in data and f"{name}_found" in data]
        if not present:
            raise InputError("there are no matches to draw. Write them with kreco validate APP TRUTH RESULT --output")
        subject = of or present[0]
        if subject not in present:
            raise InputError(f"there are matches of {', '.join(present)}, but none of {subject}")
        true, found = data.whole(f"{subject}_true"), data.whole(f"{subject}_found")
    panels_of, variables = SUBJECTS[subject]
    rows = [panels_of(true, found, variable) for variable in variables]

    size = (3.3 * len(rows[0]) + 0.7, 2.9 * len(rows) + 0.4)
    figure, grid = plt.subplots(len(rows), len(rows[0]), figsize=size, squeeze=False, layout="constrained")
    for row, panels, variable in zip(grid, rows, variables, strict=True):
        draw_row(row, panels, variable)
    figure.suptitle(f"{subject.capitalize()}: {len(true['matches']):,} true, {len(found['matched']):,} found")
    return figure
