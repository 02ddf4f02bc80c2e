"""A pixel module with its clusters."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from kreco.columns import Array, Table, take_rows
from kreco.datasets import Source
from kreco.errors import InputError
from kreco.plots.calorimeter import row_where
from kreco.plots.common import canvas, opened


def pixel_edges(sensor: Table, pixels: str, axis: str) -> Array:
    """In cm from the middle of the sensor. `pixels` is `rows` or `columns`, and `axis` is `u` or `v`."""
    count = int(sensor[pixels][0])
    chip = int(sensor.get(f"chip_{pixels}", [count])[0])
    widths = np.ones(count)
    widths[::chip] = widths[chip - 1 :: chip] = sensor.get(f"border_{axis}", [1])[0]
    widths[[0, -1]] = sensor.get(f"outer_{axis}", [1])[0]
    edges = np.cumsum(np.append(0, np.floor(256 * widths + 0.5) / 256))
    return np.asarray((edges - edges[-1] / 2) * sensor[f"pitch_{axis}"][0])


def pixels(
    input: Source,
    result: Source,
    *,
    conditions: Source | None = None,
    event: int | None = None,
    run: int | None = None,
    module: int | None = None,
    axes: Axes | None = None,
) -> Figure:
    """A module's fired pixels, with the hits of `kreco-pixels`. By default, the module that has the most."""
    with opened(input) as data:
        chosen, fired = data.chosen_event("pixels", event, run)
    if module is None:
        ids, counts = np.unique(fired["module"], return_counts=True)
        module = int(ids[np.argmax(counts)])
    with opened(result) as data:
        hits = data.event("hits", chosen)
    with opened(input if conditions is None else conditions) as data:
        placement = row_where(data.whole("modules"), "module", module, "modules")
        sensor = row_where(data.whole("sensors"), "sensor", placement["sensor"][0], "sensors")

    u_edges, v_edges = pixel_edges(sensor, "rows", "u"), pixel_edges(sensor, "columns", "v")
    row, column = fired["row"].astype(np.int64), fired["column"].astype(np.int64)
    shown = (fired["module"] == module) & (row >= 0) & (row < len(u_edges) - 1)
    shown &= (column >= 0) & (column < len(v_edges) - 1)
    if not shown.any():
        raise InputError(f"{chosen.name()} has no pixel on module {module}")
    corner_v = np.take(v_edges, np.add.outer(column[shown], [0, 1, 1, 0]))
    corner_u = np.take(u_edges, np.add.outer(row[shown], [0, 0, 1, 1]))
    hits = take_rows(hits, hits["module"] == module)
    offsets = np.stack([hits["x"], hits["y"], hits["z"]], axis=1) - placement["centre"][0]

    figure, axes = canvas(axes, (11, 3.6))
    adc = fired["adc"][shown] if "adc" in fired else np.ones(shown.sum())
    cells = PolyCollection(list(np.stack([corner_v, corner_u], axis=2)), array=adc, cmap="viridis", linewidths=0)
    axes.add_collection(cells)
    along_v, along_u = offsets @ placement["v"][0], offsets @ placement["u"][0]
    axes.scatter(along_v, along_u, s=90, facecolors="none", edgecolors="C3", linewidths=0.7)
    title = f"{chosen.name().capitalize()}, module {module}: {shown.sum():,} pixels, {len(offsets):,} hits (rings)"
    axes.set(xlabel="v (cm)", ylabel="u (cm)", xlim=v_edges[[0, -1]], ylim=u_edges[[0, -1]], title=title)
    figure.colorbar(cells, ax=axes, label="ADC counts", pad=0.01)
    return figure
