"""Figures from tables and matrices. Each function draws on `ax`, or on a new figure, and returns the axes."""

from effconn.plot.style import COLORS, band, use_style

__all__ = ["COLORS", "band", "use_style"]
