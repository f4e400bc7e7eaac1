"""The manager's state: a counted window, divided into turns."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple, Self

from ctxcore.model import Band, Block, Kind, Place, Section, Window

_STANDING_KINDS = ("system", "output_schema", "tool_definition")


class Turn(NamedTuple):
    """One model reply, the input just before it, and its tool results."""

    blocks: tuple[Block, ...] = ()
    replied: bool = False


class Conversation(Window):
    """Holds only what is in the window, so its size does not depend on the session's length."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens: dict[Block, int] = {}
        self.totals: Counter[Section] = Counter()
        self.kinds: Counter[Kind] = Counter()
        self.turns: list[Turn] = []
        """Turns as they arrived. `shown` maps each of their blocks to what stands in the window."""
        self.shown: dict[Block, Block] = {}
        self.words: dict[Block, None] = {}
        """The user's blocks from turns that have left, oldest first."""
        self.word_tokens = 0
        """The size of those of them that are `history`: neither the task nor the newest input."""
        self.summary: Block | None = None
        self.summarized_turns = 0
        self.trimmed_turns = 0
        """How many of the oldest turns have already been held to the result cap."""
        self.fitted_to: int | None = None
        """The room that it was fitted to, if nothing has changed since."""
        self._reserved: dict[Block, int] = {}

    @property
    def summary_tokens(self) -> int:
        return self.tokens[self.summary] if self.summary else 0

    def fork(self) -> Self:
        """An independent copy. Blocks and turns never change, so they are shared."""
        twin = copy(self)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        twin.summary = self.summary
        return twin

    def put(self, block: Block, place: Place | None) -> None:
        self.fitted_to = None
        original = block.original
        self._count(block, -1)
        super().put(block, place)
        self._count(block, 1)
        if place:
            self.shown[original] = block
            return
        del self.tokens[block]
        if self.shown[original] is block:
            del self.shown[original]
            self.words.pop(original, None)
            self.reserve(original, 0)

    def reserve(self, block: Block, tokens: int) -> None:
        """Count what rendering adds on account of a call or a result, for as long as it stays."""
        self.totals["tool_results"] += tokens - self._reserved.pop(block, 0)
        if tokens:
            self._reserved[block] = tokens

    def insert(self, block: Block, tokens: int, band: Band) -> None:
        """Add a block that belongs to no turn."""
        self.tokens[block] = tokens
        self.add(block, band)

    def append(self, block: Block, tokens: int) -> None:
        if block.kind in _STANDING_KINDS:
            self.insert(block, tokens, Band.DIALOGUE if self.turns else Band.SYSTEM)
            return
        self.insert(block, tokens, Band.DIALOGUE)
        index = self.turn_awaiting(block)
        if index is None:
            index = -1
            if not self._joins_last_turn(block):
                self.turns.append(Turn())
        turn = self.turns[index]
        self.turns[index] = Turn((*turn.blocks, block), turn.replied or block.author == "model")

    def keep_as_word(self, block: Block) -> None:
        self._count(block, -1)
        self.words[block.original] = None
        self._count(block, 1)
        if self.places[block].section == "task":
            self.move(block, Band.TASK)

    def turn_awaiting(self, result: Block) -> int | None:
        """The turn of a result's call, unless the model has replied again since."""
        if result.answers:
            for index in reversed(range(len(self.turns))):
                if self.turns[index].replied:
                    return index if result.answers in self.turns[index].blocks else None
        return None

    def blocks_of(self, turns: Iterable[Turn]) -> list[Block]:
        return [self.shown[block] for turn in turns for block in turn.blocks if block in self.shown]

    def unread_turns(self) -> int:
        """How many of the newest turns hold input or results that the model has yet to answer."""
        if len(self.turns) > 1 and not self.turns[-1].replied:
            return 1 + any(block.kind == "tool_result" for block in self.turns[-2].blocks)
        return min(1, len(self.turns))

    def unread_blocks(self) -> list[Block]:
        return self.blocks_of(self.turns[-self.unread_turns() :])

    def _count(self, block: Block, sign: int) -> None:
        if place := self.places.get(block):
            tokens = sign * self.tokens[block]
            self.totals[place.section] += tokens
            self.kinds[block.kind] += sign
            if place.section == "history" and block.original in self.words:
                self.word_tokens += tokens

    def _joins_last_turn(self, block: Block) -> bool:
        if not self.turns:
            return False
        if not self.turns[-1].replied or block.author == "tool":
            return True
        if block.author != "model":
            return False
        # One reply can arrive as several items: reasoning, then text, then calls.
        last = self.turns[-1].blocks[-1]
        goes_on = last.author == "model" and (last.kind != "text" or block.kind == "tool_call")
        return goes_on or not block.opens
