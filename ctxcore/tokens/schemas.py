"""Writes tool definitions and response schemas as OpenAI's models are shown them."""

import json

from ctxcore.model.fields import Json, array, obj

# A response schema is enforced while sampling, so the model is not shown what only constrains it.
_UNSHOWN_KEYS = ("required", "additionalProperties")


def tool_as_typescript(definition: object) -> str:
    """One member of `namespace functions`."""
    tool = obj(definition)
    parameters = obj(tool.get("parameters"))
    argument = f"_: {_Types(parameters).of(parameters)}" if parameters.get("properties") else ""
    # It starts with the end of the member before, which is one token with a comment's slashes.
    return f";\n\n{_comment(tool.get('description'))}type {tool.get('name')} = ({argument}) => any"


def is_forced(definition: object) -> bool:
    """Whether the request's `tool_choice` names this tool."""
    return obj(definition).get("forced") is True


def response_format(definition: object) -> str:
    shape = obj(definition)
    schema = json.dumps(_shown(shape.get("schema")), ensure_ascii=False, separators=(",", ":"))
    heading = f"# Response Formats\n\n## {shape.get('name')}\n\n"
    return f"{heading}{_comment(shape.get('description'))}{schema}"


class _Types:
    def __init__(self, root: Json) -> None:
        self._unwritten = obj(root.get("definitions")) | obj(root.get("$defs"))

    def of(self, value: object) -> str:
        schema = obj(value)
        if "$ref" in schema:
            # Written out once and named after that: references may loop, or multiply without end.
            name = str(schema["$ref"]).rpartition("/")[2]
            return self.of(self._unwritten.pop(name)) if name in self._unwritten else name
        if values := array(schema.get("enum")) or ("const" in schema and [schema["const"]]):
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
        if options := array(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
            return " | ".join(map(self.of, options))
        kinds = array(schema.get("type")) or [schema.get("type")]
        return " | ".join(self._plain(kind, schema) for kind in dict.fromkeys(map(str, kinds)))

    def _plain(self, kind: str, schema: Json) -> str:
        if kind == "array":
            return f"{self.of(schema.get('items'))}[]"
        if kind in ("object", "None") and obj(schema.get("properties")):
            return self._fields(schema)
        return {"integer": "number", "None": "any"}.get(kind, kind)

    def _fields(self, schema: Json) -> str:
        required = set(map(str, array(schema.get("required"))))
        fields: list[tuple[str, str, str]] = []
        for name, value in obj(schema["properties"]).items():
            field = obj(value)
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
    if members := array(value):
        return [_shown(member) for member in members]
    if fields := obj(value):
        return {key: _shown(field) for key, field in fields.items() if key not in _UNSHOWN_KEYS}
    return value
