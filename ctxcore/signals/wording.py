"""Compares wordings: whether a text holds a rule verbatim, and how close a passage comes."""

import re
from collections.abc import Sequence

from ahocorasick_rs import AhoCorasick

_MARKUP = re.compile(r"[`*\"'“”‘’\\]")
_EDGES = " .,;:!?。，；：！？"
_NEGATED = re.compile(r"(?:\b(?:not|dont|never|no longer|no need to) |不|不要|不用|不必|别|无需)$")
_CONTINUES = re.compile(r"[a-z0-9_]|[.,]\d")
_CHINESE = re.compile(r"[\u3400-\u9fff]+")
_WORD = re.compile(r"[a-z0-9]{2,}")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about after all also always am an and any are as at be because been before but by can
        could did do does dont for from get go going had has have how if in instead into is it its
        just keep leave let lets like make me more must my need never no not now of ok okay on one
        only or our out please should so some sure than that the their them then there these they
        thing think this to too up us use user want was we were what when which will with would
        yes you your""",
    )
)


def plain(text: str) -> str:
    """Text less the differences that quoting makes: case, spacing, quotes and Markdown."""
    return " ".join(_MARKUP.sub("", text).lower().split())


def phrase(text: str) -> str:
    return plain(text).strip(_EDGES)


class Phrases:
    """Looks for many phrases in one pass over a text."""

    def __init__(self, texts: Sequence[str]) -> None:
        # No text holds two spaces once it is plain, so an empty phrase is never found.
        self._phrases = [phrase(text) or "  " for text in texts]
        self._search = AhoCorasick(self._phrases)

    def held_by(self, text: str) -> set[int]:
        """The phrases that stand whole in `text`: not 500 in 5000, nor "use X" in "don't use X"."""
        if not self._phrases:
            return set()
        text = plain(text)
        return {
            index
            for index, start, end in self._search.find_matches_as_indexes(text, overlapping=True)
            if not (start and _CONTINUES.match(text[start - 1]) and _CONTINUES.match(text[start]))
            and not (_CONTINUES.match(text[end - 1]) and _CONTINUES.match(text, end))
            and not _NEGATED.search(text[max(0, start - 12) : start])
        }


def terms(text: str) -> frozenset[str]:
    """What a text is about: its rarer words cut to a stem, and its pairs of Chinese characters."""
    text = plain(text)
    words = (word.removesuffix("s")[:5] for word in _WORD.findall(text) if word not in _COMMON)
    pairs = (run[i : i + 2] for run in _CHINESE.findall(text) for i in range(len(run) - 1))
    return frozenset((*words, *pairs))


def is_chinese(text: str) -> bool:
    return sum(map(len, _CHINESE.findall(text))) > 0.15 * len(text)
