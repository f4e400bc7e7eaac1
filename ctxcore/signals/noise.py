"""Which tokens in a window are noise, and why. It looks only backward."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from ctxcore.model import Block
from ctxcore.signals.calls import action_of, failed
from ctxcore.signals.memo import per_block

Cause = Literal[
    "duplicate", "superseded_read", "resolved_error", "repeated_injection", "filler", "stale"
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Noise = dict[Cause, int]

# "ok" twice is two facts, not a copy.
_SMALLEST_COPY_CHARS = 80
# Output that nothing has referred to for this many calls is probably done with.
STALE_AFTER_CALLS = 10
# A name that more results than this hold, such as the project's own, points at none of them.
_MOST_HOLDERS = 5
_FILLER = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]"
    r"|[█▉▊▋▌▍▎▏▓▒░━]{8,}|\[[=#]{8}[=#>. -]*+\]"
    # Mixed case with digits: base64, not a long path or a rule of dashes.
    r"|(?<![A-Za-z0-9+/])(?=[A-Za-z0-9+/]{200})(?=[a-z0-9+/]*+[A-Z])[A-Za-z0-9+/]++=*"
)
_NAME = re.compile(r"[\w-]{2,}+\.[a-z]{1,4}\b|\w{5,}+", re.ASCII)
_PROSE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


@dataclass(slots=True)
class _Held:
    order: tuple[int, int]
    tokens: int
    filler_tokens: int
    groups: list[tuple[Cause, str]]
    used_at: int
    resolved: bool = False


class NoiseTracker:
    """Follows a window call by call. Each noise token has exactly one cause."""

    def __init__(self, count: Callable[[str], int]) -> None:
        self.totals: Counter[Cause] = Counter()
        self._count = count
        self._call = 0
        self._held: dict[Block, _Held] = {}
        self._noise: dict[Block, Noise] = {}
        self._dirty: set[Block] = set()
        self._groups: defaultdict[tuple[Cause, str], list[Block]] = defaultdict(list)
        self._failures: defaultdict[str, list[Block]] = defaultdict(list)
        self._holders: defaultdict[str, set[Block]] = defaultdict(set)
        self._due: defaultdict[int, list[Block]] = defaultdict(list)

    def enter(self, block: Block, tokens: int, order: tuple[int, int]) -> None:
        """Call this before `leave` for the same call, so that a stand-in inherits its age."""
        if block.author in ("model", "human", "agent") and not block.stands_for:
            for name in _names(block):
                if len(holders := self._holders.get(name, ())) <= _MOST_HOLDERS:
                    for holder in holders:
                        self._use(holder, self._call)
        if block.kind != "tool_result" and (block.author != "harness" or block.kind != "text"):
            return
        filler = _filler(block)
        filler_tokens = min(tokens, self._count(filler)) if filler else 0
        earlier = self._held.get(block.original)
        held = self._held[block] = _Held(order, tokens, filler_tokens, _groups(block), self._call)
        for key in held.groups:
            insort(self._groups[key], block, key=self._order)
            self._dirty.update(self._groups[key][-2:])
        self._dirty.add(block)
        if block.kind == "tool_result":
            for name in _names(block):
                self._holders[name].add(block)
            self._use(block, earlier.used_at if earlier else self._call)
            held.resolved = bool(earlier and earlier.resolved)
            self._follow_failures(block)

    def leave(self, block: Block) -> None:
        if block not in self._held:
            return
        for key in self._held[block].groups:
            group = self._groups[key]
            del group[group.index(block, bisect_left(group, self._order(block), key=self._order))]
            self._dirty.update(group[-1:])
            if not group:
                del self._groups[key]
        if block.kind == "tool_result":
            for name in _names(block):
                self._holders[name].discard(block)
                if not self._holders[name]:
                    del self._holders[name]
        del self._held[block]
        self._dirty.add(block)

    def settle(self) -> dict[Block, Noise]:
        """Close this call: update `totals`, and return each block whose noise changed."""
        changes: dict[Block, Noise] = {}
        for block in self._dirty.union(self._due.pop(self._call, ())):
            old, new = self._noise.pop(block, {}), self._judge(block)
            if new:
                self._noise[block] = new
            if new != old:
                self.totals.subtract(old)
                self.totals.update(new)
                changes[block] = new
        self._dirty.clear()
        self._call += 1
        return changes

    def _order(self, block: Block) -> tuple[int, int]:
        return self._held[block].order

    def _use(self, block: Block, call: int) -> None:
        self._held[block].used_at = call
        self._due[max(self._call, call + STALE_AFTER_CALLS)].append(block)
        self._dirty.add(block)

    def _follow_failures(self, result: Block) -> None:
        if not result.answers:
            return
        identity = action_of(result.answers).identity
        if failed(result.original):
            self._failures[identity].append(result)
        elif not result.stands_for:
            for failure in self._failures.pop(identity, ()):
                if failure in self._held:
                    self._held[failure].resolved = True
                    self._dirty.add(failure)

    def _judge(self, block: Block) -> Noise:
        held = self._held.get(block)
        if not held:
            return {}
        cause: Cause | None = next(
            (key[0] for key in held.groups if self._groups[key][-1] is not block), None
        )
        if not cause and held.resolved:
            cause = "resolved_error"
        is_output = block.kind == "tool_result" and len(block.text) >= _SMALLEST_COPY_CHARS
        if not cause and is_output and self._call - held.used_at >= STALE_AFTER_CALLS:
            cause = "stale"
        noise: Noise = {"filler": held.filler_tokens} if held.filler_tokens else {}
        if cause and held.tokens > held.filler_tokens:
            noise[cause] = held.tokens - held.filler_tokens
        return noise


def _groups(block: Block) -> list[tuple[Cause, str]]:
    """The groups in which only the newest member is worth keeping."""
    if len(block.text) < _SMALLEST_COPY_CHARS:
        return []
    if block.kind != "tool_result":
        return [("repeated_injection", block.text)]
    groups: list[tuple[Cause, str]] = [("duplicate", block.text)]
    if block.answers and not failed(block.original):
        action = action_of(block.answers)
        if action.effect == "read":
            groups.append(("superseded_read", action.identity))
    return groups


@per_block
def _filler(block: Block) -> str:
    return "".join(_FILLER.findall(block.text))


@per_block
def _names(block: Block) -> tuple[str, ...]:
    """File names, symbols, ids and long numbers. A result also goes by its call's."""
    text = f"{block.answers.text} {block.text}" if block.answers else block.text
    # In a call's JSON, \n would join the word after it.
    found = set(_NAME.findall(text.replace("\\n", " ")))
    return tuple(name for name in found if not _PROSE.fullmatch(name))
