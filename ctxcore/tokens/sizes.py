"""Each call's tokens by section, as running sums over the stays."""

from typing import Literal, NamedTuple, get_args

from ctxcore.model import SECTIONS, Kind, Section, Thread
from ctxcore.tokens.counter import TokenCounter

Counted = Literal["reported", "tokenized", "estimated"]


class CallSize(NamedTuple):
    sections: dict[Section, int]
    unlogged_tokens: int
    """What the provider counted beyond the sections. Negative where it saw less than the log."""
    counted: Counted

    @property
    def logged_tokens(self) -> int:
        return sum(self.sections.values())

    @property
    def input_tokens(self) -> int:
        return self.logged_tokens + self.unlogged_tokens


def _framing_section(sections: dict[Section, int]) -> Section:
    order: tuple[Section, ...] = ("history", "tool_results", "current", "task", "summary", "system")
    return max(order, key=lambda section: sections[section] > 0)


def call_sizes(thread: Thread) -> list[CallSize]:
    """One size for each call of a sized thread. A reported total is never changed."""
    counter = TokenCounter(thread.model, thread.calibration)
    running: dict[Section, int] = dict.fromkeys(SECTIONS, 0)
    blocks: dict[Kind, int] = dict.fromkeys(get_args(Kind), 0)
    sizes: list[CallSize] = []
    unlogged = 0
    for call, ended, started in thread.changes():
        for sign, stays in ((-1, ended), (1, started)):
            for stay in stays:
                running[stay.section] += sign * thread.tokens[stay.block]
                blocks[stay.block.kind] += sign
        sections = running.copy()
        # The request's own tokens belong to no block. Most of them introduce the tools; without
        # tools they are few, and go with the dialogue, so that the system prompt keeps one size.
        has_tools = blocks["tool_definition"] > 0
        section = "tool_definitions" if has_tools else _framing_section(sections)
        sections[section] += counter.request(
            has_system=blocks["system"] > 0,
            has_tools=has_tools,
            has_schema=blocks["output_schema"] > 0,
        )
        if call.usage:
            unlogged = call.usage.input_tokens - sum(sections.values())
            sizes.append(CallSize(sections, unlogged, "reported"))
            continue
        # A call without usage is taken to hide what the last one with usage did.
        unlogged = max(0, unlogged if call.carried_tokens is None else call.carried_tokens)
        is_exact = counter.exact and not unlogged
        sizes.append(CallSize(sections, unlogged, "tokenized" if is_exact else "estimated"))
    return sizes
