"""Figures from tables and matrices. Each function draws on `ax`, or on a new figure, and returns the axes."""

from effconn.plot.links import network, wiring
from effconn.plot.nodes import decomposition, series
from effconn.plot.style import COLORS, band, use_style

__all__ = ["COLORS", "band", "decomposition", "network", "series", "use_style", "wiring"]
