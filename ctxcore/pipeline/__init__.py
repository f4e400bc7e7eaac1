"""Trims, compresses and assembles a conversation: the same code live and in a replay."""

from ctxcore.pipeline.manager import ContextManager
from ctxcore.pipeline.replay import replay, replay_thread

__all__ = ["ContextManager", "replay", "replay_thread"]
