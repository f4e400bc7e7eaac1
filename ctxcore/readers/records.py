"""Splits a file into JSON values that know their lines: one a line, pretty-printed or joined."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Any, BinaryIO, NamedTuple

from ctxcore.model import LogWarning, UnreadableLog
from ctxcore.model.fields import Json, array, obj

# Strings are matched only to skip them. One that is cut off runs to the end.
_BRACKETS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[\]{}])', re.DOTALL)
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s,\ufeff]|//.*|```\w*)*+")
# A pretty-printer starts each document, and nothing else, in the first column.
_NEXT_DOCUMENT = re.compile(r"\n[{\[]")
_FIRST_MEMBER = re.compile(r"\[\s*?\n([ \t]*)\{")
# Each fault costs a pass over the document, so their number is bounded to keep reading linear.
_FAULTS_MENDED = 20
_SKIPPED = "Skipped: it is not valid JSON, or is only half written."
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
    read = _many_lines_each if _spans_lines(filled) else _one_a_line
    records = read(chain(head, lines), warnings)
    first = next(records, None)
    if first is None:
        raise UnreadableLog(_why_not_json("".join(filled)))
    yield first
    yield from records


def rows_of(records: Iterable[Record]) -> Iterator[tuple[int, Json]]:
    """An event log's rows with their lines, even where they were saved as one array."""
    for record in records:
        for row in array(record.value) or [record.value]:
            yield record.line_of(row), obj(row)


def _spans_lines(filled: list[str]) -> bool:
    """Whether the file opens with a document of many lines, not with rows that are cut short."""
    opening = list(dropwhile(lambda line: not line.lstrip().startswith(("{", "[")), filled))
    if not opening or _parses(opening[0]):
        return False
    inside = sum(
        not _parses(line) and (line[0] not in "{[" or line.rstrip()[-1] in ",[]{}")
        for line in opening[1:]
    )
    return len(opening) == 1 or inside * 2 >= len(opening) or _parses("".join(opening))


def _parses(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _one_a_line(lines: Iterable[str], warnings: Warnings, first: int = 1) -> Iterator[Record]:
    no_lines: dict[int, int] = {}
    for number, line in enumerate(lines, first):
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


def _many_lines_each(lines: Iterable[str], warnings: Warnings) -> Iterator[Record]:
    held: list[str] = []
    first = 1
    for line in lines:
        # Within a document there would be a comma between the two.
        if held and line[0] in "{[" and held[-1].rstrip().endswith(("}", "]")):
            yield from _documents("".join(held), first, warnings)
            first, held = first + len(held), []
        held.append(line)
    yield from _documents("".join(held), first, warnings)


def _documents(text: str, line: int, warnings: Warnings, salvage: bool = True) -> Iterator[Record]:
    text = text.rstrip()
    at = counted = faults = 0
    while (gap := _BETWEEN_DOCUMENTS.match(text, at)) and (at := gap.end()) < len(text):
        line += text.count("\n", counted, at)
        counted = at
        if faults > _FAULTS_MENDED:
            yield from _one_a_line(text[at:].split("\n"), warnings, line)
            return
        try:
            record, at = _document(text, at, line)
        except (ValueError, RecursionError) as error:
            faults += 1
            broken = error.pos if isinstance(error, json.JSONDecodeError) else at
            # A string that is cut short runs into the next line, where the parser notices.
            broken = min(broken, len(text) - 1, _cut_string(text, at, broken))
            where = line + text.count("\n", at, broken)
            nesting = _open_brackets(text, at, broken) if salvage else []
            if faults < _FAULTS_MENDED and (mended := _without_member(text, nesting)):
                warnings.add(where, _SKIPPED)
                text = mended
                continue
            if whole := _closed(text, nesting):
                warnings.add(where, "The JSON breaks off here: the rest of it was not read.")
                yield _document(whole, 0, line)[0]
            else:
                warnings.add(where, _SKIPPED)
            following = _NEXT_DOCUMENT.search(text, max(at, broken - 1))
            at = following.start() if following else len(text)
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


def _cut_string(text: str, start: int, end: int) -> int:
    """Where the first string before `end` that does not close on its own line stops, or `end`."""
    breaks = (text.find("\n", *match.span()) for match in _BRACKETS.finditer(text, start, end))
    return next((at for at in breaks if at >= 0), end)


@dataclass(slots=True)
class _Open:
    """An array or an object that was still open where the JSON broke."""

    start: int
    is_array: bool
    whole_until: int = 0
    """The end of its last whole member that can hold messages."""


def _open_brackets(text: str, start: int, end: int) -> list[_Open]:
    """From the outside in, as far as the first array that has a whole member."""
    nesting: list[_Open] = []
    for match in _BRACKETS.finditer(text, start, end):
        if match[1] in ("{", "["):
            nesting.append(_Open(match.start(), match[1] == "["))
        elif match[1]:
            nesting.pop()
            if nesting and (nesting[-1].is_array or (match[1] == "]" and len(nesting) == 1)):
                nesting[-1].whole_until = match.end()
    arrays = (n for n, each in enumerate(nesting, 1) if each.is_array and each.whole_until)
    return nesting[: next(arrays, len(nesting))]


def _without_member(text: str, nesting: list[_Open]) -> str | None:
    """The text less an array's broken member, if indentation shows the next. Lines stay put."""
    for each in nesting:
        if not (first := _FIRST_MEMBER.match(text, each.start)):
            continue
        indent, start = first[1], each.whole_until or each.start + 1
        # The next member, unless the array closes first.
        found = re.compile(rf"\n(?:{indent}(\{{)|(?!{indent}[ \t])[ \t]*\])")
        broken = len(text) - len(text[start:].lstrip(", \t\r\n"))
        if (following := found.search(text, broken)) and following[1]:
            gap = "," * bool(each.whole_until) + "\n" * text.count("\n", start, following.start())
            return text[:start] + gap + text[following.start() :]
    return None


def _closed(text: str, nesting: list[_Open]) -> str | None:
    """Valid JSON from the document's beginning up to its last whole member."""
    if nesting and not (nesting[-1].is_array and nesting[-1].whole_until):
        nesting = nesting[:1]
    if not nesting or not nesting[-1].whole_until:
        return None
    closers = "".join("]" if each.is_array else "}" for each in reversed(nesting))
    return text[nesting[0].start : nesting[-1].whole_until] + closers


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
