"""The policy's fields, and its TOML file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ctxcore.model import SECTIONS, Calibration, InvalidPolicy, Section
from ctxcore.policy.presets import PRESETS

_NAMES: dict[frozenset[Section], str] = {
    frozenset({"task", "current"}): "task",
    frozenset({"history", "summary", "retrieval"}): "memory",
}


class Budget(BaseModel):
    """A share of the room for a group of sections."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sections: tuple[Section, ...] = Field(min_length=1)
    share: float = Field(ge=0)

    @property
    def name(self) -> str:
        return _NAMES.get(frozenset(self.sections)) or " + ".join(self.sections).replace("_", " ")


class Policy(BaseModel):
    """How to fit a conversation into a window. `Policy()` is the recommended one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    schema_version: Literal[1] = Field(default=1, description="The file format's version.")
    window_tokens: int = Field(
        default=128_000, gt=0, description="The whole window, the reply's reserve included."
    )
    output_share: float = Field(
        default=0.10, ge=0, lt=1, description="Reserved for the reply. The rest is the room."
    )
    budgets: tuple[Budget, ...] = Field(
        default=(
            Budget(sections=("system",), share=0.10),
            Budget(sections=("task", "current"), share=0.10),
            Budget(sections=("history", "summary", "retrieval"), share=0.30),
            Budget(sections=("tool_definitions",), share=0.10),
            Budget(sections=("tool_results",), share=0.40),
        ),
        description="Weights over the room, each for a group of sections.",
    )
    hard_caps: bool = Field(
        default=False, description="Hold each group to its share, even while room is unused."
    )
    trigger_share: float = Field(
        default=1.0, gt=0, le=1, description="Evict when this much of the room is full."
    )
    evict_to_share: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="How much of the evictable space an eviction leaves full. Until the next "
        "one the window only grows, which keeps the provider's cache warm.",
    )
    keep_turns: int = Field(
        default=5, ge=1, description="The newest turns, which are not summarised while they fit."
    )
    summarize_by_age: bool = Field(
        default=False, description="Summarise each turn once it is older than that, full or not."
    )
    tool_result_cap_tokens: int = Field(
        default=1_000,
        ge=0,
        description="What an old result, or an old call's arguments, is trimmed to. "
        "With 0 nothing old is shortened: turns stay or leave whole.",
    )
    trim_early: bool = Field(
        default=False, description="Trim each result once the model has read it, full or not."
    )
    summary_tokens: int = Field(
        default=2_000, ge=0, description="The summary's largest size. With 0 there is none."
    )
    keep_user_words: bool = Field(
        default=True, description="Keep the user's messages when their turns leave."
    )
    pins: tuple[str, ...] = Field(default=(), description="Texts that are in every request.")
    calibration: Calibration | None = Field(
        default=None, description="The token counter as fitted to a log's reported usage."
    )

    @field_validator("budgets")
    @classmethod
    def _cover_each_section_once(cls, budgets: tuple[Budget, ...]) -> tuple[Budget, ...]:
        if sorted(s for budget in budgets for s in budget.sections) != sorted(SECTIONS):
            raise ValueError(f"each section must be in exactly one budget: {', '.join(SECTIONS)}")
        if not any(budget.share for budget in budgets):
            raise ValueError("at least one share must be above 0")
        return budgets

    @property
    def room_tokens(self) -> int:
        """What a request may hold."""
        return self.window_tokens - round(self.window_tokens * self.output_share)

    def shares(self) -> dict[Budget, float]:
        """Each budget's share of the room. They add up to 1."""
        total = sum(budget.share for budget in self.budgets)
        return {budget: budget.share / total for budget in self.budgets}

    def changed(self, **fields: Any) -> Self:
        """A validated copy with some fields changed."""
        return self._checked(self.model_dump() | fields, "The policy")

    @classmethod
    def preset(cls, name: str) -> Self:
        if name not in PRESETS:
            raise InvalidPolicy(f"There is no preset {name!r}: choose one of {', '.join(PRESETS)}.")
        return cls.model_validate(PRESETS[name])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            fields = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InvalidPolicy(f"Cannot open {path}: {str(error.strerror).lower()}.") from error
        except ValueError as error:
            raise InvalidPolicy(f"{path} is not TOML in UTF-8: {error}.") from error
        return cls._checked(fields, str(path))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))

    @classmethod
    def _checked(cls, fields: Mapping[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg'].lower()}" for e in error.errors())
            raise InvalidPolicy(f"{source} is not valid ({'; '.join(faults)}).") from error
