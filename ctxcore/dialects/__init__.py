"""Message shapes to and from blocks."""

from ctxcore.dialects.messages import MessageReader, is_message
from ctxcore.dialects.render import RENDERERS
from ctxcore.dialects.request import read_preamble, read_tools, read_usage

__all__ = ["RENDERERS", "MessageReader", "is_message", "read_preamble", "read_tools", "read_usage"]
