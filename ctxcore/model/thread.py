"""A session as data: the same shape whether a reader or the pipeline made it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from ctxcore.model.block import Block, Section
from ctxcore.model.calibration import Calibration


@dataclass(frozen=True, slots=True)
class Usage:
    """What the provider reported for one call."""

    input_tokens: int
    """The whole input, cached tokens included."""
    output_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """One request to the model."""

    number: int
    line: int
    usage: Usage | None = None
    model: str | None = None
    pending: bool = False
    carried_tokens: int | None = None
    """In a replay, the recorded call's `unlogged`."""
    overflow: str | None = None
    """In a replay, why the policy could not fit this call."""


@dataclass(frozen=True, slots=True)
class Stay:
    """A block's time in one place of the window: from call `start` up to, not including, `end`."""

    block: Block
    start: int
    end: int
    position: tuple[int, int]
    section: Section


def without_moves(ended: list[Stay], started: list[Stay]) -> tuple[list[Stay], list[Stay]]:
    """The stays of blocks that really left, and in window order of those that really entered."""
    moved = {stay.block for stay in ended} & {stay.block for stay in started}
    left = [stay for stay in ended if stay.block not in moved]
    entered = (stay for stay in started if stay.block not in moved)
    return left, sorted(entered, key=lambda stay: stay.position)


@dataclass(frozen=True, slots=True)
class Cut:
    """Text leaving the window, and what took its place."""

    call: int
    """The first call without it; one past the last call if the log ends on the cut."""
    line: int
    kind: str
    left: tuple[Block, ...]
    entered: tuple[Block, ...] = ()
    automatic: bool = False
    """Whether the harness cut because the window was full, which shows its usable limit."""
    unseen_tokens: int = 0
    """Tokens that left by the provider's count, where the log does not say which."""


@dataclass(frozen=True, slots=True)
class Rewind:
    """The conversation went back to how it stood after its first `events` events."""

    events: int
    line: int


@dataclass(frozen=True, slots=True)
class Swap:
    """The harness changed its system prompt or its tool list."""

    old: tuple[Block, ...]
    new: tuple[Block, ...]
    line: int


Event = Block | Call | Rewind | Swap


@dataclass(frozen=True, slots=True, eq=False)
class Thread:
    """Calls that share one window."""

    name: str
    windows: Literal["recorded", "assumed", "replayed"]
    calls: tuple[Call, ...]
    stays: tuple[Stay, ...]
    cuts: tuple[Cut, ...]
    events: tuple[Event, ...]
    """What happened, in order, less all that the harness did to save room: what replay feeds."""
    blocks: tuple[Block, ...]
    """Every block, in order of arrival, even one that no call saw."""
    model: str | None = None
    limit_tokens: int | None = None
    """The model's input limit, where the log states it."""
    starts_midway: bool = False
    """Whether the log opens after the conversation began."""
    tokens: Mapping[Block, int] = field(default_factory=dict[Block, int])
    """Each block's size with its framing, in the provider's tokens."""
    calibration: Calibration | None = None

    def window(self, call: int) -> list[Stay]:
        """The stays that cover a call, in the order that the model read them."""
        covering = (stay for stay in self.stays if stay.start <= call < stay.end)
        return sorted(covering, key=lambda stay: stay.position)

    def changes(self) -> Iterator[tuple[Call, list[Stay], list[Stay]]]:
        """Each call with the stays that ended just before it, and those that start at it."""
        ended: list[list[Stay]] = [[] for _ in range(len(self.calls) + 2)]
        started: list[list[Stay]] = [[] for _ in ended]
        for stay in self.stays:
            ended[stay.end].append(stay)
            started[stay.start].append(stay)
        for call in self.calls:
            yield call, ended[call.number], started[call.number]


@dataclass(frozen=True, slots=True)
class LogWarning:
    line: int | None
    message: str


@dataclass(frozen=True, slots=True, eq=False)
class Session:
    """The threads of one log, the main one first, and the warnings from reading it."""

    format: str
    threads: tuple[Thread, ...]
    warnings: tuple[LogWarning, ...] = ()
    policy: BaseModel | None = None
    """The `Policy` that a replayed session ran under."""
