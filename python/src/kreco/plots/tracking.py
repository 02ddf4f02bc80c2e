"""Pulls of the track fit, vertices along z, and dE/dx against momentum."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from kreco.columns import Array, Table, row_count, take_rows
from kreco.datasets import Source
from kreco.errors import InputError, warn
from kreco.plots.common import canvas, events_of_rows, label_plainly, opened
from kreco.tools import matches

# Each parameter, with its variance's place in `cov`.
HELIX = {"phi": 0, "d0": 5, "q_over_pt": 9, "cot_theta": 12, "z0": 14}
NO_VERTEX = "0.75"


def same_tracks(left: Table, right: Table) -> tuple[Table, Table]:
    """The rows of the tracks that both tables have, side by side."""
    left_events, right_events = events_of_rows(left), events_of_rows(right)
    known = right_events.distinct()
    left_keys, right_keys = (
        pd.MultiIndex.from_arrays([events.positions_in(known), table["track"]])
        for events, table in ((left_events, left), (right_events, right))
    )
    if right_keys.has_duplicates:
        raise InputError("a track has more than one row in its event")
    rows = right_keys.get_indexer(left_keys)
    if not np.any(rows >= 0):
        raise InputError("the datasets have no track in common. They are matched by `event` and `track`")
    return take_rows(left, rows >= 0), take_rows(right, rows[rows >= 0])


def pulls_by_number(tracks: Table, truth: Table) -> dict[str, Array]:
    """For candidates that came with the truth, and have its numbers."""
    tracks, true = same_tracks(tracks, truth)
    fitted = tracks["status"] == 0
    residuals = {name: tracks[name][fitted].astype(float) - true[name][fitted] for name in HELIX}
    residuals["phi"] = (residuals["phi"] + np.pi) % (2 * np.pi) - np.pi
    return {name: residuals[name] / np.sqrt(tracks["cov"][fitted, variance]) for name, variance in HELIX.items()}


def pulls_by_hits(truth: Source, result: Source) -> dict[str, Array]:
    """For a finder's tracks, whose numbers say nothing of the truth."""
    found = matches("tracks", truth, result)["tracks_found"]
    return {name: found[f"{name}_pull"][np.isfinite(found["z0_pull"])] for name in HELIX}


def pulls(truth: Source, result: Source) -> Figure:
    """The five parameters of `kreco-tracks` less their true values, in units of the fitted error."""
    with opened(truth) as simulated, opened(result) as data:
        if "candidates" not in simulated and ("hits" in simulated or "pixels" in simulated):
            values = pulls_by_hits(truth, result)
        else:
            values = pulls_by_number(data.whole("tracks"), simulated.whole("truth"))
    if not row_count(values):
        raise InputError("no true track was fitted")

    figure, panels = plt.subplots(1, len(HELIX), figsize=(12, 3), sharey=True, layout="constrained")
    edges = np.linspace(-5, 5, 51)
    normal = row_count(values) * (edges[1] - edges[0]) * np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    for axes, (name, pull) in zip(panels, values.items(), strict=True):
        low, high = np.quantile(pull, [0.1585, 0.8415])  # the width of `kreco validate`
        axes.stairs(np.histogram(pull, edges)[0], edges, fill=True, alpha=0.6)
        axes.plot(edges, normal, color="0.2", linewidth=1, label="width 1")
        axes.set(xlabel="(fit - truth) / error", title=f"{name}: width {(high - low) / 2:.2f}")
    panels[0].set(ylabel="tracks")
    panels[-1].legend(frameon=False, handlelength=1)
    return figure


def vertex_colours(vertex: Array, found: Table) -> list[str]:
    """Neighbours along z get different colours."""
    palette = ["C0", "C1", "C2", "C4", "C5", "C6", "C8", "C9"]
    by_z = found["vertex"][np.argsort(found["z"])].tolist()
    colours = {number: palette[place % len(palette)] for place, number in enumerate(by_z)} | {0: "C3"}
    return [colours.get(number, NO_VERTEX) for number in vertex.tolist()]


def vertices(
    input: Source, result: Source, *, event: int | None = None, run: int | None = None, axes: Axes | None = None
) -> Figure:
    """An event's tracks along z, in the colours of their vertices from `kreco-vertices`. The leading one is red."""
    with opened(input) as data:
        chosen, tracks = data.chosen_event("tracks", event, run)
        true_z = data.event("true_vertices", chosen)["z"] if "true_vertices" in data else None
    with opened(result) as data:
        found = data.event("vertices", chosen)
        links = data.event("track_vertex", chosen)
    if row_count(links) != row_count(tracks):
        warn(
            f"{chosen.name()} has {row_count(tracks):,} tracks in the input and {row_count(links):,} in the result. "
            "Is this the result of that input?"
        )
    links, tracks = same_tracks(links, tracks)

    figure, axes = canvas(axes, (9, 4.2))
    shown = np.flatnonzero(np.isfinite(tracks["z0"]) & np.isfinite(tracks["pt"]) & (tracks["pt"] > 0))
    shown = shown[np.argsort(links["vertex"][shown] >= 0, kind="stable")]  # unused tracks lie underneath
    colours = vertex_colours(links["vertex"][shown], found)
    axes.scatter(tracks["z0"][shown], tracks["pt"][shown], 7, colours, linewidths=0)
    along_z = axes.get_xaxis_transform()
    axes.vlines(found["z"], 0.93, 0.965, vertex_colours(found["vertex"], found), transform=along_z, linewidth=1)
    title = f"{chosen.name().capitalize()}: {len(found['z']):,} vertices (coloured ticks)"
    if true_z is not None:
        axes.vlines(true_z, 0.965, 1, "k", transform=along_z, linewidth=1)
        title = f"{chosen.name().capitalize()}: {len(found['z']):,} vertices found, {len(true_z):,} true (black)"
    axes.set(xlabel="z (cm)", ylabel=r"track $p_\mathrm{T}$ (GeV)", yscale="log", title=title)
    axes.margins(y=0.1)
    label_plainly(axes.yaxis)
    return figure


def dedx(momenta: Source, result: Source, *, table: str = "truth", axes: Axes | None = None) -> Figure:
    """`dedx_tot` of `kreco-dedx` against momentum, which is the column `p` of a table with `event` and `track`."""
    with opened(momenta) as tracks, opened(result) as data:
        losses, particles = same_tracks(data.whole("dedx"), tracks.whole(table))
    shown = (losses["dedx_tot"] > 0) & np.isfinite(particles["p"]) & (particles["p"] > 0)
    if not shown.any():
        raise InputError("no track has both a dE/dx and a momentum")
    momentum, loss = particles["p"][shown], losses["dedx_tot"][shown]

    figure, axes = canvas(axes)
    bins = [np.geomspace(values.min() / 1.05, values.max() * 1.05, 161) for values in (momentum, loss)]
    *_, image = axes.hist2d(momentum, loss, bins, norm=LogNorm(), rasterized=True)
    figure.colorbar(image, ax=axes, label="tracks")
    axes.set(xscale="log", yscale="log", xlabel="p (GeV)", ylabel="dE/dx", title=f"{len(loss):,} tracks")
    label_plainly(axes.xaxis, axes.yaxis)
    return figure
