"""A policy's shares in tokens, and whether a window is within them."""

from collections import Counter
from collections.abc import Iterable

from ctxcore.model import Section
from ctxcore.policy import Budget, Policy

FIXED: tuple[Section, ...] = ("system", "task", "current", "retrieval", "tool_definitions")
# Of their group's budget, what the summary and the user's words may take. The rest is for turns.
_SUMMARY_SHARE = 0.3
_WORDS_SHARE = 0.7


class Limits:
    """A policy's shares in tokens, for a given room."""

    def __init__(self, policy: Policy, room_tokens: int) -> None:
        self.policy = policy
        self.room = room_tokens
        self.budgets = {
            budget: int(share * room_tokens) for budget, share in policy.shares().items()
        }
        of = {
            section: tokens
            for budget, tokens in self.budgets.items()
            for section in budget.sections
        }
        self.summary = min(policy.summary_tokens, int(of["summary"] * _SUMMARY_SHARE))
        self.words = int(of["history"] * _WORDS_SHARE) if policy.keep_user_words else 0

    def trigger(self, totals: Counter[Section]) -> int:
        """An eviction could never get below a trigger that the fixed sections alone exceed."""
        trigger = int(self.room * self.policy.trigger_share)
        return trigger if tokens_in(totals, FIXED) < trigger else self.room

    def over_cap(self, totals: Counter[Section]) -> list[Budget]:
        """The groups over a hard cap that hold something that could give way."""
        return [
            budget
            for budget, cap in self.budgets.items()
            if self.policy.hard_caps
            and tokens_in(totals, budget.sections) > cap
            and any(totals[section] for section in budget.sections if section not in FIXED)
        ]

    def is_full(self, totals: Counter[Section]) -> bool:
        return totals.total() > self.trigger(totals) or bool(self.over_cap(totals))


def tokens_in(totals: Counter[Section], sections: Iterable[Section]) -> int:
    return sum(totals[section] for section in sections)
