"""The errors that a caller can act on. Each says what is wrong, where, and what to try."""

from collections.abc import Mapping

from ctxcore.model.block import Section


class InspectorError(Exception):
    """The base of every error that the package raises on purpose."""


class UnreadableLog(InspectorError, ValueError):
    """The file is missing, or is no log in a known format."""


class InvalidPolicy(InspectorError, ValueError):
    """A preset's name or a policy file is wrong."""


class InvalidMessage(InspectorError, ValueError):
    """A message is in no known dialect, or would make a request that the APIs reject."""


class WindowOverflow(InspectorError):
    """What may never be cut is larger than the room."""

    def __init__(self, room_tokens: int, sections: Mapping[Section, int]) -> None:
        super().__init__(room_tokens, sections)
        self.room_tokens = room_tokens
        self.sections = dict(sections)

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {tokens:,}" for name, tokens in self.sections.items())
        return (
            f"What cannot be cut takes {sum(self.sections.values()):,} tokens ({parts}) and the "
            f"room is {self.room_tokens:,}: raise window_tokens or shorten the largest part."
        )
