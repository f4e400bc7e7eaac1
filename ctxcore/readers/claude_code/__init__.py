"""Claude Code's session log: a tree of rows, where each call sees the path above it."""

from collections.abc import Iterable

from ctxcore.model import Thread
from ctxcore.model.fields import obj
from ctxcore.readers.claude_code.tree import read_trees
from ctxcore.readers.claude_code.walk import record_thread
from ctxcore.readers.records import Record, Warnings, rows_of


def claims(sample: list[Record]) -> bool:
    # Qwen Code has the same envelope, around `message.parts`.
    return any(
        row.get("type") in ("user", "assistant")
        and ("uuid" in row or "sessionId" in row)
        and "content" in obj(row.get("message"))
        for _, row in rows_of(sample)
    )


def read(records: Iterable[Record], warnings: Warnings) -> list[Thread]:
    return [record_thread(tree) for tree in read_trees(records, warnings)]
