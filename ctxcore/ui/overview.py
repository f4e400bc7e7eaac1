"""The Overview page's panels."""

import streamlit as st

from ctxcore.analysis.phrasing import count_of, percent
from ctxcore.analysis.report import ThreadReport
from ctxcore.policy import PRESETS, Policy
from ctxcore.ui import charts, tune
from ctxcore.ui.frame import PAGES, show, table
from ctxcore.ui.workspace import Workspace


def timeline(work: Workspace) -> None:
    report = work.recorded().report
    clicked = charts.draw(
        charts.layers(report, height=360, wide=True), key="layers", clickable=True
    )
    _lacks(report, "Click a call to read its window.")
    if clicked:
        work.chosen_call, work.show_replay = clicked, False
        st.switch_page(PAGES["Window"][0])


def what_if(work: Workspace) -> None:
    """A transcript does not show its cuts, so ask how the agent trims and replay that."""
    recorded = work.recorded().report
    key = f"{st.session_state.logs_opened}-{work.thread_index}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = st.selectbox(
            "How does your agent trim?",
            PRESETS,
            index=list(PRESETS).index("drop-oldest"),
            key=f"what-if-preset-{key}",
            persist_state="session",
        )
        policy = work.preset_policy(preset)
        window = st.number_input(
            "What is its window, in tokens?",
            min_value=100,
            value=policy.window_tokens,
            step=1_000,
            key=f"what-if-window-{key}-{preset}",
            persist_state="session",
        )
        policy = policy.changed(window_tokens=window)
        replayed = work.replayed(policy).report
        if st.button("Read this what-if's cuts"):
            work.use_preset(preset)
            work.policy, work.show_replay = policy, True
            work.chosen_call = replayed.cuts[0].call if replayed.cuts else None
            st.switch_page(PAGES["Window"][0])
    show("text", tune.summary(recorded, replayed))
    tune.side_by_side(recorded, replayed, "What if")
    _lacks(recorded, "")


def budgets(work: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show("heading", "Each layer's peak against its budget")
        work.reference = st.selectbox(
            "Reference shares",
            [
                name
                for name in PRESETS
                if name == "default" or Policy.preset(name).budgets != Policy().budgets
            ],
            key="reference",
            persist_state="session",
            label_visibility="collapsed",
            width=150,
        )
    report = work.recorded().report
    charts.draw(charts.budgets(report), key="budgets")
    base = (
        "the room"
        if report.limit_tokens or report.usable_tokens
        else "the input, as no limit is known"
    )
    show("note", f"The budgets are a reference: the {work.reference} policy's shares of {base}.")


def ratios(report: ThreadReport) -> None:
    key, noise = st.columns(2, gap="large")
    with key:
        show("heading", "Key-instruction ratio")
        charts.draw(charts.key_ratio(report), key="key-ratio")
        crossed = report.key_crossed_call
        when = f"First under 15% at call {crossed}." if crossed else "It never falls under 15%."
        show("note", f"{when} At the peak it would hold in {report.key_holds_tokens:,} tokens.")
    with noise:
        show("heading", "Noise ratio, by cause")
        charts.draw(charts.noise_ratio(report), key="noise-ratio")
        if unused := report.unused_tools:
            tokens = sum(unused.values())
            share = percent(tokens / max(report.peak.input_tokens, 1))
            never = f"{count_of(len(unused), 'tool')} never called"
            show("note", f"Not in the ratio: {never}, {tokens:,} tokens, {share} of the peak.")


def reading(work: Workspace) -> None:
    thread, warnings = work.thread, work.session.warnings
    show("heading", "What was read")
    typed = sum(block.is_input and block.opens for block in thread.blocks)
    results = sum(block.kind == "tool_result" and not block.stands_for for block in thread.blocks)
    counted = ", ".join(sorted({call.counted for call in work.recorded().report.calls}))
    split = "calibrated to them" if thread.calibration else "counted with tiktoken"
    show(
        "text",
        f"{count_of(len(work.session.threads), 'thread')}. This one has "
        f"{count_of(len(thread.calls), 'call')}, "
        f"{count_of(typed, 'user message')}, {count_of(results, 'tool result')} and "
        f"{count_of(len(thread.cuts), 'cut')}. Totals are "
        f"{counted}; the split into layers is {split}.",
    )
    if warnings:
        table([{"Line": w.line, "Warning": w.message} for w in warnings])


def _lacks(report: ThreadReport, hint: str) -> None:
    lacks = f"Not in the log: {'; '.join(report.lacks)}. " if report.lacks else ""
    show("note", lacks + hint)
