"""Typed access to untrusted JSON. A field of the wrong type reads as missing."""

import json
from typing import Any, cast

Json = dict[str, Any]


def obj(value: object) -> Json:
    return cast(Json, value) if isinstance(value, dict) else {}


def array(value: object) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else []


def string(value: object) -> str:
    """A string without lone surrogates, which JSON allows and most libraries refuse."""
    if not isinstance(value, str):
        return ""
    if value.isascii():
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def count(value: object) -> int | None:
    """A plausible number of tokens."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**40:
        return int(value)
    return None


def as_text(value: object) -> str:
    """A string as it is, anything else as compact JSON."""
    if value is None or isinstance(value, str):
        return string(value)
    return string(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))
