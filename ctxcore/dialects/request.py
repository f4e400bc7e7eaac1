"""Reads what surrounds the messages: the system prompt, tool definitions and usage."""

from collections.abc import Iterator

from ctxcore.dialects.messages import MessageReader
from ctxcore.model import Block, Usage
from ctxcore.model.fields import Json, array, as_text, count, obj, string

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


def read_preamble(request: Json, line: int) -> list[Block]:
    """What a request body sends beside its messages and tools."""
    blocks = MessageReader().read({"role": "system", "content": request.get("system")}, line)
    openai = obj(request.get("response_format")).get("json_schema")
    anthropic = obj(request.get("output_config")).get("format") or request.get("output_format")
    if schema := obj(openai or anthropic):
        blocks.append(Block("output_schema", "harness", "system", as_text(schema), line))
    return blocks


def read_tools(tools: list[tuple[Json, int | None]], choice: object = None) -> list[Block]:
    """One block for each tool. Its text is `{name, description, parameters}` in any dialect.

    `choice` is the request's `tool_choice`: naming a tool there costs tokens.
    """
    forced = (obj(obj(choice).get("function")) or obj(choice)).get("name")
    blocks: list[Block] = []
    for group, line in tools:
        for tool in _flatten(group):
            function = obj(tool.get("function")) or tool
            name = string(function.get("name") or tool.get("type"))
            schema = next((function[key] for key in _SCHEMA_KEYS if key in function), None)
            fields = {
                "name": name,
                "description": function.get("description"),
                "parameters": schema,
                "strict": function.get("strict"),
                "forced": name == forced or None,
            }
            text = as_text({key: value for key, value in fields.items() if value is not None})
            # A provider's own tool, such as web search, has no schema and must go back as it came.
            is_own = schema is None and tool.get("type") not in (None, "function")
            part = as_text(tool) if is_own else ""
            blocks.append(
                Block(
                    "tool_definition",
                    "harness",
                    "system",
                    text,
                    line,
                    name,
                    opens=not blocks,
                    part=part,
                )
            )
    return blocks


def _flatten(tool: Json) -> Iterator[Json]:
    """The tools of a namespace, less those that load only on demand."""
    for member in map(obj, array(tool.get("tools")) or [tool]):
        if member and not (member.get("deferLoading") or member.get("defer_loading")):
            yield member


def read_usage(value: object) -> Usage | None:
    """OpenAI's or Anthropic's usage. Zero input means that it is missing."""
    usage = obj(value)
    total = count(usage.get("prompt_tokens"))
    if total is None:
        # Only Anthropic has the two cache fields, and its input_tokens leaves them out.
        keys = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        total = sum(count(usage.get(key)) or 0 for key in keys)
    output = count(usage.get("completion_tokens", usage.get("output_tokens")))
    return Usage(total, output) if total else None
