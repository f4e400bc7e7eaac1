"""The stacked layers over the calls, with the limits and each cut."""

from html import escape

from ctxcore.analysis.findings import saw_less
from ctxcore.analysis.phrasing import clipped, cut_name, short
from ctxcore.analysis.report import CutReport, ThreadReport
from ctxcore.export.palette import ALARM, GUIDE, LAYER_COLOURS
from ctxcore.export.stack import stack
from ctxcore.ui.charts.plot import (
    Figure,
    Spec,
    area,
    call_axis,
    framed,
    line,
    markers,
    note,
    upright,
)

# A limit further above the peak than this would flatten the picture, so it is only named.
_LIMIT_IN_VIEW = 1.7
# With more cuts than this, each keeps its marker and loses its line.
_CUTS_WITH_LINES = 10
_RULES_LABELLED = 2
# Shows over the grey of `unlogged`, and on both pages.
_LIMIT_COLOUR = "#6F5BD0"


def top_of(*reports: ThreadReport) -> float:
    """The height of a token axis that holds these threads, and their limits where they are near."""
    peak = max(max(c.input_tokens, c.logged_tokens) for report in reports for c in report.calls)
    limits = (tokens for report in reports for tokens in _limits(report))
    return max(peak, 1, *(limit for limit in limits if limit <= peak * _LIMIT_IN_VIEW)) * 1.08


def layers(
    report: ThreadReport,
    *,
    height: int,
    top: float | None = None,
    chosen: int | None = None,
    wide: bool = False,
) -> Figure:
    """A `wide` chart has the space to label more cuts, and to quote the rules that were lost."""
    calls, top = report.calls, top or top_of(report)
    data = [area(name, ys, LAYER_COLOURS[name]) for name, ys in stack(report, calls).items()]
    if any(saw_less(call.unlogged_tokens, call.logged_tokens) for call in calls):
        unseen = [min(0, call.unlogged_tokens) for call in calls]
        data.append(area("not sent", unseen, GUIDE, hatched=True))
    for (tokens, name), dash in zip(_limits(report).items(), ("dash", "dot"), strict=False):
        label = f"{name} {short(tokens)}{' ↑' if tokens > top else ''}"
        data.append(line(label, [tokens] * len(calls), color=_LIMIT_COLOUR, dash=dash))

    largest = {cut.call: cut for cut in sorted(report.cuts, key=lambda cut: cut.tokens)}
    cuts = [cut for cut in largest.values() if not cut.is_routine]
    if minor := [(cut.call - 0.5, top) for cut in largest.values() if cut.is_routine]:
        data.append(markers("thinking cut", minor, symbol="triangle-down", size=6, color=GUIDE))
    if cuts:
        points, size = [(cut.call - 0.5, top) for cut in cuts], 9 if len(cuts) < 40 else 5
        data.append(markers("cut", points, symbol="triangle-down", size=size, color=ALARM))
    lined = cuts if len(cuts) <= _CUTS_WITH_LINES else []
    shapes = [upright(cut.call - 0.5, color=ALARM, width=1) | {"opacity": 0.6} for cut in lined]
    notes = (
        _cut_labels(lined, len(calls), 6 if wide else 2.5) if report.windows != "replayed" else []
    )
    if wide and not chosen:
        data_of_rules, notes_of_rules = _lost_rules(report, top)
        data, notes = data + data_of_rules, notes + notes_of_rules
    if chosen:
        shapes.append(upright(chosen, color="#3D9BD6", width=3))
    return [*data, _hover(report, top)], {
        **framed(height, legend_rows=1 if wide else 3),
        "xaxis": call_axis(len(calls)),
        "yaxis": {"range": [0, top], "tickformat": "~s", "fixedrange": True},
        "hovermode": "x",
        "bargap": 0,
        "shapes": shapes,
        "annotations": notes,
    }


def _limits(report: ThreadReport) -> dict[int, str]:
    names = ("window", "room") if report.windows == "replayed" else ("limit", "usable")
    bounds = zip((report.limit_tokens, report.usable_tokens), names, strict=True)
    return {tokens: name for tokens, name in bounds if tokens}


def _cut_labels(cuts: list[CutReport], calls: int, across: float) -> list[Spec]:
    """The largest cuts first, skipping any whose label would run into another."""
    placed: dict[float, CutReport] = {}
    width = calls / across
    for cut in sorted(cuts, key=lambda cut: -cut.tokens):
        centre = min(max(cut.call - 0.5, 0.5 + width / 2), calls + 0.5 - width / 2)
        if all(abs(centre - other) >= width for other in placed):
            placed[centre] = cut
    return [
        note(f"{cut_name(cut.kind)} −{short(cut.tokens)}", x=x, y=1, yref="paper", yshift=14)
        | {"yanchor": "middle", "xanchor": "center"}
        for x, cut in placed.items()
    ]


def _lost_rules(report: ThreadReport, top: float) -> tuple[list[Spec], list[Spec]]:
    """Where each rule that is now gone was said, and at the first such cut, which they were."""
    gone = [rule for rule in report.rules if rule.life[-1].state == "gone"]
    if not gone:
        return [], []
    said = [report.calls[rule.life[0].call - 1] for rule in gone]
    points = [(call.number, call.input_tokens + top * 0.03) for call in said]
    trace = markers("lost rule said", points, symbol="diamond", size=10, color=ALARM)
    call = gone[0].life[-1].call
    there = [rule for rule in gone if rule.life[-1].call == call][:_RULES_LABELLED]
    text = "<br>".join(f"✕ {escape(clipped(rule.text, 64), quote=False)}" for rule in there)
    side = "right" if call > 0.62 * len(report.calls) else "left"
    look = {"font": {"color": "white", "size": 12}, "bgcolor": "#B84A00", "borderpad": 4}
    return [trace], [note(text, x=call - 0.5, y=top * 0.56, xanchor=side, align="left") | look]


def _hover(report: ThreadReport, top: float) -> Spec:
    """An invisible bar over each call, which takes its clicks and its tooltip."""
    texts = [
        f"<b>Call {call.number}: {call.input_tokens:,} {call.counted}</b><br>"
        + "<br>".join(f"{name} {tokens:,}" for name, tokens in call.sections.items())
        for call in report.calls
    ]
    return {
        "type": "bar",
        "x": [call.number for call in report.calls],
        "y": [top] * len(texts),
        "hovertext": texts,
        "hoverinfo": "text",
        "showlegend": False,
        "marker": {"color": "rgba(0,0,0,0)", "line": {"width": 0}},
    }
