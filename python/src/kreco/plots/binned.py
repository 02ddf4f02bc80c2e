"""Rates and widths in bins of a variable, with their errors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from kreco.columns import Array
from kreco.plots.common import label_plainly

# A value, and the ends of its interval of 68.3 %.
Estimate = tuple[float, float, float]
TAIL = 0.15865  # of a Gaussian, beyond one sigma
BINS = 16
WIDEST_RATIO = 3000  # of a logarithmic axis's ends, since a particle may leave next to no energy


@dataclass(frozen=True)
class Variable:
    column: str
    label: str
    logarithmic: bool = False

    def edges(self, values: Array) -> Array:
        """Of bins that hold all but the outermost values. Whole numbers are never split."""
        values = values[np.isfinite(values) & ((values > 0) | (not self.logarithmic))]
        if not len(values):
            return np.array([1.0, 2.0])
        if values.dtype.kind in "iu":
            return np.unique(np.round(np.geomspace(values.min(), values.max() + 1, BINS + 1))) - 0.5
        low, high = np.quantile(values.astype(float), [0.0005, 0.9995])
        if self.logarithmic:
            return np.geomspace(max(low / 1.001, high / WIDEST_RATIO), high * 1.001, BINS + 1)
        return np.linspace(low - 0.001, high + 0.001, BINS + 1)


def rate(passed: Array) -> Estimate | None:
    """In percent, with Wilson's interval, which stays within 0 and 100 and has a width at either."""
    total, count = len(passed), int(np.count_nonzero(passed))
    if total == 0:
        return None
    half = np.sqrt(count * (total - count) / total + 0.25)
    return 100 * count / total, 100 * (count + 0.5 - half) / (total + 1), 100 * (count + 0.5 + half) / (total + 1)


def width(residuals: Array) -> Estimate | None:
    """Half the central 68.3 %. Its error follows from the binomial spread of the two quantiles' ranks."""
    residuals = residuals[np.isfinite(residuals)]
    if len(residuals) < 20:
        return None
    steps = np.sqrt(TAIL * (1 - TAIL) / len(residuals)) * np.array([-1, 0, 1])
    low, high = np.quantile(residuals, [TAIL + steps, 1 - TAIL + steps])
    below, above = (low[2] - low[0]) / 2, (high[2] - high[0]) / 2
    error = np.sqrt(below**2 + above**2 - 2 * TAIL / (1 - TAIL) * below * above) / 2
    value = (high[1] - low[1]) / 2
    return value, value - error, value + error


def draw_binned(
    axes: Axes,
    variable: Variable,
    edges: Array,
    places: Array,
    values: Array,
    estimate: Callable[[Array], Estimate | None],
    label: str | None = None,
    colour: str = "C0",
) -> None:
    """A point for each bin of `places` whose `values` allow an estimate."""
    bins = np.digitize(places, edges) - 1
    points = [
        (edges[number], edges[number + 1], *found)
        for number in range(len(edges) - 1)
        if (found := estimate(values[bins == number])) is not None
    ]
    axes.set(xlabel=variable.label, xscale="log" if variable.logarithmic else "linear", xlim=(edges[0], edges[-1]))
    if variable.logarithmic:
        label_plainly(axes.xaxis)
    if not points:
        return
    left, right, value, low, high = np.array(points).T
    middle = np.sqrt(left * right) if variable.logarithmic else (left + right) / 2
    errors = np.maximum([value - low, high - value], 0)
    axes.errorbar(middle, value, errors, [middle - left, right - middle], "o", c=colour, ms=3, lw=1, label=label)
