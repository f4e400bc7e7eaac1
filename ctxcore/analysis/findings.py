"""What stands out in a thread, worst first, and the one sentence that sums it up."""

from collections import defaultdict
from collections.abc import Iterator

from ctxcore.analysis.lifelines import SAW_LESS
from ctxcore.analysis.phrasing import count_of, cut_name, percent, quoted
from ctxcore.analysis.report import (
    NOISE_RATIO_CEILING,
    CutReport,
    Finding,
    RuleReport,
    RuleState,
    ThreadReport,
)
from ctxcore.policy import Policy
from ctxcore.signals.rules import reads_as_rule

# Calibration errs by a few percent, and a short request by some dozens of tokens.
_SAW_LESS_SHARE = 0.05
_SAW_LESS_TOKENS = 500
# Tool definitions are a problem where they take this much of the room, or of the largest input.
_HOG_SHARE = 0.40
_HEADLINE_CHARS = 100
# A ratio over a window smaller than this says nothing.
_SMALL_WINDOW_TOKENS = 2_000


def saw_less(unlogged_tokens: int, logged_tokens: int) -> bool:
    """Whether `unlogged` is clearly negative: the provider saw less than the log holds."""
    return -unlogged_tokens > max(_SAW_LESS_TOKENS, _SAW_LESS_SHARE * logged_tokens)


def find(report: ThreadReport, policy: Policy) -> list[Finding]:
    found = [
        *_overflow(report),
        *_rules_lost(report, "gone"),
        *_rules_lost(report, "unsure"),
        *_silent_cuts(report),
        *_window_hog(report),
        *_noisy(report),
        *_over_budget(report, policy),
        *_diluted(report),
    ]
    return sorted(found, key=lambda finding: ("harm", "warning", "note").index(finding.severity))


def verdict(report: ThreadReport) -> str:
    peak = report.peak
    worst = next((finding for finding in report.findings if finding.severity != "note"), None)
    if report.windows == "assumed":
        opening = (
            "This transcript does not show what was sent; uncut, it reaches "
            f"{peak.input_tokens:,} tokens"
        )
        return (
            f"{opening}, and {worst.title[0].lower()}{worst.title[1:]}" if worst else f"{opening}."
        )
    if worst:
        return worst.title
    present, total = report.rules_present()
    cuts = sum(not cut.is_routine for cut in report.cuts)
    if present < total:
        rules = f"{present} of {count_of(total, 'rule')} can be found in the last window"
        return f"No loss is shown, but only {rules}."
    rules = {0: "no sentence reads as a rule", 1: "the one rule is still in the window"}.get(
        total, f"{'both' if total == 2 else f'all {total}'} rules are still in the window"
    )
    size = f"the input peaked at {peak.input_tokens:,} tokens"
    if cuts and not total:
        return f"The window had {count_of(cuts, 'cut')} and {size}; {rules}."
    if cuts:
        return f"After {count_of(cuts, 'cut')}, {rules}; {size}."
    return f"This session looks healthy: nothing was cut, {rules}, and {size}."


def _rules_lost(report: ThreadReport, state: RuleState) -> Iterator[Finding]:
    """One finding for each call at which rules went from the window."""
    cuts = _likeliest_cuts(report)
    lost: defaultdict[int, list[RuleReport]] = defaultdict(list)
    for rule in report.rules:
        for before, after in zip([None, *rule.life], rule.life, strict=False):
            was_gone = before and before.state == "gone"
            if after.state == state and after.reason != SAW_LESS and rule.line and not was_gone:
                lost[after.call].append(rule)
    for call, rules in sorted(lost.items(), key=lambda item: _weight(item[1]), reverse=True):
        cut = cuts.get(call)
        if not cut:
            continue
        subject = quoted(max(rules, key=_quotable).text)
        if len(rules) > 1:
            subject += f" and {count_of(len(rules) - 1, 'more rule')}"
        where = f"the {cut_name(cut.kind)} before call {call}"
        yield Finding(
            kind="rule_dropped" if state == "gone" else "rule_unsure",
            severity="harm" if state == "gone" else "warning",
            call=call,
            lines=[*dict.fromkeys(rule.line for rule in rules if rule.line), cut.line],
            title=f"{subject} left the window at {where}."
            if state == "gone"
            else (
                f"The exact words of {subject} left at {where}; "
                "whether the sense survived is unsure."
            ),
            fix="Pin the rule, or use a policy that keeps the user's words.",
        )


def _quotable(rule: RuleReport) -> tuple[bool, ...]:
    """The user's own rule first, then a statement, a firm one, a short one."""
    is_statement = not rule.text.endswith(("?", "？"))
    firm = reads_as_rule(rule.text, firm_only=True)
    return rule.given, is_statement, firm, len(rule.text) <= _HEADLINE_CHARS


def _weight(rules: list[RuleReport]) -> tuple[int, int]:
    return sum(rule.given for rule in rules), len(rules)


def _likeliest_cuts(report: ThreadReport) -> dict[int, CutReport]:
    """For each call, the cut that most likely took a rule."""
    ranked = sorted(report.cuts, key=lambda cut: (cut.kind == "user_words", cut.tokens))
    return {cut.call: cut for cut in ranked if cut.kind != "unexplained" and not cut.is_routine}


def _overflow(report: ThreadReport) -> Iterator[Finding]:
    limit = report.limit_tokens
    if over := [call for call in report.calls if call.overflow]:
        title = (
            f"The policy cannot fit {count_of(len(over), 'call')}, "
            f"the first at call {over[0].number}."
        )
        fix = over[0].overflow or ""
    elif report.windows == "assumed" and limit and report.peak.input_tokens > limit:
        over = [call for call in report.calls if call.input_tokens > limit]
        title = f"It passes the limit of {limit:,} at call {over[0].number}, so something was cut."
        fix = "Replay it with the way that your agent trims, to see what left."
    else:
        return
    yield Finding(
        kind="overflow",
        severity="harm",
        call=over[0].number,
        lines=[over[0].line],
        title=title,
        fix=fix,
    )


def _silent_cuts(report: ThreadReport) -> Iterator[Finding]:
    titles = {
        cut.call: f"The input fell by {cut.tokens:,} tokens at call {cut.call}, "
        "and the log does not say why."
        for cut in sorted(report.cuts, key=lambda cut: -cut.tokens)
        if cut.kind == "unexplained"
    }
    if short := next(
        (c for c in report.calls if saw_less(c.unlogged_tokens, c.logged_tokens)), None
    ):
        fewer = f"{-short.unlogged_tokens:,} tokens fewer than the log holds"
        titles.setdefault(short.number, f"At call {short.number} the provider counted {fewer}.")
    fix = "Check the server's own limit, and whether the harness clears text without logging it."
    for call, title in titles.items():
        line = report.calls[call - 1].line
        yield Finding(
            kind="silent_cut", severity="warning", call=call, lines=[line], title=title, fix=fix
        )


def _window_hog(report: ThreadReport) -> Iterator[Finding]:
    peak = report.peak
    tokens = peak.sections.get("tool_definitions", 0)
    room = report.usable_tokens or report.limit_tokens or peak.input_tokens
    if tokens > max(_HOG_SHARE * room, _SMALL_WINDOW_TOKENS):
        unused = report.unused_tools
        yield Finding(
            kind="window_hog",
            severity="warning",
            call=peak.number,
            lines=[peak.line],
            title=f"Tool definitions take {tokens:,} tokens, {percent(tokens / peak.input_tokens)} "
            f"of the largest input, and {len(unused)} of the tools are never called.",
            fix=(
                "Load tools on demand: the unused ones cost "
                f"{sum(unused.values()):,} tokens a call."
            ),
        )


def _noisy(report: ThreadReport) -> Iterator[Finding]:
    calls = [call for call in report.calls if call.logged_tokens >= _SMALL_WINDOW_TOKENS]
    proven = [c for c in calls if c.sure_noise_ratio > NOISE_RATIO_CEILING]
    call = max(proven or calls, key=lambda call: call.noise_ratio, default=None)
    if call and call.noise_ratio > NOISE_RATIO_CEILING:
        cause = max(call.noise, key=call.noise.__getitem__).replace("_", " ")
        yield Finding(
            kind="noisy",
            # Stale output is a guess, so it raises no warning.
            severity="warning" if proven else "note",
            call=call.number,
            lines=[call.line],
            title=f"Noise reaches {percent(call.noise_ratio)} of the logged input at call "
            f"{call.number}; its largest cause is “{cause}”.",
            fix="Lower the tool-result cap, or evict sooner.",
        )


def _over_budget(report: ThreadReport, policy: Policy) -> Iterator[Finding]:
    is_cap = report.windows == "replayed" and policy.hard_caps
    # Shares of the input itself always leave one group over, and a soft policy lends on purpose.
    is_reference = report.windows != "replayed" and (report.limit_tokens or report.usable_tokens)
    for budget in report.budgets if is_cap or is_reference else ():
        if budget.peak_tokens and budget.peak_tokens > budget.budget_tokens:
            yield Finding(
                kind="over_budget",
                severity="warning" if is_cap else "note",
                call=budget.peak_call,
                lines=[report.calls[budget.peak_call - 1].line],
                title=f"The {budget.name} budget is {budget.budget_tokens:,} tokens, and call "
                f"{budget.peak_call} uses {budget.peak_tokens:,}.",
                fix="Shorten what fills it, or give it a larger share.",
            )


def _diluted(report: ThreadReport) -> Iterator[Finding]:
    peak = report.peak
    if peak.key_verdict == "below" and peak.input_tokens >= _SMALL_WINDOW_TOKENS:
        yield Finding(
            kind="diluted",
            severity="note",
            call=peak.number,
            lines=[peak.line],
            title=f"Key instructions are {percent(peak.key_ratio)} of the largest input, and first "
            f"under 15% at call {report.key_crossed_call}.",
            fix=(
                "Shrink the window, never pad: 15% would hold at "
                f"{report.key_holds_tokens:,} tokens."
            ),
        )
