"""Plots of the apps' results. Each takes datasets on disk or in memory, and returns a Matplotlib figure."""

from kreco.plots.calorimeter import clusters, pulse
from kreco.plots.event_display import display
from kreco.plots.matches import performance
from kreco.plots.modules import pixels
from kreco.plots.tracking import dedx, pulls, vertices

__all__ = ["clusters", "dedx", "display", "performance", "pixels", "pulls", "pulse", "vertices"]
