"""Plain transcripts: a message list, a request body, a message a line, a conversation a line.

A transcript does not show what was sent, so its window is assumed only to grow.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxcore.dialects import MessageReader, is_message, read_preamble, read_tools, read_usage
from ctxcore.dialects.messages import content_parts, role_of
from ctxcore.model import Block, Recorder, Thread
from ctxcore.model.fields import Json, array, as_text, obj, string
from ctxcore.readers.records import Record, Warnings

_MESSAGE_LISTS = ("messages", "traj", "conversation_history")
_ANTHROPIC_PARTS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "image")
# Responses and Coze lists have roles too, but keep their tool calls where this reader would not
# look.
_FOREIGN_TYPES = ("function_call", "custom_tool_call", "reasoning", "tool_response", "answer")
_SERIES = (
    "This conversation repeats the one before and goes on. If they are one agent's requests, "
    "their calls are counted again in each: read the last."
)


def claims_anthropic(sample: list[Record]) -> bool:
    return _claims(sample) and any(map(_looks_anthropic, _bodies(sample)))


def claims_openai(sample: list[Record]) -> bool:
    return _claims(sample) and not any(map(_looks_anthropic, _bodies(sample)))


def read(records: Iterable[Record], warnings: Warnings) -> list[Thread]:
    conversations: list[_Conversation] = []
    loose: _Conversation | None = None
    previous: list[Any] = []
    for record in records:
        for body in _split(record.value):
            if is_message(body):
                if loose is None:
                    conversations.append(loose := _Conversation(warnings))
                loose.add(body, record.line_of(body))
            elif messages := _messages_of(body):
                if 1 < len(previous) < len(messages) and messages[: len(previous)] == previous:
                    warnings.add(record.line_of(body), _SERIES)
                previous = messages
                conversations.append(_Conversation(warnings).add_request(body, record))
            elif body.get("_type") != "metadata":
                warnings.unknown(record.line_of(body), string(body.get("type") or body.get("role")))
    return [
        conversation.finish("main" if len(conversations) == 1 else f"conversation {number}")
        for number, conversation in enumerate(conversations, 1)
    ]


class _Conversation:
    def __init__(self, warnings: Warnings) -> None:
        self._warnings = warnings
        self._recorder = Recorder()
        self._reader = MessageReader()
        self._model: str | None = None
        self._last_reply: tuple[object, ...] | None = None
        self._last_line = 1

    def add_request(self, body: Json, record: Record) -> "_Conversation":
        line = record.line_of(body)
        self._model = string(body.get("model")) or None
        tools = array(body.get("tools")) or array(body.get("functions"))
        choice = body.get("tool_choice") or body.get("function_call")
        definitions = read_tools([(obj(tool), record.line_of(tool)) for tool in tools], choice)
        self._recorder.swap(line, (), [*read_preamble(body, line), *definitions])
        for message in _messages_of(body):
            self.add(obj(message), record.line_of(message))
        # A stored completion holds the reply and its usage beside the request.
        for choice in array(body.get("choices"))[:1]:
            reply = obj(obj(choice).get("message"))
            self.add(reply | {"usage": body.get("usage")}, record.line_of(reply))
        return self

    def add(self, message: Json, line: int) -> None:
        if not is_message(message):
            self._warnings.unknown(line, string(message.get("role") or message.get("type")))
            return
        blocks = self._reader.read(message, line)
        if role_of(message) == "assistant":
            usage = read_usage(message.get("usage"))
            # Consecutive assistant messages are one call unless their author, id or usage differs.
            reply = (message.get("name"), message.get("id"), usage)
            if reply != self._last_reply and (blocks or usage):
                self._model = string(message.get("model")) or self._model
                self._recorder.call(line, usage, self._model)
                self._last_reply = reply
        elif blocks:
            self._last_reply = None
        for part in content_parts(message.get("content")):
            if part.get("type") == "compaction" and (summary := string(part.get("content"))):
                blocks = [block for block in blocks if block.part != as_text(part)]
                self._compact(Block("summary", "harness", "assistant", summary, line), line)
        self._recorder.append(blocks)
        self._last_line = line

    def _compact(self, summary: Block, line: int) -> None:
        """Anthropic's server drops every message before a `compaction` block."""
        left = [block for block in self._recorder.in_order() if block.role != "system"]
        if left:
            self._recorder.cut("compaction", line, left, [summary], automatic=True)
        else:
            self._recorder.append([summary])

    def finish(self, name: str) -> Thread:
        if self._last_reply is None and self._recorder.places:
            self._recorder.call(self._last_line, model=self._model, pending=True)
        return self._recorder.finish(name, "assumed")


def _split(value: Any) -> list[Json]:
    """A record as bodies: each is a message, or an object around a message list."""
    # ToolBench lists each step's messages, and the last holds them all.
    run = obj(obj(value).get("answer_generation"))
    if steps := array(run.get("train_messages")):
        return [{"messages": steps[-1], "functions": run.get("function")}]
    members = array(value)
    if not members:
        return [obj(value)]
    if any(map(is_message, members)):
        return [{"messages": members}]
    return [{"messages": member} if array(member) else obj(member) for member in members]


def _messages_of(body: Json) -> list[Any]:
    lists = (array(body.get(key)) for key in _MESSAGE_LISTS)
    return next((members for members in lists if any(map(is_message, members))), array(None))


def _bodies(sample: list[Record]) -> Iterator[Json]:
    return (body for record in sample for body in _split(record.value))


def _claims(sample: list[Record]) -> bool:
    bodies = list(_bodies(sample))
    has_messages = any(is_message(body) or _messages_of(body) for body in bodies)
    return has_messages and not any(map(_is_foreign, bodies))


def _is_foreign(body: Json) -> bool:
    """Whether it is of a format that holds chat messages, and that this reader would misread."""
    # A proxy's or LiteLLM's record is one call, not the conversation that its request holds.
    response = obj(body.get("response"))
    is_pair = "call_type" in body or "choices" in response or "usage" in response
    messages = map(obj, _messages_of(body) or [body])
    return is_pair or any(message.get("type") in _FOREIGN_TYPES for message in messages)


def _looks_anthropic(body: Json) -> bool:
    messages = [obj(message) for message in _messages_of(body) or [body]]
    if any(message.get("tool_calls") or role_of(message) == "tool" for message in messages):
        return False
    parts = (obj(part) for message in messages for part in array(message.get("content")))
    return (
        bool(body.get("system"))
        or any("input_schema" in obj(tool) for tool in array(body.get("tools")))
        or any(part.get("type") in _ANTHROPIC_PARTS for part in parts)
        or (
            as_text(body.get("model")).startswith("claude")
            and not any(role_of(message) == "system" for message in messages)
        )
    )
