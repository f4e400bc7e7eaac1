"""What a thread is held against: its limits and budgets, and what its log cannot show."""

from ctxcore.analysis.report import BudgetReport, CallReport
from ctxcore.model import Thread
from ctxcore.policy import Policy
from ctxcore.tokens.limits import model_limit_tokens


def limits(
    thread: Thread, calls: list[CallReport], policy: Policy, override: int | None
) -> tuple[int | None, int | None]:
    """The window's limit and its usable part. None where it is not known."""
    if thread.windows == "replayed":
        return policy.window_tokens, policy.room_tokens
    limit = thread.limit_tokens or (model_limit_tokens(thread.model) if thread.model else None)
    # A provider that accepted more than the limit had another one.
    if limit and any(c.counted == "reported" and c.input_tokens > limit for c in calls):
        limit = None
    fired = [
        calls[cut.call - 2].input_tokens for cut in thread.cuts if cut.automatic and cut.call > 1
    ]
    return override or limit, max(fired, default=None)


def budget_reports(
    thread: Thread, calls: list[CallReport], policy: Policy, limit: int | None, usable: int | None
) -> list[BudgetReport]:
    has_calls = any(block.kind == "tool_call" for block in thread.blocks)
    unknown = {"system", "tool_definitions"} if has_calls else {"system"}
    room = usable or (limit and limit * (1 - policy.output_share))
    reports: list[BudgetReport] = []
    for budget, share in policy.shares().items():
        used = [sum(call.sections.get(s, 0) for s in budget.sections) for call in calls]
        peak = max(calls, key=lambda call: (used[call.number - 1], call.input_tokens))
        reports.append(
            BudgetReport(
                name=budget.name,
                sections=budget.sections,
                share=share,
                budget_tokens=round(share * (room or peak.input_tokens)),
                peak_tokens=max(used) or (None if unknown.issuperset(budget.sections) else 0),
                peak_call=peak.number,
            )
        )
    return reports


def lacks(thread: Thread, limit: int | None) -> list[str]:
    blocks = thread.blocks
    defined = {block.name for block in blocks if block.kind == "tool_definition"}
    undefined = any(block.kind == "tool_call" and block.name not in defined for block in blocks)
    answered = [call for call in thread.calls if not call.pending]
    no_usage = sum(call.usage is None for call in answered) if thread.windows != "replayed" else 0
    missing = {
        "what was really sent at each call": thread.windows == "assumed",
        "the start of the conversation": thread.starts_midway,
        "the system prompt": not any(b.kind == "system" and b.role != "user" for b in blocks),
        "some tool definitions" if defined else "the tool definitions": undefined,
        "token usage"
        if no_usage == len(answered)
        else f"token usage for {no_usage} calls": no_usage,
        "a readable summary": any(block.kind == "summary" and not block.text for block in blocks),
        "the text of the model's reasoning": any(
            b.kind == "thinking" and not b.text for b in blocks
        ),
        "the window's limit": limit is None,
    }
    return [what for what, is_missing in missing.items() if is_missing]
