"""A block as its provider writes it into the prompt."""

import json
from typing import NamedTuple

from ctxcore.model import Block
from ctxcore.tokens.families import Family
from ctxcore.tokens.schemas import is_forced, response_format, tool_as_typescript

# Parallel calls are one call with a `tool_uses` list, answered by one list of results. These are
# the tokens of that tool's name, twice, and of the two lists' brackets.
_BATCH_TOKENS = 13
# What Claude's rendering of a definition adds to its compact JSON.
_CLAUDE_DEFINITION_TOKENS = 15


class Framed(NamedTuple):
    text: str
    name: str = ""
    """Counted apart from the text, as special tokens stand between them."""
    extra_tokens: float = 0
    messages: float = 0
    calls: float = 0
    """How many tool calls' framing it carries: a share of one, for a member of a list."""
    results: float = 0


def frame(block: Block, family: Family) -> Framed:
    if family.style == "claude":
        return _for_claude(block)
    if block.kind in ("tool_definition", "output_schema"):
        return _preamble(block, family)
    if block.kind == "tool_call":
        if block.batch <= 1:
            return Framed(block.text, block.name, calls=1)
        arguments = _respaced(block.text, (",", ":"))
        use = f'{{"recipient_name":"functions.{block.name}","parameters":{arguments}}}'
        return Framed(use, extra_tokens=_BATCH_TOKENS / block.batch, calls=1 / block.batch)
    if _is_result(block):
        if block.answers and block.answers.batch > 1:
            return Framed(_respaced(block.text, (", ", ": ")), results=1 / block.answers.batch)
        return Framed(block.text, block.name, results=1)
    if not block.opens or block.kind == "thinking":
        return Framed(block.text)
    channel_tokens = family.channel_tokens if block.role == "assistant" else 0
    return Framed(block.text, block.name and f":{block.name}", channel_tokens, messages=1)


def _is_result(block: Block) -> bool:
    """Whether it is sent as a tool's result. A ReAct observation is sent as a user message."""
    return block.kind == "tool_result" and block.role == "tool"


def _preamble(block: Block, family: Family) -> Framed:
    try:
        definition = json.loads(block.text)
        if block.kind == "output_schema":
            return Framed(response_format(definition))
        text = tool_as_typescript(definition)
    except (ValueError, RecursionError):
        return Framed(block.text)
    # Where the request names the tool to call, the prompt ends with the opening of that call.
    if family.style == "chatml" and is_forced(definition):
        return Framed(text, block.name, calls=1)
    return Framed(text)


def _for_claude(block: Block) -> Framed:
    if block.kind in ("tool_definition", "output_schema"):
        return Framed(block.text, extra_tokens=_CLAUDE_DEFINITION_TOKENS)
    if block.kind == "tool_call":
        # String arguments are shown as they are, without JSON's escapes.
        text = block.text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
        return Framed(text, block.name, calls=1)
    if _is_result(block):
        return Framed(block.text, results=1)
    return Framed(block.text, messages=block.opens and block.kind != "thinking")


def _respaced(text: str, separators: tuple[str, str]) -> str:
    """Text as a member of a JSON list: written again if it is JSON, and quoted if not."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False, separators=separators)
    except (ValueError, RecursionError):
        return json.dumps(text, ensure_ascii=False)
