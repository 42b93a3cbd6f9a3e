"""Least squares: many candidates at once, residuals, and autoregressions."""
