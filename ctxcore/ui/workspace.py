"""One visitor's open log and choices, which carry across pages."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import fmean

from ctxcore.analysis import Analysis, analyze_thread
from ctxcore.model import Session, Thread
from ctxcore.pipeline import replay_thread
from ctxcore.policy import Policy

# Enough to move a slider back and forth without redoing work, and a bound on memory.
_ANALYSES_KEPT = 8
_SMALLEST_WINDOW_TOKENS = 1_000


class Workspace:
    def __init__(self, name: str, session: Session, *, invented: bool = False) -> None:
        self.name = name
        self.session = session
        self.invented = invented
        self.rules: tuple[str, ...] = ()
        self.limit_tokens: int | None = None
        self.reference = "default"
        self.show_replay = False
        self.revision = 0
        """Part of each widget's key: raised to make the widgets take their values from here."""
        self._analyze: Callable[..., Analysis] = lru_cache(_ANALYSES_KEPT)(analyze_thread)
        self._replay: Callable[..., Thread] = lru_cache(_ANALYSES_KEPT)(replay_thread)
        self.choose_thread(0)

    def choose_thread(self, index: int) -> None:
        self.thread_index = index
        self.chosen_call: int | None = None
        self.preset = "default"
        self._policy: Policy | None = None
        self.revision += 1

    @property
    def thread(self) -> Thread:
        return self.session.threads[self.thread_index]

    @property
    def policy(self) -> Policy:
        if self._policy is None:
            self._policy = self._with_work_to_do(Policy())
        return self._policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._policy = policy

    def use_preset(self, name: str) -> None:
        self.preset, self.policy = name, self.preset_policy(name)
        self.revision += 1

    def preset_policy(self, name: str) -> Policy:
        """A preset named for its window keeps it. The others open where they have work to do."""
        preset = Policy.preset(name)
        has_own_window = "window_tokens" in preset.model_fields_set
        return preset if has_own_window else self._with_work_to_do(preset)

    def recorded(self) -> Analysis:
        return self._analyze(
            self.thread, self.rules, Policy.preset(self.reference), self.limit_tokens
        )

    def replayed(self, policy: Policy | None = None) -> Analysis:
        policy = policy or self.policy
        return self._analyze(self._replay(self.thread, policy), self.rules, policy, None)

    def viewed(self) -> Analysis:
        return self.replayed() if self.show_replay else self.recorded()

    def call(self, analysis: Analysis) -> int:
        return min(self.chosen_call or analysis.report.peak_call, len(analysis.report.calls))

    def _with_work_to_do(self, policy: Policy) -> Policy:
        """A window whose room is the mean logged input, so that about half the calls exceed it."""
        calls = self.recorded().report.calls
        window = fmean(call.logged_tokens for call in calls) / (1 - policy.output_share)
        step = 1_000 if window > 10_000 else 100
        rounded = max(_SMALLEST_WINDOW_TOKENS, math.ceil(window / step) * step)
        return policy.changed(window_tokens=min(policy.window_tokens, rounded))
