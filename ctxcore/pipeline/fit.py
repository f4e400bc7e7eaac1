"""Applies a policy to a conversation: what it does by age, and its evictions.

An eviction frees a step of room, so that the window then only grows for a while. It stops as soon
as it has, and takes, oldest first:

1. old tool results, if their group is over its share: trimmed to the cap, then stubbed;
2. old turns, into the summary, less the user's words (see `words`);
3. results that the model has read in the kept turns, trimmed to the cap;
4. the kept turns in the same way, only if the window is still full.

It leaves the turns that the model has yet to read. If those do not fit, see `squeeze`.
"""

from collections import Counter
from collections.abc import Callable

from ctxcore.model import Section
from ctxcore.pipeline.allowance import Claim, divide
from ctxcore.pipeline.conversation import Conversation, Turn
from ctxcore.pipeline.edits import Editor
from ctxcore.pipeline.limits import Limits, held_tokens, tokens_in
from ctxcore.pipeline.squeeze import trim_unread
from ctxcore.pipeline.words import bound_words
from ctxcore.policy import Budget, Policy

# While turns are folded, the user's words are bounded each time they grow by this much of the room.
_WORDS_STEP_SHARE = 0.03


def has_work(conversation: Conversation, limits: Limits) -> bool:
    policy = limits.policy
    return (
        limits.is_full(conversation)
        or (policy.summarize_by_age and len(conversation.turns) > _kept_turns(conversation, policy))
        or (policy.trim_early and bool(_untrimmed_turns(conversation)))
    )


def fit(editor: Editor, limits: Limits) -> None:
    conversation, policy = editor.conversation, limits.policy
    kept = _kept_turns(conversation, policy)
    if policy.summarize_by_age:
        _fold(editor, limits, kept, lambda: True)
    if policy.trim_early:
        _cap_results(editor, policy, lambda: True)
    for keep in (kept, conversation.unread_turns()):
        if limits.is_full(conversation):
            _evict(editor, limits, keep)
    for budget, cap in limits.caps(conversation).items():
        excess = tokens_in(conversation.totals, budget.sections) - cap
        trim_unread(editor, excess, budget.sections)


def _evict(editor: Editor, limits: Limits, keep: int) -> None:
    """Free a step of room, leaving the newest `keep` turns in the window."""
    conversation, policy = editor.conversation, limits.policy
    bound_words(editor, limits)
    goal = _Goal(editor, limits)
    if policy.tool_result_cap_tokens:
        _cap_results(editor, policy, goal.tools_over, keep)
        for block in conversation.blocks_of(conversation.turns[:-keep]):
            if block.author == "tool" and goal.tools_over():
                editor.stub(block)
    _fold(editor, limits, keep, goal.over)
    _cap_results(editor, policy, lambda: goal.over("tool_results"))


class _Goal:
    """How far one eviction goes: the size to reach, for the window and for each capped group."""

    def __init__(self, editor: Editor, limits: Limits) -> None:
        self._editor, self._limits = editor, limits
        conversation = editor.conversation
        used, floor = conversation.totals, held_tokens(conversation)
        for block in conversation.unread_blocks():
            if (section := conversation.places[block].section) in ("history", "tool_results"):
                floor[section] += conversation.tokens[block]

        def target(size: int, least: int, most: int) -> int:
            step = least + int((most - least) * limits.policy.evict_to_share)
            return most if size <= most else min(most, step)

        trimmed_later = 0
        self._groups: dict[Budget, int] = {}
        for budget, cap in limits.caps(conversation).items():
            least = tokens_in(floor, budget.sections)
            # The newest results will be trimmed in any case, so the turns before keep their share.
            most = cap if least <= cap else least + limits.turns_share(budget)
            trimmed_later += most - cap
            if (size := tokens_in(used, budget.sections)) > most:
                self._groups[budget] = target(size, least, most)
        trigger = limits.trigger(floor.total() - trimmed_later) + trimmed_later
        self._total = target(used.total(), floor.total(), trigger)
        claims = {
            budget: Claim(
                share, tokens_in(floor, budget.sections), tokens_in(used, budget.sections)
            )
            for budget, share in limits.policy.shares().items()
        }
        parts = dict(zip(claims, divide(self._total, list(claims.values())), strict=True))
        self._tools = limits.budget_of["tool_results"]
        self._tools_part = parts[self._tools]

    def over(self, section: Section | None = None) -> bool:
        """Whether the window is above its goal, or a group is: any, or the one with `section`."""
        totals = self._expected()
        return totals.total() > self._total or any(
            tokens_in(totals, budget.sections) > tokens
            for budget, tokens in self._groups.items()
            if section is None or section in budget.sections
        )

    def tools_over(self) -> bool:
        """Whether tool results must give way while old turns could still go instead."""
        size = tokens_in(self._editor.conversation.totals, self._tools.sections)
        over_part = size > self._tools_part and self.over("tool_results")
        return over_part or size > self._groups.get(self._tools, size)

    def _expected(self) -> Counter[Section]:
        """The totals, with the summary at the size that it may reach once it is rewritten."""
        conversation = self._editor.conversation
        totals = conversation.totals.copy()
        if self._editor.unsummarized:
            totals["summary"] += self._limits.summary(conversation) - conversation.summary_tokens
        return totals


def _fold(editor: Editor, limits: Limits, keep: int, needed: Callable[[], bool]) -> None:
    """Move the oldest turns into the summary."""
    conversation = editor.conversation
    step = limits.room * _WORDS_STEP_SHARE if limits.policy.keep_user_words else -1
    bounded = conversation.word_tokens
    while len(conversation.turns) > keep and needed():
        editor.fold_oldest_turn()
        # Or more turns would leave to make room for words that are about to be cut.
        if conversation.word_tokens > bounded + step:
            bound_words(editor, limits)
            bounded = conversation.word_tokens
    bound_words(editor, limits)
    editor.rewrite_summary(limits.summary(conversation))


def _cap_results(editor: Editor, policy: Policy, needed: Callable[[], bool], keep: int = 0) -> None:
    """Hold results and arguments that the model has read to the cap, oldest first."""
    conversation = editor.conversation
    for turn in _untrimmed_turns(conversation, keep):
        for block in conversation.blocks_of([turn]):
            if policy.tool_result_cap_tokens and block.kind in ("tool_result", "tool_call"):
                if not needed():
                    return
                editor.trim(block, policy.tool_result_cap_tokens)
        conversation.trimmed_turns += 1


def _untrimmed_turns(conversation: Conversation, keep: int = 0) -> list[Turn]:
    end = len(conversation.turns) - max(keep, conversation.unread_turns())
    return conversation.turns[conversation.trimmed_turns : max(0, end)]


def _kept_turns(conversation: Conversation, policy: Policy) -> int:
    """`keep_turns`, and the input that still waits for its reply."""
    return policy.keep_turns + bool(conversation.turns and not conversation.turns[-1].replied)
