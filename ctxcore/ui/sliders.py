"""The sliders that edit the policy."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from ctxcore.policy import PRESETS, Policy
from ctxcore.ui.workspace import Workspace


def policy_sliders(work: Workspace) -> None:
    policy = work.policy
    peak = max(call.logged_tokens for call in work.recorded().report.calls)
    step = 1_000 if peak > 20_000 else 100
    widest = max(
        2 * peak // step * step, work.preset_policy(work.preset).window_tokens, policy.window_tokens
    )

    def slider(
        label: str,
        value: int,
        low: int,
        high: int,
        edit: Callable[[int], dict[str, Any]],
        **look: Any,
    ) -> None:
        key = f"{label}-{st.session_state.logs_opened}-{work.revision}"

        def apply() -> None:
            work.policy = work.policy.changed(**edit(st.session_state[key]))

        st.slider(label, min(low, value), max(high, value), value, key=key, on_change=apply, **look)

    def field(name: str, label: str, low: int, high: int, scale: int = 1, **look: Any) -> None:
        about = Policy.model_fields[name].description
        value = round(getattr(policy, name) * scale)
        slider(
            label,
            value,
            low,
            high,
            lambda v: {name: v / scale if scale > 1 else v},
            help=about,
            **look,
        )

    def share(index: int) -> Callable[[int], dict[str, Any]]:
        def edit(value: int) -> dict[str, Any]:
            budgets = [budget.model_dump() for budget in work.policy.budgets]
            budgets[index]["share"] = value / 100
            return {"budgets": budgets}

        return edit

    with st.container(border=True, gap="xsmall"):
        preset, window, trigger, turns, cap = st.columns(5, gap="medium")
        with preset:
            key = f"preset-{st.session_state.logs_opened}-{work.revision}"
            index = list(PRESETS).index(work.preset)
            st.selectbox(
                "Start from",
                PRESETS,
                index,
                key=key,
                on_change=lambda: work.use_preset(st.session_state[key]),
            )
        with window:
            field("window_tokens", "Window", step, widest, step=step, format="localized")
        with trigger:
            field("trigger_share", "Trigger", 30, 100, scale=100, format="%d%% full")
        with turns:
            field("keep_turns", "Turns kept", 1, 30)
        with cap:
            field(
                "tool_result_cap_tokens", "Tool-result cap", 0, 4_000, step=25, format="localized"
            )
        columns = st.columns(len(policy.budgets) + 1, gap="medium")
        for index, budget in enumerate(policy.budgets):
            with columns[index]:
                label = budget.name.capitalize().replace("Tool definitions + tool results", "Tools")
                about = "A weight: the room is divided in proportion to these."
                slider(label, round(budget.share * 100), 1, 80, share(index), help=about)
        with columns[-1]:
            field("output_share", "Output", 0, 50, scale=100, format="%d%%")
