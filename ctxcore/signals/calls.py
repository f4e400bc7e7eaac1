"""What a tool call is about, and whether it failed."""

import json
import re
from typing import Literal, NamedTuple

from ctxcore.model import Block
from ctxcore.model.fields import Json, array, obj
from ctxcore.signals.memo import per_block

_PATH_KEYS = ("file_path", "path", "filePath", "absolute_path", "notebook_path", "filename")
_COMMAND_KEYS = ("command", "cmd")
# Arguments that say nothing about what a call returns.
_INCIDENTAL_KEYS = {"description", "timeout", "timeout_ms", "yield_time_ms", "justification"}
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_READ_VERBS = {
    "read",
    "view",
    "get",
    "list",
    "ls",
    "search",
    "grep",
    "glob",
    "fetch",
    "query",
    "find",
}
_WRITE_VERBS = {"write", "edit", "patch", "replace", "create", "insert"}
_READ_COMMAND = re.compile(
    r"(?:cd \S+ && )?(?:cat|head|nl|ls|rg|grep|find|sed -n|git (?:status|diff|log|show))\b[^>]*"
)
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\]+)")
_FAILURE = re.compile(
    r'\A\s*(?:error\b|\{\s*"error"\s*:\s*(?!null|false|""|\s)|Traceback \(most recent)'
    r'|^(?:Process exited with code|Exit code:?) [1-9]|"exit_code":\s*[1-9]',
    re.IGNORECASE | re.MULTILINE,
)
ERROR_LINE = re.compile(
    r"(?i:\b(?:fatal|error|panic|failed|exception)\b)|\w(?:Error|Exception)\b|错误|失败"
)


class Action(NamedTuple):
    effect: Literal["read", "write", "other"]
    target: str
    """The path, the command or the arguments."""
    identity: str
    """Equal for two calls that ask the same thing."""


@per_block
def action_of(call: Block) -> Action:
    arguments = _arguments(call.text)
    path = next((str(arguments[key]) for key in _PATH_KEYS if arguments.get(key)), "")
    command = next((_command(arguments[key]) for key in _COMMAND_KEYS if arguments.get(key)), "")
    asked = {key: value for key, value in arguments.items() if key not in _INCIDENTAL_KEYS}
    identity = f"{call.name} {json.dumps(asked, sort_keys=True) if arguments else call.text}"
    # An editor tool names its verb in `command`, beside the path.
    verbs = {word.lower() for word in _WORDS.findall(command if command and path else call.name)}
    written = path or ", ".join(_PATCHED_FILE.findall(call.text))
    if verbs & _WRITE_VERBS and written:
        return Action("write", written, f"{call.name} {written}")
    reads = verbs & _READ_VERBS or _READ_COMMAND.fullmatch(command)
    target = call.text if "pattern" in arguments else path or command or call.text
    return Action("read" if reads else "other", target, identity)


def failed(result: Block) -> bool:
    return result.is_error or bool(_FAILURE.search(result.text[:200]))


def _arguments(text: str) -> Json:
    try:
        return obj(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _command(value: object) -> str:
    words = [str(word) for word in array(value)] or [str(value)]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
