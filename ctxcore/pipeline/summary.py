"""Summarises old turns as state, without a model, and checks any other summariser's answer."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from ctxcore.model import Block
from ctxcore.signals.calls import ERROR_LINE, action_of, failed
from ctxcore.signals.rules import sentences
from ctxcore.tokens import TokenCounter

Summarizer = Callable[[str, Sequence[Block], int], str]
"""(the summary so far, the blocks that leave, the most tokens to write) -> the new summary."""

_CHANGED, _FAILED, _DONE, _NOTES = _HEADINGS = ("Changed:", "Failed:", "Done:", "Notes:")
_LINE_CHARS = 160
_SHORTEST_LINE_TOKENS = 10
_log = logging.getLogger("ctxcore")


def summarize(
    previous: str,
    blocks: Sequence[Block],
    max_tokens: int,
    counter: TokenCounter,
    summarizer: Summarizer | None,
) -> str:
    """The caller's summary if it is usable, else the default one, with a logged warning."""
    if summarizer:
        try:
            text = summarizer(previous, blocks, max_tokens).strip()
        except Exception as error:
            _log.warning("The summarizer failed (%r): the default summary is used.", error)
        else:
            if text and not ERROR_LINE.match(text) and counter.text(text) <= max_tokens:
                return text
            _log.warning("The summary was empty, an error or too long: the default one is used.")
    return digest(previous, blocks, max_tokens, counter)


def digest(previous: str, blocks: Sequence[Block], max_tokens: int, counter: TokenCounter) -> str:
    """Files changed, calls that failed, calls made and the agent's notes: the newest that fit."""
    lines: dict[str, dict[str, None]] = {heading: {} for heading in _HEADINGS}
    failures: defaultdict[str, list[str]] = defaultdict(list)
    for heading, line in (*_parse(previous), *(fact for b in blocks for fact in _facts(b))):
        lines[heading].pop(line, None)
        lines[heading][line] = None
        call = line.partition(" → ")[0]
        if heading == _FAILED:
            failures[call].append(line)
        elif heading == _DONE:
            # The same call has since succeeded.
            for failure in failures.pop(call, ()):
                lines[_FAILED].pop(failure, None)
    room = max_tokens - counter.text("\n".join(_HEADINGS))
    chosen: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
    for row in zip_longest(*(reversed(lines[heading]) for heading in _HEADINGS)):
        for heading, line in zip(_HEADINGS, row, strict=True):
            if line and (cost := counter.text(f"- {line}\n")) <= room:
                chosen[heading].append(f"- {line}")
                room -= cost
        if room < _SHORTEST_LINE_TOKENS:
            break
    return "\n".join(
        line for heading, kept in chosen.items() if kept for line in (heading, *reversed(kept))
    )


def _parse(summary: str) -> Iterator[tuple[str, str]]:
    heading = _NOTES
    for line in summary.split("\n"):
        if line in _HEADINGS:
            heading = line
        elif line.startswith("- "):
            yield heading, line.removeprefix("- ")
        else:
            # Another summariser's prose, which as one line would stay or go whole.
            yield from ((heading, sentence) for sentence in sentences(line))


def _facts(block: Block) -> Iterator[tuple[str, str]]:
    if block.kind == "tool_result" and block.answers:
        action = action_of(block.answers)
        call = _one_line(f"{block.name} {action.target}")
        if failed(block):
            output = block.text.split("\n")
            reason = next((line for line in reversed(output) if ERROR_LINE.search(line)), output[0])
            yield _FAILED, f"{call} → {_one_line(reason)}"
        elif action.effect == "write":
            yield _CHANGED, _one_line(action.target)
        elif 0 < len(block.text) <= _LINE_CHARS:
            yield _DONE, f"{call} → {_one_line(block.text)}"
        else:
            yield _DONE, call
    elif block.kind == "summary":
        yield from ((_NOTES, _one_line(line)) for line in block.text.split("\n") if line.strip())
    elif block.kind == "text" and block.author == "model" and not block.part:
        yield _NOTES, _one_line(" ".join(sentences(block.text[: 4 * _LINE_CHARS])[:2]))


def _one_line(text: str) -> str:
    line = " ".join(text[: 4 * _LINE_CHARS].split())
    return line if len(line) <= _LINE_CHARS else f"{line[: _LINE_CHARS - 1]}…"
