"""One pass over a thread that takes every measure at every call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ctxcore.analysis.bounds import budget_reports, lacks, limits
from ctxcore.analysis.findings import find, saw_less, verdict
from ctxcore.analysis.lifelines import KEY_SECTIONS, Lifelines
from ctxcore.analysis.report import KEY_RATIO_FLOOR, CallReport, CutReport, KeyVerdict, ThreadReport
from ctxcore.model import LAYERS, Block, Call, Cut, Thread, without_moves
from ctxcore.policy import Policy
from ctxcore.signals.noise import CAUSES, Noise, NoiseTracker
from ctxcore.tokens import CallSize, TokenCounter, call_sizes

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True, slots=True, eq=False)
class Analysis:
    """A thread's report, and the evidence behind its figures."""

    thread: Thread
    report: ThreadReport
    noise_changes: list[dict[Block, Noise]]
    key_changes: list[dict[str, int]]

    def key_rules_at(self, call: int) -> dict[str, int]:
        """The rules that count as key instructions at a call, with their tokens."""
        return _standing(self.key_changes[:call])

    def noise_at(self, call: int) -> dict[Block, Noise]:
        """Each noisy block in a call's window, with its tokens by cause."""
        return _standing(self.noise_changes[:call])


def _standing(changes: list[dict[K, V]]) -> dict[K, V]:
    latest = {key: value for change in changes for key, value in change.items()}
    return {key: value for key, value in latest.items() if value}


def analyze_thread(
    thread: Thread,
    rules: Sequence[str] = (),
    policy: Policy | None = None,
    limit_tokens: int | None = None,
) -> Analysis:
    """`limit_tokens` overrides what the log or the model's name says."""
    policy = policy or Policy()
    counter = TokenCounter(thread.model, thread.calibration)
    noise, lifelines = NoiseTracker(counter.text), Lifelines(thread, rules, counter)
    calls: list[CallReport] = []
    noise_changes: list[dict[Block, Noise]] = []
    key_changes: list[dict[str, int]] = []
    for (call, ended, started), size in zip(thread.changes(), call_sizes(thread), strict=True):
        left, entered = without_moves(ended, started)
        for stay in entered:
            noise.enter(stay.block, thread.tokens[stay.block], stay.position)
        for stay in left:
            noise.leave(stay.block)
        noise_changes.append(noise.settle())
        doubted = saw_less(size.unlogged_tokens, size.logged_tokens)
        key_changes.append(lifelines.advance(call.number, ended, started, doubted=doubted))
        by_cause = {cause: noise.totals[cause] for cause in CAUSES if noise.totals[cause]}
        calls.append(_call_report(call, size, by_cause, lifelines.key_tokens))

    # An estimate never outranks what the provider reported for a log that has usage throughout.
    measured = [c for c in calls if c.counted == "reported" or thread.windows != "recorded"]
    peak = max(measured or calls, key=lambda call: call.input_tokens)
    limit, usable = limits(thread, calls, policy, limit_tokens)
    called = {block.name for block in thread.blocks if block.kind == "tool_call"}
    report = ThreadReport(
        name=thread.name,
        windows=thread.windows,
        model=thread.model,
        lacks=lacks(thread, limit),
        limit_tokens=limit,
        usable_tokens=usable,
        peak_call=peak.number,
        key_crossed_call=next((c.number for c in calls if c.key_verdict != "pass"), None),
        key_holds_tokens=int(peak.key_tokens / KEY_RATIO_FLOOR),
        unused_tools={
            block.name: thread.tokens[block]
            for block in thread.blocks
            if block.kind == "tool_definition" and block.name not in called
        },
        calls=calls,
        cuts=[_cut_report(cut, thread) for cut in thread.cuts],
        budgets=budget_reports(thread, calls, policy, limit, usable),
        rules=lifelines.reports(),
    )
    report.findings = find(report, policy)
    report.verdict = verdict(report)
    return Analysis(thread, report, noise_changes, key_changes)


def _call_report(call: Call, size: CallSize, noise: dict[str, int], rule_tokens: int) -> CallReport:
    sections: dict[str, int] = {name: tokens for name, tokens in size.sections.items() if tokens}
    if size.unlogged_tokens or size.counted == "reported":
        sections["unlogged"] = size.unlogged_tokens
    key_tokens = rule_tokens + sum(size.sections[section] for section in KEY_SECTIONS)
    needed = KEY_RATIO_FLOOR * size.input_tokens
    key_verdict: KeyVerdict = "pass"
    if key_tokens < needed:
        key_verdict = "undetermined" if key_tokens + size.unlogged_tokens >= needed else "below"
    return CallReport(
        number=call.number,
        line=call.line,
        pending=call.pending,
        input_tokens=size.input_tokens,
        counted=size.counted,
        sections=sections,
        layers={layer: sum(size.sections[s] for s in members) for layer, members in LAYERS.items()},
        noise_ratio=sum(noise.values()) / max(size.logged_tokens, 1),
        noise=noise,
        key_ratio=min(1.0, key_tokens / max(size.input_tokens, 1)),
        key_tokens=key_tokens,
        key_verdict=key_verdict,
        overflow=call.overflow,
    )


def _cut_report(cut: Cut, thread: Thread) -> CutReport:
    hidden = any(block.kind == "summary" and not block.text for block in cut.entered)
    return CutReport(
        call=cut.call,
        line=cut.line,
        kind=cut.kind,
        tokens=cut.unseen_tokens + sum(thread.tokens[block] for block in cut.left),
        replacement_tokens=None if hidden else sum(thread.tokens[block] for block in cut.entered),
    )
