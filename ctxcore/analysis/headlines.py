"""The four headline figures in words, the same on a page, in the terminal and in an export."""

from typing import NamedTuple

from ctxcore.analysis.phrasing import percent, short
from ctxcore.analysis.report import NOISE_RATIO_CEILING, RuleReport, ThreadReport

_KEY_VERDICTS = {
    "pass": "meets 15%",
    "below": "below 15%; holds at {}",
    "undetermined": "15% only if unlogged text counts",
}


class Headline(NamedTuple):
    label: str
    value: str
    note: str


def headlines(thread: ThreadReport) -> list[Headline]:
    """The ratios are those of the largest window, and the rules those of the last."""
    peak = thread.peak
    present, total = thread.rules_present()
    sure = peak.sure_noise_ratio
    noise = "over 40%" if peak.noise_ratio > NOISE_RATIO_CEILING else "within 40%"
    assumed = "if nothing was cut" if thread.windows == "assumed" else "verbatim at the last call"
    return [
        Headline(
            "Peak window",
            f"{peak.input_tokens:,}",
            f"tokens, {peak.counted}, at call {peak.number}",
        ),
        Headline("Rules present", f"{present} of {total}", assumed)
        if total
        else Headline("Rules present", "–", "none found to follow"),
        Headline(
            "Key-instruction ratio",
            percent(peak.key_ratio),
            _KEY_VERDICTS[peak.key_verdict].format(f"{short(thread.key_holds_tokens)} tokens"),
        ),
        Headline(
            "Noise ratio",
            percent(peak.noise_ratio),
            f"{noise}; {percent(sure)} excluding stale" if "stale" in peak.noise else noise,
        ),
    ]


def rule_fate(rule: RuleReport) -> str:
    """Such as "verbatim from call 3, gone from call 70"."""
    changes = [f"{change.state} from call {change.call}" for change in rule.life]
    return ", ".join(changes if len(changes) <= 3 else [changes[0], "…", changes[-1]])
