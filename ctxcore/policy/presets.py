"""Named policies. Each is only data for the one pipeline."""

from typing import Any


def _budgets(*groups: tuple[str, float]) -> list[dict[str, Any]]:
    return [{"sections": sections.split(), "share": share} for sections, share in groups]


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "layered-8k": {
        "window_tokens": 8_000,
        "output_share": 0.15,
        "budgets": _budgets(
            ("system", 0.10),
            ("task current", 0.15),
            ("history summary retrieval", 0.20),
            ("tool_definitions", 0.15),
            ("tool_results", 0.25),
        ),
        "hard_caps": True,
        "keep_turns": 3,
        "summarize_by_age": True,
        # 500 characters, at four a token.
        "tool_result_cap_tokens": 125,
        "trim_early": True,
    },
    "handoff-200k": {
        "window_tokens": 200_000,
        "output_share": 0.0,
        "budgets": _budgets(
            ("system task", 0.12),
            ("current", 0.03),
            ("history summary", 0.30),
            ("retrieval", 0.15),
            ("tool_definitions tool_results", 0.40),
        ),
        "hard_caps": True,
        "trigger_share": 0.8,
        "keep_turns": 5,
        # 4,000 characters.
        "tool_result_cap_tokens": 1_000,
        "trim_early": True,
    },
    # What many agents do without meaning to: the oldest turns fall out, whatever they hold.
    "drop-oldest": {
        "evict_to_share": 1.0,
        "keep_turns": 1,
        "tool_result_cap_tokens": 0,
        "summary_tokens": 0,
        "keep_user_words": False,
    },
}
