"""What an agent's model saw at each call, what was cut, and which policy would have kept it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctxcore.analysis import analyze
    from ctxcore.pipeline import ContextManager, replay
    from ctxcore.policy import Policy
    from ctxcore.readers import load

__all__ = ["ContextManager", "Policy", "analyze", "load", "replay"]

_PARTS = {
    "ContextManager": "pipeline",
    "Policy": "policy",
    "analyze": "analysis",
    "load": "readers",
    "replay": "pipeline",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `ctxinspect --help` and a live agent load only what they need.
    if name not in _PARTS:
        raise AttributeError(f"module 'ctxcore' has no attribute {name!r}")
    return getattr(import_module(f"ctxcore.{_PARTS[name]}"), name)
