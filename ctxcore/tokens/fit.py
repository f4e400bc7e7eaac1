"""Sizes a recorded thread's blocks, and records the cuts that only its usage shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ctxcore.model import Block, Calibration, Cut, Thread
from ctxcore.tokens.calibrate import Growth, calibrate
from ctxcore.tokens.families import family_of
from ctxcore.tokens.growth import Step, steps_of
from ctxcore.tokens.thinking import (
    Drop,
    find_drops,
    hidden_thinking,
    with_drops,
    with_hidden_tokens,
)
from ctxcore.tokens.units import block_units, text_units, weights_of

# A smaller fall of the input can be a reminder that the harness sent only once.
_FALL_TOKENS = 500
_FALL_SHARE = 0.02


def size_thread(thread: Thread) -> Thread:
    """The thread with its `tokens`, its `calibration`, and the cuts that the usage reveals.

    A calibration that the thread already has is kept. Each block's size is what
    `TokenCounter(thread.model, thread.calibration)` gives for it.
    """
    sizer = _Sizer(thread)
    steps = [step for step in sizer.steps if not step.after_cut and not step.new_model]
    # Thinking may leave at a new turn, so those calls join the fit only once that is decided.
    within_turns = [step for step in steps if not step.new_turn]
    draft = sizer.sizes(thread.calibration or sizer.fit(within_turns, ()))
    drops = find_drops(sizer.steps, draft.tokens, sizer.family)
    calibration = thread.calibration or sizer.fit(steps, drops)
    tokens, hidden_tokens = sizer.sizes(calibration)

    thread = with_drops(thread, drops)
    cuts = [*thread.cuts, *_unexplained(steps, drops, tokens)]
    cuts.sort(key=lambda cut: cut.call)
    thread = replace(thread, tokens=tokens, calibration=calibration, cuts=tuple(cuts))
    return with_hidden_tokens(thread, hidden_tokens)


class _Sizes(NamedTuple):
    tokens: dict[Block, int]
    hidden_tokens: dict[Block, int]
    """For thinking that its reply's reported output sizes."""


class _Sizer:
    """A thread's blocks, measured once and priced under any calibration."""

    def __init__(self, thread: Thread) -> None:
        self.family = family_of(thread.model)
        self.steps = list(steps_of(thread))
        measure = cache(text_units)
        self._units = {block: block_units(block, self.family, measure) for block in thread.blocks}
        defaults = self._priced(None)
        self._hidden = {
            step.call.number: thinking
            for step in self.steps
            if (thinking := hidden_thinking(step, defaults))
        }

    def fit(self, steps: Sequence[Step], drops: Sequence[Drop]) -> Calibration | None:
        dropped = {drop.step.call.number: drop.tokens for drop in drops}
        growths: list[Growth] = []
        for step in steps:
            tokens, blocks = step.growth_tokens + dropped.get(step.call.number, 0), step.added
            if step.call.number in self._hidden:
                tokens -= step.reply_tokens or 0
                blocks = [block for block in blocks if block.author != "model"]
            tokens -= sum(block.hidden_tokens or 0 for block in blocks)
            growths.append(Growth([self._units[block] for block in blocks], tokens))
        return calibrate(growths, self.family)

    def sizes(self, calibration: Calibration | None) -> _Sizes:
        tokens = self._priced(calibration)
        weights = weights_of(calibration or self.family.weights)
        hidden_tokens: dict[Block, int] = {}
        for step in self.steps:
            if thinking := self._hidden.get(step.call.number):
                framing = block_units(replace(thinking, hidden_tokens=0), self.family).priced(
                    weights
                )
                shown = sum(tokens[block] for block in step.reply if block is not thinking)
                hidden_tokens[thinking] = max(0, (step.reply_tokens or 0) - shown - framing)
                tokens[thinking] = hidden_tokens[thinking] + framing
        return _Sizes(tokens, hidden_tokens)

    def _priced(self, calibration: Calibration | None) -> dict[Block, int]:
        weights = weights_of(calibration or self.family.weights)
        return {
            block: units.priced(weights) + (block.hidden_tokens or 0)
            for block, units in self._units.items()
        }


def _unexplained(
    steps: Sequence[Step], drops: Sequence[Drop], tokens: Mapping[Block, int]
) -> Iterator[Cut]:
    """A cut wherever the input fell by much more than the thinking that left."""
    dropped = {drop.step.call.number: drop.left for drop in drops}
    for step in steps:
        explained = sum(tokens[block] for block in dropped.get(step.call.number, ()))
        least = max(_FALL_TOKENS, _FALL_SHARE * step.before_tokens)
        if -step.growth_tokens - explained >= least:
            unseen = step.shortfall_tokens(tokens) - explained
            yield Cut(step.call.number, step.call.line, "unexplained", (), unseen_tokens=unseen)
