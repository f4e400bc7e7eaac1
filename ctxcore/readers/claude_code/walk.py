"""Walks an agent's tree from call to call, recording how the window changes."""

from dataclasses import replace

from ctxcore.model import Block, Mark, Recorder, Thread
from ctxcore.readers.claude_code.tree import Boundary, Reply, Row, Tree

_CLEARED = "[Old tool result content cleared]"


def record_thread(tree: Tree) -> Thread:
    path = _Path(tree.starts_midway)
    for stop in tree.stops:
        if stop.reply:
            path.go_to(stop.parent, stop.line)
            path.recorder.append(stop.reply.queued)
            path.recorder.call(stop.line, stop.reply.usage, stop.reply.model)
        path.go_to(stop, stop.line)
    if tree.last and not path.recorder.calls:
        path.go_to(tree.last, tree.last.line)
        if path.recorder.places:
            path.recorder.call(tree.last.line, pending=True)
    return replace(path.recorder.finish(tree.name, "recorded"), starts_midway=tree.starts_midway)


class _Path:
    """The rows from the root to the newest call. Each row is visited once, rewinds aside."""

    def __init__(self, starts_midway: bool) -> None:
        self.recorder = Recorder()
        self._before: dict[Row, Mark] = {}
        self._opened_by: dict[Reply, Row] = {}
        self._originals_missing = starts_midway

    def go_to(self, row: Row | None, line: int) -> None:
        ahead: list[Row] = []
        while row and row not in self._before:
            ahead.append(row)
            row = row.parent
        abandoned = None
        while self._before and next(reversed(self._before)) is not row:
            abandoned = self._before.popitem()[1]
        if abandoned:
            self.recorder.rewind(abandoned, ahead[-1].line if ahead else line)
        for row in reversed(ahead):
            self._before[row] = self.recorder.mark()
            self._enter(row)

    def _enter(self, row: Row) -> None:
        if row.boundary and row.boundary.cleared_ids is not None:
            self._clear(row.boundary.cleared_ids, row.line)
        elif row.boundary:
            self._compact(row.boundary, row.line)
        elif not row.reply:
            self.recorder.append(row.blocks)
        elif (opener := self._opened_by.get(row.reply)) is row or opener not in self._before:
            self._opened_by[row.reply] = row
            # Tools start while the reply streams, but it is sent back whole, before their results.
            self.recorder.append(sorted(row.reply.blocks, key=lambda b: b.role != "assistant"))

    def _clear(self, call_ids: set[str], line: int) -> None:
        stubs: dict[Block, Block] = {}
        for block in self.recorder.places:
            if block.role == "tool" and block.call_id in call_ids and not block.stands_for:
                stubs[block] = block.reworded(_CLEARED if block.kind == "tool_result" else "")
        self.recorder.shorten("microcompaction", line, stubs)

    def _compact(self, boundary: Boundary, line: int) -> None:
        recorder = self.recorder
        kept = {
            block
            for row in boundary.preserved
            for block in (row.reply.blocks if row.reply else row.blocks)
        }
        window = recorder.in_order()
        left = [block for block in window if block.original not in kept]
        entered = [*boundary.summary, *boundary.reattached]
        recorder.cut("compaction", line, left, entered, automatic=boundary.automatic)
        for block in window:
            if block.original in kept:
                recorder.move(block)
        if self._originals_missing or not left:
            recorder.events += boundary.summary
        self._originals_missing = False
