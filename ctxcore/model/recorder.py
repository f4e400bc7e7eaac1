"""Turns a window that changes from call to call into stays and cuts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ctxcore.model.block import Block
from ctxcore.model.thread import Call, Cut, Event, Rewind, Stay, Swap, Thread, Usage
from ctxcore.model.window import Band, Inputs, Place, Window


class Mark(NamedTuple):
    """A moment that `Recorder.rewind` can go back to."""

    changes: int
    events: int
    inputs: Inputs


class Recorder(Window):
    """Writes one thread, in time and memory proportional to its changes."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.cuts: list[Cut] = []
        self.events: list[Event] = []
        self._blocks: dict[Block, None] = {}
        self._stays: list[Stay] = []
        self._since: dict[Block, tuple[int, Place]] = {}
        self._undo: list[tuple[Block, Place | None]] = []

    def put(self, block: Block, place: Place | None) -> None:
        self._blocks[block] = None
        self._undo.append((block, self.places.get(block)))
        super().put(block, place)

    def append(self, blocks: Iterable[Block]) -> None:
        """Add what was really said or done, which a replay will feed again."""
        for block in blocks:
            if block not in self.places:
                self.add(block)
                self.events.append(block)

    def cut(
        self,
        kind: str,
        line: int,
        left: Iterable[Block],
        entered: Iterable[Block] = (),
        *,
        automatic: bool = False,
    ) -> None:
        """Record a cut, removing `left` and appending `entered` unless that is already done."""
        cut = Cut(len(self.calls) + 1, line, kind, tuple(left), tuple(entered), automatic)
        for block in cut.left:
            if block in self.places:
                self.put(block, None)
        for block in cut.entered:
            if block not in self.places:
                self.add(block)
        self.cuts.append(cut)

    def shorten(self, kind: str, line: int, stand_ins: dict[Block, Block]) -> None:
        """Record a cut that leaves a stand-in in each block's place."""
        for old, new in stand_ins.items():
            self.substitute(old, new)
        if stand_ins:
            self.cut(kind, line, stand_ins, stand_ins.values())

    def swap(self, line: int, old: Sequence[Block], new: Sequence[Block]) -> None:
        """Set or change the system prompt or the tool list."""
        for block in new:
            self.add(block, Band.SYSTEM)
        if old:
            self.cut("replaced", line, old, new)
        self.events.append(Swap(tuple(old), tuple(new), line))

    def mark(self) -> Mark:
        return Mark(len(self._undo), len(self.events), self.inputs)

    def rewind(self, mark: Mark, line: int) -> None:
        """Undo everything since `mark`. The calls made since then stay on record."""
        before: dict[Block, bool] = {}
        while len(self._undo) > mark.changes:
            block, place = self._undo.pop()
            before.setdefault(block, block in self.places)
            super().put(block, place)
        self.inputs = mark.inputs
        left = [block for block in reversed(before) if before[block] and block not in self.places]
        back = [block for block in before if not before[block] and block in self.places]
        if left or back:
            self.cut("rewind", line, left, back)
            self.events.append(Rewind(mark.events, line))

    def call(
        self, line: int, usage: Usage | None = None, model: str | None = None, pending: bool = False
    ) -> None:
        """Record a call that sees the window as it stands."""
        self.record(Call(len(self.calls) + 1, line, usage, model, pending))

    def record(self, call: Call) -> None:
        for block, place in self.take_changes().items():
            since = self._since.get(block)
            if since and since[1] == place:
                continue
            if since:
                self._close(block, call.number)
            if place:
                self._since[block] = (call.number, place)
        self.calls.append(call)
        self.events.append(call)

    def finish(
        self,
        name: str,
        windows: Literal["recorded", "assumed", "replayed"],
        limit_tokens: int | None = None,
    ) -> Thread:
        for block in list(self._since):
            self._close(block, len(self.calls) + 1)
        models = Counter(call.model for call in self.calls if call.model)
        return Thread(
            name=name,
            windows=windows,
            calls=tuple(self.calls),
            stays=tuple(self._stays),
            cuts=tuple(self.cuts),
            events=tuple(self.events),
            blocks=tuple(self._blocks),
            model=max(models, key=models.__getitem__, default=None),
            limit_tokens=limit_tokens,
        )

    def _close(self, block: Block, end: int) -> None:
        start, place = self._since.pop(block)
        self._stays.append(Stay(block, start, end, place.position, place.section))
