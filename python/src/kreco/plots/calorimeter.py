"""A fitted ECAL pulse, and a map of clusters."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from kreco.columns import Array, Table, take_rows
from kreco.datasets import Source
from kreco.errors import InputError
from kreco.events import positions
from kreco.plots.common import canvas, opened

SAMPLES = 10
IN_TIME = 5  # the sample, and the entry of bx_amplitude, of the triggered crossing
SHAPE_PEAK = 2
SAMPLE_NS = 25


def row_where(table: Table, column: str, value: int, name: str) -> Table:
    """The first row with that value, as a table of one row."""
    rows = np.flatnonzero(table[column] == value)
    if not len(rows):
        raise InputError(f"table {name} has no {column} {value}")
    return take_rows(table, rows[:1])


def signal_and_noise(frame: Table, crystal: Table) -> tuple[Array, Array]:
    """Of each sample, above the pedestal and at gain 12. A saturated sample counts as gain 1."""
    ranges = np.array([2, 0, 1, 2])[frame["gain"][0].astype(int)]
    steps = [1, crystal.get("gain12_over_gain6", [2])[0], crystal.get("gain6_over_gain1", [6])[0]]
    factor = np.cumprod(steps)[ranges]
    return (frame["adc"][0] - crystal["pedestal"][0][ranges]) * factor, crystal["noise"][0][ranges] * factor


def fitted_pulses(hit: Table, shape: Array) -> Array:
    """What each crossing adds to each sample."""
    padded = np.pad(shape, SAMPLES)
    unit_pulses = [padded[SAMPLES + SHAPE_PEAK - crossing :][:SAMPLES] for crossing in range(SAMPLES)]
    return np.asarray(hit["bx_amplitude"][0][:, np.newaxis] * unit_pulses)


def pulse(
    input: Source,
    result: Source,
    *,
    conditions: Source | None = None,
    event: int | None = None,
    run: int | None = None,
    channel: int | None = None,
    axes: Axes | None = None,
) -> Figure:
    """A frame's samples with the pulses of `kreco-ecal`. By default, one with as much pile-up as signal."""
    with opened(result) as data:
        chosen, hits = data.chosen_event("rechits", event, run)
    if channel is None:
        pile_up = np.delete(hits["bx_amplitude"], IN_TIME, axis=1).max(axis=1)
        lesser, greater = np.sort([hits["amplitude"], pile_up], axis=0)
        channel = int(hits["channel"][np.argmax(lesser**2 / (1 + np.abs(greater)))])
    hit = row_where(hits, "channel", channel, f"rechits, in {chosen.name()},")
    with opened(input) as data:
        frame = row_where(data.event("digis", chosen), "channel", channel, f"digis, in {chosen.name()},")
    with opened(input if conditions is None else conditions) as data:
        crystal = row_where(data.whole("channels"), "channel", channel, "channels")
        shape = row_where(data.whole("pulse_shapes"), "id", crystal["shape_id"][0], "pulse_shapes")["shape"][0]

    figure, axes = canvas(axes)
    times = SAMPLE_NS * (np.arange(SAMPLES) - IN_TIME)
    pulses = fitted_pulses(hit, shape)
    label = "other crossings"
    for other in np.delete(pulses, IN_TIME, axis=0):
        if other.any():
            axes.fill_between(times, other, color="C0", alpha=0.25, linewidth=0, label=label)
            label = "_"
    axes.fill_between(times, pulses[IN_TIME], color="C3", alpha=0.5, linewidth=0, label="triggered crossing")
    axes.plot(times, pulses.sum(axis=0), color="0.3", linewidth=1, label="fit")
    axes.errorbar(times, *signal_and_noise(frame, crystal), fmt="ko", markersize=4, label="samples")
    title = f"{chosen.name().capitalize()}, crystal {channel}: {hit['energy'][0]:.3g} GeV"
    axes.set(xlabel="time (ns)", ylabel="ADC counts at gain 12", title=title)
    axes.legend(frameon=False)
    return figure


def clusters(
    input: Source,
    result: Source,
    *,
    conditions: Source | None = None,
    event: int | None = None,
    run: int | None = None,
    axes: Axes | None = None,
) -> Figure:
    """An event's hits in eta and phi, with the clusters of `kreco-clusters`."""
    with opened(input) as data:
        chosen, hits = data.chosen_event("rechits", event, run)
    with opened(result) as data:
        found = data.event("clusters", chosen)
    with opened(input if conditions is None else conditions) as data:
        channels = data.whole("channels")

    rows = positions(hits["channel"], channels["channel"])
    shown = np.flatnonzero((rows >= 0) & np.isfinite(hits["energy"]) & (hits["energy"] > 0))
    if not len(shown):
        raise InputError(f"{chosen.name()} has no hit with energy in a known channel")
    shown = shown[np.argsort(hits["energy"][shown])]  # the highest on top, where depths overlap
    x, y, z = (channels[name][rows[shown]] for name in "xyz")

    figure, axes = canvas(axes, (7, 5.6))
    eta, phi = np.arcsinh(z / np.hypot(x, y)), np.arctan2(y, x)
    # A cell's area in points squared, roughly: cells differ in size, and some lie behind others.
    cell = np.clip(3 * axes.bbox.width * axes.bbox.height * (72 / figure.dpi) ** 2 / len(channels["channel"]), 2, 25)
    energy = hits["energy"][shown]
    cells = axes.scatter(eta, phi, cell, energy, marker="s", cmap="YlOrRd", norm=LogNorm(), linewidths=0)
    rings = 8 + 3 * found["energy"] ** 0.8
    axes.scatter(found["eta"], found["phi"], rings, facecolors="none", edgecolors="navy", linewidths=0.4)
    figure.colorbar(cells, ax=axes, label="energy of a hit (GeV)")
    title = f"{chosen.name().capitalize()}: {len(shown):,} hits, {len(rings):,} clusters (rings)"
    axes.set(xlabel=r"$\eta$", ylabel=r"$\phi$", ylim=(-np.pi, np.pi), title=title)
    return figure
