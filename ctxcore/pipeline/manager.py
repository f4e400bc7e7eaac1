"""The context manager that an agent runs, and that a replay drives."""

from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from ctxcore.dialects import RENDERERS, MessageReader, is_message, read_tools, read_usage
from ctxcore.dialects.render import missing_result
from ctxcore.model import Band, Block, InvalidMessage, Place, WindowOverflow
from ctxcore.model.fields import string
from ctxcore.pipeline.conversation import Conversation
from ctxcore.pipeline.edits import Editor, Loss, node_id
from ctxcore.pipeline.fit import fit, has_work
from ctxcore.pipeline.limits import Limits
from ctxcore.pipeline.squeeze import squeeze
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
    - A call and its results are never parted. A call without one is sent with a placeholder, and a
      result that comes after the next reply is sent as labelled text.
    - The system prompt, the tools, the pins and the newest input are never touched.
    - The caller's messages are never changed, and the same input gives the same request.
    - Building again with nothing added changes nothing.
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
        if text.strip() and not self._held_copy(block):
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

    def feed(self, block: Block, tokens: int) -> Block:
        """Add a block that is already counted. Returns what stands for it in the window."""
        conversation = self.conversation
        if block.kind == "system" and (held := self._held_copy(block)):
            self._repeat(held)
            return held
        if block.role == "tool" and conversation.turn_awaiting(block) is None:
            # Both APIs take a result only right after its call.
            label = f"[Result of an earlier call to {block.name or 'a tool'}]\n"
            text = label + block.text if block.kind == "tool_result" else block.text
            block = replace(block, role="user", text=text, name="", answers=None)
            tokens = self.counter.block(block)
        conversation.append(block, tokens)
        if block.kind == "tool_call":
            conversation.reserve(block, self.counter.block(missing_result(block)))
        elif block.answers:
            conversation.reserve(block.answers, 0)
            if block.kind == "media":
                # OpenAI takes a result's image only in a user message of its own.
                conversation.reserve(block, self.counter.block(Block("text", "tool", "user", "")))
        return block

    def step(self) -> Step:
        """Fit the conversation to the policy, for one call."""
        room = self.policy.room_tokens - self._framing_tokens() - self._miscount_tokens
        if room != self._limits.room:
            self._limits = Limits(self.policy, room)
        losses: list[Loss] = []
        overflow = None
        if self.conversation.fitted_to != room and has_work(self.conversation, self._limits):
            editor, overflow = self._edit()
            losses = editor.losses()
            if self._store is not None:
                for block in (block.original for loss in losses for block in loss.left):
                    self._store[node_id(block)] = block.text or block.part
            self.conversation = editor.conversation
        self.conversation.fitted_to = None if overflow else room
        return Step(self.conversation.take_changes(), losses, overflow)

    def _edit(self) -> tuple[Editor, WindowOverflow | None]:
        """Works on a copy, so a store that fails, or a request that cannot fit, loses nothing."""
        limits, archived = self._limits, self._store is not None
        editor = Editor(self.conversation.fork(), self.counter, self._summarizer, archived=archived)
        fit(editor, limits)
        if editor.conversation.totals.total() <= limits.room:
            return editor, None
        squeezed = editor.fork()
        squeeze(squeezed, limits)
        totals = squeezed.conversation.totals
        if totals.total() <= limits.room:
            return squeezed, None
        # A replay goes on from here, with the rules that the squeeze gave up in vain.
        return editor, WindowOverflow(limits.room, +totals)

    def _framing_tokens(self) -> int:
        kinds = self.conversation.kinds
        return self.counter.request(
            has_system=kinds["system"] > 0,
            has_tools=kinds["tool_definition"] > 0,
            has_schema=kinds["output_schema"] > 0,
        )

    def _held_copy(self, block: Block) -> Block | None:
        same = (b for b in self.conversation.places if (b.kind, b.text) == (block.kind, block.text))
        return next(same, None)

    def _repeat(self, instruction: Block) -> None:
        """An instruction that is given again must come after any that had overridden it."""
        places = self.conversation.places
        band, _ = position = places[instruction].position
        overridden = any(b.kind == "system" and p.position > position for b, p in places.items())
        if band == Band.DIALOGUE and overridden:
            self.conversation.move(instruction)


def _plain(message: object) -> dict[str, Any]:
    if isinstance(message, BaseModel):
        return message.model_dump(exclude_none=True)
    if not isinstance(message, Mapping):
        raise InvalidMessage(f"Expected a dict or an SDK object, not a {type(message).__name__}.")
    return dict(message)  # pyright: ignore[reportUnknownArgumentType]
