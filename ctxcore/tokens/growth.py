"""What changed between one call with reported usage and the next."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ctxcore.model import Block, Call, Thread, without_moves


class Step(NamedTuple):
    """From one call with usage to the next."""

    call: Call
    before_tokens: int
    """The input of the earlier call."""
    growth_tokens: int
    added: list[Block]
    removed: list[Block]
    after_cut: bool
    """Whether the log marks a cut here. The harness then changes much that it does not log."""
    new_model: bool
    new_turn: bool
    """Whether a message came in the user's role, which may end the earlier thinking's stay."""
    reply: list[Block]
    """What the earlier call wrote, among `added`. Empty if calls without usage came between."""
    reply_tokens: int | None
    """The output that the earlier call reported."""

    def shortfall_tokens(self, tokens: Mapping[Block, int]) -> int:
        """How much less the input grew than the blocks that were added."""
        return sum(tokens[block] for block in self.added) - self.growth_tokens


def steps_of(thread: Thread) -> Iterator[Step]:
    cut_calls = {cut.call for cut in thread.cuts}
    earlier: Call | None = None
    added: list[Block] = []
    removed: list[Block] = []
    after_cut = False
    for call, ended, started in thread.changes():
        left, entered = without_moves(ended, started)
        added += [stay.block for stay in entered]
        removed += [stay.block for stay in left]
        after_cut |= call.number in cut_calls
        if not call.usage:
            continue
        if earlier and earlier.usage:
            is_next = call.number == earlier.number + 1 and not after_cut
            yield Step(
                call,
                earlier.usage.input_tokens,
                call.usage.input_tokens - earlier.usage.input_tokens,
                added,
                removed,
                after_cut or bool(removed),
                new_model=bool(call.model and earlier.model and call.model != earlier.model),
                new_turn=any(block.role == "user" for block in added),
                reply=[block for block in added if is_next and block.author == "model"],
                reply_tokens=earlier.usage.output_tokens,
            )
        earlier, added, removed, after_cut = call, [], [], False
