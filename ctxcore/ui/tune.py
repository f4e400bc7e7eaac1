"""The recorded session beside its replay."""

import streamlit as st

from ctxcore.analysis import Analysis
from ctxcore.analysis.phrasing import count_of, percent
from ctxcore.analysis.report import ThreadReport
from ctxcore.ui import charts, evidence, panels
from ctxcore.ui.frame import show
from ctxcore.ui.workspace import Workspace


def summary(recorded: ThreadReport, replayed: ThreadReport) -> str:
    window = f"At {replayed.limit_tokens:,} tokens, this policy"
    if over := [call for call in replayed.calls if call.overflow]:
        least = max(call.logged_tokens for call in over)
        return (
            f"{window} cannot fit {count_of(len(over), 'call')}: "
            f"what it may not cut takes {least:,}."
        )
    if not replayed.cuts:
        return f"{window} cuts nothing."
    sent, before = (sum(call.input_tokens for call in r.calls) for r in (replayed, recorded))
    change = (
        f"{percent(abs(1 - sent / max(before, 1)))} {'fewer' if sent <= before else 'more'} tokens"
    )
    present, total = replayed.rules_present()
    if not total:
        return (
            f"{window} cuts at "
            f"{count_of(len({c.call for c in replayed.cuts}), 'call')} and sends {change}."
        )
    was = f" (recorded: {recorded.rules_present()[0]})" if recorded.windows == "recorded" else ""
    return (
        f"{window} keeps {present} of {count_of(total, 'rule')} verbatim{was} and sends {change}."
    )


def side_by_side(recorded: ThreadReport, replayed: ThreadReport, second_title: str) -> None:
    top = charts.top_of(recorded, replayed)
    titles = ("Recorded" if recorded.windows == "recorded" else "Uncut", second_title)
    for column, title, report in zip(st.columns(2), titles, (recorded, replayed), strict=True):
        with column.container(gap=None):
            show("heading", title)
            charts.draw(charts.layers(report, height=290, top=top), key=title)


def what_it_cuts(work: Workspace, replayed: Analysis) -> None:
    report = replayed.report
    budgets, findings = st.columns(2, gap="large")
    with budgets:
        show("heading", "Each layer's peak against its budget")
        charts.draw(
            charts.budgets(report, "over" if work.policy.hard_caps else "borrows"), key="budgets"
        )
        if not work.policy.hard_caps:
            show("note", "A layer borrows unused room, and gives it back when the window fills.")
    with findings:
        panels.findings(report)
    show("heading", "What this policy cuts")
    evidence.cuts(replayed, 1)
    panels.rules(report)
    show(
        "note",
        "A replay shows what would have been in the window, not what the model would have done.",
    )
    policy = work.policy.changed(calibration=work.thread.calibration)
    st.download_button("Download policy.toml", policy.to_toml(), "policy.toml", on_click="ignore")
