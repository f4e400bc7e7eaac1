"""Decides what gives way, and in what order, when a conversation outgrows its policy.

Tool results go first, then old turns, then the kept turns. The user's words and the newest results
come last. The system prompt, tool definitions, pins and the newest input never give way.
"""

from collections import Counter
from collections.abc import Callable, Iterable

from ctxcore.model import Block, Section
from ctxcore.pipeline.allowance import Claim, divide
from ctxcore.pipeline.conversation import Conversation, Turn
from ctxcore.pipeline.edits import Editor
from ctxcore.pipeline.limits import FIXED, Limits, tokens_in
from ctxcore.policy import Budget, Policy
from ctxcore.signals.rules import find_rules

# A message longer than this is a paste: its rules outrank the rest of it.
_SHORT_MESSAGE_TOKENS = 200
# Below this a result is of no use, so the summary and old words make way for it first.
_USEFUL_RESULT_TOKENS = 200


def has_work(conversation: Conversation, limits: Limits) -> bool:
    policy = limits.policy
    return (
        limits.is_full(conversation.totals)
        or (policy.summarize_by_age and len(conversation.turns) > _kept_turns(conversation, policy))
        or (policy.trim_early and bool(_untrimmed_turns(conversation)))
    )


def fit(editor: Editor, limits: Limits) -> None:
    conversation, policy = editor.conversation, limits.policy
    while policy.summarize_by_age and len(conversation.turns) > _kept_turns(conversation, policy):
        editor.fold_oldest_turn()
    if policy.trim_early:
        _cap_results(editor, policy, lambda: True)
    editor.rewrite_summary(limits.summary)
    if limits.is_full(conversation.totals):
        _Eviction(editor, limits).run()


class _Eviction:
    def __init__(self, editor: Editor, limits: Limits) -> None:
        self._editor, self._limits, self._policy = editor, limits, limits.policy
        self._conversation = editor.conversation
        self._target = 0
        self._allowed: dict[Budget, tuple[int, int]] = {}
        """For each group: its part of the target, and the most that it may hold in any case."""

    def run(self) -> None:
        conversation, limits = self._conversation, self._limits
        for kept in (_kept_turns(conversation, self._policy), conversation.unread_turns()):
            if not limits.is_full(self._expected()):
                break
            self._allot()
            self._relieve(kept)
            self._shed_words(
                lambda: self._words_tokens() > limits.words, rules_too=not limits.words
            )
        self._editor.rewrite_summary(limits.summary)
        if self._excess() > 0 or limits.over_cap(conversation.totals):
            self._squeeze()

    def _relieve(self, kept: int) -> None:
        """Bring each group within its allowance, leaving the newest `kept` turns in the window."""
        editor, turns = self._editor, self._conversation.turns

        def tools_over() -> bool:
            return self._over("tool_results")

        if self._policy.tool_result_cap_tokens:
            _cap_results(editor, self._policy, tools_over, keep=kept)
            for block in self._blocks(turns[: max(0, len(turns) - kept)]):
                if block.author == "tool" and tools_over():
                    editor.stub(block)
        while len(turns) > kept and (tools_over() or self._over("history")):
            editor.fold_oldest_turn()
        _cap_results(editor, self._policy, tools_over)

    def _squeeze(self) -> None:
        """Only the newest turns are left, and they do not fit."""
        editor, conversation, limits = self._editor, self._conversation, self._limits
        for budget in limits.over_cap(conversation.totals):
            if "history" in budget.sections:
                self._shed_words(lambda b=budget: b in limits.over_cap(conversation.totals))
            over = tokens_in(conversation.totals, budget.sections) - limits.budgets[budget]
            self._trim_newest(over, budget.sections, _USEFUL_RESULT_TOKENS)
        while self._excess() > 0 and len(conversation.turns) > conversation.unread_turns():
            editor.fold_oldest_turn()
        editor.rewrite_summary(limits.summary)
        self._trim_newest(
            self._excess(), ("tool_results", "history", "summary"), _USEFUL_RESULT_TOKENS
        )
        if self._excess() > 0:
            editor.rewrite_summary(conversation.totals["summary"] - self._excess())
        self._shed_words(lambda: self._excess() > 0)
        self._trim_newest(self._excess(), ("tool_results", "history", "summary"), 0)
        for block in self._blocks(conversation.turns):
            if self._excess() > 0 and block.kind == "media" and not block.is_input:
                editor.stub(block)
        # Earlier messages of the newest turn are the user's words too.
        conversation.words += [b.original for b in self._blocks(conversation.turns) if b.is_input]
        self._shed_words(lambda: self._excess() > 0, rules_too=True, task_too=True)
        conversation.words = [
            block
            for block in conversation.words
            if not any(block in t.blocks for t in conversation.turns)
        ]

    def _allot(self) -> None:
        """Share out what should stay full, so that those over their share give way."""
        conversation, limits, policy = self._conversation, self._limits, self._policy
        used = self._expected(folding=True)
        least = Counter[Section]({section: used[section] for section in (*FIXED, "summary")})
        least["history"] = min(self._words_tokens(), limits.words)
        for block in self._blocks(conversation.turns[-conversation.unread_turns() :]):
            if (section := conversation.places[block].section) in ("history", "tool_results"):
                least[section] += conversation.tokens[block]

        def stepped(floor: int, ceiling: int) -> int:
            return min(ceiling, floor + int((ceiling - floor) * policy.evict_to_share))

        claims: list[Claim] = []
        for budget, cap in limits.budgets.items():
            floor, most = tokens_in(least, budget.sections), tokens_in(used, budget.sections)
            if policy.hard_caps and most > cap:
                most = stepped(floor, cap)
            claims.append(Claim(cap / max(limits.room, 1), floor, most))
        self._target = stepped(least.total(), limits.trigger(conversation.totals))
        parts = zip(limits.budgets, divide(self._target, claims), claims, strict=True)
        self._allowed = {budget: (part, claim.most) for budget, part, claim in parts}

    def _expected(self, *, folding: bool = False) -> Counter[Section]:
        """The totals, with the summary at the size that it may reach once it is rewritten."""
        totals = self._conversation.totals.copy()
        if folding or self._editor.unsummarized:
            summary = self._conversation.summary
            totals["summary"] += self._limits.summary - (
                self._conversation.tokens[summary] if summary else 0
            )
        return totals

    def _over(self, section: Section) -> bool:
        totals = self._expected(folding=True)
        budget = next(budget for budget in self._allowed if section in budget.sections)
        part, most = self._allowed[budget]
        return tokens_in(totals, budget.sections) > (
            part if totals.total() > self._target else most
        )

    def _excess(self) -> int:
        return self._conversation.totals.total() - self._limits.room

    def _blocks(self, turns: Iterable[Turn]) -> list[Block]:
        return [block for turn in turns for block in self._conversation.blocks_of(turn)]

    def _words(self, *, task_too: bool = False) -> list[Block]:
        """The user's old messages that may give way, oldest first."""
        conversation = self._conversation
        conversation.words = [block for block in conversation.words if block in conversation.shown]
        task_too = task_too or not self._policy.keep_user_words
        return [
            block
            for block in map(conversation.shown.__getitem__, dict.fromkeys(conversation.words))
            if block not in conversation.inputs.newest
            and (task_too or conversation.places[block].section != "task")
        ]

    def _words_tokens(self) -> int:
        return sum(map(self._conversation.tokens.__getitem__, self._words()))

    def _shed_words(
        self, needed: Callable[[], bool], *, rules_too: bool = False, task_too: bool = False
    ) -> None:
        """Cut pastes to their rules, drop messages without a rule, and last of all the rules."""
        conversation, editor = self._conversation, self._editor
        if not needed():
            return
        for block in self._words(task_too=task_too):
            if (
                conversation.tokens[block] > _SHORT_MESSAGE_TOKENS
                and block.kind == "text"
                and needed()
            ):
                editor.keep_only_rules(block)

        def rank(block: Block) -> int:
            rules = find_rules(block.original)
            return (
                3
                if conversation.places[block].section == "task"
                else bool(rules) + any(r.firm for r in rules)
            )

        for block in sorted(self._words(task_too=task_too), key=rank):
            if (rank(block) and not rules_too) or not needed():
                return
            editor.remove(block, "user_words")

    def _trim_newest(self, excess: int, sections: Iterable[Section], least: int) -> None:
        """Take `excess` tokens from the longest blocks of the turns that are left."""
        conversation = self._conversation
        blocks = [
            block
            for block in self._blocks(conversation.turns)
            if conversation.places[block].section in sections
            and not (block.is_input or block.part or block.kind == "thinking")
        ]
        if excess > 0:
            sizes = [conversation.tokens[block] for block in blocks]
            claims = [Claim(1, min(size, least), size) for size in sizes]
            for block, cap in zip(blocks, divide(sum(sizes) - excess, claims), strict=True):
                self._editor.trim(block, cap)


def _cap_results(editor: Editor, policy: Policy, needed: Callable[[], bool], keep: int = 0) -> None:
    """Hold results and arguments that the model has read to the cap, oldest first."""
    conversation = editor.conversation
    for turn in _untrimmed_turns(conversation, keep):
        if not needed():
            return
        for block in conversation.blocks_of(turn):
            if policy.tool_result_cap_tokens and block.kind in ("tool_result", "tool_call"):
                editor.trim(block, policy.tool_result_cap_tokens)
        conversation.trimmed_turns += 1


def _untrimmed_turns(conversation: Conversation, keep: int = 0) -> list[Turn]:
    end = len(conversation.turns) - max(keep, conversation.unread_turns())
    return conversation.turns[conversation.trimmed_turns : max(0, end)]


def _kept_turns(conversation: Conversation, policy: Policy) -> int:
    """`keep_turns`, and the input that still waits for its reply."""
    return policy.keep_turns + bool(conversation.turns and not conversation.turns[-1].replied)
