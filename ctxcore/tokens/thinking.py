"""How large hidden thinking was, and when it left the window, as far as the usage shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxcore.model import Block, Cut, Thread
from ctxcore.tokens.families import Family
from ctxcore.tokens.growth import Step

# Claude Code often logs an early, partial output count. A whole one covers this much of the
# reply's estimated size, even where the estimate is high.
_WHOLE_OUTPUT_SHARE = 0.8
# Output beyond the estimate by this factor is more than tokenizers differ: the text is a summary.
_SUMMARISED_RATIO = 1.3
# How far a call's growth strays from its estimate when nothing left: a short reminder, and a
# share of what came and went.
_NOISE_TOKENS = 60
_NOISE_SHARE = 0.15
# Thinking of this many times the noise cannot seem to leave by chance.
_CLEAR_NOISES = 3


class Drop(NamedTuple):
    step: Step
    left: tuple[Block, ...]
    tokens: int


def hidden_thinking(step: Step, tokens: Mapping[Block, int]) -> Block | None:
    """The reply's thinking, if its text is empty or a summary and the reported output sizes it."""
    thinking = next((block for block in step.reply if block.kind == "thinking"), None)
    if not thinking or thinking.hidden_tokens is not None or not step.reply_tokens:
        return None
    least = _SUMMARISED_RATIO if thinking.text else _WHOLE_OUTPUT_SHARE
    return (
        thinking if step.reply_tokens >= least * sum(map(tokens.__getitem__, step.reply)) else None
    )


def find_drops(steps: Sequence[Step], tokens: Mapping[Block, int], family: Family) -> list[Drop]:
    """The calls whose input is smaller than expected by the thinking that the window held.

    The first drop has to stand out from the noise, unless the model is known to drop. After it,
    a shortfall only has to be nearer to the thinking's size than to zero.
    """
    drops: list[Drop] = []
    held: dict[Block, int] = {}
    held_tokens = 0
    dropped: set[Block] = set()
    is_habit = family.style == "channels"
    for step in steps:
        for block in step.added:
            if block.kind == "thinking" and block not in dropped and block not in held:
                held[block] = tokens[block]
                held_tokens += tokens[block]
        held_tokens -= sum(held.pop(block, 0) for block in step.removed)
        if step.after_cut or not held_tokens or not (step.new_turn or step.new_model):
            continue
        shortfall = step.shortfall_tokens(tokens)
        others = sum(tokens[block] for block in step.added if block.kind != "thinking")
        noise = _NOISE_TOKENS + _NOISE_SHARE * others
        is_clear = (
            held_tokens >= _CLEAR_NOISES * noise
            and abs(shortfall - held_tokens) <= noise + _NOISE_SHARE * held_tokens
        )
        if is_clear or (is_habit and shortfall > held_tokens / 2):
            drops.append(Drop(step, tuple(held), held_tokens))
            dropped.update(held)
            held, held_tokens = {}, 0
            # No model reads another's thinking, which says nothing of what it does with its own.
            is_habit |= not step.new_model
    return drops


def with_drops(thread: Thread, drops: Sequence[Drop]) -> Thread:
    """End the dropped blocks' stays, and record each drop as a cut. No later cut lists them."""
    if not drops:
        return thread
    gone_at = {block: drop.step.call.number for drop in drops for block in drop.left}

    def present(blocks: tuple[Block, ...], call: int) -> tuple[Block, ...]:
        return tuple(block for block in blocks if call <= gone_at.get(block, call))

    stays = [
        replace(stay, end=min(stay.end, gone_at[stay.block])) if stay.block in gone_at else stay
        for stay in thread.stays
    ]
    cuts = [
        replace(cut, left=present(cut.left, cut.call), entered=present(cut.entered, cut.call))
        for cut in thread.cuts
    ]
    cuts += [
        Cut(step.call.number, step.call.line, "thinking_dropped", left) for step, left, _ in drops
    ]
    return replace(thread, stays=tuple(s for s in stays if s.start < s.end), cuts=tuple(cuts))


def with_hidden_tokens(thread: Thread, hidden_tokens: Mapping[Block, int]) -> Thread:
    """Write each size into its block, so that a replay's counter finds it there."""
    if not hidden_tokens:
        return thread
    sized = {block: replace(block, hidden_tokens=n) for block, n in hidden_tokens.items()}

    def renewed(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        return tuple(sized.get(block, block) for block in blocks)

    return replace(
        thread,
        blocks=renewed(thread.blocks),
        stays=tuple(
            replace(s, block=sized[s.block]) if s.block in sized else s for s in thread.stays
        ),
        cuts=tuple(
            replace(c, left=renewed(c.left), entered=renewed(c.entered)) for c in thread.cuts
        ),
        events=tuple(sized.get(e, e) if isinstance(e, Block) else e for e in thread.events),
        tokens={sized.get(block, block): n for block, n in thread.tokens.items()},
    )
