"""Writes tool definitions and response schemas as OpenAI's models are shown them."""

import json
from typing import Any, cast

_Json = dict[str, Any]
# A response schema is enforced while sampling, so the model is not shown what only constrains it.
_UNSHOWN_KEYS = ("required", "additionalProperties")


def tool_as_typescript(definition: object) -> str:
    """One member of `namespace functions`."""
    tool = _object(definition)
    parameters = _object(tool.get("parameters"))
    argument = f"_: {_Types(parameters).of(parameters)}" if parameters.get("properties") else ""
    # It starts with the end of the member before, which is one token with a comment's slashes.
    return f";\n\n{_comment(tool.get('description'))}type {tool.get('name')} = ({argument}) => any"


def is_forced(definition: object) -> bool:
    """Whether the request's `tool_choice` names this tool."""
    return _object(definition).get("forced") is True


def response_format(definition: object) -> str:
    shape = _object(definition)
    schema = json.dumps(_shown(shape.get("schema")), ensure_ascii=False, separators=(",", ":"))
    heading = f"# Response Formats\n\n## {shape.get('name')}\n\n"
    return f"{heading}{_comment(shape.get('description'))}{schema}"


class _Types:
    def __init__(self, root: _Json) -> None:
        self._unwritten = _object(root.get("definitions")) | _object(root.get("$defs"))

    def of(self, value: object) -> str:
        schema = _object(value)
        if "$ref" in schema:
            # Written out once and named after that: references may loop, or multiply without end.
            name = str(schema["$ref"]).rpartition("/")[2]
            return self.of(self._unwritten.pop(name)) if name in self._unwritten else name
        if values := _array(schema.get("enum")) or ("const" in schema and [schema["const"]]):
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
        if options := _array(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
            return " | ".join(map(self.of, options))
        kinds = _array(schema.get("type")) or [schema.get("type")]
        return " | ".join(self._plain(kind, schema) for kind in dict.fromkeys(map(str, kinds)))

    def _plain(self, kind: str, schema: _Json) -> str:
        if kind == "array":
            return f"{self.of(schema.get('items'))}[]"
        if kind in ("object", "None") and _object(schema.get("properties")):
            return self._fields(schema)
        return {"integer": "number", "None": "any"}.get(kind, kind)

    def _fields(self, schema: _Json) -> str:
        required = set(map(str, _array(schema.get("required"))))
        fields: list[tuple[str, str, str]] = []
        for name, value in _object(schema["properties"]).items():
            field = _object(value)
            notes = (_comment(field.get("title")), _comment(field.get("description")))
            default = "null" if field.get("default") is None else field["default"]
            fields.append(
                (
                    "//\n".join(filter(None, notes)),
                    f"{name}{'' if name in required else '?'}: {self.of(field)}",
                    f" // default: {default}" if "default" in field else "",
                )
            )
        if any(above or beside for above, _, beside in fields):
            return "{\n" + "".join(f"{a}{field},{b}\n" for a, field, b in fields) + "}"
        return "{ " + ", ".join(field for _, field, _ in fields) + " }"


def _comment(text: object) -> str:
    lines = (line.strip() for line in str(text or "").split("\n"))
    return "".join(f"// {line}\n" for line in lines if line)


def _shown(value: object) -> object:
    if members := _array(value):
        return [_shown(member) for member in members]
    if fields := _object(value):
        return {key: _shown(field) for key, field in fields.items() if key not in _UNSHOWN_KEYS}
    return value


def _object(value: object) -> _Json:
    return cast(_Json, value) if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else []
