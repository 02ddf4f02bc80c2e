"""A fitted ECAL pulse, and a map of clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, EllipseCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from kreco.columns import Array, Table, take_rows
from kreco.datasets import Source
from kreco.errors import InputError
from kreco.events import positions
from kreco.plots.common import canvas, opened


@dataclass(frozen=True)
class Sampling:
    """The keys under `ecal:` that a plot needs, with their defaults."""

    sample_period: float = 25
    peak_sample: int = 5
    bunch_samples: int = 1
    polarity: int = 1
    adc_limits: object = "none"
    time_method: str = "auto"
    time_offsets: tuple[float, ...] = (0, 0)

    @staticmethod
    def of(keys: dict[str, Any]) -> "Sampling":
        offsets = tuple(float(keys.get(region, {}).get("time_offset", 0)) for region in ("barrel", "endcap"))
        return Sampling(**{key: keys[key] for key in keys.keys() & Sampling.__annotations__}, time_offsets=offsets)

    @property
    def triggered(self) -> int:
        """Its entry of bx_amplitude."""
        return self.peak_sample // self.bunch_samples if self.bunch_samples else 0

    def shift(self, frame: Table, crystal: Table, hit: Table) -> float:
        """In samples. Only the template moves the fitted pulse."""
        has_cms_frame = "gain" in frame and frame["adc"].shape[1] == 10
        has_cms_keys = (self.sample_period, self.peak_sample, self.polarity, self.adc_limits) == (25, 5, 1, "none")
        if self.time_method != "template" and has_cms_frame and has_cms_keys:
            return 0
        offset = crystal.get("time_offset", [0])[0] + self.time_offsets[int(crystal.get("region", [0])[0])]
        return float(hit["time"][0] - offset) / float(self.sample_period)


def row_where(table: Table, column: str, value: int, name: str) -> Table:
    """The first row with that value, as a table of one row."""
    rows = np.flatnonzero(table[column] == value)
    if not len(rows):
        raise InputError(f"table {name} has no {column} {value}")
    return take_rows(table, rows[:1])


def signal_and_noise(frame: Table, crystal: Table, polarity: int) -> tuple[Array, Array]:
    """Of each sample, above the pedestal and at gain 12. A saturated sample counts as gain 1."""
    ranges = np.array([2, 0, 1, 2])[frame.get("gain", np.ones_like(frame["adc"]))[0].astype(int)]
    steps = [1, crystal.get("gain12_over_gain6", [2])[0], crystal.get("gain6_over_gain1", [6])[0]]
    factor = np.cumprod(steps)[ranges]
    pedestal, noise = (np.ravel(crystal[name])[ranges] for name in ("pedestal", "noise"))
    return polarity * (frame["adc"][0].astype(float) - pedestal) * factor, noise * factor


def fitted_pulses(amplitudes: Array, peaks: Array, shape: Table, samples: int) -> Array:
    """What each crossing adds to each sample."""
    entries = shape.get("peak", [2])[0] + shape.get("steps", [1])[0] * (np.arange(samples) - peaks[:, np.newaxis])
    heights = np.pad(shape["shape"][0], 1)
    return np.asarray(amplitudes[:, np.newaxis] * np.interp(entries + 1, np.arange(len(heights)), heights))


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
        sampling = Sampling.of(data.recorded_keys("ecal"))
    if channel is None:
        crossings = hits["bx_amplitude"].reshape(len(hits["channel"]), -1)
        others = np.delete(crossings, sampling.triggered, axis=1)
        pile_up = others.max(axis=1) if others.any() else hits["amplitude"]
        lesser, greater = np.sort([hits["amplitude"], pile_up], axis=0)
        channel = int(hits["channel"][np.argmax(lesser**2 / (1 + np.abs(greater)))])
    hit = row_where(hits, "channel", channel, f"rechits, in {chosen.name()},")
    with opened(input) as data:
        frame = row_where(data.event("digis", chosen), "channel", channel, f"digis, in {chosen.name()},")
    with opened(input if conditions is None else conditions) as data:
        crystal = row_where(data.whole("channels"), "channel", channel, "channels")
        shape = row_where(data.whole("pulse_shapes"), "id", crystal.get("shape_id", [0])[0], "pulse_shapes")

    figure, axes = canvas(axes)
    samples, amplitudes = frame["adc"].shape[1], np.ravel(hit["bx_amplitude"])
    times = float(sampling.sample_period) * (np.arange(samples) - sampling.peak_sample)
    peaks = sampling.peak_sample + sampling.bunch_samples * (
        np.arange(len(amplitudes), dtype=float) - sampling.triggered
    )
    peaks[sampling.triggered] += sampling.shift(frame, crystal, hit)
    pulses = fitted_pulses(amplitudes, peaks, shape, samples)
    label = "other crossings"
    for other in np.delete(pulses, sampling.triggered, axis=0):
        if other.any():
            axes.fill_between(times, other, color="C0", alpha=0.25, linewidth=0, label=label)
            label = "_"
    axes.fill_between(times, pulses[sampling.triggered], color="C3", alpha=0.5, linewidth=0, label="triggered crossing")
    axes.plot(times, pulses.sum(axis=0), color="0.3", linewidth=1, label="fit")
    axes.errorbar(times, *signal_and_noise(frame, crystal, sampling.polarity), fmt="ko", markersize=4, label="samples")
    title = f"{chosen.name().capitalize()}, crystal {channel}: {hit['energy'][0]:.3g} GeV"
    axes.set(xlabel="time (ns)", ylabel="ADC counts at gain 12" if "gain" in frame else "ADC counts", title=title)
    axes.legend(frameon=False)
    return figure


def is_flat(channels: Table) -> bool:
    """Whether the cells of each depth lie in a plane across the beam."""
    depths = channels.get("depth", np.ones(len(channels["z"])))
    width = max(np.ptp(channels["x"]), np.ptp(channels["y"]))
    return all(np.ptp(channels["z"][depths == depth]) <= 0.5 * width for depth in np.unique(depths))


def draw_module(axes: Axes, channels: Table, rows: Array, energy: Array, found: Table) -> Collection:
    """Each cell is a disc as wide as the distance to the next."""
    centres = np.stack([channels["x"], channels["y"]], axis=1)
    distances = np.hypot(*(centres - centres[len(centres) // 2]).T)
    pitch = distances[distances > 0].min() if distances.any() else 1

    def discs(offsets: Array, **style: Any) -> Collection:
        shapes = EllipseCollection(
            pitch, pitch, 0, units="xy", offsets=offsets, offset_transform=axes.transData, **style
        )
        return axes.add_collection(shapes)

    discs(centres, facecolors="0.93")
    cells = discs(centres[rows], array=energy, cmap="YlOrRd", norm=LogNorm())
    axes.scatter(found["x"], found["y"], 120, facecolors="none", edgecolors="deepskyblue", linewidths=2)
    xlim, ylim = np.stack([centres.min(axis=0) - pitch, centres.max(axis=0) + pitch], axis=1)
    axes.set(xlabel="x (cm)", ylabel="y (cm)", xlim=xlim, ylim=ylim, aspect="equal")
    return cells


def draw_angles(axes: Axes, channels: Table, rows: Array, energy: Array, found: Table) -> Collection:
    x, y, z = (channels[name][rows] for name in "xyz")
    with np.errstate(divide="ignore", invalid="ignore"):  # a cell on the beam has no place in eta
        eta, phi = np.arcsinh(z / np.hypot(x, y)), np.arctan2(y, x)
    # A cell's area in points squared, roughly: cells differ in size, and some lie behind others.
    cell = np.clip(3 * axes.bbox.width * axes.bbox.height * (72 / axes.figure.dpi) ** 2 / len(channels["z"]), 2, 25)
    cells = axes.scatter(eta, phi, cell, energy, marker="s", cmap="YlOrRd", norm=LogNorm(), linewidths=0)
    rings = 8 + 3 * found["energy"] ** 0.8
    axes.scatter(found["eta"], found["phi"], rings, facecolors="none", edgecolors="navy", linewidths=0.4)
    axes.set(xlabel=r"$\eta$", ylabel=r"$\phi$", ylim=(-np.pi, np.pi))
    return cells


def clusters(
    input: Source,
    result: Source,
    *,
    conditions: Source | None = None,
    event: int | None = None,
    run: int | None = None,
    axes: Axes | None = None,
) -> Figure:
    """An event's hits with the clusters of `kreco-clusters`: in eta and phi, or for a flat module in x and y."""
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

    figure, axes = canvas(axes, (7, 5.6))
    draw = draw_module if is_flat(channels) else draw_angles
    cells = draw(axes, channels, rows[shown], hits["energy"][shown], found)
    figure.colorbar(cells, ax=axes, label="energy of a hit (GeV)")
    axes.set_title(f"{chosen.name().capitalize()}: {len(shown):,} hits, {len(found['energy']):,} clusters (rings)")
    return figure
