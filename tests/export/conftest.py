from pathlib import Path

import pytest

from ctxcore import analyze, load
from ctxcore.analysis.report import (
    CallReport,
    CutReport,
    Finding,
    Report,
    RuleReport,
    StateChange,
    ThreadReport,
    WarningReport,
)


@pytest.fixture(scope="session")
def sample():
    return analyze(load(Path(__file__).parents[2] / "sample_sessions" / "forgot-the-rules.jsonl"))


@pytest.fixture(scope="session")
def made():
    """Builds a report of 10,000 logged tokens a call, with `text` wherever a log's words can be."""

    def build(text="leave config/ alone", calls=3, cuts=0, unlogged=2_000, **fields):
        layers = {"system": 1_000, "task": 2_000, "memory": 3_000, "tool": 4_000}
        call = {
            **{"line": 1, "pending": False, "counted": "reported", "layers": layers},
            **{"input_tokens": 10_000 + unlogged, "sections": {"unlogged": unlogged}},
            **{"noise_ratio": 0.25, "noise": {}, "key_ratio": 0.3, "key_tokens": 3_000},
        }
        cut = {"line": 9, "kind": "compaction", "tokens": 4_321, "replacement_tokens": None}
        life = [StateChange(call=2, state="unsure", passage=text, line=9, reason="it is close")]
        finding = Finding(kind="k", severity="harm", call=1, lines=[4, 9], title=text, fix=text)
        thread = {
            **{"name": text, "model": text, "windows": "recorded", "lacks": ["the system prompt"]},
            **{"verdict": f"“{text}” left the window.", "unused_tools": {text: 5}},
            **{"limit_tokens": 16_000, "usable_tokens": 15_900, "peak_call": 1, "budgets": []},
            **{"key_crossed_call": None, "key_holds_tokens": 20_000, "findings": [finding]},
            "calls": [CallReport(number=n + 1, key_verdict="pass", **call) for n in range(calls)],
            "cuts": [CutReport(call=2 + n * calls // cuts, **cut) for n in range(cuts)],
            "rules": [RuleReport(text=text, line=4, given=False, life=life)],
        }
        return Report(
            format="codex",
            policy=None,
            warnings=[WarningReport(line=7, message=text)],
            threads=[ThreadReport(**thread | fields)],
        )

    return build
