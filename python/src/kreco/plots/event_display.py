"""The event display: hits, tracks and vertices, across and along the beam."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from kreco.columns import Array, Table, take_rows
from kreco.datasets import Source
from kreco.errors import InputError
from kreco.plots.common import opened
from kreco.plots.tracking import vertex_colours


def paths(tracks: Table, links: Table, hits: Table) -> list[Array]:
    """Each track's points (x, y, z), from the beam line outwards."""
    links = take_rows(links, np.lexsort((links["order"], links["track"])))
    rows = pd.Index(hits["hit"]).get_indexer(pd.Index(links["hit"]))
    if np.any(rows < 0):
        raise InputError("a candidate has a hit that is not in the table hits, so this is not the result of that input")
    points = np.column_stack([hits[axis][rows] for axis in "xyz"])
    first, end = (np.searchsorted(links["track"], tracks["track"], side) for side in ("left", "right"))
    return [np.vstack([(0, 0, z0), points[a:b]]) for z0, a, b in zip(tracks["z0"], first, end, strict=True)]


def along_beam(points: Array, upper: Array | bool) -> Array:
    """z and r, with r negated for what is drawn in the lower half."""
    return np.column_stack([points[:, 2], np.where(upper, 1, -1) * np.hypot(points[:, 0], points[:, 1])])


def display(input: Source, result: Source, *, event: int | None = None, run: int | None = None) -> Figure:
    """An event's hits, and the good tracks and the vertices that `kreco-chain` found, in the vertices' colours."""
    with opened(result) as data, opened(input) as given:
        chosen, tracks = data.chosen_event("tracks", event, run)
        hits = (given if "hits" in given else data).event("hits", chosen)
        links, found, owners = (data.event(name, chosen) for name in ("candidates", "vertices", "track_vertex"))
        beam_spot = data.recorded_keys("tracks").get("beam_spot", (0, 0, 0))
    # Tracks and vertices are measured from the beam spot, and hits are global.
    hits.update({axis: hits[axis] - float(origin) for axis, origin in zip("xyz", beam_spot, strict=True)})
    tracks = take_rows(tracks, tracks["quality"] == 1)
    vertex = pd.Series(owners["vertex"], owners["track"]).reindex(tracks["track"], fill_value=-1).to_numpy()
    # The tracks of no vertex lie underneath, and those of the leading one on top.
    order = np.argsort(np.select([vertex < 0, vertex > 0], [0, 1], 2), kind="stable")
    lines = paths(take_rows(tracks, order), links, hits)
    colours, widths = vertex_colours(vertex[order], found), np.where(vertex[order] == 0, 0.9, 0.3)
    points = np.column_stack([hits[axis] for axis in "xyz"])

    figure, (across, along) = plt.subplots(1, 2, figsize=(12, 4.4), width_ratios=(1, 2), layout="constrained")
    across.add_collection(LineCollection([line[:, :2] for line in lines], colors=colours, linewidths=widths))
    across.scatter(points[:, 0], points[:, 1], 0.5, "0.2", linewidths=0, zorder=2, rasterized=True)
    across.set(xlabel="x (cm)", ylabel="y (cm)", aspect="equal")
    along.add_collection(
        LineCollection([along_beam(line, bool(line[-1, 1] >= 0)) for line in lines], colors=colours, linewidths=widths)
    )
    z, r = along_beam(points, points[:, 1] >= 0).T
    along.scatter(z, r, 0.5, "0.2", linewidths=0, zorder=2, rasterized=True)
    along.scatter(
        found["z"], np.zeros_like(found["z"]), 14, vertex_colours(found["vertex"], found), ec="k", lw=0.3, zorder=3
    )
    along.set(xlabel="z (cm)", ylabel="r (cm), with the sign of y")
    figure.suptitle(
        f"Event {chosen.numbers[0]}: {len(points):,} hits, {len(lines):,} tracks, {len(found['z']):,} vertices"
    )
    return figure
