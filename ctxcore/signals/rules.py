"""Finds the sentences of a human's message that should keep holding, by their wording."""

import re
from typing import NamedTuple

from ctxcore.model import Block
from ctxcore.signals.memo import per_block

_PASTED = re.compile(
    r"```.*?(?:```|\Z)|<(system-reminder|command-message|command-name)>.*?(?:</\1>|\Z)"
    r"|</?command-args>|^(?:>|\t| {4})[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_ANSWER = re.compile(r'"[^"\n]{1,400}"="([^"\n]{1,400})"')
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？；])|\n")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")
# The start of a clause, where a verb is an order.
_ORDER = r"(?:^|[,;:—–-] |\b(?:please|pls|just|and|but|so|also|then|we|you|let'?s) )"
_FIRM = re.compile(
    rf"{_ORDER}(?:never|always|do not|don'?t|avoid|only|stop \w+ing|no more|stick (?:to|with))\b"
    r"|\b(?:must(?:n'?t)?|(?:should|shall) (?:not|never|always|only)|shouldn'?t"
    r"|from now on|going forward|make sure|not allowed|off[- ]limits|under no circumstances"
    r"|remember (?:to|that)"
    r"|leave .{1,60} (?:alone|untouched|as[- ]is)|(?:i|we) (?:don'?t|do not) want|hands off)\b"
    r"|不要|不能|不准|不许|不許|不得|禁止|严禁|嚴禁|必须|必須|务必|務必"
    r"|一定要|一律|千万|只能|只用"
    r"|只许|只要|记住|記住|记得|記得|以后|以後|都要|都得|(?<![特区分类识级性告个差辨])[别別](?![的人处名])",
    re.IGNORECASE,
)
_SOFT = re.compile(
    rf"{_ORDER}(?:use|keep|skip|prefer|ignore|go with|leave)\b"
    r"|, not \w|^no\b[, ]+\w|\b(?:instead of|rather than|(?:i|we)(?:'d| would)? (?:prefer|rather)"
    r"|should(?! (?:show|see|work|be (?:fine|ok|able|there)))"
    r"|ha(?:s|ve) to|needs? to (?:be|stay)|at (?:most|least)|no need|unless|for now"
    r"|makes (?:more )?sense to|(?:is|be|it'?s) better|(?:i|we) (?:want|decided|agreed)"
    r"|(?:can|could) we (?:just )?(?:keep|use|skip|avoid|not)|let'?s (?:not|go|store|put|stay)"
    r"|without \w+ing|too (?:much|many)|we(?:'re| are) (?:on|using)|my [\w ]{2,20} is)\b"
    r"|不用|不需要|改用|统一|統一|保持|保留|尽量|盡量|优先|優先|而不是|最多|至少|不超过|号是|號是",
    re.IGNORECASE,
)
# These have a cue's words, and report a state of mind or a fault.
_NO_RULE = re.compile(
    r"\b(?:i|we) (?:still |really |just )?(?:don'?t|do not) "
    r"(?:know|understand|see|get|remember|have)\b"
    r"|never ?mind|don'?t worry|^no (?:idea|problem|worries)"
    r"|^(?:why|what|how|where|which|is|does)\b.*\?$"
    r"|\w(?:Error|Exception):|^(?:error|warning|fatal)\b|keep going"
    r"|能不能|要不要|为什么|為什麼",
    re.IGNORECASE,
)
_LONGEST_RULE_CHARS = 400
# A longer message is mostly pasted, so only firm wording counts there.
_TYPED_CHARS = 1_500


class FoundRule(NamedTuple):
    text: str
    """The sentence exactly as it was typed."""
    firm: bool
    """A prohibition or an obligation, which ranks above a preference or a decision."""


def sentences(text: str) -> list[str]:
    parts = (part.strip() for part in _SENTENCE_END.split(text))
    return [
        part[bullet.end() :] if (bullet := _BULLET.match(part)) else part for part in parts if part
    ]


def reads_as_rule(sentence: str, *, firm_only: bool = False) -> bool:
    sentence = sentence.replace("’", "'")
    has_cue = _FIRM.search(sentence) or (not firm_only and _SOFT.search(sentence))
    return bool(has_cue) and not _NO_RULE.search(sentence)


@per_block
def find_rules(block: Block) -> tuple[FoundRule, ...]:
    if not block.is_input:
        return ()
    text = _PASTED.sub("\n", block.text)
    # An answer means nothing without its question, so the pair is the rule.
    candidates = [(pair[0], pair[1]) for pair in _ANSWER.finditer(text)]
    candidates = candidates or [(sentence, sentence) for sentence in sentences(text)]
    return tuple(
        FoundRule(whole, reads_as_rule(said, firm_only=True))
        for whole, said in candidates
        if 4 <= len(said) <= _LONGEST_RULE_CHARS
        and reads_as_rule(said, firm_only=len(text) > _TYPED_CHARS)
    )
