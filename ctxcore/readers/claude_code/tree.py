"""Sorts a Claude Code log's rows into one tree for each agent."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ctxcore.dialects import MessageReader, read_usage
from ctxcore.dialects.fields import Json, array, obj, string
from ctxcore.model import Block, Usage
from ctxcore.readers.claude_code.content import attachment_blocks, user_blocks
from ctxcore.readers.records import Record, Warnings

# What the harness attaches again after a summary. A replay has the originals instead.
_REATTACHED = {"file", "compact_file_reference", "invoked_skills", "plan_file_reference"}


@dataclass(slots=True, eq=False)
class Reply:
    """One call's rows. They are not adjacent, and parallel results hang off side branches."""

    line: int
    model: str | None
    usage: Usage | None = None
    blocks: list[Block] = field(default_factory=list[Block])
    """What the model wrote, then the results."""
    queued: list[Block] = field(default_factory=list[Block])
    """What the user typed mid-turn, which this call was the first to see."""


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
        self._reader = MessageReader()
        self._replies: dict[str, Reply] = {}
        self._reply_of: dict[Block | None, Reply] = {}
        self._compacting: Boundary | None = None
        self._waiting: list[tuple[str, int]] = []
        self._delivered: list[Block] = []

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
            index = next((i for i, entry in enumerate(self._waiting) if entry[0] == text), 0)
            text, line = self._waiting.pop(index)
            # A dequeued prompt gets a user row; a removed one was slipped into the running turn.
            if operation == "remove":
                self._delivered += user_blocks({"message": {"content": text}}, line, self._reader)

    def _parent(self, raw: Json) -> Row | None:
        is_boundary = raw.get("subtype") == "compact_boundary"
        wanted = string(raw.get("logicalParentUuid" if is_boundary else "parentUuid"))
        if not wanted and not is_boundary and "parentUuid" in raw:
            return None
        parent = self._rows.get(wanted) if wanted else None
        self.starts_midway |= bool(wanted) and not self._rows
        # A row may name a parent that the file lacks, or one in a tail kept past the summary.
        if parent is None or (self._compacting and parent in self._compacting.preserved):
            return self.last
        return parent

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
        # A fork writes rows again.
        written = {(block.kind, block.text, block.call_id) for block in reply.blocks}
        for block in blocks:
            if (block.kind, block.text, block.call_id) not in written:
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
        texts = {block.text for block in blocks}
        self._delivered = [block for block in self._delivered if block.text not in texts]

    def _add_compaction(self, row: Row, metadata: Json) -> None:
        row.boundary = self._compacting = Boundary(metadata.get("trigger") == "auto")
        listed = map(string, array(obj(metadata.get("preservedMessages")).get("uuids")))
        kept = [self._rows[uuid] for uuid in listed if uuid in self._rows]
        segment = obj(metadata.get("preservedSegment"))
        head, tail = (self._rows.get(string(segment.get(key))) for key in ("headUuid", "tailUuid"))
        if not kept and segment and head:
            while tail and tail.line >= head.line:
                kept.append(tail)
                tail = tail.parent
        row.boundary.preserved = kept
        self.stops.append(row)


def read_trees(records: Iterable[Record], warnings: Warnings) -> list[Tree]:
    """The main agent's tree, then each sub-agent's."""
    main = Tree("main")
    agents: dict[str, Tree] = {}
    tree_of: dict[str, Tree] = {}
    seen: set[tuple[str, ...]] = set()
    for line, value, _ in records:
        for raw in map(obj, array(value) or [value]):
            kind, uuid = string(raw.get("type")), string(raw.get("uuid"))
            if kind == "queue-operation":
                main.queue(string(raw.get("operation")), string(raw.get("content")), line)
            elif not kind:
                warnings.unknown(line, kind)
            elif uuid or "message" in raw:
                # A forked or resumed session repeats rows exactly. Redacted ids only collide.
                identity = (uuid, kind, string(raw.get("parentUuid")), string(raw.get("timestamp")))
                if uuid and identity in seen and "REDACTED" not in uuid:
                    continue
                seen.add(identity)
                tree = main
                if raw.get("isSidechain"):
                    # Older versions have no agentId: each chain is an agent.
                    agent = string(raw.get("agentId"))
                    chain = None if agent else tree_of.get(string(raw.get("parentUuid")))
                    agent = agent or str(len(agents) + 1)
                    tree = chain or agents.get(agent) or Tree(f"sub-agent {agent}")
                    if not chain:
                        agents[agent] = tree
                    tree_of[uuid] = tree
                tree.add(raw, line)
    return [main, *agents.values()]
