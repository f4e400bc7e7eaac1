"""A window while it is being built, by a reader or by the pipeline."""

from enum import IntEnum
from typing import NamedTuple

from ctxcore.model.block import Block, Kind, Section


class Band(IntEnum):
    """The coarse order of a request. Within a band, blocks keep their order of arrival."""

    SYSTEM = 0
    TASK = 1
    SUMMARY = 2
    DIALOGUE = 3


class Place(NamedTuple):
    position: tuple[Band, int]
    section: Section


class Inputs(NamedTuple):
    """What decides the section of the next human message."""

    seen: bool = False
    newest: tuple[Block, ...] = ()


_SECTION_OF_KIND: dict[Kind, Section] = {
    "system": "system",
    "output_schema": "system",
    "pin": "task",
    "summary": "summary",
    "tool_definition": "tool_definitions",
    "tool_call": "tool_results",
    "tool_result": "tool_results",
}


class Window:
    """The blocks that the next call will see, each in exactly one section.

    The first human message is `task`, the newest other one `current`, the rest `history`.
    """

    def __init__(self) -> None:
        self.places: dict[Block, Place] = {}
        self.inputs = Inputs()
        self._arrivals = 0
        self._changed: dict[Block, None] = {}

    def put(self, block: Block, place: Place | None) -> None:
        """Place, move or (with None) remove a block. Every change goes through here."""
        if place is None:
            del self.places[block]
        else:
            self.places[block] = place
        self._changed[block] = None

    def add(self, block: Block, band: Band = Band.DIALOGUE) -> None:
        if block.is_input:
            section = self._section_of_input(block)
        else:
            default = "tool_results" if block.role == "tool" else "history"
            section = _SECTION_OF_KIND.get(block.kind, default)
        self.put(block, Place(self._next_position(band), section))

    def move(self, block: Block, band: Band = Band.DIALOGUE) -> None:
        """Move a block to the end of a band."""
        self.put(block, Place(self._next_position(band), self.places[block].section))

    def substitute(self, old: Block, new: Block) -> None:
        """Put `new` exactly where `old` was."""
        self.put(new, self.places[old])
        self.put(old, None)
        if old in self.inputs.newest:
            newest = tuple(new if block is old else block for block in self.inputs.newest)
            self.inputs = Inputs(True, newest)

    def in_order(self) -> list[Block]:
        return sorted(self.places, key=self.places.__getitem__)

    def take_changes(self) -> dict[Block, Place | None]:
        """Each block that changed since this was last asked, with its place now."""
        changed, self._changed = self._changed, {}
        return {block: self.places.get(block) for block in changed}

    def _next_position(self, band: Band) -> tuple[Band, int]:
        self._arrivals += 1
        return band, self._arrivals

    def _section_of_input(self, block: Block) -> Section:
        seen, newest = self.inputs
        if not block.opens and newest and newest[-1] in self.places:
            self.inputs = Inputs(True, (*newest, block))
            return self.places[newest[-1]].section
        for earlier in newest:
            place = self.places.get(earlier)
            if place and place.section == "current":
                self.put(earlier, Place(place.position, "history"))
        self.inputs = Inputs(True, (block,))
        return "current" if seen else "task"
