"""Codex's rollout file: Responses items in order, with markers for compactions and rollbacks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from ctxcore.dialects import MessageReader, read_tools, read_usage
from ctxcore.model import Block, Mark, Recorder, Thread
from ctxcore.model.fields import Json, array, count, obj, string
from ctxcore.readers.records import Record, Warnings, rows_of

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Codex sizes text at four bytes a token, and allows a fifth over a tool's limit for its framing.
_BYTES_PER_TOKEN = 4
_OUTPUT_ALLOWANCE = 1.2
# A compaction without a replacement list keeps the newest user messages up to this size.
_KEPT_USER_BYTES = 20_000 * _BYTES_PER_TOKEN
# Summaries with this opening are dropped by the next compaction. Older ones were plain user
# messages, which it keeps.
_SUMMARY_OPENING = "Another language model started"
# Codex adds new tags with most releases, so any message that is one element counts as injected.
_INJECTED = re.compile(r"\s*(?:<(\w+)[ >].*</\1>\s*|Warning: .*)", re.DOTALL)
# The editor extension writes open tabs, the selection and attached files above the user's words.
_EDITOR_CONTEXT = re.compile(
    r"\s*# (?:Context from my IDE setup|Files mentioned by the user):"
    r".*\n## My request for Codex:\s*",
    re.DOTALL,
)


def claims(sample: list[Record]) -> bool:
    return any(
        (row.get("type") in _ROW_TYPES and "payload" in row)
        or row.get("record_type") == "state"
        or ("type" not in row and {"id", "timestamp", "instructions"} <= row.keys())
        for _, row in rows_of(sample)
    )


def read(records: Iterable[Record], warnings: Warnings) -> list[Thread]:
    rollout = _Rollout()
    for (line, row), (_, following) in pairwise(chain(rows_of(records), [(0, Json())])):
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
            typed = obj(following.get("payload")).get("type") == "user_message"
            rollout.item(payload or row, line, typed)
        elif not kind and not {"record_type", "id"} & row.keys():
            warnings.unknown(line, kind)
    return [rollout.finish()]


@dataclass(slots=True)
class _Reply:
    """A run of the model's items. Its usage comes before it, in it or after its results."""

    line: int
    """Its first item's line, or its usage's where it has no item."""
    model: str | None
    blocks: list[Block] = field(default_factory=list[Block])
    """The model's items and their results."""
    answered: bool = False
    usage: Json | None = None
    usage_came_first: bool = False

    def takes_more(self) -> bool:
        """Whether the model's next item is still this reply's."""
        # Versions that log usage first also log parallel calls each with its result.
        return self.usage_came_first or not (self.usage or self.answered)


class _Rollout:
    def __init__(self) -> None:
        self._recorder = Recorder()
        self._reader = MessageReader(results_as_text=False)
        self._reply: _Reply | None = None
        self._usage_comes_late = False
        self._total_usage: object = None
        self._model: str | None = None
        self._limit_tokens: int | None = None
        self._output_bytes: int | None = None
        self._setup: dict[str, list[Block]] = {}
        self._instructions: dict[str, Block] = {}
        self._compacted: set[Block] = set()
        self._user_turns: list[Mark] = []
        self._header: Json = {}
        self._delegated = False
        self._in_turn = False
        self._line = 1

    def start(self, meta: Json, line: int) -> None:
        self._flush()
        if not self._header:
            self._header = meta
            self._delegated = _is_sub_agent(meta) and not meta.get("forked_from_id")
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
        self._flush()
        self._model = string(context.get("model")) or self._model
        # A forked sub-agent opens with its parent's turns. Ids sort by time (UUIDv7).
        turn, session = string(context.get("turn_id")), string(self._header.get("id"))
        self._delegated |= (
            _is_sub_agent(self._header) and len(turn) == len(session) and turn > session
        )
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
            self._count(info, line)
        elif kind == "thread_rolled_back":
            self._flush()
            turns = min(count(event.get("num_turns")) or 0, len(self._user_turns))
            if turns:
                self._recorder.rewind(self._user_turns[-turns], line)
                del self._user_turns[-turns:]

    def item(self, item: Json, line: int, typed: bool) -> None:
        """`typed`: whether an event says that the user sent it. Older files lack some."""
        self._line = line
        shape = string(item.get("type"))
        by_model = (
            item.get("role") == "assistant" or shape == "reasoning" or shape.endswith("_call")
        )
        if by_model and self._reply and not self._reply.takes_more():
            self._flush()
        reply = self._reply
        blocks = self._read(item, line, typed, continues=by_model and bool(reply and reply.blocks))
        if not blocks:
            return
        self._in_turn = not by_model or blocks[-1].kind == "tool_call"
        if by_model and not (reply and reply.blocks):
            reply = self._reply = replace(reply or _Reply(line, self._model), line=line)
        # A notice can come between a call and its result, before the usage.
        is_notice = all((block.kind, block.author) == ("text", "harness") for block in blocks)
        if reply and (by_model or blocks[0].role == "tool" or (is_notice and not reply.usage)):
            reply.blocks += map(self._as_sent, blocks)
            reply.answered = not by_model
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
        recorder = self._recorder
        setup = {block for blocks in self._setup.values() for block in blocks}
        history = [block for block in recorder.in_order() if block not in setup]
        if payload.get("replacement_history") is None:
            new = _kept_without_list(history)
        else:
            new = self._replacement(array(payload["replacement_history"]), history, line)
        originals = {block.original: block for block in history}
        summary = string(payload.get("message"))
        for index, block in enumerate(new):
            if summary and summary in block.text and block.original not in originals:
                new[index] = replace(block, kind="summary", author="harness")
        if not any(block.kind == "summary" and block.original not in originals for block in new):
            # Empty where it is encrypted or was stripped: a summary that we cannot read.
            new.append(Block("summary", "harness", "user", summary, line))
        for block in new:
            if block.stands_for and block not in recorder.places:
                # A message cut to fit keeps its section.
                recorder.substitute(originals[block.original], block)
        before, kept = set(history), set(new)
        entered = [block for block in new if block not in before]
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

    def _read(self, item: Json, line: int, typed: bool, continues: bool = False) -> list[Block]:
        """An item's blocks, each with its real author."""
        blocks: list[Block] = []
        for block in self._reader.read(item, line, continues=continues):
            if block.author != "human":
                blocks.append(block)
                continue
            if not typed and _INJECTED.fullmatch(block.text):
                block = replace(block, author="harness")
            elif context := _EDITOR_CONTEXT.match(block.text):
                blocks.append(replace(block, author="harness", text=context[0]))
                block = replace(block, text=block.text[context.end() :])
            if block.author == "human" and self._delegated:
                block = replace(block, author="agent")
            blocks.append(block)
        return blocks

    def _count(self, info: Json, line: int) -> None:
        last = obj(info.get("last_token_usage"))
        total = info.get("total_token_usage") or last
        # Events repeat, and one with no input follows each compaction.
        if not read_usage(last) or total == self._total_usage:
            return
        self._total_usage = total
        reply = self._reply
        # Where usage comes late, an event before the items only restated an earlier call's.
        restated = reply and reply.usage_came_first and reply.blocks and self._usage_comes_late
        if reply and (restated or not reply.usage):
            reply.usage, reply.usage_came_first, self._usage_comes_late = last, False, True
        else:
            # Its items follow, or it has none in the log: the summariser's call is such a one.
            self._flush()
            self._reply = _Reply(line, self._model, usage=last, usage_came_first=True)

    def _flush(self) -> None:
        """Record the open reply's call, now that its usage is known, and then what it wrote."""
        reply, self._reply = self._reply, None
        if not reply:
            return
        self._recorder.call(reply.line, read_usage(reply.usage), reply.model)
        unsized = count(obj(reply.usage).get("reasoning_output_tokens"))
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
        if block.kind != "tool_result" or not self._output_bytes:
            return block
        return replace(block, text=_two_ends(block.text, self._output_bytes))

    def _replacement(self, items: list[object], history: list[Block], line: int) -> list[Block]:
        """The new history. A message that it repeats is the same block, and so is not cut."""
        earlier: defaultdict[tuple[str, str, str], list[Block]] = defaultdict(list)
        for block in history:
            if block.text or block.part:
                earlier[block.role, block.text, block.part].append(block)
        listed = [block for item in items for block in self._read(obj(item), line, typed=False)]
        new: list[Block] = []
        for block in reversed(listed):
            same = earlier[block.role, block.text, block.part]
            new.append(same.pop() if same else block)
        return new[::-1]


def _is_sub_agent(meta: Json) -> bool:
    return "subagent" in obj(meta.get("source"))


def _two_ends(text: str, limit_bytes: int) -> str:
    data = text.encode()
    if len(data) <= limit_bytes:
        return text
    ends = (data[: limit_bytes // 2], data[-limit_bytes // 2 :])
    gap = f"…{(len(data) - limit_bytes) // _BYTES_PER_TOKEN} tokens truncated…"
    return gap.join(end.decode(errors="ignore") for end in ends)


def _kept_without_list(history: list[Block]) -> list[Block]:
    """The instructions, the environment, and the newest user messages that fit, the last cut."""
    environment = [block for block in history if block.text.startswith("<environment_context>")]
    messages: list[Block] = []
    room = _KEPT_USER_BYTES
    for block in reversed(history):
        is_old_summary = block.kind == "summary" and not block.text.startswith(_SUMMARY_OPENING)
        was_sent = block.is_input or is_old_summary or _EDITOR_CONTEXT.match(block.text)
        if room > 0 and was_sent and block.text:
            text = _two_ends(block.text, room)
            messages.append(block if text == block.text else block.reworded(text))
            room -= len(block.text.encode())
    instructions = [block for block in history if block.kind == "system"]
    return [*instructions, *environment[-1:], *reversed(messages)]
