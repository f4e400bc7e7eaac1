"""The manager's state: a counted window, divided into turns."""

from collections import Counter
from copy import copy
from typing import NamedTuple, Self

from ctxcore.model import Band, Block, Place, Section, Window

_STANDING_KINDS = ("system", "output_schema", "tool_definition")


class Turn(NamedTuple):
    """One model reply, the input just before it, and its tool results."""

    blocks: tuple[Block, ...] = ()
    replied: bool = False


class Conversation(Window):
    def __init__(self) -> None:
        super().__init__()
        self.tokens: dict[Block, int] = {}
        self.totals: Counter[Section] = Counter()
        self.turns: list[Turn] = []
        """Turns as they arrived. `shown` maps each of their blocks to what stands in the window."""
        self.shown: dict[Block, Block] = {}
        self.words: list[Block] = []
        """The user's messages from turns that have left."""
        self.summary: Block | None = None
        self.summarized_turns = 0
        self.trimmed_turns = 0
        """How many of the oldest turns have already been held to the result cap."""

    def fork(self) -> Self:
        """An independent copy. Blocks and turns never change, so they are shared."""
        twin = copy(self)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        twin.summary = self.summary
        return twin

    def put(self, block: Block, place: Place | None) -> None:
        if old := self.places.get(block):
            self.totals[old.section] -= self.tokens[block]
        if place:
            self.totals[place.section] += self.tokens[block]
            self.shown[block.original] = block
        else:
            del self.tokens[block]
            if self.shown[block.original] is block:
                del self.shown[block.original]
        super().put(block, place)

    def insert(self, block: Block, tokens: int, band: Band) -> None:
        """Add a block that belongs to no turn."""
        self.tokens[block] = tokens
        self.add(block, band)

    def append(self, block: Block, tokens: int) -> None:
        if block.kind in _STANDING_KINDS:
            self.insert(block, tokens, Band.DIALOGUE if self.turns else Band.SYSTEM)
            return
        self.insert(block, tokens, Band.DIALOGUE)
        index = self._turn_for(block)
        turn = self.turns[index]
        self.turns[index] = Turn((*turn.blocks, block), turn.replied or block.author == "model")

    def blocks_of(self, turn: Turn) -> list[Block]:
        return [self.shown[block] for block in turn.blocks if block in self.shown]

    def unread_turns(self) -> int:
        """How many of the newest turns hold input or results that the model has yet to answer."""
        if len(self.turns) > 1 and not self.turns[-1].replied:
            return 1 + any(block.kind == "tool_result" for block in self.turns[-2].blocks)
        return min(1, len(self.turns))

    def _turn_for(self, block: Block) -> int:
        if block.answers in self.shown:
            for index in reversed(range(len(self.turns))):
                if block.answers in self.turns[index].blocks:
                    return index
        last = self.turns[-1] if self.turns else None
        if block.author == "model":
            joins = last and (
                not last.replied or not block.opens or last.blocks[-1].author == "model"
            )
        else:
            joins = last and (not last.replied or block.author == "tool")
        if not joins:
            self.turns.append(Turn())
        return -1
