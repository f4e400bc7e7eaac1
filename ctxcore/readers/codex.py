"""Codex's rollout file: Responses items in order, with markers for compactions and rollbacks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ctxcore.dialects import MessageReader, read_tools, read_usage
from ctxcore.dialects.fields import Json, array, count, obj, string
from ctxcore.model import Block, Mark, Recorder, Thread, Usage
from ctxcore.readers.records import Record, Warnings

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Codex sizes text at four bytes a token, and allows a fifth over a tool's limit for its framing.
_BYTES_PER_TOKEN = 4
_OUTPUT_ALLOWANCE = 1.2
# A compaction without a replacement list keeps the newest user messages up to this size.
_KEPT_USER_BYTES = 20_000 * _BYTES_PER_TOKEN


def claims(sample: list[Record]) -> bool:
    rows = [obj(record.value) for record in sample]
    return any(
        (row.get("type") in _ROW_TYPES and "payload" in row) or row.get("record_type") == "state"
        for row in rows
    )


def read(records: Iterable[Record], warnings: Warnings) -> list[Thread]:
    rollout = _Rollout()
    for line, value, _ in records:
        for row in map(obj, array(value) or [value]):
            kind, payload = string(row.get("type")), obj(row.get("payload"))
            if kind == "session_meta":
                rollout.start(payload, line)
            elif kind == "turn_context":
                rollout.configure(payload)
            elif kind == "event_msg":
                rollout.event(payload, line)
            elif kind == "compacted":
                rollout.compact(payload, line)
            elif kind == "response_item" or (kind and "payload" not in row):
                # The oldest files have bare items.
                rollout.item(payload or row, line)
            elif not kind and not {"record_type", "id"} & row.keys():
                warnings.unknown(line, kind)
    return [rollout.finish()]


@dataclass(slots=True)
class _Reply:
    """A run of the model's items. Its usage comes before it, in it or after its results."""

    line: int
    model: str | None
    blocks: list[Block] = field(default_factory=list[Block])
    """The model's items and their results."""
    answered: bool = False
    usage: Usage | None = None
    reasoning_tokens: int | None = None


class _Rollout:
    def __init__(self) -> None:
        self._recorder = Recorder()
        self._reader = MessageReader()
        self._reply: _Reply | None = None
        self._early_usage: Json | None = None
        self._total_usage: object = None
        self._model: str | None = None
        self._limit_tokens: int | None = None
        self._output_bytes: int | None = None
        self._setup: dict[str, list[Block]] = {}
        self._instructions: dict[str, Block] = {}
        self._compacted: set[Block] = set()
        self._user_turns: list[Mark] = []
        self._in_turn = False
        self._line = 1

    def start(self, meta: Json, line: int) -> None:
        self._flush()
        text = string(obj(meta.get("base_instructions")).get("text"))
        setup = {
            "prompt": [Block("system", "harness", "system", text, line)] if text else [],
            "tools": read_tools([(obj(tool), line) for tool in array(meta.get("dynamic_tools"))]),
        }
        for key, new in setup.items():
            old = [block for block in self._setup.get(key, []) if block in self._recorder.places]
            # A fork opens with its own header, then its parent's.
            if old and not self._recorder.calls:
                continue
            if new and [block.text for block in old] != [block.text for block in new]:
                self._recorder.swap(line, old, new)
                self._setup[key] = new

    def configure(self, context: Json) -> None:
        self._model = string(context.get("model")) or self._model
        policy = obj(context.get("truncation_policy"))
        if limit := count(policy.get("limit")):
            unit = _BYTES_PER_TOKEN if policy.get("mode") == "tokens" else 1
            self._output_bytes = int(limit * unit * _OUTPUT_ALLOWANCE)

    def event(self, event: Json, line: int) -> None:
        kind, info = event.get("type"), obj(event.get("info"))
        self._limit_tokens = (
            count((info or event).get("model_context_window")) or self._limit_tokens
        )
        if kind == "token_count":
            self._count(info)
        elif kind == "thread_rolled_back":
            self._flush()
            turns = min(count(event.get("num_turns")) or 0, len(self._user_turns))
            if turns:
                self._recorder.rewind(self._user_turns[-turns], line)
                del self._user_turns[-turns:]

    def item(self, item: Json, line: int) -> None:
        self._line = line
        shape = string(item.get("type"))
        by_model = (
            item.get("role") == "assistant" or shape == "reasoning" or shape.endswith("_call")
        )
        if by_model and self._reply and self._reply.answered:
            self._flush()
        blocks = self._reader.read(item, line, continues=by_model and self._reply is not None)
        if not blocks:
            return
        self._in_turn = not by_model or blocks[-1].kind == "tool_call"
        if by_model and not self._reply:
            self._reply = _Reply(line, self._model)
        if self._reply and (by_model or blocks[0].role == "tool"):
            self._reply.blocks += map(self._as_sent, blocks)
            self._reply.answered = not by_model
            return
        self._flush()
        if any(block.is_input for block in blocks):
            self._user_turns.append(self._recorder.mark())
        for block in map(self._as_sent, blocks):
            if self._is_reinjected(block):
                self._recorder.add(block)
            else:
                self._recorder.append([block])

    def compact(self, payload: Json, line: int) -> None:
        self._flush()
        self._early_usage = None
        recorder = self._recorder
        setup = {block for blocks in self._setup.values() for block in blocks}
        history = [block for block in recorder.in_order() if block not in setup]
        if "replacement_history" in payload and payload["replacement_history"] is not None:
            new = self._replacement(array(payload["replacement_history"]), history, line)
        else:
            new = _newest_inputs(history)
        summary = string(payload.get("message"))
        told = [block for block in new if block.line == line and summary and summary in block.text]
        new = [replace(b, kind="summary", author="harness") if b in told else b for b in new]
        if not any(block.kind == "summary" and block.line == line for block in new):
            # Empty where it is encrypted or was stripped: a summary that we cannot read.
            new.append(Block("summary", "harness", "user", summary, line))
        entered = [block for block in new if block not in recorder.places]
        kept = set(new)
        left = [block for block in history if block not in kept]
        recorder.cut("compaction", line, left, entered, automatic=self._in_turn)
        self._compacted.update(block for block in left if block.kind == "system")
        for block in new:
            recorder.move(block)
        if not history:
            recorder.events += entered

    def finish(self) -> Thread:
        self._flush()
        if not self._recorder.calls and self._recorder.inputs.seen:
            self._recorder.call(self._line, model=self._model, pending=True)
        return self._recorder.finish("main", "recorded", self._limit_tokens)

    def _count(self, info: Json) -> None:
        last, total = obj(info.get("last_token_usage")), info.get("total_token_usage")
        # Events repeat, and one with no input follows each compaction.
        if not read_usage(last) or (total and total == self._total_usage):
            return
        self._total_usage = total
        if self._reply and not self._reply.usage and not self._early_usage:
            self._reply.usage = read_usage(last)
            self._reply.reasoning_tokens = count(last.get("reasoning_output_tokens"))
        else:
            self._flush()
            self._early_usage = last

    def _flush(self) -> None:
        """Record the open reply's call, now that its usage is known, and then what it wrote."""
        reply, self._reply = self._reply, None
        if not reply:
            return
        if early := self._early_usage:
            reply.usage, self._early_usage = read_usage(early), None
            reply.reasoning_tokens = count(early.get("reasoning_output_tokens"))
        self._recorder.call(reply.line, reply.usage, reply.model)
        unsized = reply.reasoning_tokens
        for index, block in enumerate(reply.blocks):
            if block.kind == "thinking" and unsized is not None:
                reply.blocks[index], unsized = replace(block, hidden_tokens=unsized), 0
        self._recorder.append(reply.blocks)

    def _is_reinjected(self, block: Block) -> bool:
        """Whether it restates instructions that a compaction removed, which a replay still has."""
        if block.kind != "system":
            return False
        earlier = self._instructions.setdefault(block.text.partition("\n")[0], block)
        return earlier in self._compacted and earlier not in self._recorder.places

    def _as_sent(self, block: Block) -> Block:
        """The log holds a tool's whole output; the model got its two ends."""
        limit = self._output_bytes
        if block.kind != "tool_result" or not limit or len(data := block.text.encode()) <= limit:
            return block
        ends = (data[: limit // 2], data[-limit // 2 :])
        gap = f"…{(len(data) - limit) // _BYTES_PER_TOKEN} tokens truncated…"
        return replace(block, text=gap.join(end.decode(errors="ignore") for end in ends))

    def _replacement(self, items: list[object], history: list[Block], line: int) -> list[Block]:
        """The new history. A message that it repeats is the same block, and so is not cut."""
        earlier: defaultdict[tuple[str, str, str], list[Block]] = defaultdict(list)
        for block in history:
            if block.text or block.part:
                earlier[block.role, block.text, block.part].append(block)
        listed = [block for item in items for block in self._reader.read(obj(item), line)]
        new: list[Block] = []
        for block in reversed(listed):
            same = earlier[block.role, block.text, block.part]
            new.append(same.pop() if same else block)
        return new[::-1]


def _newest_inputs(history: list[Block]) -> list[Block]:
    kept: set[Block] = set()
    room = _KEPT_USER_BYTES
    for block in reversed(history):
        if block.is_input and (room := room - len(block.text.encode())) >= 0:
            kept.add(block)
    return [block for block in history if block in kept or block.kind == "system"]
