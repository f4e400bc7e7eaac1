"""Splits a file into JSON values that know their lines: one a line, pretty-printed or joined."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from ctxcore.dialects.fields import Json
from ctxcore.model import LogWarning, UnreadableLog

# Strings are matched only to skip them. One that is cut off runs to the end.
_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[\]{}])', re.DOTALL)
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s,\ufeff]|//.*)*+")
_WARNINGS_LISTED = 100


class Record(NamedTuple):
    line: int
    value: Any
    lines: dict[int, int]
    """In a value that spans lines: where each object starts, by its `id()`."""

    def line_of(self, part: object) -> int:
        return self.lines.get(id(part), self.line)


class Warnings:
    """Collects what went wrong while reading, without growing into a wall."""

    def __init__(self) -> None:
        self._listed: list[LogWarning] = []
        self._unlisted = 0
        self._unknown: Counter[str] = Counter()
        self._first_unknown: int | None = None

    def add(self, line: int, message: str) -> None:
        if len(self._listed) < _WARNINGS_LISTED:
            self._listed.append(LogWarning(line, message))
        else:
            self._unlisted += 1

    def unknown(self, line: int, kind: str) -> None:
        self._first_unknown = self._first_unknown or line
        self._unknown[kind[:40] or "no type"] += 1

    def all(self) -> tuple[LogWarning, ...]:
        found = sorted(self._listed, key=lambda warning: warning.line or 0)
        if self._unlisted:
            found.append(LogWarning(None, f"{self._unlisted:,} more lines could not be read."))
        if self._unknown:
            kinds = ", ".join(f"{kind} ({times})" for kind, times in self._unknown.most_common(8))
            found.append(LogWarning(self._first_unknown, f"Skipped unknown records: {kinds}."))
        return tuple(found)


def read_records(file: BinaryIO, warnings: Warnings) -> Iterator[Record]:
    """Yield at least one record, or raise `UnreadableLog` with the cause."""
    buffered = io.BufferedReader(file)  # pyright: ignore[reportArgumentType]
    encoding = json.detect_encoding(buffered.peek(4)[:4])
    # Only \n ends a line: U+2028 occurs inside strings.
    lines = io.TextIOWrapper(buffered, encoding, errors="replace", newline="\n")
    head = list(islice(lines, 50))
    filled = [line for line in head if not _BETWEEN_DOCUMENTS.fullmatch(line)]
    if not filled:
        head += lines
        if not "".join(head).strip():
            raise UnreadableLog("The file is empty.")
    if filled and _spans_lines(filled):
        records = _documents("".join(chain(head, lines)), 1, warnings)
    else:
        records = _one_a_line(chain(head, lines), warnings)
    first = next(records, None)
    if first is None:
        raise UnreadableLog(_why_not_json("".join(filled)))
    yield first
    yield from records


def _spans_lines(filled: list[str]) -> bool:
    """Whether the file opens with a document of many lines, not with a row that is cut short."""
    if not filled[0].lstrip().startswith(("{", "[")) or _parses(filled[0]):
        return False
    if filled[0].strip() in ("{", "["):
        return True
    return not all(map(_parses, filled[1:3])) or len(filled) == 1


def _parses(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _one_a_line(lines: Iterable[str], warnings: Warnings) -> Iterator[Record]:
    no_lines: dict[int, int] = {}
    for number, line in enumerate(lines, 1):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            # Blank, a comment, several values joined, or broken.
            yield from _documents(line, number, warnings, salvage=False)
        else:
            if isinstance(value, dict | list):
                yield Record(number, value, no_lines)
            else:
                warnings.add(number, "Skipped: it is not a JSON object.")


def _documents(text: str, line: int, warnings: Warnings, salvage: bool = True) -> Iterator[Record]:
    at = counted = 0
    while (gap := _BETWEEN_DOCUMENTS.match(text, at)) and (at := gap.end()) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        try:
            record, at = _document(text, at, line)
        except (ValueError, RecursionError) as error:
            broken = error.pos if isinstance(error, json.JSONDecodeError) else at
            broken = min(broken, len(text.rstrip()) - 1)
            where = line + text.count("\n", at, broken)
            whole = _closed(text[at:broken]) if salvage else None
            if whole:
                warnings.add(where, "The JSON breaks off here: the rest of it was not read.")
                yield _document(whole, 0, line)[0]
            else:
                warnings.add(where, "Skipped: it is not valid JSON, or is only half written.")
            # A pretty-printer starts each document, and nothing else, in the first column.
            at = text.find("\n{", max(at, broken - 1))
            if at < 0:
                return
        else:
            yield record


def _document(text: str, start: int, line: int) -> tuple[Record, int]:
    """Parse one value. Objects finish in the order of their closing braces, which gives lines."""
    objects: list[Json] = []

    def keep(parsed: Json) -> Json:
        objects.append(parsed)
        return parsed

    if text[start] not in "{[":
        raise ValueError("not an object or an array")
    value, end = json.JSONDecoder(object_hook=keep, strict=False).raw_decode(text, start)
    lines: dict[int, int] = {}
    finished, opened = iter(objects), list[int]()
    current, counted = line, start
    for match in _BRACKETS.finditer(text, start, end):
        if match[1] == "{":
            current += text.count("\n", counted, match.start())
            counted = match.start()
            opened.append(current)
        elif match[1] == "}":
            lines[id(next(finished))] = opened.pop()
    return Record(line, value, lines), end


def _closed(text: str) -> str | None:
    """Valid JSON from its own beginning: up to the last whole object in an array that is open."""
    closers: list[str] = []
    last_whole: list[int] = []
    for match in _BRACKETS.finditer(text):
        if match[1] in ("{", "["):
            closers.append("}" if match[1] == "{" else "]")
            last_whole.append(0)
        elif match[1]:
            closers.pop()
            last_whole.pop()
            if closers and closers[-1] == "]":
                last_whole[-1] = match.end()
            elif closers and match[1] == "]" and len(closers) == 1:
                last_whole[0] = match.end()
    arrays = [depth for depth, end in enumerate(last_whole) if end and closers[depth] == "]"]
    depth = arrays[0] if arrays else 0
    if not last_whole or not last_whole[depth]:
        return None
    return text[: last_whole[depth]] + "".join(reversed(closers[: depth + 1]))


def _why_not_json(opening: str) -> str:
    if "\0" in opening or "\ufffd" in opening[:200]:
        return "The file is binary, not a JSON log: if it is an archive, unpack it first."
    try:
        json.loads(opening)
    except RecursionError:
        return "The file's JSON is nested too deeply to be a log."
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and opening.lstrip().startswith(("{", "[")):
            return f"The file is not valid JSON: {error.msg.lower()} at line {error.lineno}."
    return "The file is text, not a JSON or JSON Lines log."
