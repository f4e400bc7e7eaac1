"""Judges a rule whose words have left the window: `gone`, or `unsure` with the closest passage.

Shared words can find a passage, but cannot tell a paraphrase from its reverse. So anything that
might restate the rule gives `unsure`, and `gone` means that nothing comes close.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ctxcore.model import Block
from ctxcore.signals.memo import per_block
from ctxcore.signals.rules import sentences
from ctxcore.signals.wording import is_chinese, terms

# The share of a rule's terms that a passage must have to be a possible restatement. A summary
# rewords freely; elsewhere a passage that shares a few terms is only on the same topic.
_CLOSE_IN_SUMMARY = 0.25
_CLOSE_ELSEWHERE = 0.6
# How a summary reports what it was told.
_REPORTED_RULE = re.compile(
    r"\b(?:must|never|always|only|may not|should(?:n't)?|do not|don't|avoid|prefer\w*|unless"
    r"|requir\w+|constraint\w*|forbid\w*|not allowed|user (?:chose|reject|insist|decid)\w*)\b"
    r"|必须|不要|不得|不能|禁止|只能|要求|约束|一律",
    re.IGNORECASE,
)
# "When you get to it," and "One thing:" say nothing of what the rule is about.
_LEAD_IN = re.compile(r"(?:(?:when|once|while)\b[^,]{1,60},|[\w ]{1,16}:) ", re.IGNORECASE)
_QUOTATION = re.compile(r'["“「].{8,}["”」]')


class _Passage(NamedTuple):
    text: str
    terms: frozenset[str]


class Doubt(NamedTuple):
    reason: str
    block: Block


def find_doubt(rule: str, newest_first: Iterable[Block]) -> Doubt | None:
    """Why the rule may still be in the window. None means that it is gone.

    The newest doubt is enough, and is the one that will last longest.
    """
    wanted = _terms_of(rule)
    for block in newest_first:
        is_summary = block.kind == "summary"
        needed = _CLOSE_IN_SUMMARY if is_summary and block.line else _CLOSE_ELSEWHERE
        if any(_shared(wanted, passage) >= needed for passage in _passages(block)):
            return Doubt("a passage comes close, and may or may not say the same", block)
        if is_summary and (reason := _could_reword(rule, block)):
            return Doubt(reason, block)
    return None


def closest_passage(rule: str, block: Block) -> str | None:
    wanted = _terms_of(rule)
    best = max(_passages(block), key=lambda passage: _shared(wanted, passage), default=None)
    return best.text if best and _shared(wanted, best) else None


def _terms_of(rule: str) -> frozenset[str]:
    return terms(rule[lead_in.end() :] if (lead_in := _LEAD_IN.match(rule)) else rule)


def _shared(wanted: frozenset[str], passage: _Passage) -> float:
    return len(wanted & passage.terms) / max(len(wanted), 1)


def _could_reword(rule: str, summary: Block) -> str | None:
    """Why a summary could hold the rule without sharing its words."""
    if not summary.text:
        return "the summary is not readable"
    # The pipeline's own summary has no line. It only quotes, so it never rewords or translates.
    if not summary.line:
        return None
    if is_chinese(rule) != is_chinese(summary.text):
        return "the summary is in another language"
    if _rewords_rules(summary):
        return "the summary states rules in its own words"
    return None


@per_block
def _rewords_rules(summary: Block) -> bool:
    passages = (passage.text for passage in _passages(summary))
    return any(_REPORTED_RULE.search(text) and not _QUOTATION.search(text) for text in passages)


@per_block
def _passages(block: Block) -> tuple[_Passage, ...]:
    if block.kind not in ("summary", "system", "pin", "text") or block.role == "tool":
        return ()
    return tuple(_Passage(sentence, terms(sentence)) for sentence in sentences(block.text))
