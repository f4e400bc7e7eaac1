"""The parts that the figures share, as Plotly's plain dicts, and the call that shows one."""

from collections.abc import Sequence
from typing import Any

# Plotly uses pandas if it finds it in sys.modules, even while another run's thread is only halfway
# through importing it. Importing it here makes every run wait until it is whole.
import pandas  # noqa: F401  # pyright: ignore[reportMissingTypeStubs, reportUnusedImport]
import plotly.graph_objects as go  # pyright: ignore[reportMissingTypeStubs]
import streamlit as st

Spec = dict[str, Any]
Figure = tuple[list[Spec], Spec]
"""Traces and a layout."""

_CONFIG = {"displayModeBar": False}


def draw(figure: Figure, key: str, *, clickable: bool = False) -> int | None:
    """Show a figure. If it is clickable, return the call that was clicked."""
    data, layout = figure
    spec = go.Figure(data, layout | {"dragmode": False})
    plot = st.plotly_chart  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    if not clickable:
        plot(spec, key=key, config=_CONFIG)
        return None
    event = plot(spec, key=key, config=_CONFIG, on_select="rerun", selection_mode="points")
    points = event["selection"]["points"]
    return round(points[0]["x"]) if points else None


def framed(height: int, legend_rows: int) -> Spec:
    """Fixed margins, so that two charts side by side keep one scale whatever their legends hold."""
    legend = 10 + 19 * legend_rows
    below_axis = {"x": 0, "y": legend / height, "yref": "container", "yanchor": "top"}
    return {
        "height": height,
        "margin": {"l": 44, "r": 12, "t": 24, "b": legend + 26, "autoexpand": False},
        "showlegend": True,
        "legend": below_axis | {"orientation": "h", "traceorder": "normal", "font": {"size": 12}},
    }


def line(name: str, values: Sequence[float], **look: Any) -> Spec:
    """Each call is a step one unit wide, so that a cut is a cliff and one call still shows."""
    return {
        "type": "scatter",
        "name": name,
        "mode": "lines",
        "x": [number + 0.5 for number in range(len(values) + 1)],
        "y": [*values, values[-1]],
        "line": {"shape": "hv", "width": 1.5} | look,
        "hoverinfo": "skip",
    }


def area(name: str, values: Sequence[float], colour: str, *, hatched: bool = False) -> Spec:
    filled = line(name, values, width=0, color=colour) | {"stackgroup": "all", "fillcolor": colour}
    hatch = {"shape": "/", "fgcolor": colour, "bgcolor": "rgba(0,0,0,0)", "size": 6}
    return filled | {"fillpattern": hatch} if hatched else filled


def markers(name: str, points: Sequence[tuple[float, float]], **look: Any) -> Spec:
    return {
        "type": "scatter",
        "name": name,
        "mode": "markers",
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "marker": look,
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def call_axis(count: int) -> Spec:
    axis: Spec = {"range": [0.5, count + 0.5], "tickprefix": "call ", "showtickprefix": "first"}
    return axis | {"fixedrange": True, "tickangle": 0} | ({"dtick": 1} if count <= 12 else {})


def upright(x: float, **look: Any) -> Spec:
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": look}


def note(text: str, **where: Any) -> Spec:
    """Plotly reads `text` as HTML: escape whatever comes from a log."""
    return {"text": text, "showarrow": False, "font": {"size": 12}} | where
