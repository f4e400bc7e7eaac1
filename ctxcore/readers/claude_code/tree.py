"""Sorts a Claude Code log's rows into one tree for each agent."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from ctxcore.dialects import MessageReader, read_usage
from ctxcore.model import Block, Usage
from ctxcore.model.fields import Json, array, obj, string
from ctxcore.readers.claude_code.content import attachment_blocks, user_blocks
from ctxcore.readers.records import Record, Warnings, rows_of

# What the harness attaches again after a summary. A replay has the originals instead.
_REATTACHED = {"file", "compact_file_reference", "invoked_skills", "plan_file_reference"}
# A row may be written before its parent: up to nine rows before, in real logs from 2.1.91 on.
_ROWS_AHEAD = 100


@dataclass(slots=True, eq=False)
class Reply:
    """One call's rows. They are not adjacent, and parallel results hang off side branches."""

    line: int
    model: str | None
    usage: Usage | None = None
    blocks: list[Block] = field(default_factory=list[Block])
    """What the model wrote, and the results."""
    queued: list[Block] = field(default_factory=list[Block])
    """What the user typed mid-turn, which this call was the first to see."""
    written: set[tuple[str, ...]] = field(default_factory=set[tuple[str, ...]])
    """What tells its blocks apart, since a fork writes rows again."""


@dataclass(slots=True, eq=False)
class Boundary:
    """A compaction, or with `cleared_ids` a microcompaction."""

    automatic: bool
    cleared_ids: set[str] | None = None
    summary: list[Block] = field(default_factory=list[Block])
    reattached: list[Block] = field(default_factory=list[Block])
    preserved: list["Row"] = field(default_factory=list["Row"])


@dataclass(slots=True, eq=False)
class Row:
    line: int
    parent: "Row | None"
    """Always an earlier row, so the tree has no cycle."""
    blocks: list[Block] = field(default_factory=list[Block])
    reply: Reply | None = None
    boundary: Boundary | None = None


class Tree:
    """One agent's rows."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stops: list[Row] = []
        """The first row of each call, and each boundary."""
        self.last: Row | None = None
        """The newest row that the model would see."""
        self.starts_midway = False
        self._rows: dict[str, Row] = {}
        self._reader = MessageReader(results_as_text=False)
        self._replies: dict[str, Reply] = {}
        self._reply_of: dict[Block | None, Reply] = {}
        self._compacting: Boundary | None = None
        self._kept_by: dict[Row | None, Row] = {}
        self._waiting: deque[tuple[str, int]] = deque()
        self._delivered: list[Block] = []
        self._delivered_in: dict[str, list[Block]] = {}

    def add(self, raw: Json, line: int) -> None:
        kind, subtype = raw.get("type"), raw.get("subtype")
        row = Row(line, self._parent(raw))
        if kind == "assistant":
            self._add_reply(row, raw)
        elif kind == "user":
            self._add_user(row, user_blocks(raw, line, self._reader))
        elif kind == "attachment":
            self._add_attachment(row, obj(raw.get("attachment")))
        elif subtype == "compact_boundary":
            self._add_compaction(row, obj(raw.get("compactMetadata")))
        elif subtype == "microcompact_boundary":
            cleared = array(obj(raw.get("microcompactMetadata")).get("compactedToolIds"))
            row.boundary = Boundary(False, set(map(string, cleared)))
            self.stops.append(row)
        if kind in ("user", "assistant", "attachment") or row.boundary:
            self.last = row
        self._rows[string(raw.get("uuid"))] = row

    def queue(self, operation: str, text: str, line: int) -> None:
        """Follow prompts typed mid-turn. Older versions log them nowhere else."""
        if operation == "enqueue":
            self._waiting.append((text, line))
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting:
            named = (entry for entry in self._waiting if entry[0] == text)
            text, line = entry = next(named, self._waiting[0]) if text else self._waiting[0]
            self._waiting.remove(entry)
            # A dequeued prompt gets a user row; a removed one was slipped into the running turn.
            if operation == "remove":
                blocks = user_blocks({"message": {"content": text}}, line, self._reader)
                self._delivered += blocks
                self._delivered_in |= {block.text: self._delivered for block in blocks}

    def _parent(self, raw: Json) -> Row | None:
        is_boundary = raw.get("subtype") == "compact_boundary"
        wanted = string(raw.get("logicalParentUuid" if is_boundary else "parentUuid"))
        if not wanted and not is_boundary and "parentUuid" in raw:
            return None
        parent = self._rows.get(wanted) if wanted else None
        self.starts_midway |= bool(wanted) and not self._rows
        # A row may name a parent that the file lacks, or one in a tail kept past the summary.
        if parent is None or (self._compacting and parent in self._kept_by):
            return self.last
        return self._kept_by.get(parent, parent)

    def _add_reply(self, row: Row, raw: Json) -> None:
        message = obj(raw.get("message")) | {"role": "assistant"}
        model = string(message.get("model"))
        if model == "<synthetic>":
            return
        usage = read_usage(message.get("usage"))
        key = string(message.get("id"))
        reply = self._replies.get(key)
        if reply and (not key or "REDACTED" in key):
            # Without a usable id, only adjacent rows or equal usage mark one reply.
            same_input = usage and reply.usage and usage.input_tokens == reply.usage.input_tokens
            adjacent = (
                not usage and row.parent and row.parent.reply is reply and not row.parent.blocks
            )
            reply = reply if same_input or adjacent else None
        blocks = self._reader.read(message, row.line, continues=reply is not None)
        if reply is None:
            reply = self._replies[key] = Reply(row.line, model or None, queued=self._delivered)
            self._delivered, self._compacting = [], None
            self.stops.append(row)
        # Some providers report zero in all but a reply's last row.
        reply.usage = usage or reply.usage
        for block in blocks:
            if (
                identity := (block.kind, block.text, block.call_id, block.part)
            ) not in reply.written:
                reply.written.add(identity)
                reply.blocks.append(block)
                self._reply_of[block] = reply
        row.reply = reply

    def _add_user(self, row: Row, blocks: list[Block]) -> None:
        if self._compacting and blocks and blocks[0].kind == "summary":
            self._compacting.summary += blocks
            return
        row.blocks = blocks
        if blocks and (reply := self._reply_of.get(blocks[0].answers)):
            reply.blocks += blocks
            row.reply = reply

    def _add_attachment(self, row: Row, attachment: Json) -> None:
        blocks = attachment_blocks(attachment, row.line, self._reader)
        if self._compacting and string(attachment.get("type")) in _REATTACHED:
            self._compacting.reattached += blocks
            return
        row.blocks = blocks
        # Newer versions log the delivery too. It says which call first saw the prompt, whereas
        # the queue's row can be written a whole reply early.
        for text in (block.text for block in blocks):
            if queued := self._delivered_in.pop(text, None):
                queued[:] = [block for block in queued if block.text != text]

    def _add_compaction(self, row: Row, metadata: Json) -> None:
        row.boundary = self._compacting = Boundary(metadata.get("trigger") == "auto")
        listed = map(string, array(obj(metadata.get("preservedMessages")).get("uuids")))
        kept = [self._rows[uuid] for uuid in listed if uuid in self._rows]
        segment = obj(metadata.get("preservedSegment"))
        head, tail = (self._rows.get(string(segment.get(key))) for key in ("headUuid", "tailUuid"))
        if not kept and segment and head:
            while tail and tail is not head:
                kept.append(tail)
                tail = tail.parent
            kept = [*kept, head] if tail else []
        if kept:
            # The logical parent may be the last row summarised, with the kept ones below it.
            row.parent = self.last
        row.boundary.preserved = kept
        self._kept_by |= dict.fromkeys(kept, row)
        self.stops.append(row)


def read_trees(records: Iterable[Record], warnings: Warnings) -> list[Tree]:
    """The main agent's tree, then each sub-agent's."""
    main = Tree("main")
    agents: dict[str, Tree] = {}
    agent_of: dict[str, str] = {}
    seen: set[tuple[str, ...]] = set()
    for line, raw in _parents_first(rows_of(records)):
        kind, uuid = string(raw.get("type")), string(raw.get("uuid"))
        # A forked or resumed session repeats rows exactly. Redacted ids only collide.
        identity = (uuid, kind, string(raw.get("parentUuid")), string(raw.get("timestamp")))
        is_repeat = uuid and identity in seen and "REDACTED" not in uuid
        seen.add(identity)
        if kind == "queue-operation":
            main.queue(string(raw.get("operation")), string(raw.get("content")), line)
        elif not kind:
            warnings.unknown(line, kind)
        elif is_repeat or not (uuid or "message" in raw):
            continue
        elif raw.get("isSidechain"):
            # Older versions have no agentId: each chain is an agent.
            agent = string(raw.get("agentId")) or agent_of.get(string(raw.get("parentUuid")))
            agent = agent_of[uuid] = agent or str(len(agents) + 1)
            if agent not in agents:
                agents[agent] = Tree(f"sub-agent {agent}")
            agents[agent].add(raw, line)
        else:
            main.add(raw, line)
    return [main, *agents.values()]


def _parents_first(rows: Iterator[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
    """The rows in the file's order, but each after its parent. A quick result can beat its call."""
    seen = {""}
    ahead = deque(islice(rows, _ROWS_AHEAD))
    while ahead:
        chain = [ahead.popleft()]
        while (wanted := string(chain[-1][1].get("parentUuid"))) not in seen and (
            parent := next((row for row in ahead if row[1].get("uuid") == wanted), None)
        ):
            ahead.remove(parent)
            chain.append(parent)
        seen.update(string(raw.get("uuid")) for _, raw in chain)
        is_cycle = wanted == chain[0][1].get("uuid")
        yield from chain if is_cycle else reversed(chain)
        ahead.extend(islice(rows, len(chain)))
