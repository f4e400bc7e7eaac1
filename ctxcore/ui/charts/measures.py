"""The budgets and the two ratios, each against its bound."""

from ctxcore.analysis.phrasing import short
from ctxcore.analysis.report import KEY_RATIO_FLOOR, NOISE_RATIO_CEILING, BudgetReport, ThreadReport
from ctxcore.export.palette import ALARM, GUIDE, LAYER_COLOURS, LAYER_OF
from ctxcore.signals.noise import CAUSES
from ctxcore.ui.charts.plot import Figure, Spec, area, call_axis, framed, line, note

# Paul Tol's muted set, so that no cause has a layer's colour.
_CAUSE_COLOURS = dict(
    zip(CAUSES, ("#AA4499", "#CC6677", "#DDCC77", "#44AA99", "#88CCEE", GUIDE), strict=True)
)


def budgets(report: ThreadReport, excess: str = "over") -> Figure:
    """Each group's peak as a bar, inside or past the outline of its budget."""
    rows = report.budgets
    ends = [max(budget.peak_tokens or 0, budget.budget_tokens) for budget in rows]
    bar: Spec = {
        "type": "bar",
        "orientation": "h",
        "y": [b.name for b in rows],
        "hoverinfo": "skip",
    }
    outline = {"color": "rgba(128,128,128,0.12)", "line": {"color": GUIDE, "width": 1}}
    colours = [LAYER_COLOURS[LAYER_OF[budget.sections[0]]] for budget in rows]
    data: list[Spec] = [
        bar | {"x": [budget.budget_tokens for budget in rows], "marker": outline, "width": 0.74},
        bar
        | {"x": [b.peak_tokens or 0 for b in rows], "marker": {"color": colours}, "width": 0.42},
    ]
    return data, {
        "height": 44 * len(rows),
        "barmode": "overlay",
        "showlegend": False,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "xaxis": {"visible": False, "range": [0, max(*ends, 1) * 1.8], "fixedrange": True},
        "yaxis": {
            "autorange": "reversed",
            "fixedrange": True,
            "automargin": True,
            "showgrid": False,
        },
        "annotations": [
            note(_use(budget, excess), x=end, y=budget.name, xanchor="left", xshift=4)
            for budget, end in zip(rows, ends, strict=True)
        ],
    }


def key_ratio(report: ThreadReport) -> Figure:
    calls = report.calls
    data = [
        area("logged key instructions", [call.key_ratio for call in calls], LAYER_COLOURS["task"])
    ]
    if any(call.unlogged_tokens > 0 for call in calls):
        most = [
            min(1, c.key_ratio + max(0, c.unlogged_tokens) / max(c.input_tokens, 1)) for c in calls
        ]
        data.append(line("if all unlogged text were key", most, color=GUIDE))
    return data, _ratio_layout(report, KEY_RATIO_FLOOR, "at least")


def noise_ratio(report: ThreadReport) -> Figure:
    data: list[Spec] = []
    for cause, colour in _CAUSE_COLOURS.items():
        ratios = [call.noise.get(cause, 0) / max(call.logged_tokens, 1) for call in report.calls]
        if any(ratios):
            name = "stale (a guess)" if cause == "stale" else cause.replace("_", " ")
            data.append(area(name, ratios, colour, hatched=cause == "stale"))
    return data, _ratio_layout(report, NOISE_RATIO_CEILING, "at most")


def _use(budget: BudgetReport, excess: str) -> str:
    if budget.peak_tokens is None:
        return f"not logged; budget {short(budget.budget_tokens)}"
    text = f"{short(budget.peak_tokens)} of {short(budget.budget_tokens)}"
    return f"<b>{text}, {excess}</b>" if budget.peak_tokens > budget.budget_tokens else text


def _ratio_layout(report: ThreadReport, bound: float, label: str) -> Spec:
    rule: Spec = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": bound, "y1": bound}
    where = {"x": 1, "xref": "paper", "xanchor": "right", "y": bound, "yanchor": "bottom"}
    return {
        **framed(250, legend_rows=2),
        "hovermode": False,
        "xaxis": call_axis(len(report.calls)),
        "yaxis": {"range": [0, 1], "tickformat": ".0%", "fixedrange": True},
        "shapes": [rule | {"line": {"color": ALARM, "width": 1.5, "dash": "dash"}}],
        "annotations": [note(f"<b>{label} {bound:.0%}</b>", **where)],
    }
