"""Counts tokens with no network, framed as the provider frames them and calibrated to usage."""

from ctxcore.tokens.counter import TokenCounter
from ctxcore.tokens.fit import size_thread
from ctxcore.tokens.sizes import CallSize, call_sizes

__all__ = ["CallSize", "TokenCounter", "call_sizes", "size_thread"]
