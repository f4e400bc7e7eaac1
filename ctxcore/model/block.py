"""One immutable piece of context, and the sections that hold it."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Kind = Literal[
    "text",
    "system",
    "output_schema",
    "tool_definition",
    "tool_call",
    "tool_result",
    "thinking",
    "media",
    "summary",
    "pin",
]
# "agent" is another agent giving this one its work: a sub-agent's human.
Author = Literal["human", "agent", "harness", "model", "tool"]
Role = Literal["system", "developer", "user", "assistant", "tool"]
Section = Literal[
    "system",
    "task",
    "current",
    "history",
    "summary",
    "retrieval",
    "tool_definitions",
    "tool_results",
]

SECTIONS: tuple[Section, ...] = get_args(Section)
LAYERS: dict[str, tuple[Section, ...]] = {
    "system": ("system",),
    "task": ("task", "current"),
    "memory": ("history", "summary", "retrieval"),
    "tool": ("tool_definitions", "tool_results"),
}


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Block:
    """A message's text, a tool call, a result, a tool definition, a summary or an image.

    Blocks compare by identity: the same words said twice are two blocks.
    """

    kind: Kind
    author: Author
    role: Role
    text: str
    """A call's arguments; a definition's or a schema's JSON; empty where the log hides it."""
    line: int | None = None
    """Its line in the log, from 1. None for what the pipeline wrote."""
    name: str = ""
    """The tool's name, or the participant's where a message carries one."""
    call_id: str = ""
    opens: bool = True
    """Whether it starts a message, and so carries that message's framing."""
    is_error: bool = False
    batch: int = 1
    """For a tool call, how many calls its message makes."""
    hidden_tokens: int | None = None
    """The size that the provider reported for content that the log does not show."""
    part: str = field(default="", repr=False)
    """The original content part as JSON, where text cannot rebuild it: an image, a signature."""
    answers: "Block | None" = field(default=None, repr=False)
    """For a tool result, its call."""
    stands_for: "Block | None" = field(default=None, repr=False)
    """For a shortened copy or a stub, the original."""

    @property
    def is_input(self) -> bool:
        """Whether it comes from whoever gives the agent its work. The role does not decide."""
        return self.author in ("human", "agent") and self.kind != "pin"

    @property
    def original(self) -> "Block":
        return self.stands_for or self

    def reworded(self, text: str) -> "Block":
        """A stand-in for this block that holds `text` instead."""
        kind = "text" if self.kind == "media" else self.kind
        return replace(
            self, kind=kind, text=text, part="", hidden_tokens=None, stands_for=self.original
        )
