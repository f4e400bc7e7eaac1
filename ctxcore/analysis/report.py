"""The report: what `--json` prints, and all that a page or an export shows. Calls count from 1."""

from typing import Literal

from pydantic import BaseModel

from ctxcore.model import Section
from ctxcore.policy import Policy

KEY_RATIO_FLOOR = 0.15
NOISE_RATIO_CEILING = 0.40

RuleState = Literal["verbatim", "paraphrased", "altered", "gone", "unsure", "lifted"]
KeyVerdict = Literal["pass", "below", "undetermined"]
Severity = Literal["harm", "warning", "note"]


class CallReport(BaseModel):
    number: int
    line: int
    pending: bool
    input_tokens: int
    counted: Literal["reported", "tokenized", "estimated"]
    sections: dict[str, int]
    """They add up to `input_tokens`. A section that holds nothing is left out."""
    layers: dict[str, int]
    noise_ratio: float
    noise: dict[str, int]
    """Tokens by cause."""
    key_ratio: float
    key_tokens: int
    key_verdict: KeyVerdict
    overflow: str | None = None

    @property
    def unlogged_tokens(self) -> int:
        return self.sections.get("unlogged", 0)

    @property
    def logged_tokens(self) -> int:
        return self.input_tokens - self.unlogged_tokens

    @property
    def sure_noise_ratio(self) -> float:
        """The noise ratio without stale output, which is a guess."""
        return (sum(self.noise.values()) - self.noise.get("stale", 0)) / max(self.logged_tokens, 1)


class CutReport(BaseModel):
    call: int
    line: int
    kind: str
    tokens: int
    """The size of what left."""
    replacement_tokens: int | None
    """The size of what took its place. None where the log hides it."""

    @property
    def is_routine(self) -> bool:
        """Providers drop old reasoning as a matter of course, so it is marked but not counted."""
        return self.kind == "thinking_dropped"


class StateChange(BaseModel):
    call: int
    state: RuleState
    passage: str | None = None
    """For `unsure`, the closest thing in the window."""
    line: int | None = None
    """The passage's line."""
    reason: str | None = None


class RuleReport(BaseModel):
    text: str
    line: int | None
    """Where it was first said. None if the log does not hold these words."""
    given: bool
    """Whether it was passed in, not found."""
    life: list[StateChange]

    def at(self, call: int) -> StateChange | None:
        """Its state at a call. None before it was said."""
        return next((change for change in reversed(self.life) if change.call <= call), None)


class BudgetReport(BaseModel):
    name: str
    sections: tuple[Section, ...]
    share: float
    budget_tokens: int
    """The share of the room, or where no limit is known, of the input at `peak_call`."""
    peak_tokens: int | None
    """None where the log does not hold these sections at all."""
    peak_call: int


class Finding(BaseModel):
    kind: str
    severity: Severity
    call: int
    lines: list[int]
    title: str
    fix: str


class ThreadReport(BaseModel):
    name: str
    windows: Literal["recorded", "assumed", "replayed"]
    model: str | None
    verdict: str = ""
    lacks: list[str]
    """What the log does not show."""
    limit_tokens: int | None
    """The model's limit, or in a replay the policy's window."""
    usable_tokens: int | None
    """Where compaction really fired, or in a replay the policy's room."""
    peak_call: int
    key_crossed_call: int | None
    """The first call at which the key-instruction ratio was under 15%."""
    key_holds_tokens: int
    """The input size at which the peak call's key instructions would be 15%."""
    unused_tools: dict[str, int]
    """Tools never called, with their definitions' tokens."""
    calls: list[CallReport]
    cuts: list[CutReport]
    budgets: list[BudgetReport]
    rules: list[RuleReport]
    findings: list[Finding] = []

    @property
    def peak(self) -> CallReport:
        return self.calls[self.peak_call - 1]

    def rules_present(self, call: int | None = None) -> tuple[int, int]:
        """How many rules are verbatim at a call (by default the last), of how many in force."""
        changes = (rule.at(call or len(self.calls)) for rule in self.rules)
        states = [change.state for change in changes if change and change.state != "lifted"]
        return states.count("verbatim"), len(states)


class WarningReport(BaseModel):
    line: int | None
    message: str


class Report(BaseModel):
    schema_version: Literal[1] = 1
    format: str
    policy: Policy | None
    """The policy that a replayed session ran under."""
    warnings: list[WarningReport]
    threads: list[ThreadReport]
