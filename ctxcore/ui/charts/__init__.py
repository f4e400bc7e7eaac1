"""The figures. Each reads without hovering, and in the light and the dark theme."""

from ctxcore.ui.charts.layers import layers, top_of
from ctxcore.ui.charts.measures import budgets, key_ratio, noise_ratio
from ctxcore.ui.charts.plot import draw

__all__ = ["budgets", "draw", "key_ratio", "layers", "noise_ratio", "top_of"]
