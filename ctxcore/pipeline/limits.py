"""A policy's shares in tokens, given what a conversation holds that no eviction removes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ctxcore.model import Section
from ctxcore.pipeline.conversation import Conversation
from ctxcore.policy import Budget, Policy

_FIXED: tuple[Section, ...] = ("system", "task", "current", "retrieval", "tool_definitions")
# Of their group's budget, what the summary and the user's words may take.
_SUMMARY_SHARE = 0.3
_WORDS_SHARE = 0.7
# Under a hard cap, recent turns keep this much of their group's budget whatever else it holds.
_TURNS_SHARE = 0.2
# Of the room beyond the system prompt and the tools: the most for the summary, for the user's
# words, and for those with a rule. Past these the agent would have no room left to work in.
_SUMMARY_FREE_SHARE = 0.2
_WORDS_FREE_SHARE = 0.5
_RULES_FREE_SHARE = 0.7


class WordLimits(NamedTuple):
    """The sizes of the user's old words above which each kind of them gives way."""

    pastes: int
    remarks: int
    rules: int


class Limits:
    def __init__(self, policy: Policy, room_tokens: int) -> None:
        self.policy = policy
        self.room = room_tokens
        self.budgets = {
            budget: int(share * room_tokens) for budget, share in policy.shares().items()
        }
        self.budget_of = {section: b for b in self.budgets for section in b.sections}

    def summary(self, conversation: Conversation) -> int:
        budget = self.budgets[self.budget_of["summary"]]
        share = budget * _SUMMARY_SHARE
        if self.policy.hard_caps:
            # The user's words outrank it, down to the third that their own limit leaves.
            share = min(
                share, max(share / 3, budget * (1 - _TURNS_SHARE) - conversation.word_tokens)
            )
        free = self._free(conversation)
        return int(min(self.policy.summary_tokens, share, free * _SUMMARY_FREE_SHARE))

    def words(self, conversation: Conversation) -> WordLimits:
        free = self._free(conversation)
        most = int(free * _WORDS_FREE_SHARE)
        share = min(most, int(self.budgets[self.budget_of["history"]] * _WORDS_SHARE))
        return WordLimits(
            share, share if self.policy.hard_caps else most, int(free * _RULES_FREE_SHARE)
        )

    def trigger(self, floor_tokens: int) -> int:
        """The size that sets off an eviction, which cannot go below `floor_tokens`.

        It stays well above that floor, or an eviction would run at every call and free nothing.
        """
        share = self.policy.trigger_share
        above_floor = floor_tokens + (self.room - floor_tokens) * share / 2
        return min(self.room, int(max(self.room * share, above_floor)))

    def caps(self, conversation: Conversation) -> dict[Budget, int]:
        """The hard caps. Tool definitions or rules that fill a group's share raise its cap."""
        if not self.policy.hard_caps:
            return {}
        held = held_tokens(conversation)
        return {
            budget: max(tokens, tokens_in(held, budget.sections) + self.turns_share(budget))
            for budget, tokens in self.budgets.items()
        }

    def turns_share(self, budget: Budget) -> int:
        return int(self.budgets[budget] * _TURNS_SHARE)

    def is_full(self, conversation: Conversation) -> bool:
        totals = conversation.totals
        return totals.total() > self.trigger(held_tokens(conversation).total()) or any(
            tokens_in(totals, budget.sections) > cap
            for budget, cap in self.caps(conversation).items()
        )

    def _free(self, conversation: Conversation) -> int:
        free = self.room - tokens_in(conversation.totals, ("system", "tool_definitions"))
        # Where no request can fit, a replay goes on, and a cut of everything would help nothing.
        return free if free > 0 else max(0, self.room)


def held_tokens(conversation: Conversation) -> Counter[Section]:
    """What stays however many turns leave."""
    held = Counter[Section]({section: conversation.totals[section] for section in _FIXED})
    held["summary"] = conversation.summary_tokens
    held["history"] = conversation.word_tokens
    return held


def tokens_in(totals: Counter[Section], sections: Iterable[Section]) -> int:
    return sum(totals[section] for section in sections)
