"""Loads a log into a session. The format is found from the content."""

import io
import os
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ctxcore.model import Session, Thread, UnreadableLog
from ctxcore.readers import claude_code, codex, transcript
from ctxcore.readers.records import Record, Warnings, read_records
from ctxcore.tokens import size_thread


class Reader(NamedTuple):
    title: str
    claims: Callable[[list[Record]], bool]
    read: Callable[[Iterable[Record], Warnings], list[Thread]]


READERS = {
    "claude-code": Reader("Claude Code", claude_code.claims, claude_code.read),
    "codex": Reader("Codex", codex.claims, codex.read),
    "anthropic": Reader("Anthropic messages", transcript.claims_anthropic, transcript.read),
    "openai-chat": Reader("OpenAI chat", transcript.claims_openai, transcript.read),
}
# A Claude Code log can open with hundreds of bookkeeping rows.
_RECORDS_SAMPLED = 2_000


def load(log: str | os.PathLike[str] | bytes, format: str | None = None) -> Session:
    """Read a log from its path or its bytes.

    A bad line becomes a warning and the rest loads. Raises `UnreadableLog` if nothing does.
    """
    if format is not None and format not in READERS:
        raise UnreadableLog(f"There is no format {format!r}: choose one of {', '.join(READERS)}.")
    if isinstance(log, bytes):
        return _load(io.BytesIO(log), format)
    try:
        with Path(log).open("rb") as file:
            return _load(file, format)
    except OSError as error:
        raise UnreadableLog(f"Cannot open {log}: {str(error.strerror).lower()}.") from error


def _load(file: BinaryIO, format: str | None) -> Session:
    warnings = Warnings()
    records = read_records(file, warnings)
    sample = list(islice(records, _RECORDS_SAMPLED))
    format = format or next((name for name in READERS if READERS[name].claims(sample)), None)
    if format is None:
        titles = ", ".join(reader.title for reader in READERS.values())
        raise UnreadableLog(
            f"The file is JSON, but holds no messages in a known format ({titles})."
        )
    threads = READERS[format].read(chain(sample, records), warnings)
    sized = tuple(size_thread(thread) for thread in threads if thread.calls)
    if not sized:
        raise UnreadableLog(f"Read as {READERS[format].title}, the file holds no model call.")
    return Session(format, sized, warnings.all())


__all__ = ["READERS", "load"]
