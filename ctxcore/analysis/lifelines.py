"""Follows each rule through a thread, call by call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ctxcore.analysis.report import RuleReport, RuleState, StateChange
from ctxcore.analysis.survival import closest_passage, find_doubt
from ctxcore.model import Block, Call, Section, Stay, Thread
from ctxcore.signals.rules import find_rules
from ctxcore.signals.wording import Phrases, phrase
from ctxcore.tokens import TokenCounter

SAW_LESS = "the provider counted less than the log holds"
KEY_SECTIONS: tuple[Section, ...] = ("system", "task")


@dataclass(slots=True, eq=False)
class _Rule:
    report: RuleReport
    tokens: int
    said_at: int | None = None
    holders: set[Stay] = field(default_factory=set[Stay])
    within: list["_Rule"] = field(default_factory=list["_Rule"])
    """Longer rules that contain this one, whose tokens already count it."""
    contains: list["_Rule"] = field(default_factory=list["_Rule"])
    key_tokens: int = 0
    """What it adds to the key instructions now."""


class Lifelines:
    def __init__(self, thread: Thread, given: Sequence[str], counter: TokenCounter) -> None:
        self.key_tokens = 0
        """The rules in the window that no key section already counts."""
        self._thread = thread
        self._rules = _collect(thread, given, counter)
        self._phrases = Phrases([rule.report.text for rule in self._rules])
        self._held: dict[str, set[int]] = {}
        self._window: dict[Block, None] = {}
        self._present: set[_Rule] = set()
        self._in_doubt_by: defaultdict[Block, list[_Rule]] = defaultdict(list)
        self._doubted = False
        self._rewound = {
            (cut.call, block) for cut in thread.cuts if cut.kind == "rewind" for block in cut.left
        }
        for rule in self._rules:
            for inner in self._held_by(rule.report.text):
                if inner is not rule:
                    inner.within.append(rule)
                    rule.contains.append(inner)
        self._said_at: defaultdict[int, list[_Rule]] = defaultdict(list)
        self._find_sources()

    def advance(
        self, call: int, ended: list[Stay], started: list[Stay], *, doubted: bool
    ) -> dict[str, int]:
        """Move to the next call. Returns each rule whose part of `key_tokens` changed, with it.

        `doubted`: the provider saw less than the log holds, so presence proves nothing.
        """
        touched: dict[_Rule, Block | None] = dict.fromkeys(self._said_at[call])
        for stay in ended:
            del self._window[stay.block]
            for rule in self._held_by(stay.block.text):
                rule.holders.discard(stay)
                touched[rule] = stay.block
        for stay in started:
            self._window[stay.block] = None
            for rule in self._held_by(stay.block.text):
                rule.holders.add(stay)
                touched.setdefault(rule)
        for block in (stay.block for stay in ended if stay.block not in self._window):
            for rule in self._in_doubt_by.pop(block, ()):
                if rule.report.life[-1].state == "unsure":
                    touched.setdefault(rule)
        if doubted != self._doubted:
            touched = dict.fromkeys(self._present) | touched
        self._doubted = doubted
        for rule, left_with in touched.items():
            if rule.said_at and rule.said_at <= call:
                self._judge(rule, call, left_with)
        return self._recount([each for rule in touched for each in (rule, *rule.contains)])

    def reports(self) -> list[RuleReport]:
        return [rule.report for rule in self._rules if rule.report.life]

    def _judge(self, rule: _Rule, call: int, left_with: Block | None) -> None:
        state: RuleState = "unsure"
        reason, doubt = None, None
        self._present.discard(rule)
        if rule.holders:
            self._present.add(rule)
            if self._doubted:
                reason = SAW_LESS
            else:
                state = "verbatim"
        elif (call, left_with) in self._rewound:
            state, reason = "lifted", "the conversation was rewound"
        elif doubt := find_doubt(rule.report.text, reversed(self._window)):
            reason = doubt.reason
            self._in_doubt_by[doubt.block].append(rule)
        else:
            state = "gone"
        life = rule.report.life
        # A rule that leaves while already `unsure` gets an entry too, or its cut would not show.
        if not life or life[-1].state != state or (doubt and left_with):
            change = StateChange(call=call, state=state, reason=reason)
            if doubt:
                change.passage = closest_passage(rule.report.text, doubt.block)
                change.line = doubt.block.line
            life.append(change)

    def _recount(self, rules: list[_Rule]) -> dict[str, int]:
        changes: dict[str, int] = {}
        for rule in rules:
            counted = any(stay.section in KEY_SECTIONS for stay in rule.holders) or any(
                outer in self._present for outer in rule.within
            )
            tokens = rule.tokens if rule in self._present and not counted else 0
            if tokens != rule.key_tokens:
                self.key_tokens += tokens - rule.key_tokens
                changes[rule.report.text] = rule.key_tokens = tokens
        return changes

    def _held_by(self, text: str) -> list[_Rule]:
        if text not in self._held:
            self._held[text] = self._phrases.held_by(text)
        return [self._rules[index] for index in self._held[text]]

    def _find_sources(self) -> None:
        """Where each rule was first said: by the user if they said it, else by anyone."""
        call, sources = 1, list[tuple[int, Block]]()
        for event in self._thread.events:
            if isinstance(event, Call):
                call = event.number + 1
            elif isinstance(event, Block):
                sources.append((call, event))
        sources += [(stay.start, stay.block) for stay in self._thread.stays]
        for call, block in sorted(sources, key=lambda source: (not source[1].is_input, source[0])):
            for rule in self._held_by(block.text):
                if rule.said_at is None:
                    rule.said_at, rule.report.line = call, block.line
                    self._said_at[call].append(rule)
        for rule in self._rules:
            if rule.said_at is None and rule.report.given:
                reason = "the thread does not hold these words"
                rule.report.life.append(StateChange(call=1, state="unsure", reason=reason))


def _collect(thread: Thread, given: Sequence[str], counter: TokenCounter) -> list[_Rule]:
    texts = dict.fromkeys(given, True)
    seen = set(map(phrase, given))
    for event in thread.events:
        for rule in find_rules(event) if isinstance(event, Block) and event.is_input else ():
            if (key := phrase(rule.text)) not in seen:
                seen.add(key)
                texts[rule.text] = False
    return [
        _Rule(RuleReport(text=text, line=None, given=was_given, life=[]), counter.text(text))
        for text, was_given in texts.items()
    ]
