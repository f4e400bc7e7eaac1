"""Follows each rule through a thread, call by call."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ctxcore.analysis.report import RuleReport, StateChange
from ctxcore.analysis.survival import judge_absent
from ctxcore.model import Block, Call, Section, Stay, Thread
from ctxcore.signals.rules import find_rules
from ctxcore.signals.wording import Phrases, phrase
from ctxcore.tokens import TokenCounter

KEY_SECTIONS: tuple[Section, ...] = ("system", "task")


@dataclass(slots=True, eq=False)
class _Rule:
    report: RuleReport
    tokens: int
    said_at: int | None = None
    holders: set[Stay] = field(default_factory=set[Stay])
    within: list["_Rule"] = field(default_factory=list["_Rule"])
    """Longer rules that contain this one, whose tokens already count it."""


class Lifelines:
    def __init__(self, thread: Thread, given: Sequence[str], counter: TokenCounter) -> None:
        self._thread = thread
        self._rules = _collect(thread, given, counter)
        self._phrases = Phrases([rule.report.text for rule in self._rules])
        self._held: dict[str, set[int]] = {}
        self._window: dict[Block, None] = {}
        self._present: set[_Rule] = set()
        self._unsure: dict[_Rule, Block] = {}
        self._doubted = False
        self._rewound = {
            (cut.call, block) for cut in thread.cuts if cut.kind == "rewind" for block in cut.left
        }
        for rule in self._rules:
            for inner in self._held_by(rule.report.text):
                if inner is not rule:
                    inner.within.append(rule)
        self._said_at: defaultdict[int, list[_Rule]] = defaultdict(list)
        self._find_sources()

    def advance(self, call: int, ended: list[Stay], started: list[Stay], *, doubted: bool) -> bool:
        """Move to the next call, and say whether that touched any rule.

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
        if ended:
            for rule in [r for r, block in self._unsure.items() if block not in self._window]:
                touched.setdefault(rule)
        if doubted != self._doubted:
            touched = dict.fromkeys(self._present) | touched
        self._doubted = doubted
        for rule, left_with in touched.items():
            if rule.said_at and rule.said_at <= call:
                self._judge(rule, call, left_with)
        return bool(touched)

    def key_rules(self) -> Iterable[tuple[str, int]]:
        """The rules in the window that no key section already counts, with their tokens."""
        for rule in sorted(self._present, key=lambda rule: (rule.said_at, rule.report.text)):
            counted = any(stay.section in KEY_SECTIONS for stay in rule.holders)
            if not counted and not any(outer in self._present for outer in rule.within):
                yield rule.report.text, rule.tokens

    def reports(self) -> list[RuleReport]:
        return [rule.report for rule in self._rules if rule.report.life]

    def _judge(self, rule: _Rule, call: int, left_with: Block | None) -> None:
        self._unsure.pop(rule, None)
        self._present.discard(rule)
        life = rule.report.life
        if rule.holders:
            self._present.add(rule)
            reason = "the provider counted less than the log holds" if self._doubted else None
            change = StateChange(call=call, state="unsure" if reason else "verbatim", reason=reason)
        elif (call, left_with) in self._rewound:
            change = StateChange(call=call, state="lifted", reason="the conversation was rewound")
        else:
            change, evidence = judge_absent(rule.report.text, self._window, call)
            if evidence:
                self._unsure[rule] = evidence
        if not life or life[-1].state != change.state:
            life.append(change)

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
