"""Everything that the pipeline may be told."""

from ctxcore.policy.presets import PRESETS
from ctxcore.policy.schema import Budget, Policy

__all__ = ["PRESETS", "Budget", "Policy"]
