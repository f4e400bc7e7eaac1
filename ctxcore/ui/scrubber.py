"""Picks a call: by slider, by a click on the chart, or from cut to cut."""

import streamlit as st

from ctxcore.analysis import Analysis
from ctxcore.ui import charts
from ctxcore.ui.workspace import Workspace


def scrubber(work: Workspace, analysis: Analysis, call: int) -> None:
    report, state = analysis.report, st.session_state

    def go(number: int) -> None:
        work.chosen_call = number

    def switch() -> None:
        work.show_replay = state.view == "Replayed"

    # A new key for each call clears the last click, so that it is not acted on again.
    figure = charts.layers(report, height=215, chosen=call, wide=True)
    clicked = charts.draw(figure, key=f"scrub-{call}", clickable=True)
    if clicked and clicked != call:
        go(clicked)
        st.rerun()
    cuts = [min(cut.call, len(report.calls)) for cut in report.cuts]
    earlier = max((number for number in cuts if number < call), default=None)
    later = min((number for number in cuts if number > call), default=None)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if len(report.calls) > 1:
            state.call = call
            st.slider(
                "Call",
                1,
                len(report.calls),
                key="call",
                format="call %d",
                on_change=lambda: go(state.call),
                label_visibility="collapsed",
            )
        with st.container(horizontal=True, width="content", gap="xsmall"):
            st.button("‹ Cut", disabled=not earlier, on_click=go, args=(earlier,))
            st.button("Cut ›", disabled=not later, on_click=go, args=(later,))
            views = ["Uncut" if work.thread.windows == "assumed" else "Recorded", "Replayed"]
            state.view = views[work.show_replay]
            st.segmented_control(
                "Session",
                views,
                key="view",
                required=True,
                on_change=switch,
                label_visibility="collapsed",
            )
