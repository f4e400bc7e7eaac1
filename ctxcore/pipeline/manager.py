"""The context manager that an agent runs, and that a replay drives."""

from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from ctxcore.dialects import RENDERERS, MessageReader, is_message, read_tools, read_usage
from ctxcore.dialects.fields import string
from ctxcore.model import Band, Block, InvalidMessage, Place, WindowOverflow
from ctxcore.pipeline.conversation import Conversation
from ctxcore.pipeline.edits import Editor, Loss, node_id
from ctxcore.pipeline.fit import fit, has_work
from ctxcore.pipeline.limits import Limits
from ctxcore.pipeline.summary import Summarizer
from ctxcore.policy import Policy
from ctxcore.tokens import TokenCounter

Message = Mapping[str, Any] | BaseModel
# A counter errs by less than this. A larger gap is text that the manager was never given.
_LARGEST_MISCOUNT_SHARE = 0.25


class Step(NamedTuple):
    """What changed in the window since the step before."""

    changes: dict[Block, Place | None]
    losses: list[Loss]
    overflow: WindowOverflow | None


class ContextManager:
    """Keeps one agent's conversation within a policy.

    - A request fits the room, or `WindowOverflow` gives the breakdown and nothing is cut.
    - A call and its results are never parted.
    - The system prompt, the tools, the pins and the newest input are never touched.
    - The caller's messages are never changed, and the same input gives the same request.
    - With a `store`, each original is written to it before it is cut. Nothing else is written.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        model: str | None = None,
        *,
        tools: Iterable[Message] = (),
        store: MutableMapping[str, str] | None = None,
        summarizer: Summarizer | None = None,
    ) -> None:
        self.policy = policy or Policy()
        self.counter = TokenCounter(model, self.policy.calibration)
        self.conversation = Conversation()
        self._store = store
        self._summarizer = summarizer
        self._reader = MessageReader()
        self._limits = Limits(self.policy, self.policy.room_tokens)
        self._sent_tokens: int | None = None
        self._miscount_tokens = 0
        for block in read_tools([(_plain(tool), None) for tool in tools]):
            self.feed(block, self.counter.block(block))
        for text in self.policy.pins:
            self.pin(text)

    def add(self, message: Message, usage: Message | None = None) -> None:
        """Add an OpenAI chat message, an Anthropic message or a Responses item.

        `usage` is what the provider reported for the last request. Where that is more than was
        counted here, later requests leave room for the difference.
        """
        fields = _plain(message)
        blocks = self._reader.read(fields, None)
        if not is_message(fields) and not blocks:
            raise InvalidMessage(
                f"A message with the keys {sorted(fields)} is in no known dialect: pass an "
                "OpenAI chat message, an Anthropic message or a Responses item."
            )
        for block in blocks:
            self.feed(block, self.counter.block(block))
        if usage and self._sent_tokens and (reported := read_usage(_plain(usage))):
            largest = int(self.policy.room_tokens * _LARGEST_MISCOUNT_SHARE)
            self._miscount_tokens = max(0, min(reported.input_tokens - self._sent_tokens, largest))

    def pin(self, text: str) -> None:
        """Put `text` in every request from now on."""
        block = Block("pin", "human", "user", f"Standing rule: {string(text)}")
        if text.strip() and not self._holds(block):
            self.conversation.insert(block, self.counter.block(block), Band.TASK)

    def build(self) -> list[Any]:
        """The next request's OpenAI chat messages."""
        return self.request("openai")["messages"]

    def request(self, dialect: str = "openai") -> dict[str, Any]:
        """The next request's `messages`, `tools` and, for "anthropic", `system`."""
        if dialect not in RENDERERS:
            raise InvalidMessage(f"There is no dialect {dialect!r}: use {' or '.join(RENDERERS)}.")
        before = self.conversation
        if overflow := self.step().overflow:
            self.conversation = before
            raise overflow
        self._sent_tokens = self.conversation.totals.total() + self._framing_tokens()
        return RENDERERS[dialect](self.conversation.in_order())

    def feed(self, block: Block, tokens: int) -> None:
        """Add a block that is already counted."""
        if block.kind == "system" and self._holds(block):
            return
        if block.role == "tool" and block.answers not in self.conversation.shown:
            # Both APIs reject a result without its call.
            label = f"[Result of an earlier call to {block.name or 'a tool'}]\n"
            text = label + block.text if block.kind == "tool_result" else block.text
            block = replace(block, role="user", text=text, name="", answers=None)
            tokens = self.counter.block(block)
        self.conversation.append(block, tokens)

    def step(self) -> Step:
        """Fit the conversation to the policy, for one call."""
        room = self.policy.room_tokens - self._framing_tokens() - self._miscount_tokens
        if room != self._limits.room:
            self._limits = Limits(self.policy, room)
        losses: list[Loss] = []
        if has_work(self.conversation, self._limits):
            # On a copy, so that a store that fails, or a request that cannot fit, loses nothing.
            archived = self._store is not None
            editor = Editor(
                self.conversation.fork(), self.counter, self._summarizer, archived=archived
            )
            fit(editor, self._limits)
            losses = editor.losses()
            if self._store is not None:
                for block in (block.original for loss in losses for block in loss.left):
                    self._store[node_id(block)] = block.text or block.part
            self.conversation = editor.conversation
        totals = self.conversation.totals
        overflow = WindowOverflow(room, +totals) if totals.total() > room else None
        return Step(self.conversation.take_changes(), losses, overflow)

    def _framing_tokens(self) -> int:
        totals = self.conversation.totals
        return self.counter.request(
            has_system=totals["system"] > 0, has_tools=totals["tool_definitions"] > 0
        )

    def _holds(self, block: Block) -> bool:
        return any((b.kind, b.text) == (block.kind, block.text) for b in self.conversation.places)


def _plain(message: object) -> dict[str, Any]:
    if isinstance(message, BaseModel):
        return message.model_dump(exclude_none=True)
    if not isinstance(message, Mapping):
        raise InvalidMessage(f"Expected a dict or an SDK object, not a {type(message).__name__}.")
    return dict(message)  # pyright: ignore[reportUnknownArgumentType]
